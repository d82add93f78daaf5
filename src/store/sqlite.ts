import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { Kysely, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import type { Engine, Session } from "./engine.ts";
import { migrate } from "./migrations.ts";
import { createCommitter } from "./sqlite-commit.ts";
import type { Tables } from "./tables.ts";

/** How long a write waits for another process to give up the lock. */
const PATIENCE_MS = 4000;
const RETRY_MS = 5;

const PRAGMAS = [
  // For a new file. A delivery fills several pages, and each is written on its own.
  "page_size = 8192",
  "journal_mode = WAL",
  // Each commit is flushed all the same, by `createCommitter`.
  "synchronous = NORMAL",
  // Expired text is overwritten, not just unlinked.
  "secure_delete = ON",
  // In pages. A checkpoint stops the event loop, so it should be both rare and short.
  "wal_autocheckpoint = 2000",
  "journal_size_limit = 67108864",
];

/** Reads have a connection of their own, so that they never see half a transaction. */
export function sqlite(path: string): Engine {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const [writer, reader] = [connect(path), connect(path)];
  const session: Session = {
    db: writer.db,
    flavour: "sqlite",
    async insert(start, rows, end) {
      const statement = writer.prepare(`${start} values (${rows[0]?.map(() => "?").join()}) ${end}`);
      for (const row of rows) statement.run(row);
    },
  };

  const committer = createCommitter(writer.prepare);
  const transact: Engine["transact"] = async (_tenants, run) => {
    // After a plain `begin`, a second process could take the lock between our reading and our writing.
    await whenFree(() => writer.prepare("begin immediate").run());
    try {
      const result = await run(session);
      await committer.commit();
      return result;
    } finally {
      // After a full disk SQLite has rolled back by itself.
      if (writer.file.inTransaction) writer.file.exec("rollback");
    }
  };

  return {
    reader: { db: reader.db, flavour: "sqlite" },
    transact,
    assertSound: committer.assertSound,
    async migrate() {
      for (const pragma of PRAGMAS) await whenFree(() => writer.file.pragma(pragma));
      reader.file.pragma("query_only = ON");
      // Kysely puts no transaction around SQLite's migrations, and a crash in one would leave half a schema.
      await transact([], ({ db }) => migrate(db, "sqlite"));
    },
    async close() {
      await committer.close();
      // The last connection to close folds the log into the file, which only the writer may do.
      reader.file.close();
      writer.file.close();
    },
  };
}

/** A connection that keeps its prepared statements, which Kysely would prepare anew each time. */
function connect(path: string) {
  const file = new Database(path, { timeout: 0 });
  const prepared = new LRUCache({
    maxSize: 200_000,
    sizeCalculation: (_, text: string) => text.length,
    memoMethod: (text: string) => file.prepare(text),
  });
  const prepare = (text: string) => prepared.memo(text);
  const dialect = new SqliteDialect({ database: { prepare, close: () => void file.close() } });
  return { file, prepare, db: new Kysely<Tables>({ dialect }) };
}

/** SQLite's own way to wait for a lock would stop the event loop. */
async function whenFree(attempt: () => unknown): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return void attempt();
    } catch (error) {
      const busy = error instanceof Database.SqliteError && error.code.startsWith("SQLITE_BUSY");
      if (!busy || performance.now() > deadline) throw error;
    }
    await sleep(RETRY_MS);
  }
}
