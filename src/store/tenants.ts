import { type Selectable, sql } from "kysely";
import { replacing, Scope, type Table, type Transaction } from "./scope.ts";
import type { Tables } from "./tables.ts";

export type TenantRow = Selectable<Tables["tenants"]>;

/** Each table, with a column by which to take a bite of it. */
const TENANT_TABLES = {
  jobs: "key",
  notes: "key",
  items: "seq",
  receipts: "id",
  orders: "seq",
  issues: "key",
  parts: "thread",
  approvals: "thread",
  deliveries: "seq",
  claims: "key",
  writes: "at",
  turns: "at",
} satisfies { [T in Exclude<Table, "tenants">]: keyof Tables[T] };
const BITE = 1000;

const ownRow = Scope.prepare((scope) => scope.select("tenants").selectAll());

export async function findTenant(scope: Scope): Promise<TenantRow | undefined> {
  return (await ownRow(scope))[0];
}

export async function saveInstallation(tx: Transaction, installationId: number, accountId: string | null) {
  const values = { installation_id: installationId, account_id: accountId, removed_at: null };
  await tx.insert("tenants", [values], replacing([], Object.keys(values)));
}

/** The new revision tells every process. */
export async function saveLogin(tx: Transaction, login: string, laterNames: string[]): Promise<void> {
  const values = { login, later_names: laterNames.join(" ") || null, revision: sql<number>`revision + 1` };
  await tx.update("tenants").set(values).execute();
}

export async function saveApp(tx: Transaction, app: string): Promise<void> {
  await tx.update("tenants").set({ app }).execute();
}

/** Compare-and-set. */
export async function bumpRevision(tx: Transaction, from: number): Promise<boolean> {
  const unchanged = tx.update("tenants").where("revision", "=", from);
  return (await unchanged.set({ revision: from + 1 }).executeTakeFirstOrThrow()).numUpdatedRows > 0;
}

export async function markRemoved(tx: Transaction): Promise<void> {
  await tx.update("tenants").set({ removed_at: tx.now }).execute();
}

/**
 * Deletes some of what a removed tenant stored, and tells whether there may be more. One transaction for all
 * of it would stop every other tenant. Its name and ids stay, so that a late delivery cannot bring it back.
 */
export async function purgeTenant(tx: Transaction): Promise<boolean> {
  // The owner may have installed the App again.
  if ((await findTenant(tx))?.removed_at === null) return false;
  const revision = sql<number>`revision + 1`;
  await tx.update("tenants").set({ stored_bytes: 0, revision }).execute();
  for (const [table, name] of Object.entries(TENANT_TABLES) as [Table, string][]) {
    const column = sql.ref(name);
    const some = tx.select(table).select(column.as("id")).limit(BITE);
    const deleted = await tx.delete(table).where(column, "in", some).executeTakeFirstOrThrow();
    if (deleted.numDeletedRows >= BITE) return true;
  }
  return false;
}
