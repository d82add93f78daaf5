import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Dialect, Kysely, PostgresDialect, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import { describeError, Failure } from "../gate/errors.ts";
import { migrate } from "./migrations.ts";
import type { Tables } from "./tables.ts";

export async function openDatabase(url: string): Promise<Kysely<Tables>> {
  const flavour = /^postgres(ql)?:\/\//.test(url) ? "postgres" : "sqlite";
  if (flavour === "sqlite" && !/^sqlite:./.test(url))
    throw new Failure("DATABASE_URL must be sqlite:PATH or postgres://…");
  let db: Kysely<Tables> | undefined;
  try {
    db = new Kysely({
      dialect: await (flavour === "postgres" ? postgres(url) : sqlite(url.slice("sqlite:".length))),
    });
    await migrate(db, flavour);
    return db;
  } catch (error) {
    await db?.destroy();
    throw new Failure(`cannot open the database that DATABASE_URL names: ${describeError(error)}`);
  }
}

async function sqlite(path: string): Promise<Dialect> {
  const { default: Database } = await import("better-sqlite3");
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = new Database(path);
  file.pragma("journal_mode = WAL");
  file.pragma("synchronous = FULL");
  // Expired text is overwritten, not just unlinked.
  file.pragma("secure_delete = ON");

  // Kysely prepares every statement anew. Its plain `begin` would fail, not wait, beside a second process.
  const prepared = new LRUCache({
    maxSize: 500_000,
    sizeCalculation: (_, text: string) => text.length,
    memoMethod: (text: string) => file.prepare(text === "begin" ? "begin immediate" : text),
  });
  return new SqliteDialect({
    database: { prepare: (text) => prepared.memo(text), close: () => void file.close() },
  });
}

async function postgres(connectionString: string): Promise<Dialect> {
  const { Pool, TypeOverrides, types } = await import("pg");
  const numbers = new TypeOverrides();
  numbers.setTypeParser(types.builtins.INT8, Number);
  numbers.setTypeParser(types.builtins.NUMERIC, Number);
  const pool = new Pool({
    connectionString,
    types: numbers,
    connectionTimeoutMillis: 5000,
    query_timeout: 30_000,
  });
  // A lost connection fails the query that needs it, and the pool makes a new one. Unheard, it would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return new PostgresDialect({ pool });
}
