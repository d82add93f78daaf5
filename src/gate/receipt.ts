import type { StopReason } from "./clear-order.ts";
import { spellingIn } from "./commands.ts";
import type { OrderState } from "./lifecycle.ts";
import { sha256 } from "./names.ts";
import { refusalsOf, type Result, type Target } from "./result.ts";
import { SECOND } from "./time.ts";
import type { Config } from "./types/config.ts";
import type { Asking, Decision, HoldReason, Withheld, WorkOrder } from "./types/decision.ts";
import type { Facts, Subject } from "./types/delivery.ts";
import type { History } from "./types/history.ts";
import type { View } from "./view.ts";

// What became of a request, and who is told of it. It holds no outside text.

export interface Asker {
  /** Names the receipt. */
  id: string;
  login: string;
  at: number;
  thread: string;
  subject: Pick<Subject, "key" | "type" | "repo" | "number" | "url">;
  onGithub: boolean;
}

export interface WorkflowRun {
  id: string;
  /** A bare name. */
  repo: string;
  url: string;
}

/** Why an `/airlock` command did nothing. */
export type Refusal = "not_allowed" | "unknown" | "no_order" | "under_way" | "too_late" | "nothing_new";

/** What of a thread agents do not get; and what went, if an order left. */
interface Contents {
  given?: { opening: boolean; comments: number; cut: boolean };
  /** Nobody has approved the opening post. */
  opening: boolean;
  /** How many comments nobody has approved, and the ids of the newest. */
  unreviewed: number;
  newest: string[];
  /** How many comments are left out for another reason. */
  others: number;
}

export interface Progress {
  /** Null where nobody is told. */
  asker: Asker | null;
  lane: string | null;
  state: OrderState | "held" | "approved" | "refused";
  why?: StopReason | HoldReason | Refusal;
  /** When its order was asked for, which a late webhook or a restored backup does not change. */
  askedAt?: number;
  /** Why an order is still waiting: in a fixed phrase, and in words that can name a private place. */
  trouble?: { phrase: string; detail: string };
  /** How many parts it approved. */
  approved?: number;
  contents?: Contents;
  run?: WorkflowRun;
  /** A maintainer has asked to cancel it; `asked` once GitHub has been told. */
  cancelling?: "wanted" | "asked";
  /** Set if its lane takes results and its thread can have one. */
  target?: Target;
  /** Set once the agent has succeeded, if there is a target. */
  result?: Result;
}

const MOST_LINKED = 10;
/** Labels that are added together come as one event each, and need no answer each. */
const AT_ONCE = 10 * SECOND;

/** Only a trusted person is answered, so no outsider, bot or classifier can make Airlock write. */
export function askerOf({ origins, reviewer, at }: Omit<Asking, "id">, lane: string | null): Asker | null {
  const [{ facts, actor }] = origins;
  const { key, type, repo, number, url, label, command } = facts.subject;
  const onGithub = facts.type === "github";
  const sender = onGithub && actor.sender_trusted ? facts.sender : null;
  const account = reviewer ? "account" in reviewer && reviewer.account : sender;
  if (!account || account.bot) return null;
  // A held request keeps its receipt when it is released. What rules route unasked, such as each push, shares one.
  const name = reviewer || label || command ? facts.fingerprint : lane;
  const id = sha256(`${facts.thread} ${name}`).slice(0, 24);
  return {
    id,
    login: account.login,
    at,
    thread: facts.thread,
    subject: { key, type, repo, number, url },
    onGithub,
  };
}

/** What a request that made no order came to. Null for an event that asked for nothing. */
export function progressWithoutOrder(
  facts: Facts,
  decision: Decision,
  { routing }: Config,
  { orders }: History,
) {
  const { label, command, action } = facts.subject;
  if (decision.disposition === "routed") return null;
  const names = [action === "labeled" ? label : null, command, ...(facts.commands ?? [])];
  const isAsked = names.some((name) => name && spellingIn(routing, name));
  if (decision.reason === "repeat") {
    const isOneGesture = action === "labeled" && orders.some(({ at }) => at > facts.at - AT_ONCE);
    return isAsked && !isOneGesture ? ({ state: "stopped", why: "repeat", lane: null } as const) : null;
  }
  if (decision.disposition === "dropped") {
    const isRefused = facts.airlock && decision.reason === "rule_action";
    return isRefused ? ({ state: "refused", why: "not_allowed", lane: null } as const) : null;
  }
  const lane = "lane" in decision ? decision.lane : null;
  return isAsked || lane !== null ? ({ state: "held", why: decision.reason, lane } as const) : null;
}

export function contentsOf(parts: { id: string; reason?: Withheld["reason"] }[]): Contents {
  const comments = parts.filter(({ id, reason }) => id !== "head" && reason);
  const unreviewed = comments.filter(({ reason }) => reason === "unreviewed").map(({ id }) => id);
  return {
    opening: parts.some(({ id, reason }) => id === "head" && reason === "unreviewed"),
    unreviewed: unreviewed.length,
    newest: unreviewed.slice(-MOST_LINKED),
    others: comments.length - unreviewed.length,
  };
}

/** Counted in the view, since an order that is cut to its lane's size also cuts its list of what it lacks. */
export function contentsOfOrder({ content }: WorkOrder, { parts }: View): Contents {
  const left = contentsOf(parts);
  const shown = parts.filter((part) => "body" in part);
  const opening = shown.some(({ id }) => id === "head");
  const comments = content.comments.length;
  const tooLong = shown.length - Number(opening) - comments;
  return { ...left, others: left.others + tooLong, given: { opening, comments, cut: content.truncated } };
}

/** What a cancel does to an order with no run to stop, if Airlock may yet write something for it. */
export function cancelResult(state: OrderState, { target, result }: Progress) {
  if (state === "sent" && target) return { event: "cancel" } as const;
  if (result && !result.done) return { result: { ...result, done: true, refused: "cancelled" } } as const;
  return undefined;
}

/** Whether its asker must hear of it even without a receipt. A held request's quarantine issue mentions them. */
export function isFailure({ state, why, trouble, result }: Progress): boolean {
  if (result?.done) return refusalsOf(result).length > 0;
  if (state === "stopped")
    return why === "repeat" || why === "deleted" || why === "unwatched_repo" || why === "privacy_gate";
  return state === "failed" || state === "refused" || (state === "waiting" && trouble !== undefined);
}

/** Each ends the sentence "Nothing was sent, because …". */
export const BECAUSE: Record<StopReason | HoldReason, string> = {
  blocked: "its sender or its author was blocked",
  unwatched_repo: "its repo was no longer watched",
  closed: "its thread was closed",
  cancelled: "a maintainer had cancelled it",
  deleted: "its text was deleted, or could no longer be read",
  discarded: "its text was discarded",
  minimised: "its text was hidden on GitHub",
  privacy_gate: "the Jira privacy gate no longer let it out",
  repeat: "this was asked for before, and nothing new was approved",
  untrusted_actor: "its text, or whoever asked for it, was not trusted",
  changed_during_review: "its text or its commit changed, and needed another look",
  rule_action: "the config did not let it go unreviewed",
  rule_fault: "a rule failed",
  rate_limited: "this thread had started too many agents within an hour",
  paused: "Airlock was paused",
};
