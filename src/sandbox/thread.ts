import { Worker } from "node:worker_threads";
import { describeError, Failure } from "../gate/errors.ts";
import type { Batch, Outcome } from "./protocol.ts";

/** The worker enforces the budgets itself. This is for one that no longer answers at all. */
const SILENCE_MS = 60_000;

export interface Thread {
  /** One batch at a time. Starts a worker if there is none, as after a crash. */
  run(batch: Batch): Promise<Outcome[]>;
  stop(): Promise<void>;
}

export function createThread(locate: () => string | URL): Thread {
  let worker: Worker | undefined;
  let waiting: { resolve(outcomes: Outcome[]): void; reject(error: Failure): void } | undefined;

  function start(): Worker {
    const started = new Worker(locate(), {
      env: {},
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
    started.on("message", (outcomes: Outcome[]) => started === worker && waiting?.resolve(outcomes));
    started.on("error", (error) => started === worker && void stop(describeError(error)));
    started.on("exit", () => started === worker && void stop("its worker ended"));
    // While a batch is out, its timer keeps the process alive.
    started.unref();
    return started;
  }

  async function stop(why: string): Promise<void> {
    const stopped = worker;
    worker = undefined;
    waiting?.reject(cannotRun(why));
    await stopped?.terminate();
  }

  return {
    async run(batch) {
      const timer = setTimeout(() => void stop("its worker does not answer"), SILENCE_MS);
      try {
        return await new Promise((resolve, reject) => {
          waiting = { resolve, reject };
          (worker ??= start()).postMessage(batch);
        });
      } catch (error) {
        throw error instanceof Failure ? error : cannotRun(describeError(error));
      } finally {
        clearTimeout(timer);
      }
    },
    stop: () => stop("it was closed"),
  };
}

function cannotRun(why: string): Failure {
  return new Failure(
    `the jq sandbox cannot run (${why}). If this lasts, check free memory and reinstall Airlock; in a checkout, run \`npm run build\``,
  );
}
