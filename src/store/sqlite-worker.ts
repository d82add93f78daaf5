import { type MessagePort, workerData } from "node:worker_threads";
import type { QueryResult, SqliteDatabase } from "kysely";
import { openFile } from "./sqlite-file.ts";

// The one connection that writes. It has a thread of its own, so that the server goes on reading requests
// while a commit waits for the disk.

export interface Setup {
  path: string;
  port: MessagePort;
  /** Its first cell is set once an answer is on the port. */
  answered: Int32Array;
}

/** Null closes the connection. */
export type Statement = { sql: string; parameters: readonly unknown[] } | null;
export type Answer = QueryResult<never> | { code: unknown };

const PRAGMAS = [
  "journal_mode = WAL",
  "synchronous = FULL",
  // Expired text is overwritten, not just unlinked.
  "secure_delete = ON",
  "wal_autocheckpoint = 10000",
  "journal_size_limit = 67108864",
];
/** Counting commits rather than pages keeps checkpoints short when traffic is light, and rare when it is heavy. */
const COMMITS_A_CHECKPOINT = 48;

const { path, port, answered } = workerData as Setup;
let file: SqliteDatabase | undefined;
let commits = 0;

port.on("message", (statement: Statement) => {
  if (!statement) {
    file?.close();
    return port.close();
  }
  port.postMessage(run(statement));
  Atomics.store(answered, 0, 1);
  Atomics.notify(answered, 0);
  if (statement.sql === "commit" && ++commits % COMMITS_A_CHECKPOINT === 0)
    run({ sql: "pragma wal_checkpoint(passive)", parameters: [] });
});

function run({ sql, parameters }: NonNullable<Statement>): Answer {
  try {
    file ??= openFile(path, PRAGMAS);
    const statement = file.prepare(sql);
    if (statement.reader) return { rows: statement.all(parameters) as never[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
  } catch (error) {
    return { code: (error as { code?: unknown }).code };
  }
}
