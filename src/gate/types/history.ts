import type { Actor, HoldReason } from "./decision.ts";
import type { Edit, Facts, Text } from "./delivery.ts";
import type { Fault } from "./rules.ts";

/** A text that later orders may carry along, because its author is trusted or someone let it through. */
export interface Passed extends Omit<Text, "edits" | "before" | "deleted"> {
  reviewed: boolean;
  /** The only lanes that it may reach, if a classifier released it. */
  lanes?: string[];
}

/** What we know of one part of a thread. */
export interface Seen {
  /** The hash of the newest title and body. */
  sha: string;
  headSha: string | null;
  at: number;
  /** The version that the newest one replaced. Signed times are whole seconds, and this breaks their ties. */
  was?: string;
  /** Each account's latest edit. */
  edits: Edit[];
  /** The version that was last held or let through. */
  handled?: string;
  passed?: Passed;
}

/** One version of one text, held for review. It never changes. */
export interface Item {
  id: string;
  reason: HoldReason;
  /** The delivery that brought it, with this text alone. */
  facts: Facts & { texts: [Text] };
  version: string;
  actor: Actor;
  rule: string | null;
  /** Where it would have gone. */
  lane: string | null;
  fault?: Fault;
  /** Why it is held, in our own words, where the reason does not say enough. */
  note?: string;
}

export interface HeldItem extends Pick<Item, "id" | "reason" | "version" | "lane"> {
  part: string;
  /** The signed time of its text. */
  at: number;
  /** Two items of one version are the same hold if their causes are equal. */
  cause: string;
}

export interface History {
  parts: Map<string, Seen>;
  /** When this thread's recent orders were made. */
  orders: number[];
  held: HeldItem[];
}

export type Outcome = "released" | "promoted" | "discarded" | "superseded" | "expired";

export interface Resolution {
  outcome: Outcome;
  /** `human:LOGIN`, `classifier:NAME` or `airlock`. */
  by: string;
  /** The lane of a release; the stated reason of a discard, which is outside text. */
  detail: string | null;
}
