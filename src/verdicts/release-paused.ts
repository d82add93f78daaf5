import { groupBy } from "../gate/chunks.ts";
import { asRepeat, isRepeat } from "../gate/decide.ts";
import { sha256 } from "../gate/names.ts";
import { reviewerName } from "../gate/trust.ts";
import type { Item } from "../gate/types/history.ts";
import { findHeldItems, listHeld } from "../store/items.ts";
import { changeThreads, type ThreadChange } from "../threads/change-threads.ts";
import { endItems, isSpent, placeOrder } from "../threads/moves.ts";
import type { Screen } from "./covered-items.ts";

/**
 * `/release paused`: makes the orders that a pause held, as they were asked for. Its giver has read none of them, so
 * it approves nothing, and each order passes every check as it leaves.
 */
export async function releasePaused({ run, tenant, sender, report }: Screen): Promise<void> {
  if (tenant.config.settings.paused) return report("Nothing was done: Airlock is still paused");
  const filter = { reason: "paused", limit: Number.MAX_SAFE_INTEGER } as const;
  const threads = groupBy(await listHeld(run.store.read(tenant.name), filter), ({ thread }) => thread);
  if (threads.size === 0 && run.job.attempts === 1) report("Nothing was done: no pause has held anything");

  for (const [key, rows] of threads) {
    const ids = rows.map(({ id }) => id);
    const left = await changeThreads(run, tenant, [{ key, ordersAt: run.now() }], async (change) => {
      const items = await findHeldItems(change.tx, ids);
      // Of two that ask for the same work, the one that approves more goes.
      const approves = ({ unsent }: Item) => Number(unsent?.approve !== undefined);
      for (const item of items.toSorted((a, b) => approves(b) - approves(a)))
        await askAgain(change, item, reviewerName({ account: sender }));
      return items.flatMap(({ id, unsent }) => (unsent ? [] : id));
    });
    if (left.length > 0)
      report("still held: Airlock no longer has the request. Release it on its own issue", left);
  }
}

async function askAgain(change: ThreadChange, item: Item, by: string): Promise<void> {
  if (!item.unsent) return;
  const { id, formerIds = [] } = item.unsent;
  const request = { ...item.unsent, id: sha256(`${id} resumed`).slice(0, 32), formerIds: [...formerIds, id] };
  await endItems(change, [item], { event: "release", by, detail: request.lane });
  const wanted = isRepeat(request, change.thread(item.facts.thread), change.now)
    ? asRepeat(request)
    : request;
  if (wanted && !(await isSpent(change, wanted))) await placeOrder(change, wanted);
}
