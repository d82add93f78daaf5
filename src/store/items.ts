import { type Selectable, sql } from "kysely";
import { ATTENTIONS } from "../gate/attention.ts";
import { chunks } from "../gate/chunks.ts";
import { summarise } from "../gate/holds.ts";
import { type Resolution, transitions } from "../gate/lifecycle.ts";
import { fold } from "../gate/names.ts";
import type { HoldReason } from "../gate/types/decision.ts";
import type { Attention, Item } from "../gate/types/history.ts";
import { titleText } from "../text/inert.ts";
import { Scope, SKIP_KNOWN, Transaction } from "./scope.ts";
import type { Tables } from "./tables.ts";

export interface NewItem {
  item: Item;
  attention?: Attention;
  waiting: string | null;
  page?: string;
  /** The key of the issue that shows it, if that is not its thread's own. */
  issue?: string;
}

const COLUMNS = [
  "seq",
  "id",
  "thread",
  "part",
  "version",
  "source",
  "subject",
  "title",
  "author",
  "reason",
  "at",
  "state",
  "attention",
  "waiting",
  "page",
  "resolved_at",
  "resolved_by",
  "detail",
] as const;

/** What is known of an item besides its text. */
export type ItemRow = Pick<Selectable<Tables["items"]>, (typeof COLUMNS)[number]>;

export interface ItemFilter {
  reason?: HoldReason;
  source?: string;
  author?: string;
  repo?: string;
  /** Held before this time. */
  before?: number;
  /** Continues after this item. */
  after?: { at: number; seq: number };
  limit: number;
}

// SQLite uses a partial index only if the query spells its condition out, with no parameter.
const HELD = sql<boolean>`state = 'held'`;

export async function insertItems(tx: Transaction, items: NewItem[]): Promise<void> {
  const rows = items.map(({ item, attention = "issue", waiting, page = null, issue }) => {
    const { id, reason, version, lane, part, at: text_at, cause } = summarise(item);
    const { thread, fingerprint, source, subject } = item.facts;
    return {
      id,
      thread: issue ?? thread,
      part,
      version,
      text_at,
      fingerprint,
      source,
      subject: subject.key,
      title: titleOf(item),
      author: item.actor.author,
      state: "held" as const,
      at: tx.now,
      reason,
      cause,
      lane,
      attention,
      waiting,
      page,
      data: JSON.stringify(item),
    };
  });
  await tx.insert("items", rows, SKIP_KNOWN);
}

/** Compare-and-set: moves those to which the event can happen, and returns them. */
export async function resolveItems(tx: Transaction, ids: string[], { event, by, detail }: Resolution) {
  const ending = { resolved_at: tx.now, resolved_by: by, detail: detail && JSON.stringify(detail) };
  const won = [];
  for (const [from, state] of transitions("item", event))
    for (const chunk of chunks(ids, 1000)) {
      const query = tx
        .update("items")
        .set({ ...ending, state, waiting: null })
        .where("id", "in", chunk)
        .where(sql<string>`state || ''`, "=", from);
      won.push(...(await query.returning(["id", "thread", "page", "state"]).execute()));
    }
  return won;
}

/** Each with its text, unless that has expired. */
export async function findItems(scope: Scope, ids: string[]): Promise<(ItemRow & { item: Item | null })[]> {
  const query = scope.select("items").select(COLUMNS).select("data");
  const found = [];
  for (const chunk of chunks(ids, 1000)) found.push(...(await query.where("id", "in", chunk).execute()));
  return found
    .toSorted((a, b) => a.seq - b.seq)
    .map(({ data, ...row }) => ({ ...readRow(row), item: readItem(data) }));
}

/** Those of the items that are still held. */
export async function findHeldItems(scope: Scope, ids: string[]): Promise<Item[]> {
  const rows = await findItems(scope, ids);
  return rows.flatMap(({ item, state }) => (state === "held" && item ? [item] : []));
}

export async function itemsOfThread(scope: Scope, thread: string): Promise<ItemRow[]> {
  const rows = await scope.select("items").select(COLUMNS).where("thread", "=", thread).execute();
  return rows.map(readRow).toSorted((a, b) => a.seq - b.seq);
}

/** Held items, oldest first. */
export async function listHeld(scope: Scope, filter: ItemFilter): Promise<ItemRow[]> {
  let query = scope.select("items").select(COLUMNS).where(HELD);
  const { reason, source, author, repo, before, after, limit } = filter;
  if (reason) query = query.where("reason", "=", reason);
  if (source) query = query.where("source", "=", source);
  if (author) query = query.where(sql`lower(author)`, "=", fold(author));
  const inRepo = repo && `%/${fold(repo).replace(/[%_!]/g, "!$&")}#%`;
  if (inRepo) query = query.where(sql<boolean>`lower(subject) like ${inRepo} escape '!'`);
  if (before !== undefined) query = query.where("at", "<", before);
  if (after) query = query.where(sql<boolean>`(at, seq) > (${after.at}, ${after.seq})`);
  return query.orderBy("at").orderBy("seq").limit(limit).execute();
}

export function countHeld(scope: Scope) {
  return scope
    .select("items")
    .select(({ fn }) => ["source", "reason", fn.countAll<number>().as("count"), fn.min("at").as("oldest")])
    .where(HELD)
    .groupBy(["source", "reason"])
    .execute();
}

/** The latest items of these parts that still have their text, newest first. */
export async function latestItems(scope: Scope, thread: string, parts: string[], limit: number) {
  if (parts.length === 0) return [];
  const query = scope.select("items").select("data").where("thread", "=", thread).where("part", "in", parts);
  const rows = await query.where("data", "is not", null).orderBy("seq", "desc").limit(limit).execute();
  return rows.flatMap(({ data }) => readItem(data) ?? []);
}

/** Returns how many of them were still held. */
export async function placeItems(tx: Transaction, ids: string[], page: string): Promise<number> {
  const held = tx.update("items").where("id", "in", ids).where("resolved_at", "is", null);
  return Number((await held.set({ page, waiting: null }).executeTakeFirstOrThrow()).numUpdatedRows);
}

export async function unplaceItems(tx: Transaction, thread: string, ids?: string[]): Promise<void> {
  const all = tx.update("items").set({ page: null }).where("thread", "=", thread);
  await (ids ? all.where("id", "in", ids) : all).execute();
}

/** Gives held items this attention, unless they have more. */
export async function raiseItems(
  tx: Transaction,
  ids: string[],
  attention: Attention,
  waiting: string | null,
) {
  const lower = ATTENTIONS.slice(ATTENTIONS.indexOf(attention));
  for (const chunk of chunks(ids, 1000)) {
    const held = tx.update("items").where("id", "in", chunk).where("resolved_at", "is", null);
    await held.where("attention", "in", lower).set({ attention, waiting }).execute();
  }
}

/** Resolved items in the order that they were resolved. */
export async function listResolved(scope: Scope, after: { at: number; seq: number }, limit: number) {
  const rows = await scope
    .select("items")
    .select(COLUMNS)
    .where("resolved_at", ">=", after.at)
    .where(sql<boolean>`(resolved_at, seq) > (${after.at}, ${after.seq})`)
    .orderBy("resolved_at")
    .orderBy("seq")
    .limit(limit)
    .execute();
  return rows.map(readRow);
}

export function titleOf({ facts }: Item): string {
  return titleText(facts.subject.title ?? facts.texts[0].title);
}

function readItem(data: string | null): Item | null {
  return data === null ? null : (JSON.parse(data) as Item);
}

/** A discard's reason is stored as JSON, because PostgreSQL's text cannot hold every character. */
function readRow<R extends ItemRow>(row: R): R {
  return { ...row, detail: row.detail && (JSON.parse(row.detail) as string) };
}
