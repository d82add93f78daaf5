import { sql } from "kysely";
import { factsOf } from "../gate/holds.ts";
import type { Actor, Decision, Trace } from "../gate/types/decision.ts";
import type { Delivery, Facts } from "../gate/types/delivery.ts";
import type { Scope, Transaction } from "./scope.ts";

/** What became of a delivery, without its text. */
export interface DeliveryRecord {
  id: string;
  kind: string;
  action: string | null;
  actor: Actor;
  trace: Trace;
  rule: string | null;
  reason: string | null;
  lane: string | null;
  fault: string | null;
  order: string | null;
  config: string | null;
}

export interface Entry {
  delivery: Delivery;
  disposition: Decision["disposition"];
  record: DeliveryRecord;
  /** Kept only while the rules may have to see it again. */
  body: Buffer | null;
}

export interface StoredBody {
  headers: Record<string, string>;
  body: Buffer;
}

export async function insertDeliveries(tx: Transaction, entries: Entry[], now: number): Promise<void> {
  const rows = entries.map(({ delivery, disposition, record, body }) => ({
    at: now,
    source: delivery.source,
    thread: delivery.thread,
    fingerprint: delivery.fingerprint,
    disposition,
    record: JSON.stringify(record),
    facts: body && record.trace.passed !== null ? JSON.stringify(factsOf(delivery)) : null,
    headers: body && JSON.stringify(delivery.raw.headers),
    size: body?.length ?? 0,
    body,
  }));
  await tx.insert("deliveries", rows);
  const bytes = rows.reduce((sum, { size }) => sum + size, 0);
  if (bytes > 0) await tx.send(tx.update("tenants").set({ stored_bytes: sql`stored_bytes + ${bytes}` }));
}

export async function findBody(scope: Scope, { thread, fingerprint }: Facts): Promise<StoredBody | null> {
  const query = scope.select("deliveries").select(["headers", "body"]).where("thread", "=", thread);
  const row = await query.where("fingerprint", "=", fingerprint).executeTakeFirst();
  return row ? readBody(row) : null;
}

/** The latest deliveries that reached the rules, newest first. */
export async function latestSamples(scope: Scope, limit: number): Promise<(StoredBody & { facts: Facts })[]> {
  const query = scope
    .select("deliveries")
    .select(["facts", "headers", "body"])
    .where("facts", "is not", null);
  const rows = await query.orderBy("seq", "desc").limit(limit).execute();
  return rows.flatMap((row) => {
    const stored = readBody(row);
    return stored && row.facts ? { ...stored, facts: JSON.parse(row.facts) as Facts } : [];
  });
}

/** Oldest first. */
export async function deliveriesOfThread(scope: Scope, thread: string) {
  const rows = await scope
    .select("deliveries")
    .select(["seq", "at", "disposition", "record"])
    .where("thread", "=", thread)
    .execute();
  return rows
    .toSorted((a, b) => a.seq - b.seq)
    .map(({ at, disposition, record }) => ({ at, disposition, ...(JSON.parse(record) as DeliveryRecord) }));
}

export function countFaults(scope: Scope, since: number) {
  return scope
    .select("deliveries")
    .select(({ fn }) => ["source", fn.countAll<number>().as("count")])
    .where(sql<boolean>`disposition = 'faulted'`)
    .where("at", ">", since)
    .groupBy("source")
    .execute();
}

function readBody({ headers, body }: { headers: string | null; body: Buffer | null }): StoredBody | null {
  return headers && body ? { headers: JSON.parse(headers) as Record<string, string>, body } : null;
}
