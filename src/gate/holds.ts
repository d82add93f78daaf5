import { endsWithSource } from "./attention.ts";
import { heldItems, isStale, wasDeleted } from "./history.ts";
import { entriesFor, isPersons } from "./ledger.ts";
import { sha256 } from "./names.ts";
import type { Asking } from "./types/decision.ts";
import type { Facts, Text } from "./types/delivery.ts";
import type { Attention, History, Item, ItemSummary } from "./types/history.ts";
import { factsOf, ownText, versionOf } from "./versions.ts";

export type Hold = Pick<
  Item,
  "reason" | "actor" | "rule" | "lane" | "fault" | "note" | "releasedBy" | "unsent"
>;

/**
 * The item that holding this text adds, if it tells a reviewer something new, and the items that it replaces.
 * `order` is the id of the stopped order whose text it is, which was just read and so is the newest.
 */
export function holdText(text: Text, facts: Facts, hold: Hold, history: History, order = "") {
  const verdicts = entriesFor(text, history.approvals).filter(isPersons);
  // What an edit replaced is kept only for the diff with an approved version.
  const kept = text.before && verdicts.length === 0 ? { ...text, before: undefined } : text;
  const item: Item = {
    id: timedId(facts.at, `${facts.source} ${facts.fingerprint} ${text.part} ${hold.reason} ${order}`),
    ...hold,
    facts: { ...factsOf(facts), texts: [kept] },
    version: versionOf(text),
  };
  const stale = !order && isStale(text, history);
  const others = heldItems(history, text.part);
  const same = others.filter(({ version }) => version === item.version);
  // A classifier may discard its own stopped order, so that takes the place of nobody's request.
  const isClassifiers = hold.releasedBy === null;
  const gives = others.filter((other) =>
    isClassifiers ? endsWithSource(other) : givesWay(other, facts, hold.lane),
  );
  const outdated = stale ? [] : gives.filter((other) => !same.includes(other));

  // Beside the event's own text, the thread's head needs review only if no one has dealt with it yet.
  const addsNoCause = hold.reason === "rule_action" && !hold.note;
  const alongside = text.part !== ownText(facts).part;
  const needsOneReview = !order && (hold.reason === "untrusted_actor" || (addsNoCause && alongside));
  const last = history.items.findLast(({ part }) => part === text.part);
  const isBack = facts.subject.action === "reopened" && last?.state === "closed";
  const wasHeld = stale
    ? last !== undefined || wasDeleted(history, text.part)
    : last?.version === item.version && !isBack;
  const wasJudged = verdicts.some((each) => each.verdict !== "none" && versionOf(each) === item.version);
  const blankComment = text.part !== "head" && text.body === "";
  const old = needsOneReview
    ? same.length > 0 || wasHeld || wasJudged || blankComment
    : same.some(({ cause }) => addsNoCause || cause === summarise(item).cause);
  if (text.deleted || text.absent) return { replaced: [] };
  if (old) return { replaced: outdated };

  // Of one version, an item that knows its lane or its fault says more than one that does not.
  const vague = gives.filter(
    (other) => same.includes(other) && ["untrusted_actor", "rule_action"].includes(other.reason),
  );
  return { item, replaced: [...outdated, ...vague] };
}

/** The held items that an order with this part settles: those of its version, and older ones. */
export function settledBy(part: Text, { origins, lane }: Asking & { lane: string | null }, history: History) {
  const held = heldItems(history, part.part).filter((item) => givesWay(item, origins[0].facts, lane));
  const version = versionOf(part);
  return {
    promoted: held.filter((item) => item.version === version),
    outdated: held.filter((item) => item.version !== version && item.at <= part.at),
  };
}

/** An item that stands for someone's request stays held until the same is asked again, whatever becomes of its text. */
function givesWay(item: ItemSummary, facts: Facts, lane: string | null): boolean {
  if (item.reason === "rule_fault") return item.cause === causeOf(item.reason, null, facts);
  return item.lane === null || item.lane === lane;
}

function causeOf(reason: Item["reason"], lane: string | null, { subject }: Facts): string {
  const event = lane ?? (reason === "rule_fault" ? `${subject.action} ${subject.label}` : "");
  return sha256(`${reason} ${event} ${subject.command}`).slice(0, 12);
}

export function summarise(
  { id, reason, version, lane, facts, unsent, releasedBy }: Item,
  attention: Attention = "issue",
): ItemSummary {
  const [{ part, at }] = facts.texts;
  return {
    id,
    reason,
    version,
    lane,
    state: "held",
    attention,
    part,
    at,
    cause: causeOf(reason, lane, facts) + (unsent?.approve ? "+" : "") + (releasedBy === null ? "c" : ""),
  };
}

/** Ids of one moment start alike, so a flood writes to one page of the store's index rather than to all. */
function timedId(at: number, name: string): string {
  return sha256(String(Math.floor(at / 10_000))).slice(0, 4) + sha256(name).slice(0, 12);
}
