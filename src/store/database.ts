import { Socket } from "node:net";
import { CompiledQuery, Kysely, PostgresDialect, sql } from "kysely";
import { describeError, Failure } from "../gate/errors.ts";
import { migrate } from "./migrations.ts";
import type { Tables } from "./tables.ts";

interface Database {
  reader: Kysely<Tables>;
  /** For one transaction at a time. */
  writer: Kysely<Tables>;
  /** Keeps other processes' transactions for these tenants waiting until this one ends, as SQLite does itself. */
  lock?: (trx: Kysely<Tables>, tenants: string[]) => Promise<unknown>;
  close: () => Promise<void>;
}

/** After this long, the other end of a PostgreSQL connection is given up for dead. */
const SILENCE_MS = 20_000;

export async function openDatabase(url: string): Promise<Database> {
  const flavour = /^postgres(ql)?:\/\//.test(url) ? "postgres" : "sqlite";
  if (flavour === "sqlite" && !/^sqlite:[^:]/.test(url)) {
    throw new Failure("DATABASE_URL must be sqlite:PATH, with the path of a file, or postgres://…");
  }
  let database: Database | undefined;
  try {
    database = await (flavour === "postgres" ? postgres(url) : sqlite(url.slice("sqlite:".length)));
    await migrate(database.writer, flavour);
    return database;
  } catch (error) {
    await database?.close().catch(() => {});
    throw new Failure(`cannot open the database that DATABASE_URL names: ${describeError(error)}`);
  }
}

async function sqlite(path: string): Promise<Database> {
  const dialects = (await import("./sqlite.ts")).sqliteDialects(path);
  const reader = new Kysely<Tables>({ dialect: dialects.reader });
  const writer = new Kysely<Tables>({ dialect: dialects.writer });
  // The last connection to close folds the log into the file, which only the writer may do.
  return { reader, writer, close: () => reader.destroy().then(() => writer.destroy()) };
}

async function postgres(connectionString: string): Promise<Database> {
  const { Pool, TypeOverrides, types } = await import("pg");
  const numbers = new TypeOverrides();
  numbers.setTypeParser(types.builtins.INT8, Number);
  numbers.setTypeParser(types.builtins.NUMERIC, Number);
  const pool = new Pool({
    connectionString,
    types: numbers,
    connectionTimeoutMillis: 5000,
    // pg's own `query_timeout` would put the connection back in the pool, with half a transaction open.
    stream() {
      const socket = new Socket();
      return socket.setTimeout(SILENCE_MS, () => socket.destroy());
    },
  });
  // A lost connection fails the query that needs it, and the pool makes a new one. Unheard, it would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  // A replica that vanishes in mid-transaction must not keep its locks.
  const limit = CompiledQuery.raw(`set idle_in_transaction_session_timeout = ${SILENCE_MS / 2}`);
  const dialect = new PostgresDialect({ pool, onCreateConnection: async (link) => void (await link.executeQuery(limit)) });
  const db = new Kysely<Tables>({ dialect });
  return {
    reader: db,
    writer: db,
    lock: (trx, tenants) =>
      sql`select pg_advisory_xact_lock(id) from
        (select distinct hashtext(name) as id from unnest(${tenants}::text[]) as name order by id) as ids`.execute(trx),
    close: () => db.destroy(),
  };
}
