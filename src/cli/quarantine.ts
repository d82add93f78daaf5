import type { Command } from "commander";
import { Failure } from "../gate/errors.ts";
import { count } from "../text/shorten.ts";
import type { Detailed, Listed } from "../quarantine/list-items.ts";
import { giveVerdict } from "./quarantine/give-verdict.ts";
import { type Filters, findHeld, hasFilter, printItems, withFilters } from "./quarantine/find.ts";
import { parseCount } from "./shared/arguments.ts";
import { describeFate } from "./shared/item-words.ts";
import { connectServer, type Server, type ServerOptions, withServer } from "./shared/server.ts";
import { print, printJson, WrongCall } from "./shared/terminal.ts";

const PREVIEWED = 20;

export function define(quarantine: Command): void {
  quarantine.addHelpText("after", "\nExample:\n  airlock quarantine list --owner acme --reason rule_fault");
  const add = (name: string, summary: string, example: string) =>
    withServer(
      quarantine.command(name).description(summary),
      `airlock quarantine ${example} --owner acme`,
    ).option("--json", "print JSON Lines");

  withFilters(add("list", "list held items, oldest first", "list --author newcomer"))
    .option("--limit <count>", "list at most this many", parseCount, 100)
    .action(list);
  add("show <item-or-thread>", "show an item, or a thread's, with the text", "show acme/widgets#14").action(
    show,
  );
  add("release <items...>", "release items that their issue shows", "release 3f2a9c0d41b7e655 --lane code")
    .option("--lane <name>", "send them to this lane, not through the rules")
    .action(release);
  const summary = "discard items by id, or all that match after a preview";
  withFilters(add("discard [items...]", summary, "discard --author spammer --why spam --yes"))
    .option("--why <text>", "the reason to record", "")
    .option("--all", "match every held item")
    .option("--yes", "discard what the filters match; without it they are only previewed")
    .action(discard);
}

async function list(options: ServerOptions & Filters & { limit: number }): Promise<void> {
  const found = await findHeld(await connectServer(options), options, options.limit + 1);
  const items = found.slice(0, options.limit);
  if (options.json) return items.forEach(printJson);
  if (items.length === 0) return print(hasFilter(options) ? "No held item matches." : "Nothing is held.");
  printItems(items);
  if (found.length > items.length) print("There are more: raise --limit, or add a filter.");
}

async function show(target: string, options: ServerOptions): Promise<void> {
  const server = await connectServer(
    options,
    /([\w-]+)\/[\w.-]+(?:#|\/(?:issues|pull|discussions)\/)\d/.exec(target)?.[1],
  );
  const isThread = /[#/:-]/.test(target);
  const { items } = isThread
    ? await server.get<{ items: Listed[] }>("thread", { url: target })
    : { items: [{ id: target }] };
  if (items.length === 0 && !options.json) print("Nothing of this thread has been held.");
  for (const [index, { id }] of items.entries()) {
    const item = await getItem(server, id);
    if (index > 0 && !options.json) print("");
    (options.json ? printJson : printItem)(item);
  }
}

function printItem(item: Detailed): void {
  printItems([item]);
  print(`\n${item.state === "held" ? item.why : `It was ${describeFate(item.state, item.resolved_by)}.`}\n`);
  if (!item.content) return print("Its text has expired.");
  const { title, body, head_sha, truncated, event } = item.content;
  if (head_sha) print(`Commit: ${head_sha}`);
  const text = [title, body, event && JSON.stringify(event, null, 1)].filter(Boolean).join("\n\n");
  // The bar keeps the text from passing for this command's own output.
  print(text.replace(/^/gm, "│ "));
  if (truncated) print("The rest is too long to show. A release sends only what you see.");
}

async function release(ids: string[], options: ServerOptions & { lane?: string }): Promise<void> {
  const server = await connectServer(options);
  await giveVerdict(server, "release", await getHeld(server, ids), options.lane ?? "", options.json);
}

type DiscardOptions = ServerOptions & Filters & { why: string; all?: boolean; yes?: boolean };

async function discard(ids: string[], options: DiscardOptions): Promise<void> {
  const bulk = hasFilter(options) || options.all === true;
  if (bulk === ids.length > 0)
    throw new WrongCall("name the items, or give a filter such as --author or --all, but not both");
  const server = await connectServer(options);
  const items = bulk ? await findHeld(server, options) : await getHeld(server, ids);
  if (items.length > 0 && (options.yes || !bulk))
    return giveVerdict(server, "discard", items, options.why, options.json);
  if (options.json) return items.forEach(printJson);
  if (items.length === 0) return print("No held item matches.");
  printItems(items.slice(0, PREVIEWED));
  print(`\nThis would discard ${count(items.length, "item")}. To do it, add --yes.`);
}

function getItem(server: Server, id: string): Promise<Detailed> {
  return server.get<Detailed>(`items/${encodeURIComponent(id.toLowerCase())}`);
}

async function getHeld(server: Server, ids: string[]): Promise<Listed[]> {
  const items = [];
  for (const id of new Set(ids)) items.push(await getItem(server, id));
  const done = items.find(({ state }) => state !== "held");
  if (done) throw new Failure(`conflict: ${done.id} was already ${done.state}, so nothing was done`);
  return items;
}
