import { DAY } from "../gate/time.ts";
import { replacing, Scope, type Transaction } from "./scope.ts";

export const FOR_EVER = Number.MAX_SAFE_INTEGER;
/** GitHub can redeliver for three. */
const REDELIVERY_DAYS = 4;

/** Takes each key that is free or has lapsed, until the time given for it. */
export function takeClaims(tx: Transaction, claims: [key: string, until: number][]): Promise<void> {
  const rows = [...new Map(claims)].map(([key, until]) => ({ key, at: tx.now, until }));
  const ifLapsed = `${replacing(["key"], ["at", "until"])} where claims.until <= excluded.at`;
  return tx.insert("claims", rows, ifLapsed);
}

/** Takes the keys, and tells whether all were free. */
export async function claim(tx: Transaction, keys: string[], until: number): Promise<boolean> {
  const taken = await findClaimed(tx, keys, tx.now);
  const claims = keys.map((key): [string, number] => [key, until]);
  await takeClaims(tx, claims);
  return taken.size === 0;
}

const claimed = Scope.prepare((scope, keys: string[], now: number) =>
  scope.select("claims").select("key").where("key", "in", keys).where("until", ">", now),
);

export async function findClaimed(scope: Scope, keys: string[], now: number): Promise<Set<string>> {
  if (keys.length === 0) return new Set();
  const rows = await claimed(scope, keys, now);
  return new Set(rows.map(({ key }) => key));
}

export async function unclaim(tx: Transaction, keys: string[]): Promise<void> {
  if (keys.length > 0) await tx.delete("claims").where("key", "in", keys).execute();
}

/** A claim that stands for a delivery lasts as long as the journal, and at least until GitHub cannot redeliver. */
export function claimedUntil(journalDays: number, now: number): number {
  return Math.ceil(now + Math.max(journalDays, REDELIVERY_DAYS) * DAY);
}
