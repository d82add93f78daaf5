import type { Item } from "../gate/types/history.ts";
import { listMarkedComments, markerOf } from "../github/markers.ts";
import { getIssue } from "../github/sync-issue.ts";
import type { Services } from "../intake/services.ts";
import { readPage } from "../quarantine/record.ts";
import { FIRST_PAGE } from "../quarantine/render-issue.ts";
import { addIssue, findIssues, type IssueRow, issuesNumbered } from "../store/issues.ts";
import { findItems, insertItems } from "../store/items.ts";
import type { Desk } from "./desk.ts";

export interface Shown {
  item: Item;
  page: string;
  /** When its comment was posted. Null in the issue's body. */
  at: number | null;
}

/**
 * What an issue really shows, going by its signed records: anyone who can write to the repo can edit our
 * text. Items that the store has lost are taken back in from those records.
 */
export async function readShown(
  services: Services,
  desk: Desk,
  number: number,
): Promise<{ row?: IssueRow; shown: Shown[] }> {
  const { store, operator, now } = services;
  const scope = store.read(desk.owner);
  const issue = await getIssue(desk, number);
  const marker = markerOf(issue.body);
  const [row] = (await issuesNumbered(scope, number)).filter(({ repo_id }) => repo_id === desk.id);
  if (issue.user?.login !== desk.bot) return { shown: [] };

  const pages = [
    { body: issue.body ?? "", marker: FIRST_PAGE, at: null },
    ...(await listMarkedComments(desk, number)),
  ];
  const shown = pages.flatMap(({ body, marker: page = "", at }) =>
    readPage({ key: operator.key, tenant: desk.owner }, body.slice(body.indexOf("\n") + 1)).map((item) => ({
      item,
      page,
      at,
    })),
  );
  const known = await findItems(
    scope,
    shown.map(({ item }) => item.id),
  );
  const lost = shown.filter(({ item }) => !known.some(({ id }) => id === item.id));
  const key = row?.key ?? known[0]?.thread ?? `recovered:${desk.id}:${number}`;
  if (lost.length > 0) {
    const written = JSON.stringify({ number, open: true, head: "", comments: {} });
    await store.write(desk.owner, async (tx) => {
      await addIssue(tx, {
        key,
        marker: marker ?? "",
        at: 0,
        repo_id: desk.id,
        number,
        open: 1,
        doubted: 1,
        written,
      });
      const items = lost.map(({ item, page }) => ({
        item: { ...item, facts: { ...item.facts, thread: key } },
        page,
        waiting: null,
      }));
      await insertItems(tx, items, now());
    });
  }
  return { row: row ?? (await findIssues(scope, [key]))[0], shown };
}
