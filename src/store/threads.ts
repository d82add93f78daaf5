import { sql } from "kysely";
import { Failure } from "../gate/errors.ts";
import { noHistory } from "../gate/history.ts";
import { HOUR, MINUTE } from "../gate/time.ts";
import type { History, Seen } from "../gate/types/history.ts";
import type { Approval } from "../gate/types/verdict.ts";
import { note } from "./notes.ts";
import { replacing, Scope, SKIP_KNOWN, Transaction } from "./scope.ts";

/** A thread's history as it was read, to be changed in memory. */
export interface StoredThread extends History {
  key: string;
  /** Its quarantine issue, if it has had one. One that is on its way is open. */
  issue: "open" | "closed" | null;
}

export interface Wanted {
  key: string;
  /** The parts whose sightings, verdicts and items are needed, beside the head. Without it, all of them. */
  parts?: string[];
  /** The time up to which the last hour's orders are needed, if they are. */
  ordersAt?: number;
  /** Every order is needed, however old. */
  allOrders?: boolean;
}

/** Without `parts`, of all parts. */
function rowsOf<T extends "parts" | "approvals" | "items">(
  scope: Scope,
  table: T,
  keys: string[],
  parts: string[] | null,
) {
  const rows = scope.select(table).where(sql.ref("thread"), "in", keys);
  return parts ? rows.where(sql.ref("part"), "in", parts) : rows;
}

const sightings = Scope.prepare((scope, keys: string[], parts: string[] | null) =>
  rowsOf(scope, "parts", keys, parts).select(["thread", "part", "state"]),
);
const verdicts = Scope.prepare((scope, keys: string[], parts: string[] | null) =>
  rowsOf(scope, "approvals", keys, parts).select(["thread", "data"]),
);
const items = Scope.prepare((scope, keys: string[], parts: string[] | null) =>
  rowsOf(scope, "items", keys, parts)
    .select(["seq", "thread", "id", "reason", "version", "lane", "part", "cause", "state", "text_at as at"])
    .select("attention")
    .where("state", "!=", "superseded"),
);
const issues = Scope.prepare((scope, keys: string[]) =>
  scope.select("issues").select(["key", "open", "number"]).where("key", "in", keys),
);
const orders = Scope.prepare((scope, keys: string[], since: number) =>
  scope
    .select("orders")
    .select(["seq", "thread", "id", "lane", "at", "work", "state", "run"])
    .select(sql<number>`cast(record like '%"released_by":"classifier:%' as integer)`.as("byClassifier"))
    .where("thread", "in", keys)
    .where(sql`at + 0`, ">", since),
);

export async function loadThreads(scope: Scope, wanted: Wanted[]): Promise<(key: string) => StoredThread> {
  const threads = new Map<string, StoredThread>(
    wanted.map(({ key }) => [key, { key, issue: null, ...noHistory() }]),
  );
  const find = (key: string): StoredThread => {
    const found = threads.get(key);
    if (!found) throw new Failure("a thread was used without being read");
    return found;
  };
  if (threads.size === 0) return find;
  const keys = [...threads.keys()];
  const parts = wanted.every((each) => each.parts)
    ? [...new Set(["head", "", ...wanted.flatMap((each) => each.parts ?? [])])]
    : null;

  for (const { thread, part, state } of await sightings(scope, keys, parts))
    find(thread).parts.set(part, JSON.parse(state) as Seen);
  for (const { thread, data } of await verdicts(scope, keys, parts))
    find(thread).approvals.push(JSON.parse(data) as Approval);
  for (const item of inOrder(await items(scope, keys, parts))) find(item.thread).items.push(item);
  for (const { key, open, number } of await issues(scope, keys))
    find(key).issue = open === 1 || number === null ? "open" : "closed";

  const since = Math.min(...wanted.map(({ ordersAt = Infinity, allOrders }) => (allOrders ? 0 : ordersAt)));
  if (since === Infinity) return find;
  for (const order of inOrder(await orders(scope, keys, since - HOUR))) find(order.thread).orders.push(order);
  return find;
}

function inOrder<R extends { seq: number }>(rows: R[]): R[] {
  return rows.toSorted((a, b) => a.seq - b.seq);
}

export async function loadThread(scope: Scope, wanted: Wanted): Promise<History> {
  return (await loadThreads(scope, [wanted]))(wanted.key);
}

export function saveSighting(tx: Transaction, thread: string, part: string, seen: Seen): Promise<void> {
  const row = { thread, part, words: seen.text && !seen.text.absent ? 1 : 0, state: JSON.stringify(seen) };
  return tx.insert("parts", [row], replacing(["thread", "part"], ["words", "state"]));
}

/** Set while the ledger may lack verdicts of the quarantine issues that changed `since`. `page` is the next to read. */
export const ledgerRecovery = note<{ since: number; page: number; startedAt: number }>("recovery");

/** How long orders and reads wait for the verdicts that a restored or new database lacks. */
const LONGEST_RECOVERY = 15 * MINUTE;

export async function isRecovering(scope: Scope, now: number): Promise<boolean> {
  return now < ((await ledgerRecovery.read(scope))?.startedAt ?? -Infinity) + LONGEST_RECOVERY;
}

export interface LedgerEntry {
  thread: string;
  approval: Approval;
}

/** An entry that is there already stays as it is, unless `replace` is set. */
export function saveApprovals(tx: Transaction, entries: LedgerEntry[], replace = false): Promise<void> {
  const rows = entries.map(({ thread, approval }) => ({
    thread,
    part: approval.part,
    id: approval.id,
    data: JSON.stringify(approval),
  }));
  return tx.insert("approvals", rows, replace ? replacing(["thread", "part", "id"], ["data"]) : SKIP_KNOWN);
}
