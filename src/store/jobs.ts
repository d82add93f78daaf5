import { sql } from "kysely";
import { type NewRow, Scope, Transaction } from "./scope.ts";

/** The one order in which jobs run and spend GitHub's limits. A job's `rank` is its place here. */
export const PRIORITIES = ["order", "answer", "awaited", "newcomer", "routine", "cleanup"] as const;
export type Priority = (typeof PRIORITIES)[number];

const rankOf = (priority: Priority) => PRIORITIES.indexOf(priority);
const priorityOf = (rank: number) => PRIORITIES[rank] ?? "cleanup";

export interface NewJob {
  kind: string;
  /** Asking again for a job with this key makes no second one. */
  key: string;
  /** Jobs of one queue share its workers, so a stuck queue holds up no other. */
  queue: string;
  payload?: unknown;
  priority: Priority;
  /** Milliseconds from now. */
  delay?: number;
}

export interface Job<P = unknown> {
  tenant: string;
  kind: string;
  key: string;
  payload: P;
  priority: Priority;
  createdAt: number;
  /** Above 1, an earlier run failed or died, and may have had its effect all the same. */
  attempts: number;
  owner: string;
}

/** How a run ended. With `error` it failed; with `wait` it could not start, held up by `why`; with `next` it is a timer. */
export type Ending = { next?: number } | { wait: number; why?: string } | { wait: number; error: string };

const ASK_AGAIN = `on conflict (tenant, key) do update set
  rank = case when excluded.rank < jobs.rank then excluded.rank else jobs.rank end,
  run_at = case when jobs.owner is not null or jobs.run_at <= excluded.run_at then jobs.run_at
    when jobs.not_before > excluded.run_at and excluded.rank >= jobs.rank then jobs.not_before
    else excluded.run_at end,
  again_at = case when jobs.owner is null then null
    when jobs.again_at < excluded.run_at then jobs.again_at else excluded.run_at end,
  again_rank = case when jobs.again_rank < excluded.rank then jobs.again_rank else excluded.rank end`;

export async function enqueue(tx: Transaction, jobs: NewJob[]): Promise<void> {
  const rows = new Map<string, NewRow<"jobs">>();
  for (const { kind, key, queue, payload = null, priority, delay = 0 } of jobs) {
    const twin = rows.get(key);
    const rank = Math.min(rankOf(priority), twin?.rank ?? Infinity);
    const run_at = Math.min(tx.now + delay, twin?.run_at ?? Infinity);
    rows.set(key, { kind, key, queue, payload: JSON.stringify(payload), rank, created_at: tx.now, run_at });
    tx.woken.set(queue, Math.min(run_at, tx.woken.get(queue) ?? Infinity));
  }
  await tx.insert("jobs", [...rows.values()], ASK_AGAIN);
}

export async function dueQueues(scope: Scope, now: number): Promise<string[]> {
  const rows = await scope.select("jobs").select("queue").distinct().where("run_at", "<=", now).execute();
  return rows.map(({ queue }) => queue);
}

interface Lease {
  queue: string;
  owner: string;
  until: number;
  most: number;
  /** Keys that this process is still running, however long ago their lease was renewed. */
  running: string[];
}

const DIED = "the server ended while doing it: see its log, and its memory";

const takeDue = Scope.prepare(
  (scope, queue: string, owner: string, now: number, until: number, most: number, running: string[]) => {
    const due = scope
      .select("jobs")
      .select("key")
      .where("queue", "=", queue)
      .where("run_at", "<=", now)
      .where("key", "not in", running)
      .orderBy("rank")
      .orderBy("run_at")
      .orderBy("created_at")
      // SQLite would compile the statement anew for each value of a bare parameter.
      .limit(sql<number>`${most} + 0`);
    // The second look at `run_at` is what makes a replica that waited on the row's lock leave it alone.
    return scope
      .update("jobs")
      .set({ owner, run_at: until, again_at: null, again_rank: null, attempts: sql`attempts + 1` })
      .set({
        // A job that still has an owner was running in a process that ended, and may be what ends it.
        held_up_at: sql`coalesce(held_up_at, case when owner is not null then cast(${now} as bigint) end)`,
        held_up_by: sql`case when owner is null then held_up_by else ${DIED} end`,
      })
      .where("key", "in", due)
      .where("run_at", "<=", now)
      .returning(["kind", "key", "payload", "rank", "created_at", "attempts"]);
  },
);

export async function lease(tx: Transaction, { queue, owner, until, most, running }: Lease): Promise<Job[]> {
  const rows = await takeDue(tx, queue, owner, tx.now, until, most, ["", ...running]);
  return rows.map(({ kind, key, payload, rank, created_at, attempts }) => ({
    tenant: tx.tenant,
    kind,
    key,
    payload: JSON.parse(payload) as unknown,
    priority: priorityOf(rank),
    createdAt: created_at,
    attempts,
    owner,
  }));
}

/** Tells whether `owner` still holds all these jobs. */
export async function renew(tx: Transaction, owner: string, keys: string[], until: number): Promise<boolean> {
  if (keys.length === 0) return true;
  const query = tx.update("jobs").set({ run_at: until }).where("key", "in", keys).where("owner", "=", owner);
  return Number((await query.executeTakeFirstOrThrow()).numUpdatedRows) === keys.length;
}

const removeUnlessAskedAgain = Scope.prepare((scope, key: string, owner: string) =>
  scope
    .delete("jobs")
    .where("key", "=", key)
    .where("owner", "=", owner)
    .where("again_at", "is", null)
    .returning("key"),
);

export async function finish(tx: Transaction, job: Job, ending: Ending): Promise<void> {
  const isDone = !("wait" in ending) && ending.next === undefined;
  if (isDone && (await removeUnlessAskedAgain(tx, job.key, job.owner)).length > 0) return;
  const isOurs = sql<boolean>`key = ${job.key} and owner = ${job.owner}`;
  const release = tx.update("jobs").where(isOurs).set({ owner: null, again_at: null });
  if ("error" in ending) {
    const { wait, error } = ending;
    await release.set({ run_at: wait, not_before: wait, error, ...heldUp(tx, error) }).execute();
  } else if ("wait" in ending) {
    // A job that became more pressing while it ran need not wait for what held it up.
    const due = sql`case when rank < ${rankOf(job.priority)} then again_at else ${ending.wait} end`;
    const run_at = sql<number>`coalesce(${due}, ${tx.now})`;
    const waiting = { run_at, not_before: ending.wait, attempts: job.attempts - 1 };
    await release.set({ ...waiting, ...(ending.why && heldUp(tx, ending.why)) }).execute();
  } else {
    const at = ending.next ?? Number.MAX_SAFE_INTEGER;
    const run_at = sql<number>`case when again_at < ${at} then again_at else ${at} end`;
    // Its next run has the priority of whoever asked for that run.
    const rank = sql<number>`coalesce(again_rank, rank)`;
    const fresh = { not_before: 0, attempts: 0, error: null, held_up_at: null, held_up_by: null };
    await release.set({ ...fresh, run_at, rank, created_at: tx.now }).execute();
  }
}

function heldUp(tx: Transaction, why: string) {
  return { held_up_at: sql<number>`coalesce(held_up_at, ${tx.now})`, held_up_by: why };
}

/** These running jobs count as held up from now, since whatever is behind them cannot start. */
export async function noteHung(tx: Transaction, keys: string[]): Promise<void> {
  if (keys.length === 0) return;
  const why = "it has started and does not end: restart the server";
  await tx.update("jobs").where("key", "in", keys).set(heldUp(tx, why)).execute();
}

/** Makes the queue's due jobs of this priority and below wait too, without running each to find that out. */
export async function putOff(tx: Transaction, queue: string, priority: Priority, wait: number, why: string) {
  const due = tx.update("jobs").where("queue", "=", queue).where("run_at", "<=", tx.now);
  const behind = due.where("rank", ">=", rankOf(priority)).where("owner", "is", null);
  await behind.set({ run_at: wait, not_before: wait, ...heldUp(tx, why) }).execute();
}

export type Backlog = Awaited<ReturnType<typeof backlog>>[number];

/** For each queue: how many jobs wait, and how many of them have failed or been held up since `stuckSince`. */
export function backlog(scope: Scope, stuckSince: number) {
  const why = sql<
    string | null
  >`case when error is not null or held_up_at <= ${stuckSince} then held_up_by end`;
  return scope
    .select("jobs")
    .select(({ fn }) => [
      "queue",
      "kind",
      fn.countAll<number>().as("waiting"),
      fn.count<number>(why).as("failing"),
      fn.min("created_at").as("since"),
      fn.min("held_up_at").as("held_up_at"),
      sql<string | null>`coalesce(max(error), max(${why}))`.as("error"),
    ])
    .groupBy(["queue", "kind"])
    .orderBy("queue")
    .execute();
}

/** How many of the queue's jobs, of this priority or above, wait for another try. */
export async function countFailed(scope: Scope, queue: string, priority: Priority): Promise<number> {
  const query = scope.select("jobs").select(({ fn }) => fn.count<number>("error").as("count"));
  const ahead = query.where("queue", "=", queue).where("rank", "<=", rankOf(priority));
  return (await ahead.where("owner", "is", null).executeTakeFirstOrThrow()).count;
}

/** How many jobs of a kind have yet to start, by priority. Those that have failed do not count. */
export async function countQueued(scope: Scope, kind: string): Promise<Map<Priority, number>> {
  const jobs = scope.select("jobs").select(({ fn }) => ["rank", fn.countAll<number>().as("count")]);
  const queued = jobs.where("kind", "=", kind).where("owner", "is", null).where("error", "is", null);
  return new Map(
    (await queued.groupBy("rank").execute()).map(({ rank, count }) => [priorityOf(rank), count]),
  );
}

export async function hasJob(scope: Scope, key: string): Promise<boolean> {
  return (await scope.select("jobs").select("key").where("key", "=", key).execute()).length > 0;
}

/** The payloads of a queue's jobs, whether they are running or waiting. */
export async function payloadsIn<P>(scope: Scope, queue: string): Promise<P[]> {
  const rows = await scope.select("jobs").select("payload").where("queue", "=", queue).execute();
  return rows.map(({ payload }) => JSON.parse(payload) as P);
}

export async function jobError(scope: Scope, key: string): Promise<string | null> {
  const row = await scope.select("jobs").select("error").where("key", "=", key).executeTakeFirst();
  return row?.error ?? null;
}

/** Ends every backoff and wait, because what they were waiting on may just have been mended. */
export async function retryNow(tx: Transaction, queue?: string): Promise<void> {
  let waiting = tx.update("jobs").where("not_before", ">", tx.now).where("owner", "is", null);
  if (queue !== undefined) waiting = waiting.where("queue", "=", queue);
  await waiting.set({ run_at: tx.now, not_before: 0 }).execute();
}

/** After the clock was set back: nothing waits for a time that was reckoned before, and no write lies ahead. */
export async function rewind(tx: Transaction): Promise<void> {
  await tx.update("jobs").set({ run_at: tx.now, not_before: 0 }).where("owner", "is", null).execute();
  for (const table of ["writes", "turns"] as const) await tx.delete(table).where("at", ">", tx.now).execute();
}
