import { Failure } from "../gate/errors.ts";
import type { Input, Outcome, Program } from "./protocol.ts";
import type { Thread } from "./thread.ts";

const BATCH_INPUTS = 256;
const BATCH_CHARACTERS = 2 ** 20;
const WAITING_INPUTS = 10_000;

export type Run = (program: Program, input: Input) => Promise<Outcome>;

interface Job {
  input: Input;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/**
 * Shares the threads. A tenant holds one at most, for one batch, and then goes to the back of the line. Its
 * programs take turns in the same way, so a dry run of broken rules does not hold up the rules in force.
 */
export function createScheduler(threads: Thread[]) {
  const tenants = new Map<string, Map<Program, Job[]>>();
  const running = new Map<Thread, string>();
  let due = false;
  let closed = false;

  /** Waits for the end of the tick, so that its calls share a batch. */
  function wake(): void {
    if (due) return;
    due = true;
    setImmediate(() => {
      due = false;
      for (const [tenant, programs] of tenants) {
        const thread = threads.find((candidate) => !running.has(candidate));
        if (!thread) return;
        if (![...running.values()].includes(tenant)) void takeTurn(thread, tenant, programs);
      }
    });
  }

  async function takeTurn(thread: Thread, tenant: string, programs: Map<Program, Job[]>): Promise<void> {
    const [next] = programs;
    if (!next) return;
    const [program, jobs] = next;
    const inputs = fillBatch(jobs);
    running.set(thread, tenant);
    try {
      for (const outcome of await thread.run({ program, inputs })) jobs.shift()?.resolve(outcome);
    } catch (error) {
      for (const job of jobs.splice(0, inputs.length)) job.reject(error);
    }
    running.delete(thread);
    programs.delete(program);
    if (jobs.length > 0) programs.set(program, jobs);
    tenants.delete(tenant);
    if (programs.size > 0) tenants.set(tenant, programs);
    if (tenants.size > 0) wake();
  }

  return {
    runAs:
      (tenant: string): Run =>
      (program, input) =>
        new Promise((resolve, reject) => {
          if (closed) throw closedFailure();
          const programs = tenants.get(tenant) ?? new Map<Program, Job[]>();
          const jobs = programs.get(program) ?? [];
          if (jobs.length >= WAITING_INPUTS) {
            throw new Failure(
              `${WAITING_INPUTS} deliveries already wait for these rules: look for a slow rule`,
            );
          }
          jobs.push({ input, resolve, reject });
          tenants.set(tenant, programs.set(program, jobs));
          wake();
        }),

    async close(): Promise<void> {
      closed = true;
      for (const programs of tenants.values()) {
        for (const jobs of programs.values()) for (const job of jobs.splice(0)) job.reject(closedFailure());
        programs.clear();
      }
      await Promise.all(threads.map((thread) => thread.stop()));
    },
  };
}

/** Bounded, because all that follows a runaway input is sent again. */
function fillBatch(jobs: Job[]): Input[] {
  const inputs: Input[] = [];
  let characters = 0;
  for (const { input } of jobs) {
    characters += input.json.length;
    if (inputs.length === BATCH_INPUTS || (inputs.length > 0 && characters > BATCH_CHARACTERS)) break;
    inputs.push(input);
  }
  return inputs;
}

function closedFailure(): Failure {
  return new Failure("the jq sandbox is closed, because Airlock is stopping");
}
