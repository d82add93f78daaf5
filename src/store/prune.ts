import { sql } from "kysely";
import { BY_SEQ, type Scope, type Transaction } from "./scope.ts";

// Each step takes a bounded bite, so that intake gets its turn between them.
const BITE = 1000;

const NO_BODY = { body: null, facts: null, headers: null, size: 0 };

/** A body is needed while an item of its delivery is held, or its thread has an order on its way. */
const UNNEEDED = sql<boolean>`not exists (select 1 from items i where i.tenant = deliveries.tenant
    and i.thread = deliveries.thread and i.fingerprint = deliveries.fingerprint and i.resolved_at is null)
  and not exists (select 1 from orders o where o.tenant = deliveries.tenant
    and o.thread = deliveries.thread and o.done_at is null)`;

/** Forgets the text of these resolved items, and every body of their threads that nothing needs. */
export async function eraseItems(tx: Transaction, items: { id: string; thread: string }[]): Promise<void> {
  if (items.length === 0) return;
  const threads = [...new Set(items.map(({ thread }) => thread))];
  const ids = items.map(({ id }) => id);
  await tx.send(tx.update("items").set({ data: null }).where("id", "in", ids));
  await tx.send(
    tx.update("deliveries").set(NO_BODY).where("thread", "in", threads).where("size", ">", 0).where(UNNEEDED),
  );
}

/** Resolved items that were first held before then and still have their text. */
export function staleItems(scope: Scope, before: number) {
  const resolved = scope.select("items").select(["id", "thread"]).where("resolved_at", "is not", null);
  return resolved.where("at", "<", before).where("data", "is not", null).limit(BITE).execute();
}

export interface Place {
  at: number;
  seq: number;
}

/** Drops unneeded bodies from before then, except those of `samples`. Returns where to go on, if anywhere. */
export async function dropBodies(
  tx: Transaction,
  before: number,
  samples: number,
  from?: Place,
): Promise<Place | undefined> {
  const kept = tx
    .select("deliveries")
    .select("seq")
    .where("facts", "is not", null)
    .orderBy("seq", "desc")
    .limit(samples);
  const rows = await tx
    .select("deliveries")
    .select(["at", "seq"])
    .where("at", ">=", from?.at ?? 0)
    .where("at", "<", before)
    .where("size", ">", 0)
    .where(sql<boolean>`(at, seq) > (${from?.at ?? 0}, ${from?.seq ?? 0})`)
    .orderBy("at")
    .orderBy("seq")
    .limit(BITE)
    .execute();
  if (rows.length === 0) return undefined;
  const seqs = rows.map(({ seq }) => seq);
  await tx.send(
    tx
      .update("deliveries", BY_SEQ)
      .set(NO_BODY)
      .where("seq", "in", seqs)
      .where("seq", "not in", kept)
      .where(UNNEEDED),
  );
  return rows.at(-1);
}

/** Deletes what the journal holds from before then. Tells whether there may be more. */
export async function dropJournal(tx: Transaction, before: number): Promise<boolean> {
  const deliveries = tx
    .select("deliveries")
    .select("seq")
    .where("at", "<", before)
    .where(UNNEEDED)
    .limit(BITE);
  const items = tx.select("items").select("seq").where("resolved_at", "<", before).limit(BITE);
  const orders = tx.select("orders").select("seq").where("done_at", "<", before).limit(BITE);
  const results = [
    await tx.delete("deliveries", BY_SEQ).where("seq", "in", deliveries).executeTakeFirstOrThrow(),
    await tx.delete("items", BY_SEQ).where("seq", "in", items).executeTakeFirstOrThrow(),
    await tx.delete("orders", BY_SEQ).where("seq", "in", orders).executeTakeFirstOrThrow(),
  ];
  return results.some(({ numDeletedRows }) => numDeletedRows >= BITE);
}

/** Forgets the texts of threads that have been quiet since then. Who edited them is never forgotten. */
export async function dropQuietTexts(tx: Transaction, before: number): Promise<boolean> {
  const rows = await tx
    .select("threads")
    .select(["thread", "state"])
    .where("at", ">", 0)
    .where("at", "<", before)
    .limit(BITE / 10)
    .execute();
  for (const { thread, state } of rows) {
    await tx.send(
      tx
        .update("threads")
        .set({ at: 0, version: sql`version + 1`, state: withoutText(state) })
        .where("thread", "=", thread),
    );
    const comments = await tx
      .select("comments")
      .select(["part", "state"])
      .where("thread", "=", thread)
      .where("passed", "=", 1)
      .execute();
    for (const { part, state: seen } of comments) {
      await tx.send(
        tx
          .update("comments")
          .set({ passed: 0, state: withoutText(seen) })
          .where("thread", "=", thread)
          .where("part", "=", part),
      );
    }
  }
  return rows.length > 0;
}

export async function dropLapsed(tx: Transaction, now: number, writesBefore: number): Promise<void> {
  await tx.send(tx.delete("claims").where("until", "<=", now));
  await tx.send(tx.delete("writes").where("at", "<", writesBefore));
}

export async function recountBytes(tx: Transaction): Promise<void> {
  const bodies = tx.select("deliveries").select(sql<number>`coalesce(sum(size), 0)`.as("total"));
  const texts = tx.select("items").select(sql<number>`coalesce(sum(octet_length(data)), 0)`.as("total"));
  await tx.send(tx.update("tenants").set({ stored_bytes: sql`${bodies} + ${texts}` }));
}

function withoutText(state: string): string {
  return JSON.stringify(JSON.parse(state), (key, value: unknown) => (key === "passed" ? undefined : value));
}
