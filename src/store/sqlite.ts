import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type DatabaseConnection, DummyDriver, Kysely, SqliteDialect } from "kysely";
import { type Engine, insertText, type Session } from "./engine.ts";
import { migrate } from "./migrations.ts";
import { openFile } from "./sqlite-file.ts";
import { startWriter } from "./sqlite-thread.ts";
import type { Tables } from "./tables.ts";

/** Counting commits rather than pages keeps checkpoints short when traffic is light, and rare when it is heavy. */
const COMMITS_A_CHECKPOINT = 32;

/** Reads happen on this thread, and writes on another. */
export function sqlite(path: string): Engine {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const writer = startWriter(path);
  const dialect = new SqliteDialect({ database: async () => openFile(path, ["query_only = ON"]) });
  const reader = new Kysely<Tables>({ dialect });

  const connection: DatabaseConnection = {
    executeQuery: async ({ sql, parameters }) => writer.runNow(sql, parameters),
    async *streamQuery(query) {
      yield await connection.executeQuery(query);
    },
  };
  const driver = Object.assign(new DummyDriver(), { acquireConnection: async () => connection });
  const session: Session = {
    db: new Kysely<Tables>({
      dialect: Object.assign(Object.create(dialect) as SqliteDialect, { createDriver: () => driver }),
    }),
    insert: async (insert) =>
      writer.defer({ sql: insertText(insert, 1, () => "?"), runs: insert.rows, strict: insert.strict }),
    send: async ({ sql, parameters }) => writer.defer({ sql, runs: [parameters] }),
  };

  let commits = 0;
  let checkpoint: Promise<unknown> | undefined;
  const transact: Engine["transact"] = async (_tenants, run) => {
    await checkpoint;
    // A plain `begin` would fail, not wait, beside a second process.
    writer.defer({ sql: "begin immediate", runs: [[]] });
    try {
      const result = await run(session);
      await writer.run("commit");
      if (++commits % COMMITS_A_CHECKPOINT === 0)
        checkpoint = writer.run("pragma wal_checkpoint(passive)").catch(() => {});
      return result;
    } catch (error) {
      writer.forget();
      // It may not have begun, and after a full disk SQLite has rolled back by itself.
      await writer.run("rollback").catch(() => {});
      throw error;
    }
  };

  return {
    reader,
    transact,
    async migrate() {
      await writer.ready();
      // Kysely puts no transaction around SQLite's migrations, and a crash in one would leave half a schema.
      await transact([], ({ db }) => migrate(db, "sqlite"));
    },
    async close() {
      await checkpoint;
      // The last connection to close folds the log into the file, which only the writer may do.
      await reader.destroy();
      await writer.close();
    },
  };
}
