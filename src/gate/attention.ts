import type { Facts } from "./types/delivery.ts";
import type { Attention, History, Item, ItemSummary } from "./types/history.ts";
import type { Reviewer } from "./types/verdict.ts";

// People mute a repo that always rings. Every outside text is held, but few are worth an issue.

/** The attentions, most pressing first. */
export const ATTENTIONS = ["request", "asked", "answer", "issue", "none"] as const;

const OPENINGS = new Set<string | null>(["opened", "created", "reopened"]);

interface Holding {
  facts: Facts;
  part: string;
  hold: Pick<Item, "reason" | "actor">;
  /** It is the text of an order that could not leave. */
  stopped: boolean;
  /** The items that it takes the place of. */
  replaced: ItemSummary[];
  history: History;
  /** The thread's quarantine issue, if it has had one. */
  issue: "open" | "closed" | null;
}

/** How much of the maintainers' attention a held text gets. An edit cannot take a text off its issue. */
export function attentionFor(holding: Holding): Attention {
  const inherited = holding.replaced.map(({ attention }) => (attention === "request" ? "issue" : attention));
  const all = [ownAttention(holding), ...inherited];
  return ATTENTIONS.find((each) => all.includes(each)) ?? "none";
}

function ownAttention({ facts, part, hold, stopped, history, issue }: Holding): Attention {
  const { reason, actor } = hold;
  const isNobodys = actor.trusted === null && reason === "rule_action";
  if (stopped || (reason !== "untrusted_actor" && !isNobodys)) return "request";

  const head = history.parts.get("head");
  const { author } = facts.texts[0];
  const isOpen = !head?.state?.closed;
  const isAuthors = author !== null && author.login === facts.sender?.login;
  // Closing and reopening is free, so it must not ring again.
  if (isOpen && isAuthors && head?.lane && facts.subject.action !== "reopened") return "answer";
  if (facts.type !== "github" || actor.sender_trusted) return "issue";
  const isNew = part === "head" && OPENINGS.has(facts.subject.action) && issue !== "closed";
  return isOpen && isNew ? "issue" : "none";
}

export function isWaitedFor(attention: Attention): boolean {
  return attention === "request" || attention === "answer";
}

/** Whether anyone's closing of the source ends the item. An outsider cannot end what a trusted person asked for. */
export function endsWithSource({ lane, reason }: Pick<Item, "lane" | "reason">): boolean {
  return lane === null && reason !== "rule_fault";
}

/** Why a classifier has no say on the item. Even a release would make the request its own, to discard once stopped. */
export function whyNotTheirs(by: Reviewer, item: Item): string | undefined {
  if (!("classifier" in by) || endsWithSource(item) || item.releasedBy === null) return undefined;
  return "it stands for someone's request, which only a maintainer can release or discard";
}
