import type { Facts, Subject } from "./delivery.ts";
import type { Fault } from "./rules.ts";
import type { Reviewer } from "./verdict.ts";

export const HOLD_REASONS = [
  "untrusted_actor",
  "rule_fault",
  "rule_action",
  "changed_during_review",
  "rate_limited",
  "paused",
] as const;
export type HoldReason = (typeof HOLD_REASONS)[number];

export type DropReason = "rule_action" | "ignored" | "blocked" | "unwatched_repo" | "repeat" | "command";

/** `.actor` of the envelope. */
export interface Actor {
  sender: string | null;
  author: string | null;
  sender_trusted: boolean | null;
  author_trusted: boolean | null;
  trusted: boolean | null;
}

/** `.release` of the envelope. */
export interface Release {
  /** `human:LOGIN` or `classifier:NAME`. */
  by: string;
  at: string;
}

export interface OrderComment {
  id: string;
  author: string | null;
  author_trusted: boolean | null;
  body: string;
  created_at: string;
  path?: string | null;
  line?: number | null;
  /** An earlier answer of this lane's agent. */
  agent?: true;
}

export interface Withheld {
  id: string;
  author: string | null;
  reason:
    | "unreviewed"
    | "discarded"
    | "minimised"
    | "blocked"
    | "private"
    | "unavailable"
    | "unchecked"
    | "too_long";
}

/** The routed delivery, or a released item. */
export interface Origin {
  facts: Facts;
  actor: Actor;
}

/** Who asked for something of which parts of a thread. */
export interface Asking {
  id: string;
  /** The first one leads. */
  origins: [Origin, ...Origin[]];
  reviewer: Reviewer | null;
  /** When it was asked for. */
  at: number;
  /** What its sender approves, if not the event's own texts: the whole thread, or these comments alone. */
  approve?: "thread" | string[];
}

/** An order that has not left. */
export interface OrderRequest extends Asking {
  lane: string;
  rule: string | null;
  /** Its rule allows one order for the thread and the lane. */
  once?: boolean;
  /** It is wanted only if it approves something new. */
  ifNew?: boolean;
  /** The ids that it had before a pause held it. What was approved under them was approved for it. */
  formerIds?: string[];
}

export interface WorkOrder {
  version: 1;
  id: string;
  lane: string;
  source: string;
  kind: string;
  subject: Pick<Subject, "type" | "key" | "repo" | "number" | "url"> & {
    head_sha: string | null;
    base_sha: string | null;
  };
  tracker: string | null;
  content: {
    title: string;
    body: string;
    comments: OrderComment[];
    withheld: Withheld[];
    files: string[];
    sha256: string;
    hidden_text_removed: boolean;
    truncated: boolean;
  };
  actor: Pick<Actor, "sender" | "author">;
  author_trusted: boolean | null;
  released_by: string | null;
  authorized_by: { rule: string | null; config_sha: string | null };
  event?: object;
}

/** How a decision came about, in our own words and the config's: it holds no outside text. */
interface Trace {
  /** The entry of trust.yml that matched, such as `trusted_actors.teams: maintainers`. */
  senderEntry: string | null;
  authorEntry: string | null;
  /** How many rules decided "no" before evaluation ended; null if the delivery never reached them. */
  passed: number | null;
}

interface Decided {
  actor: Actor;
  /** The rule that matched or faulted; null for the default action, or if no rule ran. */
  rule: string | null;
  trace: Trace;
}

export type Fate =
  | { disposition: "routed"; lane: string; request: OrderRequest }
  | { disposition: "dropped"; reason: DropReason }
  /** `lane` is where it would have gone. */
  | {
      disposition: "quarantined";
      reason: Exclude<HoldReason, "rule_fault">;
      lane: string | null;
      note?: string;
      /** The order that it would have made, but for a pause. */
      unsent?: OrderRequest;
    }
  | { disposition: "faulted"; reason: "rule_fault"; fault: Fault };

export type Decision = Decided & Fate;
