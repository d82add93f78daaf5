import { z } from "zod";
import { fold } from "../gate/names.ts";
import { askInBatches, type Jira, Missing, numericId, orRefused, Refused, time } from "./client.ts";
import { accountId, evaluate, OPERATIONS, type SetAside, text } from "./evaluate.ts";
import { commentExpression, HISTORY, MOST_LABELS, PAST_LABELS } from "./expressions.ts";
import type { Issue } from "./fields.ts";

/** One of an issue's labels at some time: as the queries spell it, and its place among the present ones. */
export interface Label {
  named: string | undefined;
  place: number;
}

export interface Entry {
  id: number;
  at: number;
  by: string | null;
  /** In Jira's list, which has the newest first. */
  place: number;
  /** The id of each changed field, and for some the ids of its values before and after. */
  items: { field: string | null; from?: string | null; to?: string | null }[];
  /** Before and after, if they changed. `written` has each whole list where that could be read. */
  labels?: { sides: [Label[], Label[]]; written: (string | null)[] };
}

export interface Comment {
  id: number;
  at: number;
  updated: number;
  by: string | null;
  /** The one of the driver's commands that opens it. */
  command?: string;
  /** Missing where its text stays in Jira. */
  body?: string;
}

export interface Wanted {
  issue: Issue;
  /** What happened from this time on is new. */
  since: number;
  /** So many rows are read even if they are older. */
  depth?: number;
}

/** One of an issue's two long lists, read from its newest end. */
interface List<One, Row> {
  what: string;
  expression: string;
  asks: Record<string, unknown>;
  row: z.ZodType<Row>;
  /** How many rows to ask for at first, and on later pages. */
  takes: [first: number, later: number];
  /** How far before `since` the rows still matter. */
  margin: number;
  page: (one: One, skip: number, take: number) => { from: number; to: number };
  ended: (issue: Issue, read: number, short: boolean) => boolean;
}

const idText = z.coerce.string().nullable();
const places = z.array(z.tuple([z.int(), z.int()]));
const labelsItem = z.tuple([z.tuple([places, places]), text.nullable()]);
const otherItem = z.tuple([z.string().nullable()], idText);
const entryRow = z.tuple([time, numericId, accountId, z.array(z.union([labelsItem, otherItem]))]);
const newComment = z.tuple(
  [time, numericId, accountId, time, z.boolean(), z.array(z.string())],
  text.nullable(),
);
const commentRow = z.union([newComment, z.tuple([time])]);
/** What may follow a command: a space or a break, with a mark before it or not. */
const COMMAND_ENDS = ["", ".", ",", ":", ";", "!", "?"].flatMap((mark) =>
  [" ", "\n", "\r", "\t", "\u00a0"].map((space) => mark + space),
);
/** Later than any change. */
export const NEVER = 1e13;

/**
 * By issue id, oldest first: all from `margin` before `since`, and earlier ones to `depth` or the end of their page.
 * `seen` is a time at which the issue's labels may be known, and `named` are the queries' labels.
 */
export async function readHistory(
  jira: Jira,
  wanted: (Wanted & { seen?: number })[],
  { margin, named, setAside }: { margin: number; named: string[]; setAside: SetAside },
): Promise<Map<number, Entry[]>> {
  // Splitting an empty list gives one empty label, which is known by its place here.
  const names = ["", ...named];
  const found = await readList(jira, wanted, setAside, {
    what: "its history",
    expression: HISTORY,
    asks: {
      named: names.map((name) => name.toLowerCase()),
      ids: ["status", "resolution", "security", "assignee"],
    },
    row: entryRow,
    takes: [25, 250],
    margin,
    page: ({ seen = NEVER }, skip, take) => ({ from: skip, to: skip + take, seen }),
    ended: (_issue, _read, short) => short,
  });
  const toLabels = (side: [number, number][]) =>
    side.flatMap(([name, place]) => (name === 0 ? [] : { named: names[name], place }));
  const toEntry = ([at, id, by, items]: z.infer<typeof entryRow>, place: number): Entry => {
    const entry: Entry = { id, at, by, place, items: [] };
    for (const [first, from, to] of items) {
      // A list that was cut says nothing sure of any label.
      if (Array.isArray(first) && first.every(({ length }) => length < MOST_LABELS))
        entry.labels = { sides: [toLabels(first[0]), toLabels(first[1])], written: [from ?? null, null] };
      entry.items.push(Array.isArray(first) ? { field: "labels" } : { field: first, from, to });
    }
    return entry;
  };
  return new Map([...found].map(([id, rows]) => [id, rows.map(toEntry).sort(byTime)]));
}

/** The whole list of labels before or after an entry. */
export interface Pick {
  entry: Entry;
  before: boolean;
  after: boolean;
}

/** Fills in `written` for each pick. Resolves to the ids of the issues for which that failed. */
export async function readPastLabels(
  jira: Jira,
  wanted: { issue: Issue; picks: Pick[] }[],
  setAside: SetAside,
) {
  const ask = async (batch: typeof wanted) => {
    const list = batch.map(({ issue, picks }) => ({
      issue,
      picks: picks.map(({ entry, before, after }) => ({ place: entry.place, before, after })),
    }));
    const answers = await askEach(jira, PAST_LABELS, {}, list, z.array(text.nullable()));
    return batch.flatMap(({ issue, picks }, index) => {
      for (const [at, written] of answers[index]?.entries() ?? []) {
        const labels = picks[at]?.entry.labels;
        if (labels) labels.written = written;
      }
      return answers[index] ? [] : issue.id;
    });
  };
  const askAlone = async ({ issue, picks }: (typeof wanted)[number]) => {
    let refused = false;
    const askSome = async (some: Pick[]) => (refused ? [] : ask([{ issue, picks: some }]));
    return askInBatches(picks, 250, askSome, (_pick, refusal) => {
      refused = true;
      setAside(issue.id, "its labels", refusal);
      return [issue.id];
    });
  };
  return new Set(await askInBatches(wanted, OPERATIONS, ask, askAlone));
}

/**
 * By issue id, oldest first: the new comments, and the internal notes that open with a command.
 * `inside` are the spans of time whose comments may bring their text.
 */
export async function readComments(
  jira: Jira,
  wanted: (Wanted & { inside: { from: number; to: number }[] })[],
  setAside: SetAside,
): Promise<Map<number, Comment[]>> {
  const { commands } = jira.driver;
  const commented = wanted.filter(({ issue }) => issue.commentCount > 0);
  const found = await readList(jira, commented, setAside, {
    what: "its comments",
    expression: commentExpression(jira.driver.privacy_gate.allowed_fields),
    asks: { commands: commands.map(fold), ends: COMMAND_ENDS },
    row: commentRow,
    // Telling a new comment from an internal note costs an operation.
    takes: [OPERATIONS, OPERATIONS],
    margin: 0,
    page: ({ issue: { commentCount, desk }, since, inside }, skip, take) => ({
      from: Math.max(0, commentCount - skip - take),
      to: commentCount - skip,
      since,
      inside,
      desk,
    }),
    ended: ({ commentCount }, read) => read >= commentCount,
  });
  const toComment = (row: z.infer<typeof commentRow>): Comment[] => {
    if (row.length === 1) return [];
    const [at, id, by, updated, internal, opened, body] = row as z.infer<typeof newComment>;
    if (internal && (opened.length === 0 || updated > at)) return [];
    const command = commands.find((each) => fold(each) === opened[0]);
    return [{ id, at, updated, by, command, body: body ?? undefined }];
  };
  const comments = new Map<number, Comment[]>();
  for (const { issue } of wanted) {
    const rows = issue.commentCount > 0 ? found.get(issue.id) : [];
    if (rows) comments.set(issue.id, rows.flatMap(toComment).sort(byTime));
  }
  return comments;
}

function byTime(a: Entry | Comment, b: Entry | Comment): number {
  return a.at - b.at || a.id - b.id;
}

/** The rows for each entry of the list; undefined where the issue has changed since its outline, or is gone. */
async function askEach<Row>(
  jira: Jira,
  expression: string,
  asks: Record<string, unknown>,
  entries: { issue: Issue }[],
  row: z.ZodType<Row>,
): Promise<(Row[] | undefined)[]> {
  const list = entries.map(({ issue, ...rest }) => ({ ...rest, id: issue.id, until: issue.updated + 1 }));
  const context = { issueIds: list.map(({ id }) => id), asks: { ...asks, list } };
  const schema = z.array(z.array(z.array(row)).max(1)).length(list.length);
  return (await evaluate(jira, expression, context, schema)).map(([rows]) => rows);
}

/** In the order in which the pages were read. */
async function readList<One extends Wanted, Row extends [at: number, ...unknown[]]>(
  jira: Jira,
  wanted: One[],
  setAside: SetAside,
  list: List<One, Row>,
): Promise<Map<number, Row[]>> {
  const ask = async (batch: One[], skip: number, take: number) => {
    const pages = batch.map((one) => ({ issue: one.issue, ...list.page(one, skip, take) }));
    const answers = await askEach(jira, list.expression, list.asks, pages, list.row);
    return batch.flatMap((one, index) => (answers[index] ? { one, rows: answers[index], take } : []));
  };
  const askAlone = async (one: One, skip: number, take: number): ReturnType<typeof ask> => {
    const answer = await orRefused(ask([one], skip, take));
    if (!(answer instanceof Refused)) return answer;
    if (take > 1 && !(answer instanceof Missing)) return askAlone(one, skip, take >> 1);
    setAside(one.issue.id, list.what, answer);
    return [];
  };

  const [first, later] = list.takes;
  const firstPages = await askInBatches(
    wanted,
    OPERATIONS,
    (batch) => ask(batch, 0, first),
    (one) => askAlone(one, 0, first >> 1),
  );
  const found = new Map<number, Row[]>();
  for (const firstPage of firstPages) {
    const { issue, since, depth = 0 } = firstPage.one;
    const rows: Row[] = [];
    let page: typeof firstPage | undefined = firstPage;
    for (let read = 0, take = later; page; [page] = await askAlone(firstPage.one, read, take)) {
      rows.push(...page.rows);
      // A size that was refused once is not tried again on every page.
      if (read > 0) take = page.take;
      read += page.take;
      const reachedOld = read >= depth && page.rows.some(([at]) => at < since - list.margin);
      if (reachedOld || list.ended(issue, read, page.rows.length < page.take)) break;
    }
    if (page) found.set(issue.id, rows);
  }
  return found;
}
