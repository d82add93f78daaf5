import { sha256 } from "./names.ts";
import type { Asking, OrderRequest } from "./types/decision.ts";
import type { Edit, Facts, Text, Wording } from "./types/delivery.ts";
import type { History, ItemSummary, Seen } from "./types/history.ts";
import { hashOf, versionOf } from "./versions.ts";

// What webhooks tell of a thread. They come late, out of order, or never.

const DELETED = "deleted";
/** What GitHub's own edit history leaves out, for each type of thread. */
export const UNLISTED = { issue: undefined, pull_request: "commit", discussion: "title" } as const;

/** A head of which only things about its whole thread are known. It is older than any version of it. */
export const UNSEEN: Seen = { sha: "", headSha: null, at: 0, edits: [] };

export function noHistory(): History {
  return { parts: new Map(), approvals: [], items: [], orders: [] };
}

/** The lane that the thread continues in. */
export function laneOf({ parts }: History): string | null {
  return parts.get("head")?.lane ?? null;
}

/** What a sent order changes of that. An outsider can steer a classifier, so its order replaces no one else's choice. */
export function laneAfter(request: OrderRequest, { parts }: History): Partial<Seen> {
  const head = parts.get("head");
  const laneByClassifier = isClassifiers(request);
  return laneByClassifier && head?.lane && !head.laneByClassifier
    ? {}
    : { lane: request.lane, laneByClassifier };
}

export function isClassifiers({ reviewer }: Asking): boolean {
  return reviewer !== null && "classifier" in reviewer;
}

export function heldItems({ items }: History, part?: string): ItemSummary[] {
  return items.filter((item) => item.state === "held" && (part ?? item.part) === item.part);
}

export function wasDeleted({ parts }: History, part: string): boolean {
  return parts.get(part)?.sha === DELETED;
}

/** A comment on a pull request does not name the head commit, so it is bound to the last one we saw. */
export function bindHead(text: Text, history: History): Text {
  const headSha = text.headSha ? null : history.parts.get(text.part)?.headSha;
  return headSha ? { ...text, headSha, guessed: true } : text;
}

/** Whether we have already seen a newer, different version. */
export function isStale(text: Text, history: History): boolean {
  const seen = history.parts.get(text.part);
  const isNewer = ({ at, version }: ItemSummary) => at > text.at && version !== versionOf(text);
  if (!seen) return heldItems(history, text.part).some(isNewer);
  if (text.at > seen.at || !differs(seen, text)) return false;
  const reverts = text.before !== undefined && !differs(seen, text.before);
  return text.at < seen.at || (seen.was === versionOf(text) && !reverts);
}

/** Whether the text differs from the last one we saw or hold, by more than what this very event changed. */
export function isSurprise(text: Text, history: History): boolean {
  const seen = history.parts.get(text.part);
  const held = heldItems(history, text.part).at(-1);
  const last = seen?.sha ? seen : held && { sha: held.version.slice(0, 40), headSha: null };
  if (!last || isStale(text, history)) return false;
  return differs(last, text) && differs(last, text.before ?? text);
}

function firstSight(text: Text): Seen {
  const title = text.watched === "title" ? sha256(text.title) : undefined;
  return { sha: hashOf(text), title, headSha: text.headSha, at: text.at, edits: [] };
}

/** What we know of the text's part once it has been seen like this. */
export function observe(sent: Text, history: History, event?: Facts): Seen {
  // The deletion is kept as the newest sighting, so that a late webhook cannot bring the comment back.
  if (sent.deleted) return { sha: DELETED, headSha: null, at: Number.MAX_SAFE_INTEGER, edits: [] };
  const text = bindHead(sent, history);
  const seen = history.parts.get(text.part);
  const stale = isStale(text, history);
  const mark = (wording: Wording) => markOf(firstSight({ ...text, ...wording }), text);
  const [from, to] = [event?.subject.action === "opened" ? "" : mark(text.before ?? text), mark(text)];

  // A late webhook closes the gap that its absence left.
  const earlier = (seen?.edits ?? []).filter(({ gap }) => gap?.from !== from || gap.to !== to);
  const last = seen ? markOf(seen, text) : "";
  // Words that are first met midway are taken for their author's. A commit is nobody's until we know who pushed it.
  const changed = last === "" ? text.headSha !== null : last !== to;
  const listed = text.watched === "commit" || undefined;
  const gap: Edit = { by: null, at: text.at, gap: { from: last, to: from }, listed };
  const unexplained = !stale && changed && last !== from && from !== "";
  const edits = latestEach([...earlier, ...text.edits, ...(unexplained ? [gap] : [])]);

  const at = Math.max(text.at, seen?.at ?? 0);
  if (seen && stale) return { ...seen, edits };
  const was = text.before && text.at === at ? versionOf(text.before) : seen?.was;
  return { ...seen, ...firstSight(text), at, was, edits };
}

/** An event's text with every change that is known without asking the source. A polled event brings its own. */
export function knownPart(text: Text, facts: Facts, history: History): Text {
  if (facts.event || !history.parts.has(text.part)) return text;
  const edits = observe(text, history, facts).edits.filter(({ gap, listed }) => !(gap && listed));
  return { ...bindHead(text, history), edits };
}

/** Whether webhooks leave it open who pushed to a pull request that was just read. */
export function lacksPushes(part: Text, history: History): boolean {
  return observe({ ...part, edits: [] }, history).edits.some(({ gap, listed }) => gap && listed);
}

/** A part that was just read, with the changes that only webhooks tell. `pushes` fills the gaps between those. */
export function withSightings(part: Text, history: History, forced: Edit[], pushes?: Edit[]): Text {
  if (!part.watched) return part;
  // The source's word is the newest, whatever its clock says.
  const at = Math.max(part.at, (history.parts.get(part.part)?.at ?? 0) + 1);
  const { edits } = observe({ ...part, at, edits: [] }, history);
  const told = edits.filter(({ gap, listed }) => !listed || (gap && !pushes));
  return { ...part, edits: [...part.edits, ...[told, forced, pushes ?? []].reduce(union)] };
}

/** Two accounts of the same pushes as one. Two pushes of one second stay two. */
function union(known: Edit[], more: Edit[]): Edit[] {
  const extra = [...more];
  for (const { by, at } of known) {
    const twin = extra.findIndex((edit) => edit.at === at && edit.by?.id === by?.id);
    if (twin >= 0) extra.splice(twin, 1);
  }
  return [...known, ...extra];
}

/** What stands for the part's state, as far as only webhooks tell of its changes. Empty if nothing does. */
function markOf({ sha, title = "", headSha }: Seen, { watched }: Text): string {
  return watched ? { version: `${sha}${headSha ?? ""}`, commit: headSha ?? "", title }[watched] : "";
}

/** Two for each account, since two in one second are more than the one that made an approved version. */
function latestEach(edits: Edit[]): Edit[] {
  const kept = new Map<string, Edit[]>();
  for (const edit of edits.toSorted((a, b) => a.at - b.at)) {
    const key = `${edit.by?.id} ${edit.by?.login} ${edit.listed}`;
    const [oldest, newest] = [kept.get(key)?.[0], kept.get(key)?.at(-1)];
    // A gap that is forgotten can no longer be closed, so the one that stays in its place must not be either.
    const merged =
      newest && oldest !== newest && newest.gap ? { ...newest, gap: { from: "?", to: "?" } } : newest;
    kept.set(key, merged ? [merged, edit] : [edit]);
  }
  return [...kept.values()].flat();
}

function differs(seen: Pick<Seen, "sha" | "headSha">, text: Wording): boolean {
  const moved = seen.headSha !== null && text.headSha !== null && seen.headSha !== text.headSha;
  return moved || seen.sha !== hashOf(text);
}
