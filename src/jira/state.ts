import { z } from "zod";
import { Failure } from "../gate/errors.ts";
import { sha256 } from "../gate/names.ts";
import { DAY, HOUR, MINUTE } from "../gate/time.ts";
import type { JiraDriver } from "../gate/types/config.ts";
import { siteOf } from "./identity.ts";

/** The index lags, so each search reaches this far behind the cursor, and an hourly sweep a day. */
const OVERLAP = 15 * MINUTE;
const SWEEP_EVERY = HOUR;
const SWEEP = DAY;
/** How long an issue that left the queries is watched for its close. */
const GRACE = 7 * DAY;
export const MAX_WATCHED = 5000;
/** Past this, the oldest marks go: their issues may be read again, and intake knows the repeats. */
const MAX_MARKS = 50_000;

const markSchema = z.object({
  /** The index's time for the issue when it was last read. */
  updated: z.number(),
  /** Changes before this time are dealt with. */
  since: z.number(),
  /** The later ones that are too. */
  done: z.array(z.string()).optional(),
  /** It no longer matches a query. `left` is watched for its close, `gone` not at all. */
  out: z.enum(["left", "gone"]).optional(),
});
const stateSchema = z.object({
  site: z.string(),
  /** The queries whose matches were taken into `marks`. */
  queries: z.string(),
  start: z.number(),
  /** When the last complete cycle began. */
  cursor: z.number(),
  swept: z.number(),
  marks: z.array(z.tuple([z.number(), markSchema])).transform((marks) => new Map(marks)),
});

type Mark = z.infer<typeof markSchema>;
export type State = z.infer<typeof stateSchema>;

export function queriesOf(driver: JiraDriver): string {
  return sha256(JSON.stringify(driver.queries));
}

export function startState(driver: JiraDriver, start: number): State {
  return { site: sha256(siteOf(driver)), queries: "", start, cursor: start, swept: start, marks: new Map() };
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
  const mark = state.marks.get(id) ?? { updated: 0, since: Math.max(state.start, state.cursor - SWEEP) };
  state.marks.set(id, mark);
  return mark;
}

/** An issue that comes back is read again, for what was passed over while it was out. */
export function markMatching(state: State, id: number): void {
  const mark = markOf(state, id);
  if (mark.out) Object.assign(mark, { out: undefined, updated: mark.updated - 1 });
}

export function watchedIds(state: State): number[] {
  return newestFirst(state)
    .filter(([, mark]) => mark.out !== "gone")
    .slice(0, MAX_WATCHED)
    .map(([id]) => id);
}

/** Keeps the marks of the watched issues, and of those that a sweep would find again. */
export function prune(state: State): void {
  const watched = new Set(watchedIds(state));
  const kept = newestFirst(state).filter(([id, { updated, out }]) => {
    const age = state.cursor - updated;
    return age <= SWEEP + OVERLAP || (watched.has(id) && (!out || age <= GRACE));
  });
  state.marks = new Map(kept.slice(0, MAX_MARKS));
}

function newestFirst(state: State): [number, Mark][] {
  return [...state.marks].sort(([, a], [, b]) => b.updated - a.updated);
}
