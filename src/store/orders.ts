import { workOf } from "../gate/decide.ts";
import type { OrderState } from "../gate/lifecycle.ts";
import { askerOf, type Progress } from "../gate/receipt.ts";
import { reviewerName } from "../gate/trust.ts";
import type { OrderRequest, WorkOrder } from "../gate/types/decision.ts";
import { Scope, SKIP_KNOWN, Transaction } from "./scope.ts";

export function insertOrder(tx: Transaction, request: OrderRequest, config: string | undefined) {
  const { id, lane, origins } = request;
  const [record, data] = [JSON.stringify(toRecord(request, config)), JSON.stringify(request)];
  const row = { id, lane, at: tx.now, record, data, thread: origins[0].facts.thread, work: workOf(request) };
  return tx.insert("orders", [{ state: "waiting", ...row }], SKIP_KNOWN);
}

const findBy = (column: "id" | "run") =>
  Scope.prepare((scope, value: string) =>
    scope
      .select("orders")
      .select(["id", "thread", "lane", "state", "data", "progress"])
      .where(column, "=", value),
  );
const [byId, byRun] = [findBy("id"), findBy("run")];

/** `request` is null once the order has stopped waiting. */
export async function findOrder(scope: Scope, which: { id: string } | { run: string }) {
  const [row] = await ("id" in which ? byId(scope, which.id) : byRun(scope, which.run));
  if (!row) return null;
  const { id, thread, lane, state, data, progress } = row;
  const request = data ? (JSON.parse(data) as OrderRequest) : null;
  const asker = request && askerOf(request, lane);
  return {
    id,
    thread,
    lane,
    state,
    request,
    progress: progress ? (JSON.parse(progress) as Progress) : { asker, lane, state, askedAt: request?.at },
  };
}

export async function saveRequest(tx: Transaction, request: OrderRequest): Promise<void> {
  const waiting = tx.update("orders").where("id", "=", request.id).where("data", "is not", null);
  await waiting.set({ data: JSON.stringify(request) }).execute();
}

/** How an order stopped waiting: as it left, or why it did not, in one of our own words. */
export interface OrderEnd {
  request: OrderRequest;
  config: string | undefined;
  end: WorkOrder | string;
}

const update = Scope.prepare(
  (
    scope,
    id: string,
    state: OrderState,
    run: string | null,
    progress: string,
    record: string | null,
    now: number,
  ) =>
    scope
      .update("orders")
      .set({ state, run, progress, ...(record !== null && { done_at: now, data: null, record }) })
      .where("id", "=", id),
);

export async function saveProgress(
  tx: Transaction,
  id: string,
  progress: Progress & { state: OrderState },
  ending?: OrderEnd,
) {
  const record = ending ? JSON.stringify(toRecord(ending.request, ending.config, ending.end)) : null;
  await update(tx, id, progress.state, progress.run?.id ?? null, JSON.stringify(progress), record, tx.now);
}

export function countOrders(scope: Scope, since: number) {
  const counts = scope.select("orders").select(({ fn }) => ["state", fn.countAll<number>().as("count")]);
  return counts.where("at", ">", since).groupBy("state").orderBy("state").execute();
}

export async function listOrders(scope: Scope, which: { thread: string } | { after: number; limit: number }) {
  const all = scope
    .select("orders")
    .select(["seq", "id", "lane", "at", "state", "done_at", "record", "progress"]);
  const query =
    "thread" in which
      ? all.where("thread", "=", which.thread)
      : all.where("seq", ">", which.after).limit(which.limit);
  return (await query.orderBy("seq").execute()).map(({ record, progress, ...row }) => {
    const { run, result } = JSON.parse(progress ?? "{}") as Partial<Progress>;
    return { ...row, run: run?.url ?? null, result, ...(JSON.parse(record) as ReturnType<typeof toRecord>) };
  });
}

/** What outlives the order, for the audit. */
function toRecord(request: OrderRequest, config: string | undefined, end?: WorkOrder | string) {
  const { origins, reviewer, rule } = request;
  const [{ facts, actor }] = origins;
  const [why, sent] = typeof end === "string" ? [end, undefined] : [undefined, end];
  return {
    source: facts.source,
    subject: facts.subject.key,
    head_sha: sent ? sent.subject.head_sha : facts.texts[0].headSha,
    content_sha256: sent?.content.sha256 ?? null,
    actor: { sender: actor.sender, author: actor.author },
    author_trusted: (sent ?? actor).author_trusted,
    released_by: reviewer && reviewerName(reviewer),
    authorized_by: { rule, config_sha: config ?? null },
    why,
  };
}
