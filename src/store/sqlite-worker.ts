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

export interface Statement {
  sql: string;
  /** It runs once with each list of parameters. */
  runs: (readonly unknown[])[];
  /** Each run must change a row. */
  strict?: boolean;
}

/** The result of a message's last statement, or why one of them failed. */
export type Answer = QueryResult<never> | { code: unknown } | { overtaken: true };

const PRAGMAS = [
  "journal_mode = WAL",
  "synchronous = FULL",
  // Expired text is overwritten, not just unlinked.
  "secure_delete = ON",
  "wal_autocheckpoint = 10000",
  "journal_size_limit = 67108864",
];

const { path, port, answered } = workerData as Setup;
let file: SqliteDatabase | undefined;

port.on("message", (statements: Statement[] | null) => {
  if (!statements) {
    file?.close();
    return port.close();
  }
  port.postMessage(run(statements));
  Atomics.store(answered, 0, 1);
  Atomics.notify(answered, 0);
});

function run(statements: Statement[]): Answer {
  let answer: QueryResult<never> = { rows: [] };
  try {
    file ??= openFile(path, PRAGMAS);
    for (const { sql, runs, strict } of statements) {
      const statement = file.prepare(sql);
      for (const parameters of runs) {
        answer = statement.reader
          ? { rows: statement.all(parameters) as never[] }
          : { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
        if (strict && !answer.numAffectedRows) return { overtaken: true };
      }
    }
    return answer;
  } catch (error) {
    return { code: (error as { code?: unknown }).code };
  }
}
