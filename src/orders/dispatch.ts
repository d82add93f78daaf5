import { type Clearance, clearOrder } from "../gate/clear-order.ts";
import { describeError, Later } from "../gate/errors.ts";
import { fitOrder } from "../gate/fit-order.ts";
import { laneAfter } from "../gate/history.ts";
import { entry } from "../gate/names.ts";
import { contentsOfOrder } from "../gate/receipt.ts";
import { takesResults, targetOf } from "../gate/result.ts";
import { MINUTE } from "../gate/time.ts";
import type { Config } from "../gate/types/config.ts";
import type { OrderRequest } from "../gate/types/decision.ts";
import type { Facts, Text } from "../gate/types/delivery.ts";
import { hashOf, mapFacts, mapTexts } from "../gate/versions.ts";
import { buildOrder } from "../gate/work-order.ts";
import { getRepo } from "../github/client.ts";
import { reapplyGate } from "../jira/reapply-gate.ts";
import { laneType } from "../lanes/lane-types.ts";
import { LaneRefused } from "../lanes/lane.ts";
import { findOrder, saveProgress } from "../store/orders.ts";
import type { Listing } from "../tenants/collaborators.ts";
import type { Run } from "../tenants/job-run.ts";
import type { Tenant } from "../tenants/tenants.ts";
import { type Budgeted, budgetedClient, waitForBudget } from "../tenants/budget.ts";
import { changeThreads, type Changing } from "../threads/change-threads.ts";
import { noteOnHead } from "../threads/moves.ts";
import { moveOrder } from "../threads/progress.ts";
import { FIRST_LOOK, followJob } from "./follow-run.ts";
import { loadHistory, loadTrust, readAsked } from "./read-asked.ts";
import { settleOrder } from "./settle-order.ts";

/** An order that has waited for longer than this is reported to whoever asked for it. */
const PASSING_TROUBLE = 2 * MINUTE;

type Dispatching = Run<
  "dispatch",
  Budgeted | Changing | Listing | "bot" | "clean" | "send" | "secret" | "operator"
>;

export async function dispatch(run: Dispatching, tenant: Tenant): Promise<void> {
  const { store, job, now } = run;
  await attempt(run, tenant).catch(async (error: unknown) => {
    const isRefused = error instanceof LaneRefused;
    if (isRefused || now() > job.createdAt + PASSING_TROUBLE) {
      const isOwnWords = isRefused || error instanceof Later;
      const phrase = isOwnWords ? error.message : "the thread or the agent cannot be reached";
      const trouble = { phrase, detail: describeError(error) };
      await store.write(tenant.name, async (tx) => {
        const order = await findOrder(tx, { id: job.payload });
        if (order?.state === "waiting" && order.progress.trouble?.phrase !== phrase)
          await moveOrder(tx, tenant.config, order.id, { trouble });
      });
    }
    throw error;
  });
}

/** One attempt to send an order: reads its thread, asks the gate, and builds the order from the view. */
async function attempt(run: Dispatching, loaded: Tenant): Promise<void> {
  const { store, job, now, bot } = run;
  const scope = store.read(loaded.name);
  const stored = (await findOrder(scope, { id: job.payload }))?.request;
  if (!stored) return;
  const tenant = await loadTrust(run, loaded, stored);
  const { login: owner, config } = tenant;
  const narrowed = underTodaysGate(stored, config, run.operator.key);
  const request = narrowed ?? stored;
  const [{ facts }] = request.origins;
  const history = await loadHistory(run, request);
  const settle = (clearance: Clearance) => settleOrder(run, tenant, request, history, clearance);
  if (!narrowed) {
    await settle({ dropped: "privacy_gate" });
    return;
  }

  const lane = entry(config.settings.lanes, request.lane);
  if (lane?.repo) await waitForBudget(run, tenant);
  const client = await budgetedClient(run, tenant);
  const thread = await readAsked(run, request, { scope, client, bot, config, history });

  const exposed =
    thread?.private && lane?.repo && !lane.allow_public && (await getRepo(client, owner, lane.repo));
  const reader = { lane: request.lane, public: exposed ? exposed.visibility === "public" : false };
  const clean = run.clean(tenant.name, facts.thread);
  const clearance = await clearOrder({ request, config, history, thread, reader }, clean);
  const isWanted = await settle(clearance);
  if (!isWanted || !("view" in clearance) || !lane || !thread) return;

  const type = laneType(lane);
  const asked = clearance.parts.map(({ part }) => part.part);
  const order = fitOrder(buildOrder(request, clearance.view, thread, config), type, asked);
  if (takesResults(lane)) {
    // Noted first, since the order can arrive though this attempt fails.
    await store.write(tenant.name, async (tx) => {
      const waiting = await findOrder(tx, order);
      const target = targetOf(facts, order, thread, waiting?.progress.target);
      if (waiting) await saveProgress(tx, order.id, { ...waiting.progress, state: waiting.state, target });
    });
  }
  const triedSince = job.attempts > 1 ? job.createdAt : null;
  const secret = (name: string) => run.secret(tenant.name, name);
  const carriers = { client, owner, bot, triedSince, send: run.send, secret, now: now() };
  const started = (await type.deliver(order, lane, carriers)) ?? undefined;
  await changeThreads(run, tenant, [{ key: facts.thread, parts: [] }], async (change) => {
    const news = { event: "send", run: started, contents: contentsOfOrder(order, clearance.view) } as const;
    const progress = await moveOrder(change.tx, config, order.id, news, { request, end: order });
    await noteOnHead(change, facts.thread, laneAfter(request, change.thread(facts.thread)));
    if (started) change.jobs.push(followJob(order.id, progress?.cancelling ? 0 : FIRST_LOOK, progress));
  });
}

/** A polled text as today's allowlist lets it pass, under the hash that its verdicts name. Null if it cannot. */
function underTodaysGate(request: OrderRequest, { settings }: Config, key: string): OrderRequest | null {
  const [{ facts: lead }] = request.origins;
  if (lead.type !== "jira") return request;
  const driver = settings.poll.input_drivers.find(({ name }) => name === lead.source);
  const keepHash = (text: Text) => ({ ...text, hash: hashOf(text) });
  const narrow = (facts: Facts) => driver && reapplyGate(driver, key, mapTexts(facts, keepHash));
  const isSafe = request.origins.every(({ facts }) => narrow(facts));
  return isSafe ? mapFacts(request, (facts) => narrow(facts) ?? facts) : null;
}
