import type { Progress } from "../gate/receipt.ts";
import type { Handed } from "../gate/result.ts";
import type { Lane } from "../gate/types/config.ts";
import type { Asking } from "../gate/types/decision.ts";
import { laneType } from "../lanes/lane-types.ts";
import type { Account, Subject } from "../gate/types/delivery.ts";
import type { Verdict } from "../gate/types/verdict.ts";
import type { NewJob, Priority } from "./jobs.ts";

// Every effect and timer is a job. This file names them; jobs/ runs them.

/** A label, a command or a closing in the quarantine repo. */
export interface IncomingVerdict {
  number: number;
  sender: Account | null;
  /** The signed time. */
  at: number;
  verdicts: Verdict[];
  /** The label that was added, or `closed`; null for a comment. */
  how: string | null;
}

export interface Payloads {
  dispatch: string;
  /** An `/airlock approve` that starts no order. With `told`, its sender hears from elsewhere. */
  approve: Asking & { told: boolean };
  /** An order's id. */
  follow: string;
  /** `handed` is what an HTTP lane posted. A workflow's result is fetched. */
  result: { order: string; handed?: Handed };
  /** A receipt's id. */
  receipt: string;
  sync: string;
  admit: null;
  verdict: IncomingVerdict;
  pause: null;
  show: { number: number; sender: Account | null; items: string[] };
  reply: { number: number; text: string; removeLabel: string | null };
  propose: { number: number; list: "contributors" | "blocked"; source: string; account: Account; by: string };
  ring: { classifier: string } | { notifier: number };
  /** A thread's key. */
  autolabel: string;
  label: Pick<Subject, "type" | "repo" | "number"> & { thread: string; labels: string[] };
  check: string;
  refresh: null;
  names: null;
  collaborators: null;
  poll: string;
  tick: null;
  prune: null;
  missed: null;
  recover: null;
  catchUp: null;
}

export type Kind = keyof Payloads;
type Timing = Partial<Pick<NewJob, "priority" | "delay">>;

export const STATUS_ISSUE = "airlock:status";
export const OWNER_ISSUE = "airlock:owner";
export const ROLL_UP_PREFIX = "airlock:roll-up:";

/** Unless whoever asks for the job says otherwise. Orders rest on the config, and some jobs ask nothing of GitHub. */
const PRIORITY: Record<Kind, Priority> = {
  admit: "order",
  catchUp: "order",
  collaborators: "order",
  dispatch: "order",
  follow: "order",
  names: "order",
  pause: "order",
  poll: "order",
  prune: "order",
  recover: "order",
  refresh: "order",
  ring: "order",
  tick: "order",
  approve: "answer",
  check: "answer",
  propose: "answer",
  receipt: "answer",
  reply: "answer",
  show: "answer",
  verdict: "answer",
  missed: "awaited",
  result: "awaited",
  autolabel: "routine",
  label: "routine",
  sync: "routine",
};

const QUEUES: Partial<Record<Kind, string>> = { sync: "desk", reply: "desk", propose: "desk" };

/** Jobs of one kind and name are one job. */
export function job<K extends Kind>(kind: K, name: string, payload: Payloads[K], options?: Timing): NewJob {
  const queue = kind === "poll" ? `poll:${name}` : (QUEUES[kind] ?? kind);
  return { kind, key: `${kind}:${name}`, queue, payload, priority: PRIORITY[kind], ...options };
}

export function syncJob(issue: string, options?: Timing): NewJob {
  return job("sync", issue, issue, options);
}

/** A result that a trusted person asked for must not share a limit with anything that outsiders can cause. */
export function resultJob(payload: Payloads["result"], { asker }: Progress): NewJob {
  return job("result", payload.order, payload, asker ? { priority: "answer" } : {});
}

/** A lane is a queue of its own. The prefix says how many of its orders may be on their way at once. */
export function dispatchJob(id: string, name: string, lane: Lane | undefined): NewJob {
  const queue = `${lane && laneType(lane).parallel ? "http" : "lane"}:${name}`;
  return { ...job("dispatch", id, id), queue };
}

export function widthOf(queue: string): number {
  return queue.startsWith("http:") ? 16 : 1;
}

export function tenantTimers(): NewJob[] {
  return (["refresh", "names", "tick", "prune", "missed"] as const).map((kind) => job(kind, "", null));
}
