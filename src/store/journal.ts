import { sql } from "kysely";
import { fold } from "../gate/names.ts";
import type { Decision } from "../gate/types/decision.ts";
import type { Delivery, Facts } from "../gate/types/delivery.ts";
import { factsOf } from "../gate/versions.ts";
import { findClaimed } from "./claims.ts";
import { Scope, Transaction } from "./scope.ts";

/** What became of a delivery, without its text. */
export function toRecord({ id, kind, subject }: Delivery, decision: Decision, config: string | undefined) {
  const { actor, trace, rule } = decision;
  const routed = decision.disposition === "routed";
  const isWatched = routed || decision.reason !== "unwatched_repo";
  return {
    id,
    kind,
    action: subject.action,
    label: isWatched ? subject.label?.slice(0, 50) : undefined,
    command: (isWatched && subject.command) || undefined,
    actor,
    trace,
    rule,
    reason: routed ? null : decision.reason,
    lane: "lane" in decision ? decision.lane : null,
    fault: "fault" in decision ? decision.fault.cause : null,
    order: routed ? decision.request.id : null,
    config: config ?? null,
  };
}
type DeliveryRecord = ReturnType<typeof toRecord>;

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

/** What tells a delivery from all others. Only intake events have a thread. */
export type Identified = Pick<Facts, "source" | "id" | "fingerprint"> & { thread?: string };

/** The id is not signed, so the body has a key of its own. */
export function deliveryKeys(delivery: Identified): [id: string, body: string] {
  const { source, id, fingerprint, thread = source } = delivery;
  return [`id:${source}:${id}`, `body:${thread}:${fingerprint.slice(0, 24)}`];
}

const withReceipts = Scope.prepare((scope, ids: string[]) =>
  scope.select("deliveries").select("receipt").where("receipt", "in", ids),
);
const withBodies = Scope.prepare((scope, threads: string[], fingerprints: string[]) =>
  scope
    .select("deliveries")
    .select(["thread", "fingerprint"])
    .where("thread", "in", threads)
    .where("fingerprint", "in", fingerprints),
);

/** Those of their keys that are known. A delivery that has no row of the journal has claims in its place. */
export async function findKnown(scope: Scope, deliveries: Identified[], now: number): Promise<Set<string>> {
  const keys = deliveries.map(deliveryKeys);
  const ids = keys.map(([id]) => id);
  const known = await findClaimed(scope, [...ids, ...keys.map(([, body]) => body)], now);
  for (const { receipt } of await withReceipts(scope, ids)) known.add(receipt ?? "");
  const threads = deliveries.map(({ thread }) => thread).filter((thread) => thread !== undefined);
  if (threads.length === 0) return known;
  const fingerprints = deliveries.map(({ fingerprint }) => fingerprint);
  for (const row of await withBodies(scope, threads, fingerprints))
    known.add(deliveryKeys({ ...row, source: "", id: "" })[1]);
  return known;
}

/** `subjects` are folded subject keys. */
export async function findThread(scope: Scope, subjects: string[]): Promise<string | undefined> {
  const query = scope.select("deliveries").select("thread").where("subject", "in", subjects);
  // An item that was recovered from its record has no delivery.
  const items = scope
    .select("items")
    .select("thread")
    .where(sql`lower(subject)`, "in", subjects);
  return ((await query.limit(1).executeTakeFirst()) ?? (await items.limit(1).executeTakeFirst()))?.thread;
}

const addBytes = Scope.prepare((scope, bytes: number) =>
  scope.update("tenants").set({ stored_bytes: sql<number>`stored_bytes + ${bytes}` }),
);

export async function insertDeliveries(tx: Transaction, entries: Entry[]): Promise<void> {
  const rows = entries.map(({ delivery, disposition, record, body }) => ({
    at: tx.now,
    source: delivery.source,
    thread: delivery.thread,
    fingerprint: delivery.fingerprint,
    disposition,
    record: JSON.stringify(record),
    facts: body && record.trace.passed !== null ? JSON.stringify(factsOf(delivery)) : null,
    headers: body && JSON.stringify(delivery.raw.headers),
    size: body?.length ?? 0,
    body,
    receipt: deliveryKeys(delivery)[0],
    subject: fold(delivery.subject.key),
  }));
  await tx.insert("deliveries", rows);
  const bytes = rows.reduce((sum, { size }) => sum + size, 0);
  if (bytes > 0) await addBytes(tx, bytes);
}

export async function findBody(scope: Scope, { thread, fingerprint }: Facts): Promise<StoredBody | null> {
  const query = scope.select("deliveries").select(["headers", "body"]).where("thread", "=", thread);
  const row = await query.where("fingerprint", "=", fingerprint).executeTakeFirst();
  return row ? readBody(row) : null;
}

/** The latest deliveries that reached the rules, newest first. */
export async function latestSamples(scope: Scope, limit: number): Promise<(StoredBody & { facts: Facts })[]> {
  const query = scope.select("deliveries").select(["facts", "headers", "body"]);
  const rows = await query.where("facts", "is not", null).orderBy("seq", "desc").limit(limit).execute();
  return rows.flatMap((row) => {
    const stored = readBody(row);
    return stored && row.facts ? { ...stored, facts: JSON.parse(row.facts) as Facts } : [];
  });
}

/** Oldest first. */
export async function deliveriesOfThread(scope: Scope, thread: string) {
  const query = scope.select("deliveries").select(["seq", "at", "disposition", "record"]);
  return (await query.where("thread", "=", thread).execute())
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
