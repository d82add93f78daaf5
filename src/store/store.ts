import { EventEmitter } from "node:events";
import { sql } from "kysely";
import { Failure } from "../gate/errors.ts";
import { batched } from "./batched.ts";
import type { Engine } from "./engine.ts";
import { enqueue, type NewJob } from "./jobs.ts";
import { Scope, Transaction } from "./scope.ts";
import { whyUnopened } from "./why-unopened.ts";

/** The scope of what belongs to no tenant, such as catch-up. No GitHub account has an empty name. */
export const INSTANCE = "";

export type Store = Awaited<ReturnType<typeof openStore>>;

interface Write {
  tenant: string;
  run: (tx: Transaction) => Promise<unknown>;
}

export async function openStore(url: string, now = Date.now) {
  const { reader, transact, assertSound, close } = await openDatabase(url);
  const events = new EventEmitter<{ work: [tenant: string, queue: string, at: number] }>();

  async function commit(writes: Write[]): Promise<unknown[]> {
    const scopes: Transaction[] = [];
    const tenants = writes.map(({ tenant }) => tenant);
    const results = await transact(tenants, async (session) => {
      const values = [];
      for (const { tenant, run } of writes) {
        const tx = new Transaction(session, tenant, now());
        scopes.push(tx);
        values.push(await run(tx));
      }
      return values;
    });
    for (const tx of scopes) for (const [queue, at] of tx.woken) events.emit("work", tx.tenant, queue, at);
    return results;
  }

  // Group commit: writes that arrive together share one flush to disk. If one fails, each runs again alone.
  const join = batched(64, async (writes: Write[]) => {
    const together = writes.length > 1 ? await commit(writes).catch(() => null) : null;
    if (together) return together.map((value) => ({ status: "fulfilled", value }) as const);
    // Without a database, each would wait for a time-out of its own.
    if (writes.length > 1) await commit([]);
    const results = [];
    for (const each of writes)
      results.push(...(await Promise.allSettled([commit([each]).then(([value]) => value)])));
    return results;
  });

  /** Resolves once durable. `run` may be called twice, so it must touch nothing but `tx`. */
  const write = <R>(tenant: string, run: (tx: Transaction) => Promise<R>) =>
    join({ tenant, run }) as Promise<R>;

  return {
    events,
    read: (tenant: string) => new Scope(reader, tenant),
    write,
    enqueue: (tenant: string, jobs: NewJob[]) => write(tenant, (tx) => enqueue(tx, jobs)),
    tenants: () => reader.db.selectFrom("tenants").selectAll().execute(),
    async ping(): Promise<void> {
      assertSound?.();
      await sql`select 1 from tenants limit 1`.execute(reader.db);
    },
    async close(): Promise<void> {
      // Writes run in turn, so this one ends after all that were asked for.
      await write(INSTANCE, async () => {}).catch(() => {});
      await close();
    },
  };
}

/** The database that DATABASE_URL names, in the latest format. */
export async function openDatabase(url: string): Promise<Engine> {
  const path = /^sqlite:([^:].*)/.exec(url)?.[1];
  if (!path && !/^postgres(ql)?:\/\//.test(url)) {
    throw new Failure("DATABASE_URL must be sqlite:PATH, with the path of a file, or postgres://…");
  }
  let engine: Engine | undefined;
  try {
    engine = path
      ? (await import("./sqlite.ts")).sqlite(path)
      : (await import("./postgres.ts")).postgres(url);
    await engine.migrate();
    return engine;
  } catch (error) {
    await engine?.close().catch(() => {});
    throw new Failure(`cannot open the database that DATABASE_URL names: ${whyUnopened(error)}`);
  }
}
