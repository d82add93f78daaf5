import { whyNotTheirs } from "../gate/attention.ts";
import { chunks, groupBy } from "../gate/chunks.ts";
import { verdictOnItem } from "../gate/ledger.ts";
import { reviewerName } from "../gate/trust.ts";
import type { Item } from "../gate/types/history.ts";
import type { Reviewer } from "../gate/types/verdict.ts";
import { findHeldItems, findItems } from "../store/items.ts";
import { eraseItems } from "../store/prune.ts";
import { saveApprovals } from "../store/threads.ts";
import type { Needs } from "../tenants/services.ts";
import type { Tenant } from "../tenants/tenants.ts";
import { changeThreads, type ThreadChange } from "../threads/change-threads.ts";
import { endItems } from "../threads/moves.ts";
import { releaseItems, type Releasing, type Resolving, type Result } from "./release-items.ts";

/** A verdict as it reaches items. Expiry ends them too, but is no verdict. */
export type ItemVerdict =
  | ({ event: "release" } & Releasing)
  | { event: "discard"; reason: string | null; by: Reviewer; at: number; byClosing?: true }
  | { event: "expire" };

/** The one way that a verdict reaches items, from labels, commands, MCP, roll-ups and expiry. Each resolves once. */
export async function resolve(
  services: Needs<Resolving>,
  tenant: Tenant,
  ids: string[],
  verdict: ItemVerdict,
) {
  const scope = services.store.read(tenant.name);
  const results: Result[] = [];
  for (const chunk of chunks([...new Set(ids)], 500)) {
    const items: Item[] = [];
    const won: Result[] = [];
    for (const item of await findHeldItems(scope, chunk)) {
      const why = "by" in verdict && whyNotTheirs(verdict.by, item);
      if (why) won.push({ id: item.id, result: "refused", why });
      else items.push(item);
    }
    if (verdict.event === "release") {
      for (const [key, own] of groupBy(items, ({ facts }) => facts.thread))
        won.push(...(await releaseItems(services, tenant, key, own, verdict)));
    } else {
      const ended = await changeThreads(services, tenant, [], (change) => end(change, items, verdict));
      won.push(...ended.map((id): Result => ({ id, result: "discarded" })));
    }
    const rest = chunk.filter((id) => won.every((each) => each.id !== id));
    const states = new Map((await findItems(scope, rest)).map(({ id, state }) => [id, state]));
    const lost = (id: string): Result =>
      states.has(id)
        ? { id, result: "conflict", why: `it was already ${states.get(id)}` }
        : { id, result: "not_found" };
    results.push(...won, ...rest.map(lost));
  }
  return results;
}

async function end(change: ThreadChange, items: Item[], verdict: Exclude<ItemVerdict, { event: "release" }>) {
  const { tx, tenant } = change;
  switch (verdict.event) {
    case "discard": {
      const { event, by, reason } = verdict;
      const ids = await endItems(change, items, { event, by: reviewerName(by), detail: reason });
      const entries = items
        .filter(({ id }) => ids.includes(id))
        .map((item) => ({
          thread: item.facts.thread,
          approval: verdictOnItem(item, item.facts.texts[0], tenant.config, verdict),
        }));
      await saveApprovals(tx, entries);
      return ids;
    }
    case "expire": {
      const ids = await endItems(change, items, { event: verdict.event, by: "airlock", detail: null });
      if (ids.length > 0) await eraseItems(tx, ids);
      return ids;
    }
  }
}
