import { once } from "node:events";
import { createRequire } from "node:module";
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { QueryResult } from "kysely";
import { Failure } from "../gate/errors.ts";
import { Overtaken } from "./engine.ts";
import type { Answer, Setup, Statement } from "./sqlite-worker.ts";

/** A thread that died while we were waiting for it cannot say so. */
const PATIENCE = 120_000;

/** The way to the writing connection. Waking its thread costs more than most statements, so they travel together. */
export function startWriter(path: string) {
  const { port1: port, port2 } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(createRequire(import.meta.url).resolve("#sqlite-worker"), {
    workerData: { path, port: port2, answered } satisfies Setup,
    transferList: [port2],
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  const ended = once(worker, "exit");
  const waiting: Statement[] = [];

  async function ready(): Promise<void> {
    await Promise.race([run("select 1"), ended]);
    // Nothing can be stored without it, and a process that ends is started again.
    worker.on("error", lost);
  }

  async function run(sql: string): Promise<void> {
    port.postMessage([...waiting.splice(0), { sql, runs: [[]] }]);
    const [answer] = (await once(port, "message")) as [Answer];
    resultOf(answer);
  }

  return {
    run,
    ready,
    /** Goes along with the next statement that is run. */
    defer: (statement: Statement) => void waiting.push(statement),
    forget: () => void waiting.splice(0),

    /** Blocks for the microseconds that it takes, which keeps a transaction from queueing behind requests. */
    runNow(sql: string, parameters: readonly unknown[]): QueryResult<never> {
      Atomics.store(answered, 0, 0);
      port.postMessage([...waiting.splice(0), { sql, runs: [parameters] }]);
      let answer;
      // In a loop, because the signal of an earlier answer can come late.
      while (!(answer = receiveMessageOnPort(port))) {
        if (Atomics.wait(answered, 0, 0, PATIENCE) === "timed-out") {
          process.nextTick(lost);
          lost();
        }
        Atomics.store(answered, 0, 0);
      }
      return resultOf(answer.message as Answer);
    },

    async close(): Promise<void> {
      port.postMessage(null);
      await ended;
    },
  };
}

function resultOf(answer: Answer): QueryResult<never> {
  if ("overtaken" in answer) throw new Overtaken();
  if ("code" in answer) throw Object.assign(new Error(), { name: "SqliteError", code: answer.code });
  return answer;
}

function lost(): never {
  throw new Failure("the thread that writes to SQLite has stopped");
}
