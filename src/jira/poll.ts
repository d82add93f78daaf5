import { chunks, groupBy } from "../gate/chunks.ts";
import { type Boundary, boundaryOf, type Status } from "../gate/privacy/boundary.ts";
import { DAY } from "../gate/time.ts";
import type { Delivery } from "../gate/types/delivery.ts";
import type { Clock } from "../gate/types/ports.ts";
import type { Offload } from "../sandbox/text-pool.ts";
import { listChanges, touches } from "./changes.ts";
import { Jira, Missing, type Site } from "./client.ts";
import { accountsIn, type Reading, toDeliveries } from "./deliveries.ts";
import { OPERATIONS, type SetAside } from "./evaluate.ts";
import { readOutlines } from "./fields.ts";
import { readStatuses } from "./place.ts";
import { checkQueries, findCandidates, findMatching } from "./queries.ts";
import { editsOf, isNear, type Read, readIssues } from "./read.ts";
import { learnRoles, type ProjectRoles } from "./roles.ts";
import type { Hits } from "./search.ts";
import {
  changedIds,
  loadState,
  markOf,
  markUnread,
  MAX_WATCHED,
  noteVanished,
  prune,
  queriesOf,
  type State,
  SUSPICIOUS,
  vanishedIds,
  watch,
  watchedIds,
  windowOf,
  writeState,
} from "./state.ts";
import { type Troubles, troublesOf } from "./troubles.ts";

export interface Poll extends Site {
  /** `AIRLOCK_KEY`. */
  key: string;
  now: Clock;
  settleSeconds: number;
  /** Where the text is scanned and rendered. */
  offload: Offload;
  /** What `save` was last given; null on the first poll. */
  state: string | null;
  /** Commits durably and in order. After a crash it is given some deliveries again, under the same ids. */
  accept: (deliveries: Delivery[]) => Promise<void>;
  save: (state: string) => Promise<void>;
}

interface Cycle {
  poll: Poll;
  jira: Jira;
  boundary: Boundary;
  state: State;
  hits: Hits;
  /** By project. Roles are read anew each cycle, so that a removal counts at once. */
  roles: Map<number, ProjectRoles>;
  statuses?: Status[];
}

/** Progress is saved after this many issues, so that a cycle cut short by a rate limit still gains ground. */
const BATCH = 22 * OPERATIONS;
/** Each comment is rendered with the issue's fields, so a call takes only this many changes. */
const RENDERED = 20;
/** Jira may commit two changes in another order than their times. */
const SLACK = 60_000;

/** One cycle. Rejects with `Later` when Jira limits requests, and with `Failure` for a dead token or a bad query. */
export async function pollJira(poll: Poll): Promise<{ events: number; troubles: Troubles }> {
  const { driver, now } = poll;
  const began = now();
  const jira = new Jira(poll, now);
  const state = loadState(driver, poll.state, began);
  const boundary = boundaryOf(driver.queries);
  // If this first cycle fails, the next must still start from here.
  if (state.queries === "") await poll.save(writeState(state));

  // A quiet issue's first change may be the one that takes it out of the queries.
  if (state.queries !== queriesOf(driver)) {
    await checkQueries(jira);
    watch(state, await findMatching(jira, boundary, MAX_WATCHED, began));
    state.queries = queriesOf(driver);
  }

  const { since, sweep } = windowOf(state, began);
  const watched = watchedIds(state);
  const sought = sweep ? [...watched, ...vanishedIds(state)] : watched;
  const { hits, lost } = await findCandidates(jira, boundary, { watched: sought, since, now: began });
  const gone = new Set(lost);
  noteVanished(state, sought, gone, began);
  if (hits.size === 0 && watched.length >= SUSPICIOUS && watched.every((id) => gone.has(id)))
    state.blind = true;

  const cycle: Cycle = { poll, jira, boundary, state, hits, roles: new Map() };
  let events = 0;
  for (const ids of chunks(changedIds(driver, state, hits, began), BATCH)) {
    events += await pollIssues(cycle, ids);
    await poll.save(writeState(state));
  }

  if (state.blind && (hits.size > 0 || lost.length < sought.length))
    Object.assign(state, { blind: undefined, queries: "" });
  if (!state.blind) Object.assign(state, { cursor: began, swept: sweep ? began : state.swept });
  prune(state);
  await poll.save(writeState(state));
  return { events, troubles: troublesOf(driver, poll.key, state) };
}

/** Reads, commits and marks some changed issues. One that could not be read is tried again in a later cycle. */
async function pollIssues(cycle: Cycle, ids: number[]): Promise<number> {
  const { poll, jira, boundary, state, hits } = cycle;
  const at = poll.now();
  const refused = new Map<number, string>();
  const setAside: SetAside = (id, what, refusal) => {
    // The first time, it may just have been deleted.
    if (!(refusal instanceof Missing) || markOf(state, id).unread) refused.set(id, what);
  };
  const statuses = (cycle.statuses ??= await readStatuses(jira));
  const { issues, secured } = await readOutlines(jira, ids, setAside);
  const reader = { jira, boundary, statuses, margin: poll.settleSeconds * 1000, setAside };
  const reads = await readIssues(reader, issues, (id) => markOf(state, id));

  const readings = reads.map((read) => takeNews(state, read, at)).filter(({ changes }) => changes.length > 0);
  // What happened under a security level stays there when the level is lifted.
  for (const { id, updated } of secured)
    state.marks.set(id, { updated, since: updated + 1, out: markOf(state, id).out && "gone" });
  const finished = new Set([...reads.map(({ issue }) => issue), ...secured].map(({ id }) => id));
  for (const id of ids) {
    const mark = markOf(state, id);
    mark.updated = Math.max(mark.updated, hits.get(id) ?? 0);
    const key = issues.find((issue) => issue.id === id)?.key;
    if (!finished.has(id)) markUnread(mark, at, { key, what: refused.get(id) });
  }

  const deliveries = await deliver(cycle, readings);
  if (deliveries.length > 0) await poll.accept(deliveries);
  return deliveries.length;
}

/** The changes of an issue that are to be reported, which its mark then counts as dealt with. */
function takeNews(state: State, read: Read, readAt: number): Reading {
  const { issue, matches, timeline, fields, known } = read;
  const { history, inside } = timeline;
  const mark = markOf(state, issue.id);
  const done = new Set(mark.done);
  const watched = mark.out !== "gone";
  const all = listChanges(read, mark.since, known);
  const due = all.filter(({ where, kind }) =>
    matches ? where !== "secured" : where === "inside" || (watched && kind === "closed"),
  );

  // What was passed over outside the queries stays due for a day, in case the issue comes in.
  const since = Math.max(mark.since, issue.updated - (matches ? SLACK : DAY));
  const older = new Set([
    ...history.flatMap(({ id, at }) => (at < since ? `h${id}` : [])),
    ...all.flatMap(({ origin, at }) => (at < since ? origin : [])),
  ]);
  const moved = history.some((entry) => entry.at >= mark.since && touches(entry, ["project"]));
  const strayed = moved && !isNear(read);
  const stillOpen = !strayed && issue.category !== "done" && (watched || inside.includes(true));
  // An entry may be stamped a moment after its issue, and the stage before it is not the one that matched.
  const seen = Math.max(issue.updated, history.at(-1)?.at ?? 0);
  state.marks.set(issue.id, {
    updated: issue.updated,
    since,
    done: [...new Set([...done, ...due.map(({ origin }) => origin)])].filter((origin) => !older.has(origin)),
    ...(matches ? { seen } : { seen: mark.seen, out: stillOpen ? "left" : "gone" }),
  });
  return {
    issue,
    fields,
    edits: editsOf(read),
    changes: due.filter(({ origin }) => !done.has(origin)),
    at: Math.max(readAt, seen),
    // Anyone may be an administrator of some project outside the queries, so roles there count for nothing.
    project: strayed ? null : issue.project,
  };
}

async function deliver({ poll, jira, roles, state }: Cycle, readings: Reading[]): Promise<Delivery[]> {
  for (const [project, own] of groupBy(readings, (one) => one.project)) {
    if (project === null) continue;
    const known = roles.get(project) ?? { names: new Map(), refusals: 0, doubtful: project in state.noRoles };
    roles.set(project, known);
    await learnRoles(jira, project, own.flatMap(accountsIn), known);
    if (known.names.size > 0) delete state.noRoles[project];
    else if (known.refusals > 0) state.noRoles[project] = own[0]?.issue.key.replace(/-\d+$/, "") ?? "";
  }
  const rendered = readings.flatMap((reading) => {
    const names = roles.get(reading.project ?? 0)?.names;
    const own = Object.fromEntries(
      accountsIn(reading).map((account) => [account, names?.get(account) ?? []]),
    );
    return chunks(reading.changes, RENDERED).map((changes) =>
      poll.offload(toDeliveries, poll.driver, poll.key, { ...reading, changes }, own),
    );
  });
  return (await Promise.all(rendered)).flat().sort((a, b) => a.at - b.at);
}
