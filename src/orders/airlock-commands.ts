import { endsWithSource } from "../gate/attention.ts";
import { approvalsOf } from "../gate/clear-order.ts";
import { approvedBy, commandOf, lastAsked } from "../gate/decide.ts";
import { heldItems } from "../gate/history.ts";
import { momentOf } from "../gate/ledger.ts";
import { isUnderWay } from "../gate/lifecycle.ts";
import { entry, sha256 } from "../gate/names.ts";
import {
  askerOf,
  cancelResult,
  contentsOf,
  type Progress,
  progressWithoutOrder,
  type Refusal,
} from "../gate/receipt.ts";
import type { Asking, Decision } from "../gate/types/decision.ts";
import type { AirlockCommand, Facts } from "../gate/types/delivery.ts";
import type { OrderSummary } from "../gate/types/history.ts";
import { factsOf } from "../gate/versions.ts";
import { accessTo, viewpointOf } from "../gate/view.ts";
import { unclaim } from "../store/claims.ts";
import { findHeldItems } from "../store/items.ts";
import { dispatchJob, job } from "../store/job-kinds.ts";
import { retryNow } from "../store/jobs.ts";
import { findOrder } from "../store/orders.ts";
import type { Listing } from "../tenants/collaborators.ts";
import type { Handler } from "../tenants/job-run.ts";
import type { Changing, ThreadChange } from "../threads/change-threads.ts";
import { endItems, noteOnHead, onceKey, toStored } from "../threads/moves.ts";
import { moveOrder, report } from "../threads/progress.ts";
import { followJob } from "./follow-run.ts";
import { loadHistory, loadTrust, readAsked } from "./read-asked.ts";
import { unlessOvertaken, writeApprovals } from "./settle-order.ts";

/** For an event that made no order: carries out its `/airlock` command, and tells its sender what came of it. */
export async function answerWithoutOrder(
  change: ThreadChange,
  facts: Facts,
  decision: Decision,
): Promise<void> {
  const { tx, tenant, now } = change;
  const progress = progressWithoutOrder(facts, decision, tenant.config, change.thread(facts.thread));
  const isCommand =
    progress !== null || (decision.disposition === "dropped" && decision.reason === "command");
  const command = isCommand ? commandOf(facts, tenant.config) : undefined;
  if (!progress && !command) return;
  const id = sha256(`${facts.source} ${facts.fingerprint}`).slice(0, 32);
  const origins: Asking["origins"] = [{ facts: factsOf(facts), actor: decision.actor }];
  const asking = { id, origins, reviewer: null, at: momentOf(facts.at, now) };

  if (command?.verb === "approve") {
    const payload = { ...toStored(asking), approve: approvedBy(command), told: progress !== null };
    change.jobs.push(job("approve", id, payload));
  }
  if (progress) return report(tx, tenant.config, { ...progress, asker: askerOf(asking, progress.lane) });
  const outcome = command && (await carryOut(change, facts, command.verb));
  if (outcome) await report(tx, tenant.config, { asker: askerOf(asking, null), lane: null, ...outcome });
}

type Told = Pick<Progress, "state" | "why"> | undefined;

/** Resolves to what its sender is told, unless an order's own receipt tells what follows. */
async function carryOut(change: ThreadChange, facts: Facts, verb: AirlockCommand["verb"]): Promise<Told> {
  switch (verb) {
    case "approve":
      return undefined;
    case "unknown":
      return refused(verb);
    case "retry": {
      const last = lastAsked(change.thread(facts.thread).orders);
      if (last?.state !== "waiting") return refused(last ? "under_way" : "no_order");
      await wake(change, last);
      return undefined;
    }
    case "cancel":
      return cancel(change, facts);
  }
}

/** Asking again gives a classifier's order the priority of a person's. */
function wake({ tx, tenant, jobs }: ThreadChange, { id, lane }: OrderSummary): Promise<void> {
  const dispatch = dispatchJob(id, lane, entry(tenant.config.settings.lanes, lane));
  jobs.push(dispatch);
  return retryNow(tx, dispatch.queue);
}

/** Ends what was asked for before the command was written, in whatever order their webhooks come. */
async function cancel(change: ThreadChange, { thread: key, sender, at }: Facts): Promise<Told> {
  const thread = change.thread(key);
  const cancelledAt = Math.max(momentOf(at, change.now), thread.parts.get("head")?.cancelledAt ?? 0);
  await noteOnHead(change, key, { cancelledAt });
  let cancelled = 0;
  for (const order of thread.orders) if (await cancelOrder(change, order, cancelledAt)) cancelled++;

  // A request that is held would otherwise leave with the next release, such as that of all that a pause held.
  const held = heldItems(thread).filter((item) => !endsWithSource(item));
  const items = await findHeldItems(
    change.tx,
    held.map(({ id }) => id),
  );
  const requests = held.filter(({ id }) =>
    items.some((item) => item.id === id && (item.unsent ?? item.facts).at <= cancelledAt),
  );
  const by = `human:${sender?.login ?? ""}`;
  await endItems(change, requests, { event: "close", by, detail: "cancelled at the source" });
  if (cancelled > 0) return undefined;
  return requests.length > 0 ? { state: "cancelled" } : refused("too_late");
}

/** Tells whether there was anything to cancel. */
async function cancelOrder(change: ThreadChange, order: OrderSummary, askedBy: number): Promise<boolean> {
  const { tx, tenant } = change;
  const found = await findOrder(tx, order);
  if (!found || (found.progress.askedAt ?? 0) > askedBy) return false;
  const { request, state, progress } = found;
  if (!isUnderWay(order)) {
    // An agent that cannot be stopped, or has finished, can still have its result refused.
    const news = cancelResult(state, progress);
    return Boolean(news && (await moveOrder(tx, tenant.config, order.id, news)));
  }
  const ending = request ? { request, end: "cancelled" } : undefined;
  await moveOrder(tx, tenant.config, order.id, { event: ending && "cancel", cancelling: "wanted" }, ending);
  if (request?.once) await unclaim(tx, [onceKey(request)]);
  if (request) await wake(change, Object.assign(order, { state: "cancelled" }));
  else change.jobs.push(followJob(order.id, 0));
  return true;
}

/** `/airlock approve` where no order follows: reads the thread, and writes what the gate says that it approves. */
export const approve: Handler<"approve", Changing | Listing | "bot"> = async (run, loaded) => {
  const { told, ...request } = run.job.payload;
  const tenant = await loadTrust(run, loaded, request);
  const { name, config, installation } = tenant;
  const [{ facts }] = request.origins;
  const history = await loadHistory(run, request);
  const looking = {
    scope: run.store.read(name),
    client: await run.github.client(installation),
    bot: run.bot,
  };
  const thread = await readAsked(run, request, { ...looking, config, history });
  if (!thread) return;

  const before = viewpointOf(facts, config, history);
  const { asked, comments, approvals } = approvalsOf(request, thread, history, before);
  const after = { ...before, approvals: [...history.approvals, ...approvals] };
  const withheld = thread.parts.flatMap((part) => {
    const access = accessTo(part, after);
    return "withheld" in access ? { id: part.part, reason: access.withheld } : [];
  });
  // An edit since the command leaves its approval on a version that is gone.
  const isShown = (part: string) => withheld.every(({ id }) => id !== part);
  const parts = asked.flatMap(({ part, approval }) => (approval && isShown(part.part) ? part : []));
  const approved = after.approvals.filter(({ id, part }) => id === request.id && isShown(part)).length;

  await unlessOvertaken(run, tenant, facts.thread, history, true, async (change) => {
    await writeApprovals(change, { ...request, lane: null }, { approvals, parts, comments });
    const outcome = approved > 0 ? ({ state: "approved", approved } as const) : refused("nothing_new");
    const contents = contentsOf(withheld);
    if (!told)
      await report(change.tx, config, { asker: askerOf(request, null), lane: null, contents, ...outcome });
  });
};

function refused(why: Refusal) {
  return { state: "refused", why } as const;
}
