import { Socket } from "node:net";
import { CompiledQuery, Kysely, PostgresDialect, sql } from "kysely";
import { Client, Pool, TypeOverrides, types } from "pg";
import { chunks } from "../gate/chunks.ts";
import { Failure } from "../gate/errors.ts";
import type { Engine } from "./engine.ts";
import { migrate } from "./migrations.ts";
import type { Tables } from "./tables.ts";
import { ENCODE_PASSWORD } from "./why-unopened.ts";

/** After this long, the other end of a PostgreSQL connection is given up for dead. */
const SILENCE_MS = 20_000;

/** PostgreSQL's text cannot hold a NUL. One from outside would fail its delivery, and every redelivery. */
class NulFreeClient extends Client {
  override query(text: never, values?: unknown): never {
    const clean = (value: unknown) => (typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value);
    return super.query(text, (Array.isArray(values) ? values.map(clean) : values) as never) as never;
  }
}

export function postgres(connectionString: string): Engine {
  // With such a character in a password, the user name would be taken for the host.
  if (/^[^/]*\/\/[^@/?#]*:[^@]*#[^@]*@|^[^/]*\/\/[^@/?#]*:\d*[/?][^@=]*@/.test(connectionString))
    throw new Failure(ENCODE_PASSWORD);
  const numbers = new TypeOverrides();
  numbers.setTypeParser(types.builtins.INT8, Number);
  numbers.setTypeParser(types.builtins.NUMERIC, Number);
  // One step of a migration, or the wait for another replica's, can take any time.
  let migrating = false;
  const pool = new Pool({
    connectionString,
    Client: NulFreeClient,
    types: numbers,
    connectionTimeoutMillis: 5000,
    // pg's own `query_timeout` would put the connection back in the pool, with half a transaction open.
    stream() {
      const socket = new Socket();
      return socket.setTimeout(SILENCE_MS, () => migrating || socket.destroy());
    },
  });
  // A lost connection fails the query that needs it, and the pool makes a new one. Unheard, it would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  // A replica that vanishes in mid-transaction must not keep its locks.
  const limit = CompiledQuery.raw(`set idle_in_transaction_session_timeout = ${SILENCE_MS / 2}`);
  const dialect = new PostgresDialect({
    pool,
    onCreateConnection: async (link) => {
      await link.executeQuery(limit);
    },
  });
  const db = new Kysely<Tables>({ dialect });
  return {
    reader: { db, flavour: "postgres" },
    transact: (tenants, run) =>
      db.transaction().execute(async (trx) => {
        const ids = sql`select distinct hashtext(name) as id from unnest(${tenants}::text[]) as name order by id`;
        await sql`select pg_advisory_xact_lock(id) from (${ids}) as ids`.execute(trx);
        return run({ db: trx, flavour: "postgres", insert: (...insert) => insertRows(trx, ...insert) });
      }),
    async migrate() {
      migrating = true;
      await migrate(db, "postgres").finally(() => (migrating = false));
    },
    close: () => db.destroy(),
  };
}

async function insertRows(trx: Kysely<Tables>, start: string, all: unknown[][], end: string): Promise<void> {
  for (const rows of chunks(all, 500)) {
    const tuples = rows.map(
      (row, n) => `(${row.map((_, column) => `$${n * row.length + column + 1}`).join()})`,
    );
    await trx.executeQuery(CompiledQuery.raw(`${start} values ${tuples.join()} ${end}`, rows.flat()));
  }
}
