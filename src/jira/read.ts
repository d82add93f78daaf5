import type { Fields } from "../gate/privacy/apply.ts";
import type { Boundary, Status } from "../gate/privacy/boundary.ts";
import { type Comment, NEVER, type Pick, readComments, readHistory, readPastLabels } from "./activity.ts";
import { type Known, nameOf, touches } from "./changes.ts";
import type { Jira } from "./client.ts";
import type { SetAside } from "./evaluate.ts";
import { historyIds } from "./expressions.ts";
import { type Issue, readFields } from "./fields.ts";
import { place } from "./place.ts";
import { type Placed, spansInside, type Timeline, traceBack } from "./timeline.ts";

// An issue is read in two steps: first all that holds no text, and then the text that those facts let pass.

export interface Reader {
  jira: Jira;
  boundary: Boundary;
  statuses: Status[];
  /** How far before `since` an edit still matters. */
  margin: number;
  setAside: SetAside;
}

/** How far an issue has been dealt with. */
export interface Progress {
  since: number;
  /** The history entries and comments after `since` that are dealt with too. */
  done?: string[];
  /** When it was last found to match. */
  seen?: number;
  /** It has been found outside since then. */
  out?: string;
}

/** One consistent read of an issue. */
export interface Read extends Placed {
  timeline: Timeline;
  /** Null where they stay in Jira. */
  fields: Fields | null;
  known: Known;
  comments: Comment[];
}

/** An outsider's edit taints a text however old it is, so this much of a history is read for its editors. */
const DEPTH = 1000;

/** When each account last changed a field that was read. Beyond `DEPTH`, anyone may have. */
export function editsOf({ timeline: { history }, known }: Read): [by: string | null, at: number][] {
  const edits = history.filter((entry) => touches(entry, known.fields));
  const unread = known.fields.length > 0 && history.length >= DEPTH ? history.slice(0, 1) : [];
  const all = [...unread.map(({ at }) => ({ by: null, at })), ...edits];
  return [...new Map(all.map(({ by, at }) => [by, at]))];
}

/** At most its status keeps it out of the queries. Of any other issue no text is read, whenever it was written. */
export function isNear({ matches, rests }: Placed): boolean {
  return matches || rests.length > 0;
}

/** An issue that is set aside, or that changes while it is read, is left out. */
export async function readIssues(reader: Reader, issues: Issue[], progressOf: (id: number) => Progress) {
  const { jira, boundary, statuses, margin, setAside } = reader;
  const allowed = historyIds(jira.driver.privacy_gate.allowed_fields);
  // A status is chosen, not written.
  const written = allowed.filter((field) => field !== "status");
  const withLabels = allowed.includes("labels");

  const placed = (await place(jira, boundary, issues, statuses)).map((one) => {
    const { since, seen, done, out } = progressOf(one.issue.id);
    // Where the history cannot tell when it came in, only an earlier poll can vouch for a comment.
    const vouched = boundary.traceless ? (out ? NEVER : (seen ?? NEVER)) : 0;
    return { ...one, since, seen, done, vouched };
  });
  const wanted = placed.map((one) => ({
    ...one,
    seen: withLabels && isNear(one) ? one.seen : undefined,
    depth: isNear(one) ? DEPTH : 0,
  }));
  const histories = await readHistory(jira, wanted, { margin, named: boundary.labels, setAside });
  const traced = placed.flatMap((one) => {
    const history = histories.get(one.issue.id);
    if (!history) return [];
    const timeline = traceBack(boundary, one, { ...one, history, statuses });
    const last = timeline.inside.lastIndexOf(true);
    const unedited = last >= 0 && !history.slice(last).some((entry) => touches(entry, written));
    return { ...one, timeline, readable: isNear(one) && unedited };
  });

  const readable = traced.filter((one) => one.readable).map(({ issue }) => issue);
  const allFields = await readFields(jira, readable, setAside);
  const filled = traced.flatMap((one) => {
    const fields = one.readable ? allFields.get(one.issue.id) : null;
    if (fields === undefined) return [];
    const labels = withLabels ? [fields?.labels ?? []].flat().map(String) : null;
    return { ...one, fields, known: { fields: fields ? written : [], labels } };
  });

  const picked = filled.map((one) => ({ ...one, picks: isNear(one) ? picksOf(one) : [] }));
  const failed = await readPastLabels(
    jira,
    picked.filter(({ picks }) => picks.length > 0),
    setAside,
  );
  const labelled = filled.filter(({ issue }) => !failed.has(issue.id));

  const wasInside = labelled.filter(({ timeline }) => timeline.inside.includes(true));
  const allComments = await readComments(
    jira,
    wasInside.map((one) => ({
      ...one,
      inside: isNear(one) ? spansInside(one.timeline, one.vouched, NEVER) : [],
    })),
    setAside,
  );
  return labelled.flatMap((one): Read[] => {
    const comments = wasInside.includes(one) ? allComments.get(one.issue.id) : [];
    return comments ? [{ ...one, comments }] : [];
  });
}

/** The new changes of labels whose names are not all known, and of each the sides that were inside. */
function picksOf({ timeline, known, since, done }: Progress & { timeline: Timeline; known: Known }): Pick[] {
  const present = known.labels;
  const dealt = new Set(done);
  return timeline.history.flatMap((entry, index) => {
    const { labels, at, id } = entry;
    if (!present || !labels || at < since || dealt.has(`h${id}`)) return [];
    const lacks = labels.sides.map(
      (side, which) => labels.written[which] === null && side.some((label) => !nameOf(label, present)),
    );
    const [before = false, after = false] = timeline.inside.slice(index, index + 2);
    return (before && lacks[0]) || (after && lacks[1]) ? { entry, before, after } : [];
  });
}
