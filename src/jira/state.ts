import { z } from "zod";
import { Failure } from "../gate/errors.ts";
import { sha256 } from "../gate/names.ts";
import { DAY, HOUR, MINUTE } from "../gate/time.ts";
import type { JiraDriver } from "../gate/types/config.ts";
import { siteOf } from "./identity.ts";
import type { Hits } from "./search.ts";

/** The index lags, so each search reaches this far behind the cursor, and an hourly sweep a day. */
const OVERLAP = 15 * MINUTE;
const SWEEP_EVERY = HOUR;
const SWEEP = DAY;
/** How long an issue that left the queries is watched for its close, and one that vanished for its return. */
const GRACE = 7 * DAY;
/** How long an issue may stay unread before the owner hears of it, and the longest wait between two tries. */
const PATIENCE = HOUR;
/** So many are also followed without the query, to see them leave it. This bounds the stored state. */
export const MAX_WATCHED = 5000;
/** If so many watched issues vanish at once, the account may have lost its rights. */
export const SUSPICIOUS = 3;
/** Past this, the oldest marks go: their issues may be read again, and intake knows the repeats. */
const MAX_MARKS = 50_000;

const markSchema = z.object({
  /** The time when it was last read or tried. */
  updated: z.number(),
  /** Changes before this time are dealt with. */
  since: z.number(),
  /** The later ones that are too. */
  done: z.array(z.string()).optional(),
  /** Its time when it was last found to match the present queries. */
  seen: z.number().optional(),
  /** It does not match a query. `left` is watched for its close, `gone` not at all. */
  out: z.enum(["left", "gone"]).optional(),
  /** When Jira stopped showing it. It says the same of a deleted issue as of one that the account may not see. */
  vanished: z.number().optional(),
  /** It has changes that could not be read: since when, and when to try again. With `what`, it is set aside. */
  unread: z
    .object({ from: z.number(), retry: z.number(), key: z.string().optional(), what: z.string().optional() })
    .optional(),
});
const stateSchema = z.object({
  site: z.string(),
  /** The queries whose matches were taken into `marks`. */
  queries: z.string(),
  start: z.number(),
  /** When the last complete cycle began. */
  cursor: z.number(),
  swept: z.number(),
  /** The allowlist under which the unread issues were last tried. */
  allowed: z.string().optional(),
  /** The keys of the projects whose roles could not be read, by id. */
  noRoles: z.record(z.string(), z.string()).default({}),
  /** All the watched issues vanished at once, and none has been found since. */
  blind: z.boolean().optional(),
  marks: z.array(z.tuple([z.number(), markSchema])).transform((marks) => new Map(marks)),
});

type Mark = z.infer<typeof markSchema>;
export type State = z.infer<typeof stateSchema>;

export function queriesOf(driver: JiraDriver): string {
  return sha256(JSON.stringify(driver.queries));
}

export function startState(driver: JiraDriver, start: number): State {
  const site = sha256(siteOf(driver));
  return { site, queries: "", start, cursor: start, swept: start, noRoles: {}, marks: new Map() };
}

export function loadState(driver: JiraDriver, saved: string | null, now: number): State {
  const fresh = startState(driver, now);
  if (saved === null) return fresh;
  try {
    const state = stateSchema.parse(JSON.parse(saved));
    return state.site === fresh.site ? state : fresh;
  } catch {
    // Starting from now instead would skip changes in silence.
    throw new Failure(`the saved position of ${driver.name} is damaged: rename the driver to start from now`);
  }
}

export function writeState(state: State): string {
  return JSON.stringify({ ...state, marks: [...state.marks] });
}

/** The lower bound of this cycle's searches. */
export function windowOf(state: State, now: number): { since: number; sweep: boolean } {
  const sweep = now - state.swept >= SWEEP_EVERY;
  return { since: Math.max(state.start, state.cursor - (sweep ? SWEEP : OVERLAP)), sweep };
}

/** The mark, which is made if need be. A new one reaches as far back as a sweep does. */
export function markOf(state: State, id: number): Mark {
  const since = Math.max(state.start, state.cursor - SWEEP);
  const mark = state.marks.get(id) ?? { updated: 0, since, out: "gone" };
  state.marks.set(id, mark);
  return mark;
}

/** Watches the issues that match new queries, in place of those that matched the old ones. */
export function watch(state: State, matching: Map<number, number | undefined>): void {
  for (const mark of state.queries ? state.marks.values() : []) {
    // One that comes in is read again, for what was passed over while it was out.
    if (mark.out) mark.updated--;
    Object.assign(mark, { out: "gone", seen: undefined });
  }
  for (const [id, seen] of matching) Object.assign(markOf(state, id), { out: undefined, seen });
}

/** The issues that have changed since they were read, and the unread ones whose turn it is. */
export function changedIds(driver: JiraDriver, state: State, hits: Hits, now: number): number[] {
  const allowed = driver.privacy_gate.allowed_fields.join();
  const due = [...state.marks].filter(
    ([, { unread }]) => unread && (unread.retry <= now || allowed !== state.allowed),
  );
  state.allowed = allowed;
  const changed = [...hits].filter(([id, updated]) => updated > (state.marks.get(id)?.updated ?? 0));
  return [...new Set([...changed, ...due].map(([id]) => id))];
}

/** Each wait is as long as the issue has been unread. Without a `key`, Jira did not show it at all. */
export function markUnread(mark: Mark, now: number, { key, what }: { key?: string; what?: string }): void {
  const from = mark.unread?.from ?? now;
  const overdue = now - from > PATIENCE;
  const why =
    what ?? (overdue && key ? "it changes during every read, or the search index is behind" : undefined);
  const retry = now + Math.min(now - from, PATIENCE);
  mark.unread = overdue && !why ? undefined : { from, retry, key: key ?? mark.unread?.key, what: why };
}

export function watchedIds(state: State): number[] {
  const all = newestFirst(state).filter(([, { vanished }]) => !vanished);
  const watched = all.filter(([, { out, unread }]) => out !== "gone" && !unread).slice(0, MAX_WATCHED);
  return [...watched, ...all.filter(([, { unread }]) => unread)].map(([id]) => id);
}

export function vanishedIds(state: State): number[] {
  return [...state.marks].flatMap(([id, { vanished }]) => (vanished ? id : []));
}

/** Of the issues that were looked for, notes the `lost` ones, and has those that are back read. */
export function noteVanished(state: State, sought: number[], lost: Set<number>, now: number): void {
  for (const id of sought) {
    const mark = markOf(state, id);
    if (lost.has(id)) Object.assign(mark, { vanished: mark.vanished ?? now, unread: undefined });
    else if (mark.vanished) Object.assign(mark, { vanished: undefined, unread: { from: now, retry: now } });
  }
}

/** Keeps the marks of the watched issues, and of those that a sweep would find again. */
export function prune(state: State): void {
  const watched = new Set(watchedIds(state));
  const kept = newestFirst(state).filter(([id, { updated, out, unread, vanished }]) => {
    if (vanished) return state.cursor - vanished <= GRACE;
    const age = state.cursor - updated;
    return unread || age <= SWEEP + OVERLAP || (watched.has(id) && (!out || age <= GRACE));
  });
  state.marks = new Map(kept.slice(0, MAX_MARKS));
}

function newestFirst(state: State): [number, Mark][] {
  return [...state.marks].sort(([, a], [, b]) => b.updated - a.updated);
}
