import type { ItemState, OrderState } from "../lifecycle.ts";
import type { Actor, HoldReason, OrderRequest } from "./decision.ts";
import type { Edit, Facts, Text } from "./delivery.ts";
import type { Fault } from "./rules.ts";
import type { Approval } from "./verdict.ts";

/** What webhooks have told of one part of a thread. A part with nothing to remember has none. */
export interface Seen {
  /** The hash of the newest title and body. */
  sha: string;
  /** The hash of the title alone, where that is watched. */
  title?: string;
  headSha: string | null;
  at: number;
  /** The version that the newest one replaced. Signed times are whole seconds, and this breaks their ties. */
  was?: string;
  /** Each account's latest edits. */
  edits: Edit[];
  /** The newest version, where the source cannot be asked for it. An outsider's words stay in their item. */
  text?: Text;
  /** Of a deleted comment: when it was written, and when we heard that it is gone. */
  gone?: { createdAt: number; at: number };
  /** The rest is of the whole thread, and kept with its head. */
  private?: boolean;
  /** When it last gained text for agents, and the global ids of those comments. */
  newsAt?: number;
  nodes?: string[];
  /** What `autolabel` chose. */
  labels?: string[];
  /** The labels that its source last listed. */
  listed?: SeenLabels;
  /** When a maintainer closed it. */
  endedAt?: number;
  /** Whether it is closed, by anyone, and since when. */
  state?: { closed: boolean; at: number };
  /** When a maintainer last cancelled its requests. */
  cancelledAt?: number;
  /** The lane that it continues in, and whether only a classifier chose that. */
  lane?: string;
  laneByClassifier?: boolean;
}

/** A thread's labels, on a source that does not say which one an event changed. */
export interface SeenLabels {
  /** Null if they are not known. */
  names: string[] | null;
  /** The signed time of the last label event. */
  at: number;
  /** Other labels that an event of another kind has shown since, and its sender's id. */
  glimpse?: { names: string[]; at: number; by: string | null };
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
  /** Whose release was stopped: a login, or null for a classifier. */
  releasedBy?: string | null;
  /** The order that a pause kept from leaving. */
  unsent?: OrderRequest;
}

/**
 * What a held item asks of maintainers. Each but `none` opens its thread's issue, and keeps it open.
 * - `request`: someone's order was stopped, or a rule held or failed on their event.
 * - `asked`: a reviewer asked to see it.
 * - `answer`: its writer opened the thread, and an agent has worked on that.
 * - `issue`: it is a new thread, or from another source.
 * - `none`: it is shown only while something else keeps the issue open.
 */
export type Attention = "request" | "asked" | "answer" | "issue" | "none";

export interface ItemSummary extends Pick<Item, "id" | "reason" | "version" | "lane"> {
  part: string;
  state: ItemState;
  attention: Attention;
  /** The signed time of its text. */
  at: number;
  /** Two items of one version are the same hold if their causes are equal. */
  cause: string;
}

export interface OrderSummary {
  id: string;
  lane: string;
  at: number;
  /** Equal for orders that ask for the same. */
  work: string;
  state: OrderState;
  /** The id of its workflow run. */
  run: string | null;
  /** 1 if a classifier released it. */
  byClassifier: number;
}

/** What the store knows of a thread. */
export interface History {
  parts: Map<string, Seen>;
  approvals: Approval[];
  /** Oldest first, without the superseded ones. */
  items: ItemSummary[];
  /** Those of the last hour, or all of them for an `/airlock` command. Oldest first. */
  orders: OrderSummary[];
}
