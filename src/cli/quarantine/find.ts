import { type Command, Option } from "commander";
import { HOLD_REASONS } from "../../gate/types/decision.ts";
import type { Listed } from "../../quarantine/list-items.ts";
import { parseDuration } from "../shared/arguments.ts";
import { describePart } from "../shared/item-words.ts";
import type { Server } from "../shared/server.ts";
import { printTable } from "../shared/terminal.ts";

export interface Filters {
  reason?: string;
  source?: string;
  author?: string;
  repo?: string;
  olderThan?: number;
}

export function withFilters(command: Command): Command {
  return command
    .addOption(new Option("--reason <reason>", "only items held for this reason").choices(HOLD_REASONS))
    .option("--source <name>", "only items from this source")
    .option("--author <login>", "only items by this account")
    .option("--repo <name>", "only items from this repo")
    .option("--older-than <time>", "only items held for longer, such as 12h or 7d", parseDuration);
}

export function hasFilter({ reason, source, author, repo, olderThan }: Filters): boolean {
  return [reason, source, author, repo, olderThan].some((value) => value !== undefined);
}

/** The held items that match, oldest first. */
export async function findHeld(server: Server, filters: Filters, most = Infinity): Promise<Listed[]> {
  const { reason, source, author, repo, olderThan } = filters;
  const filter = {
    reason,
    source,
    author: author?.replace(/^@/, ""),
    repo: repo?.split("/").at(-1),
    older_than: olderThan && olderThan / 1000,
  };
  const items: Listed[] = [];
  let cursor: string | undefined;
  do {
    const query = { ...filter, cursor, limit: Math.min(1000, most - items.length) };
    const page = await server.get<{ items: Listed[]; next: string | null }>("items", query);
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor && items.length < most);
  return items;
}

export function printItems(items: (Listed & { title?: string })[]): void {
  const titled = items.some(({ title }) => title);
  const rows = items.map(({ id, held_at, reason, author, subject, part, issue, title }) => {
    return [
      id,
      held_at,
      reason,
      author,
      subject,
      describePart(part),
      issue && `#${issue}`,
      titled ? title : "",
    ];
  });
  printTable([
    ["ITEM", "HELD AT", "REASON", "AUTHOR", "SUBJECT", "PART", "ISSUE", titled ? "TITLE" : ""],
    ...rows,
  ]);
}
