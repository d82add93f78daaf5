import { sql } from "kysely";
import { noHistory } from "../gate/history.ts";
import type { History, Seen } from "../gate/types/history.ts";
import { replacing, type Scope, type Transaction } from "./scope.ts";

/** A thread as it was read, to be changed in memory and written back only if no one else has. */
export interface Thread extends History {
  key: string;
  subject: string;
  /** 0 for a thread that the store has not seen. */
  version: number;
  /** Its quarantine issue is open, or on its way. */
  hasIssue: boolean;
  changed: Set<string>;
}

export interface Wanted {
  key: string;
  subject: string;
  /** The parts whose state and held items are needed; "all" also brings every text that may ride along. */
  parts: string[];
  all: boolean;
}

interface State {
  head?: Seen;
  orders: number[];
}

export async function loadThreads(scope: Scope, wanted: Wanted[]): Promise<Map<string, Thread>> {
  const threads = new Map<string, Thread>();
  for (const { key, subject } of wanted) {
    threads.set(key, { ...noHistory(), key, subject, version: 0, hasIssue: false, changed: new Set() });
  }
  if (threads.size === 0) return threads;
  const rows = await scope
    .select("threads")
    .select(["thread", "version", "state"])
    .where("thread", "in", [...threads.keys()])
    .execute();
  for (const { thread: key, version, state } of rows) {
    const { head, orders } = JSON.parse(state) as State;
    const thread = threads.get(key);
    if (thread) Object.assign(thread, { version, orders, parts: new Map(head && [["head", head]]) });
  }
  const known = wanted.filter(({ key }) => threads.get(key)?.version);
  if (known.length > 0) await loadDetails(scope, known, threads);
  return threads;
}

async function loadDetails(scope: Scope, wanted: Wanted[], threads: Map<string, Thread>): Promise<void> {
  const keys = [...new Set(wanted.map(({ key }) => key))];
  const parts = [...new Set(wanted.flatMap((each) => each.parts))];
  const whole = [...new Set(wanted.filter(({ all }) => all).map(({ key }) => key))];

  const comments = scope.select("comments").select(["thread", "part", "state"]);
  const items = scope
    .select("items")
    .select(["thread", "id", "reason", "version", "lane", "part", "cause", "text_at as at"])
    .where("resolved_at", "is", null);
  const named = await comments.where("thread", "in", keys).where("part", "in", parts).execute();
  const held = await items.where("thread", "in", keys).where("part", "in", parts).execute();
  if (whole.length > 0) {
    named.push(...(await comments.where("thread", "in", whole).where("passed", "=", sql.lit(1)).execute()));
    held.push(...(await items.where("thread", "in", whole).where("part", "not in", parts).execute()));
  }
  for (const { thread, part, state } of named)
    threads.get(thread)?.parts.set(part, JSON.parse(state) as Seen);
  for (const { thread, ...item } of held) threads.get(thread)?.held.push(item);
  const issues = scope.select("issues").select(["key", "open", "number"]).where("key", "in", keys);
  for (const { key, open, number } of await issues.execute()) {
    Object.assign(threads.get(key) ?? {}, { hasIssue: open === 1 || number === null });
  }
}

const IF_UNMOVED = `${replacing(["thread"], ["version", "subject", "at", "state"])} where threads.version = excluded.version - 1`;

/** Unless every thread is still at the version that was read, the transaction fails as `Overtaken`. */
export async function saveThreads(tx: Transaction, threads: Thread[], now: number): Promise<void> {
  const rows = threads.map(({ key, subject, version, parts, orders }) => {
    const state: State = { head: parts.get("head"), orders };
    return { thread: key, version: version + 1, subject, at: now, state: JSON.stringify(state) };
  });
  await tx.insert("threads", rows, IF_UNMOVED, true);

  const comments = threads.flatMap(({ key, parts, changed }) =>
    [...changed].flatMap((part) => {
      const seen = parts.get(part);
      return part === "head" || !seen
        ? []
        : { thread: key, part, passed: seen.passed ? 1 : 0, state: JSON.stringify(seen) };
    }),
  );
  await tx.insert("comments", comments, replacing(["thread", "part"], ["passed", "state"]));
}

/** `subjects` are folded subject keys. */
export async function findThreads(scope: Scope, subjects: string[]): Promise<string[]> {
  const rows = await scope.select("threads").select("thread").where("subject", "in", subjects).execute();
  return rows.map(({ thread }) => thread);
}
