import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { type DatabaseConnection, type Dialect, type Driver, type QueryResult, SqliteDialect } from "kysely";
import { Failure } from "../gate/errors.ts";
import { openFile } from "./sqlite-file.ts";
import type { Answer, Setup, Statement } from "./sqlite-worker.ts";

/** Reads happen on this thread. Writes go to the worker, one transaction at a time. */
export function sqliteDialects(path: string): { reader: Dialect; writer: Dialect } {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const reader = new SqliteDialect({ database: async () => openFile(path, ["query_only = ON"]) });
  const writer: Dialect = {
    createDriver: () => writingDriver(path),
    createAdapter: () => reader.createAdapter(),
    createQueryCompiler: () => reader.createQueryCompiler(),
    createIntrospector: (db) => reader.createIntrospector(db),
  };
  return { reader, writer };
}

function writingDriver(path: string): Driver {
  const { port1: port, port2 } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  const workerData: Setup = { path, port: port2, answered };
  const file = createRequire(import.meta.url).resolve("#sqlite-worker");
  const worker = new Worker(file, {
    workerData,
    transferList: [port2],
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  const ended = once(worker, "exit");

  // A statement takes microseconds, and waiting for it here keeps the transaction from queueing behind requests.
  function runNow(statement: Statement): QueryResult<never> {
    Atomics.store(answered, 0, 0);
    port.postMessage(statement);
    let answer;
    while (!(answer = receiveMessageOnPort(port))) {
      // In a loop, because the signal of an earlier answer can come late.
      Atomics.wait(answered, 0, 0);
      Atomics.store(answered, 0, 0);
    }
    return resultOf(answer.message as Answer);
  }

  async function runLater(sql: string): Promise<void> {
    port.postMessage({ sql, parameters: [] } satisfies Statement);
    const [answer] = (await once(port, "message")) as [Answer];
    resultOf(answer);
  }

  const connection: DatabaseConnection = {
    executeQuery: async ({ sql, parameters }) => runNow({ sql, parameters }),
    streamQuery() {
      throw new Failure("the writing connection does not stream");
    },
  };
  return {
    async init() {
      await Promise.race([runLater("select 1"), ended]).catch(async (error: unknown) => {
        await worker.terminate();
        throw error;
      });
    },
    acquireConnection: async () => connection,
    releaseConnection: async () => {},
    // A plain `begin` would fail, not wait, beside a second process.
    beginTransaction: () => runLater("begin immediate"),
    commitTransaction: () => runLater("commit"),
    // After a full disk, SQLite has rolled back by itself.
    rollbackTransaction: () => runLater("rollback").catch(() => {}),
    async destroy() {
      port.postMessage(null);
      await ended;
    },
  };
}

function resultOf(answer: Answer): QueryResult<never> {
  if ("code" in answer) throw Object.assign(new Error(), { name: "SqliteError", code: answer.code });
  return answer;
}
