import { sha256 } from "./names.ts";
import { type Roster, trustsWriter } from "./trust.ts";
import type { Edit, Facts, Text, Wording } from "./types/delivery.ts";
import type { History, Passed, Seen } from "./types/history.ts";

/** A text never changes, and one delivery compares it many times. */
const hashes = new WeakMap<Wording, string>();

export function noHistory(): History {
  return { parts: new Map(), orders: [], held: [] };
}

/** The text that the event is about: the comment if there is one, else the thread's head. */
export function ownText({ texts }: Facts): Text {
  return texts[1] ?? texts[0];
}

/** A comment on a pull request does not name the head commit, so it is bound to the last one we saw. */
export function bindHead(text: Text, history: History): Text {
  const headSha = text.headSha ?? history.parts.get(text.part)?.headSha ?? null;
  return headSha === text.headSha ? text : { ...text, headSha };
}

export function versionOf(text: Wording): string {
  return `${hashWords(text)}${text.headSha ?? ""}`;
}

/** Whether an untrusted account wrote the text or is known to have changed it. */
export function isOutside(text: Text, history: History, roster: Roster): boolean {
  if (!trustsWriter(roster, text.author)) return true;
  return knownEdits(text, history).some((edit) => !trustsWriter(roster, edit.by));
}

/** Whether an untrusted account changed the text after `since`. */
export function editedSince(text: Text, history: History, roster: Roster, since: number): boolean {
  return knownEdits(text, history).some((edit) => edit.at > since && !trustsWriter(roster, edit.by));
}

/** Whether the text differs from the last one we saw, by more than what this very event changed. */
export function isSurprise(text: Text, history: History): boolean {
  const seen = history.parts.get(text.part);
  return seen !== undefined && differs(seen, text) && differs(seen, text.before ?? text);
}

/** Whether we have already seen a newer, different version. */
export function isStale(text: Text, history: History): boolean {
  const seen = history.parts.get(text.part);
  if (!seen || text.at > seen.at || !differs(seen, text)) return false;
  const reverts = text.before !== undefined && !differs(seen, text.before);
  return text.at < seen.at || (seen.was === versionOf(text) && !reverts);
}

/** What we know of the text's part once this delivery has been seen. */
export function observe(text: Text, facts: Facts, history: History, roster: Roster): Seen {
  const seen = history.parts.get(text.part);
  const stale = isStale(text, history);
  // A change whose own webhook has not come yet is put down to the author, at the latest time it can have been.
  const accounted = text.edits.length > 0 && !text.before;
  const unexplained = !facts.event && !stale && !accounted && isSurprise(text, history);
  const edits = latestEach([
    ...knownEdits(text, history),
    ...(unexplained ? [{ by: text.author, at: text.at }] : []),
  ]);
  const at = Math.max(text.at, seen?.at ?? 0);
  const was = text.before && text.at === at ? versionOf(text.before) : seen?.was;
  const next: Seen =
    seen && stale
      ? { ...seen, edits }
      : { ...seen, sha: hashWords(text), headSha: text.headSha, at, was, edits };

  // The deletion is kept as the newest sighting, so that a late webhook cannot bring the comment back.
  if (text.deleted)
    return { ...next, sha: "deleted", at: Math.max(next.at, facts.at) + 1, passed: undefined };
  if (stale || facts.event || isOutside(text, history, roster)) return next;
  return { ...next, passed: toPassed(text, false) };
}

/** What we know of the text's part once someone has dealt with it. With `pass`, later orders may carry it. */
export function handle(text: Text, history: History, pass?: Pick<Passed, "reviewed" | "lanes">): Seen {
  const seen = history.parts.get(text.part) ?? {
    sha: hashWords(text),
    headSha: text.headSha,
    at: text.at,
    edits: [],
  };
  const handled = isStale(text, history) ? (seen.handled ?? versionOf(text)) : versionOf(text);
  const newer = pass && !(seen.passed && seen.passed.at > text.at);
  return { ...seen, handled, passed: newer ? { ...toPassed(text, pass.reviewed), ...pass } : seen.passed };
}

/** Undoes `handle` for a text whose order was stopped before it left. */
export function takeBack(text: Text, seen: Seen): Seen {
  const approved = seen.passed?.reviewed && versionOf(seen.passed) === versionOf(text);
  return { ...seen, handled: undefined, passed: approved ? undefined : seen.passed };
}

/** The thread's texts that may ride along to this lane under today's trust, oldest first. */
export function passedTexts(history: History, roster: Roster, lane: string): Passed[] {
  const usable = [...history.parts.values()].flatMap(({ passed, edits }) => {
    if (!passed || passed.lanes?.includes(lane) === false) return [];
    if (passed.reviewed) return roster.standing(passed.author).level === "blocked" ? [] : [passed];
    const writers = [passed.author, ...edits.filter((edit) => edit.at <= passed.at).map((edit) => edit.by)];
    return writers.every((writer) => trustsWriter(roster, writer)) ? [passed] : [];
  });
  return usable.toSorted((a, b) => a.at - b.at);
}

export function toPassed(text: Text, reviewed: boolean): Passed {
  const { part, title, body, headSha, format, author, at, cut } = text;
  return { part, title, body, headSha, format, author, at, cut, reviewed };
}

function knownEdits(text: Text, history: History): Edit[] {
  return [...(history.parts.get(text.part)?.edits ?? []), ...text.edits];
}

function latestEach(edits: Edit[]): Edit[] {
  const oldestFirst = edits.toSorted((a, b) => a.at - b.at);
  return [
    ...new Map(oldestFirst.map((edit) => [edit.by && `${edit.by.id} ${edit.by.login}`, edit])).values(),
  ];
}

function differs(seen: Seen, text: Wording): boolean {
  const moved = seen.headSha !== null && text.headSha !== null && seen.headSha !== text.headSha;
  return moved || seen.sha !== hashWords(text);
}

function hashWords(text: Wording): string {
  const hash = hashes.get(text) ?? sha256(`${text.title.length} ${text.title}${text.body}`).slice(0, 40);
  hashes.set(text, hash);
  return hash;
}
