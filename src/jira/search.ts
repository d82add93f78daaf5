import { z } from "zod";
import { Failure } from "../gate/errors.ts";
import { askInBatches, type Jira, numericId, parseAnswer, time } from "./client.ts";

/** When each issue was last updated, by id, as far as the index knows. */
export type Hits = Map<number, number>;

const page = z.object({
  issues: z.array(z.object({ id: numericId, fields: z.object({ updated: time.optional() }).nullish() })),
  nextPageToken: z.string().nullish(),
});

/** One condition for all the queries, so that more of them cost no more requests. */
export function anyOf(queries: string[]): string {
  const unordered = (query: string) =>
    query.replace(/("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\border\s+by\b.*/gis, "$1").trim();
  return `(${queries.map((query) => `(${unordered(query)})`).join(" OR ")})`;
}

/** A bare number is epoch milliseconds, where a quoted date would be in the account's time zone. */
export function findChanged(jira: Jira, condition: string, since: number): Promise<Hits> {
  return search(jira, `${condition} AND updated >= ${Math.floor(since)}`, "created ASC, key ASC", "updated");
}

/** The same among given issues. Jira may refuse a query that names a deleted one, which `lost` is told. */
export async function findChangedAmong(jira: Jira, ids: number[], since: number, lost: (id: number) => void) {
  const ask = async (batch: number[]) => [...(await findChanged(jira, `id in (${batch.join(",")})`, since))];
  const hits = await askInBatches(ids, ids.length, ask, (id) => {
    lost(id);
    return [];
  });
  return new Map(hits);
}

/** The ids of the most recently updated issues that match. */
export async function findLatest(jira: Jira, condition: string, limit: number): Promise<number[]> {
  return [...(await search(jira, condition, "updated DESC", "id", limit)).keys()].slice(0, limit);
}

async function search(jira: Jira, condition: string, order: string, field: string, limit = Infinity) {
  const hits: Hits = new Map();
  const tokens = new Set<string>();
  let [rest, foundAtRestart] = ["", 0];
  let nextPageToken: string | undefined;
  while (hits.size < limit) {
    const answer = await jira.issueSearch.searchForIssuesUsingJqlEnhancedSearchPost({
      jql: `${condition}${rest} ORDER BY ${order}`,
      fields: [field],
      maxResults: Math.min(limit, 5000),
      nextPageToken,
    });
    const { issues, nextPageToken: next } = parseAnswer(page, answer, "a search");
    for (const { id, fields } of issues) {
      if (field === "updated" && !fields?.updated)
        throw new Failure("Jira's search left out an issue's time");
      hits.set(id, fields?.updated ?? 0);
    }
    if (!next) break;
    nextPageToken = next;
    if (!tokens.has(next)) {
      tokens.add(next);
      continue;
    }
    // Following a repeated token never ends, and stopping loses the later pages: ask anew for the rest.
    if (hits.size === foundAtRestart)
      throw new Failure("Jira's search repeats a page; the next poll tries again");
    [rest, foundAtRestart] = [` AND id not in (${[...hits.keys()].join(",")})`, hits.size];
    nextPageToken = undefined;
    tokens.clear();
  }
  return hits;
}
