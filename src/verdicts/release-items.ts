import { inBatches } from "../config-repo/decide-offline.ts";
import { groupBy } from "../gate/chunks.ts";
import { decide, isRepeat } from "../gate/decide.ts";
import { verdictOnItem } from "../gate/ledger.ts";
import { fold, sha256 } from "../gate/names.ts";
import { isoTime } from "../gate/time.ts";
import { reachOf, reviewerName } from "../gate/trust.ts";
import type { Decision, OrderRequest, Origin } from "../gate/types/decision.ts";
import type { Text } from "../gate/types/delivery.ts";
import type { History, Item } from "../gate/types/history.ts";
import type { Reviewer } from "../gate/types/verdict.ts";
import { shownText } from "../quarantine/shown.ts";
import { findHeldItems } from "../store/items.ts";
import { findBody } from "../store/journal.ts";
import { loadThread } from "../store/threads.ts";
import type { Needs } from "../tenants/services.ts";
import type { Tenant } from "../tenants/tenants.ts";
import { code } from "../text/inert.ts";
import { changeThreads, type Changing, type ThreadChange } from "../threads/change-threads.ts";
import { addApprovals, endItems, isSpent, noteNews, placeOrder } from "../threads/moves.ts";
import { restore } from "../threads/restore-delivery.ts";

export type Resolving = Changing | "offload" | "sandbox";

export interface Result {
  id: string;
  result: "released" | "discarded" | "refused" | "conflict" | "not_found";
  lane?: string;
  /** In our own words. */
  why?: string;
}

export interface Releasing {
  lane?: string;
  by: Reviewer;
  at: number;
  /** The id that the order had, if this release is being restored. */
  order?: string;
}

interface Routed {
  item: Item;
  shown: Text;
  request: OrderRequest;
}

/** Releases items of one thread, with one order for each lane. Those already resolved get no result. */
export async function releaseItems(
  services: Needs<Resolving>,
  tenant: Tenant,
  key: string,
  items: Item[],
  release: Releasing,
): Promise<Result[]> {
  const wanted = { key, parts: items.map(({ facts }) => facts.texts[0].part), ordersAt: services.now() };
  const history = await loadThread(services.store.read(tenant.name), wanted);
  const offload = services.offload(tenant.name, key, "orders");
  const refused: Result[] = [];
  const routed: Routed[] = [];
  const routes = inBatches(items, (item) => findRoute(services, tenant, history, item, release));
  for await (const [item, request] of routes) {
    if (typeof request === "string") refused.push({ id: item.id, result: "refused", why: request });
    else routed.push({ item, request, shown: await offload(shownText, item) });
  }
  routed.sort((a, b) => a.item.facts.texts[0].at - b.item.facts.texts[0].at);

  // Text that is released beside a maintainer's held request belongs to that request, and is no work of its own.
  const isRequest = ({ item }: Routed) => item.actor.trusted === true && item.lane !== null;
  const joined = routed.findLast(isRequest)?.request.lane;
  const laneOf = (each: Routed) => (isRequest(each) ? each.request.lane : (joined ?? each.request.lane));
  const ids = items.map(({ id }) => id);
  return changeThreads(services, tenant, [wanted], async (change) => {
    const held = new Set((await findHeldItems(change.tx, ids)).map(({ id }) => id));
    const open = routed.filter(({ item }) => held.has(item.id));
    const results = [...refused];
    for (const group of groupBy(open, laneOf).values()) {
      const leads = group.some(isRequest) ? group.filter(isRequest) : group;
      const lead = leads.findLast(({ item }) => item.facts.texts[0].part === "head") ?? leads.at(-1);
      const others = group.filter((each) => each !== lead);
      if (lead) results.push(...(await sendTogether(change, lead, others.reverse(), release)));
    }
    return results;
  });
}

/** The order that the item would make by itself, or why it stays held. */
async function findRoute(
  { store, sandbox, now }: Needs<"store" | "sandbox" | "now">,
  { config, name }: Tenant,
  history: History,
  item: Item,
  { lane: named, by }: Releasing,
): Promise<OrderRequest | string> {
  // A release that was stopped, and an `/airlock` command, have chosen their lane already.
  const again = item.releasedBy === undefined && !item.facts.airlock ? null : item.lane;
  const lane = Object.keys(config.settings.lanes).find((each) => fold(each) === fold(named ?? again ?? ""));
  if (named !== undefined && !lane) {
    const lanes = reachOf(config, by) ?? Object.keys(config.settings.lanes);
    return `there is no lane ${code(named)}. Choose from: ${lanes.map(code).join(", ") || "none"}`;
  }
  const stored = lane ? null : await findBody(store.read(name), item.facts);
  if (!lane && !stored)
    return "its delivery is no longer in the store, so the rules cannot see it: release it to a lane by name";

  const delivery = stored
    ? restore(item.facts, stored)
    : { ...item.facts, raw: { headers: {}, size: 0, payload: null } };
  const release = { by: reviewerName(by), at: isoTime(now()), actor: item.actor, lane };
  const decision = await decide({ delivery, config, history, now: now(), release }, sandbox.evaluator(name));
  if (decision.disposition !== "routed") return whyNot(decision);
  if (reachOf(config, by)?.includes(decision.lane) === false)
    return `the lane ${code(decision.lane)} is not one of this classifier's`;
  return decision.request;
}

async function sendTogether(change: ThreadChange, lead: Routed, others: Routed[], release: Releasing) {
  const { by, at } = release;
  const { lane, rule } = lead.request;
  const { thread } = lead.item.facts;
  const group = [lead, ...others];
  const items = group.map(({ item }) => item);
  const ids = items.map((item) => item.id);
  // The same items make the same order, also from a restored backup.
  const id = release.order ?? sha256(`${lane} ${ids.toSorted().join()}`).slice(0, 32);
  const originOf = ({ item, shown }: Routed): Origin => ({
    actor: item.actor,
    facts: { ...item.facts, texts: [shown] },
  });
  const origins: OrderRequest["origins"] = [originOf(lead), ...others.map(originOf)];
  const request = { ...lead.request, id, origins, reviewer: by, at };
  const answer = (outcome: Omit<Result, "id">) => ids.map((each): Result => ({ id: each, ...outcome }));
  if (await isSpent(change, request)) {
    const why = `the rule ${code(rule ?? "")} allows one order for this thread, and it was made`;
    return answer({ result: "refused", why });
  }

  const given = { event: "release", by, at, order: { id, lane } } as const;
  const approvals = group.map(({ item, shown }) => verdictOnItem(item, shown, change.tenant.config, given));
  await addApprovals(change, thread, approvals);
  await endItems(change, items, { event: "release", by: reviewerName(by), detail: lane });
  const twice = "the same order was made minutes ago, so there is no second one";
  if (isRepeat(request, change.thread(thread), change.now))
    return answer({ result: "released", lane, why: twice });
  await noteNews(
    change,
    thread,
    group.map(({ shown }) => shown),
  );
  await placeOrder(change, request);
  return answer({ result: "released", lane });
}

function whyNot(decision: Exclude<Decision, { disposition: "routed" }>): string {
  const rule = decision.rule ? `the rule ${code(decision.rule)}` : "no rule matches, and the default action";
  switch (decision.reason) {
    case "rule_fault":
      return `${rule} failed (${decision.fault.cause})`;
    case "rule_action":
      return `${rule} ${decision.disposition === "dropped" ? "drops" : "holds"} it. Release it to a lane by name, or add a rule for \`.release != null\``;
    case "blocked":
      return "its sender or author is blocked";
    case "unwatched_repo":
      return "its repo is no longer in `repos`";
    case "paused":
      return "Airlock is paused. The status issue says how to resume. Release it then";
    default:
      return "its thread has made too many work orders within the hour";
  }
}
