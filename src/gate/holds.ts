import { isStale, ownText, versionOf } from "./history.ts";
import { sha256 } from "./names.ts";
import type { Facts, Text } from "./types/delivery.ts";
import type { HeldItem, History, Item } from "./types/history.ts";

export type Hold = Pick<Item, "reason" | "actor" | "rule" | "lane" | "fault" | "note">;

/**
 * The item that holding this text adds, if it tells a reviewer something new, and the items that it replaces.
 * `salt` sets apart two holds of one delivery for one reason.
 */
export function holdText(text: Text, facts: Facts, hold: Hold, history: History, salt = "") {
  const { before: _before, ...bare } = text;
  const item: Item = {
    ...hold,
    id: timedId(facts.at, `${facts.source} ${facts.fingerprint} ${text.part} ${hold.reason} ${salt}`),
    facts: { ...factsOf(facts), texts: [bare] },
    version: versionOf(text),
  };
  const stale = isStale(text, history);
  const others = history.held.filter(({ part }) => part === text.part);
  const same = others.filter(({ version }) => version === item.version);
  const handled = history.parts.get(text.part)?.handled;

  // Beside the event's own text, the thread's head needs review only if no one has dealt with it yet.
  const alongside = text.part !== ownText(facts).part;
  const needsOneReview = hold.reason === "untrusted_actor" || (hold.reason === "rule_action" && alongside);
  const dealtWith = handled === item.version || (stale && handled !== undefined);
  const blankComment = text.part !== "head" && text.body === "";
  const addsNoCause = hold.reason === "rule_action" && !hold.note;
  const old = needsOneReview
    ? dealtWith || blankComment
    : same.some(({ cause }) => addsNoCause || cause === summarise(item).cause);
  if (old || text.deleted) return null;

  // Of one version, an item that knows its lane or its fault says more than one that does not.
  const replaced = others.filter((other) =>
    same.includes(other) ? other.reason === "untrusted_actor" || other.reason === "rule_action" : !stale,
  );
  return { item, replaced };
}

export function summarise({ id, reason, version, lane, facts }: Item): HeldItem {
  const { action, label, command } = facts.subject;
  const event = lane ?? (reason === "rule_fault" ? `${action} ${label}` : "");
  return {
    id,
    reason,
    version,
    lane,
    part: facts.texts[0].part,
    at: facts.texts[0].at,
    cause: sha256(`${reason} ${event} ${command}`).slice(0, 12),
  };
}

/** Without whatever else the object carries, such as a delivery's payload. */
export function factsOf(facts: Facts): Facts {
  const { source, type, id, fingerprint, kind, at, thread, subject, sender, texts, ends, event } = facts;
  const about = { source, type, id, fingerprint, kind, at, thread, subject, sender, texts };
  return { ...about, private: facts.private, ends, event };
}

/** Ids of one moment start alike, so a flood writes to one page of the store's index rather than to all. */
function timedId(at: number, name: string): string {
  return sha256(String(Math.floor(at / 10_000))).slice(0, 4) + sha256(name).slice(0, 12);
}
