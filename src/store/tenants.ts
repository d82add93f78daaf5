import type { Selectable } from "kysely";
import type { Scope, Table, Transaction } from "./scope.ts";
import type { Tables } from "./tables.ts";

export type TenantRow = Selectable<Tables["tenants"]>;

const TENANT_TABLES = {
  jobs: true,
  notes: true,
  claims: true,
  deliveries: true,
  threads: true,
  comments: true,
  items: true,
  orders: true,
  issues: true,
  writes: true,
} satisfies Record<Exclude<Table, "tenants">, true>;

export function findTenant(scope: Scope): Promise<TenantRow | undefined> {
  return scope.select("tenants").selectAll().executeTakeFirst();
}

export async function saveInstallation(
  tx: Transaction,
  installationId: number,
  accountId: string | null,
): Promise<void> {
  const values = { installation_id: installationId, account_id: accountId, removed_at: null };
  await tx
    .insert("tenants", [values])
    .onConflict((conflict) => conflict.column("tenant").doUpdateSet(values))
    .execute();
}

/** Compare-and-set. */
export async function bumpRevision(tx: Transaction, from: number): Promise<boolean> {
  const query = tx
    .update("tenants")
    .set({ revision: from + 1 })
    .where("revision", "=", from);
  return (await query.executeTakeFirstOrThrow()).numUpdatedRows > 0;
}

export async function markRemoved(tx: Transaction, at: number): Promise<void> {
  await tx.update("tenants").set({ removed_at: at }).execute();
}

/** Deletes all that the tenant stored. Its name and ids stay, so that a late delivery cannot bring it back. */
export async function purgeTenant(tx: Transaction): Promise<void> {
  for (const table of Object.keys(TENANT_TABLES) as Table[]) await tx.delete(table).execute();
  await tx
    .update("tenants")
    .set((row) => ({ stored_bytes: 0, revision: row("revision", "+", 1) }))
    .execute();
}
