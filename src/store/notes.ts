import { replacing, Scope, type Transaction } from "./scope.ts";
import type { Store } from "./store.ts";

const findNote = Scope.prepare((scope, key: string) =>
  scope.select("notes").select("value").where("key", "=", key),
);

/** A small named value, such as a cursor, typed by whoever declares it. */
export function note<T>(key: string) {
  return {
    async read(scope: Scope): Promise<T | undefined> {
      const [row] = await findNote(scope, key);
      return row && (JSON.parse(row.value) as T);
    },
    /** `undefined` removes it. */
    async write(tx: Transaction, value: T | undefined): Promise<void> {
      if (value === undefined) await tx.delete("notes").where("key", "=", key).execute();
      else await tx.insert("notes", [{ key, value: JSON.stringify(value) }], replacing(["key"], ["value"]));
    },
  };
}

/** Every note whose key starts with `prefix:`, by the rest of its key. */
export async function readNotes<T>(scope: Scope, prefix: string): Promise<Map<string, T>> {
  const notes = scope.select("notes").select(["key", "value"]);
  const rows = await notes.where("key", "like", `${prefix}:%`).orderBy("key").execute();
  return new Map(rows.map(({ key, value }) => [key.slice(prefix.length + 1), JSON.parse(value) as T]));
}

/** Since when something has been so without a break. Give it the time if it is so now, and else `undefined`. */
export async function lastingSince(store: Store, tenant: string, key: string, at: number | undefined) {
  const stored = await note<number>(key).read(store.read(tenant));
  const since = at === undefined ? undefined : (stored ?? at);
  if (since !== stored) await store.write(tenant, (tx) => note<number>(key).write(tx, since));
  return since;
}
