import { parentPort } from "node:worker_threads";
import { openCpuClock } from "./cpu-time.ts";
import { createEngine, type Ending } from "./engine.ts";
import type { Answer, Batch, Outcome } from "./protocol.ts";

/** CPU time for one delivery's rules. */
const RULES_MS = 250;
/** CPU time to compile the program and parse the input, which is no rule's doing. */
const LOAD_MS = 1000;
const LOAD_MS_PER_MB = 200;
const HEAP_MB = 64;
const HEAP_MB_PER_MB = 8;
const KEPT_HEAP_MB = 24;

const cpuTime = openCpuClock();
const engine = createEngine();

/**
 * Only the wall clock can interrupt jq, but only CPU time convicts. A call that was interrupted before any
 * input had used its share is made again, with twice as long.
 */
async function answer(batch: Batch): Promise<Answer> {
  for (let patience = 1; ; patience *= 2) {
    const outcomes = await attempt(batch, patience);
    if (outcomes.length > 0) return { outcomes, bloated: engine.largestHeap() > KEPT_HEAP_MB * 2 ** 20 };
  }
}

async function attempt({ program, inputs }: Batch, patience: number): Promise<Outcome[]> {
  const input = [program.params, ...inputs.map(({ json }) => json)].join("\n");
  const megabytes = input.length / 2 ** 20;
  const outcomes: Outcome[] = [];
  /** Null until the current input's first rule starts. */
  let rule: number | null = null;
  let since = cpuTime();
  const spent = () => cpuTime() - since;

  const ending = await engine.run({
    source: program.source,
    input,
    wallMs: (RULES_MS * 1.2 + megabytes * LOAD_MS_PER_MB) * patience,
    heapBytes: (HEAP_MB + megabytes * HEAP_MB_PER_MB) * 2 ** 20,
    onOutput(value) {
      if (rule === null) since = cpuTime() - (inputs[outcomes.length]?.spent ?? 0);
      else if (spent() > RULES_MS) return false;
      if (typeof value === "number") {
        rule = value;
        return true;
      }
      const outcome: Outcome =
        typeof value === "string"
          ? { rule: rule ?? 0, cause: "error", message: value }
          : { rule: rule ?? 0, matched: value === true, spent: spent() };
      // In this order, an interruption between the two lines blames nobody.
      rule = null;
      outcomes.push(outcome);
      return true;
    },
  });

  // What goes wrong between two inputs is neither's fault for certain: the next one is tried again, first in line.
  if (rule === null && outcomes.length > 0) return outcomes;
  if (ending.end !== "stopped") return [...outcomes, { rule: rule ?? 0, ...explain(ending) }];
  if (rule !== null && spent() > RULES_MS) {
    return [...outcomes, { rule, cause: "timeout", message: `the rules ran for more than ${RULES_MS} ms` }];
  }
  if (rule === null && spent() > LOAD_MS + megabytes * LOAD_MS_PER_MB) {
    return [{ rule: 0, cause: "budget", message: "jq took too long to compile the rule and read its input" }];
  }
  return outcomes;
}

function explain(ending: Ending) {
  if (ending.end === "exit") {
    return {
      cause: ending.code === 3 ? "compile" : "budget",
      message: ending.stderr.slice(0, 1000),
    } as const;
  }
  const message =
    ending.end === "memory"
      ? `the rule needs more than ${HEAP_MB} MB of memory`
      : "jq crashed, as it does on a value that is nested thousands deep";
  return { cause: "budget", message } as const;
}

// jq-wasm prints its own aborts, which are reported as faults instead.
console.error = () => {};

// A rejection ends the thread, and the sandbox reports that it cannot run.
parentPort?.on(
  "message",
  (batch: Batch) => void answer(batch).then((reply) => parentPort?.postMessage(reply)),
);
