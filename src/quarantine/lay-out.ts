import { ATTENTIONS } from "../gate/attention.ts";
import { groupBy } from "../gate/chunks.ts";
import type { Item } from "../gate/types/history.ts";
import type { Written } from "../github/sync-issue.ts";
import type { IssueRow } from "../store/issues.ts";
import type { ItemRow } from "../store/items.ts";
import { type Rendered, renderPage, type Signer } from "./record.ts";

// Where each of a thread's items stands. A comment notifies and an edit does not, so nearly all go in the body.

/** The page of the items that the issue opened with. */
export const FIRST_PAGE = "body";
/** The page of those that were edited into its body later. Any other page is a comment. */
export const ADDED = "added";

export const PAGE_BYTES = 65_000;
/** What a body keeps free for its introduction and its next steps. */
const FRAME_BYTES = 4000;
const MOST_SHOWN = 100;
const MOST_RESOLVED = 500;
/** GitHub takes 2,500 comments on an issue, and verdicts need some. */
const MOST_PAGES = 1500;

/** An item as it stands on a page. `item` is set while it is held. */
export interface Section extends Rendered {
  row: ItemRow;
  page: string;
  item: Item | null;
}

export function isInBody(page: string | null): boolean {
  return page === FIRST_PAGE || page === ADDED;
}

export function byPage(sections: Section[]): Map<string, Section[]> {
  return groupBy(sections, ({ page }) => page);
}

export function writtenOf(issue: IssueRow | undefined): Partial<Written> {
  return JSON.parse(issue?.written ?? "{}") as Partial<Written>;
}

/** Whether the item has reached its page on GitHub. */
export function wasPosted(issue: IssueRow | undefined, { id, page }: ItemRow): boolean {
  const { comments = {}, added = {} } = writtenOf(issue);
  return page === ADDED ? id in added : page === FIRST_PAGE || (page !== null && page in comments);
}

/** The body takes the most pressing items that fit. Of the rest, only what someone asked for gets a comment. */
export async function layOut(
  signer: Signer,
  rows: ItemRow[],
  { exists, isOpen }: { exists: boolean | "maybe"; isOpen: boolean },
  render: (row: ItemRow) => Promise<Omit<Section, "row" | "page">>,
) {
  const held = rows.filter(({ state }) => state === "held");
  const open = held.some(({ attention, waiting }) => attention !== "none" && (isOpen || waiting === null));
  const inComments = rows.filter(({ page }) => page !== null && !isInBody(page));
  const hasComments = new Set(inComments.map(({ page }) => page)).size < MOST_PAGES;
  const rank = ({ attention, part }: ItemRow) => 2 * ATTENTIONS.indexOf(attention) + Number(part !== "head");
  const wanted = held
    .filter(({ page }) => isInBody(page) || (open && page === null))
    .toSorted((a, b) => rank(a) - rank(b));

  const sections: Section[] = [];
  let room = PAGE_BYTES - FRAME_BYTES;
  let comment = { page: "", room: 0 };
  for (const row of wanted.slice(0, MOST_SHOWN)) {
    const mayComment = hasComments && (row.attention === "request" || row.attention === "asked");
    if (room < 0 && !mayComment) break;
    const rendered = await render(row);
    // Alone, with a record of its own, a section is never smaller than it is among others.
    const size = Buffer.byteLength(renderPage(signer, [rendered]));
    room -= size;
    const page = row.page ?? (exists ? ADDED : FIRST_PAGE);
    if (room >= 0 || sections.length === 0) sections.push({ ...rendered, row, page });
    else if (mayComment) {
      // A comment that has been posted never gains an item, so its time is theirs.
      if (comment.room < size) comment = { page: row.id, room: PAGE_BYTES - FRAME_BYTES };
      comment.room -= size;
      sections.push({ ...rendered, row, page: comment.page });
    }
  }
  const more = sections.length < wanted.length;

  const resolved = rows.filter(({ state, page }) => state !== "held" && isInBody(page));
  const byTime = resolved.toSorted((a, b) => (a.resolved_at ?? 0) - (b.resolved_at ?? 0));
  for (const row of [...inComments, ...byTime.slice(-MOST_RESOLVED)])
    sections.push({ ...(await render(row)), row, page: row.page ?? FIRST_PAGE });
  return { sections, open, more };
}
