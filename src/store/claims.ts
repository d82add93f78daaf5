import type { Scope, Transaction } from "./scope.ts";

export const FOR_EVER = Number.MAX_SAFE_INTEGER;

export interface Claim {
  key: string;
  until: number;
}

/** Takes each key that is free or has lapsed, and tells whether it got them all. */
export async function claim(tx: Transaction, claims: Claim[], now: number): Promise<boolean> {
  if (claims.length === 0) return true;
  const { numInsertedOrUpdatedRows } = await tx
    .insert("claims", claims)
    .onConflict((conflict) =>
      conflict
        .columns(["tenant", "key"])
        .doUpdateSet((row) => ({ until: row.ref("excluded.until") }))
        .where("claims.until", "<=", now),
    )
    .executeTakeFirstOrThrow();
  return Number(numInsertedOrUpdatedRows) === claims.length;
}

export async function findClaimed(scope: Scope, keys: string[], now: number): Promise<Set<string>> {
  if (keys.length === 0) return new Set();
  const rows = await scope
    .select("claims")
    .select("key")
    .where("key", "in", keys)
    .where("until", ">", now)
    .execute();
  return new Set(rows.map(({ key }) => key));
}

export async function unclaim(tx: Transaction, keys: string[]): Promise<void> {
  if (keys.length > 0) await tx.delete("claims").where("key", "in", keys).execute();
}
