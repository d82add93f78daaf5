import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../gate/errors.ts";
import type { Status } from "../../gate/types/status.ts";
import type { Detailed, Listed } from "../../intake/inspect.ts";
import { chunks } from "../../store/batched.ts";
import { maintainerClient } from "../shared/github.ts";
import type { Server } from "../shared/server.ts";
import { print, printJson } from "../shared/terminal.ts";

const COMMENT_BYTES = 60_000;
const PATIENCE = 60;

/**
 * Gives a verdict as the maintainer would by hand, in a comment, so that it passes the same checks and leaves
 * the same trace. Then it waits to see what became of the items.
 */
export async function command(
  server: Server,
  verb: "release" | "discard",
  items: Listed[],
  argument: string,
  json?: boolean,
): Promise<void> {
  const { owner } = server;
  const { quarantine_repo: repo, status_issue } = await server.get<Status>("status");
  const byIssue = new Map<number, Listed[]>();
  for (const item of items) {
    // A release must be given where the item is shown. Many discards share a comment on the status issue.
    const issue =
      verb === "release" ? item.issue : items.length === 1 ? (item.issue ?? status_issue) : status_issue;
    if (issue === null)
      throw new Failure(`${item.id} has no quarantine issue to comment on yet: try again later`);
    if (!byIssue.get(issue)?.push(item)) byIssue.set(issue, [item]);
  }

  const github = maintainerClient(server.env);
  const line = (id: string) => `/${verb} ${id} ${argument.replace(/\s+/g, " ").slice(0, 200)}`.trimEnd();
  const results = [];
  for (const [issue_number, group] of byIssue) {
    for (const chunk of chunks(group, Math.floor(COMMENT_BYTES / (Buffer.byteLength(line("")) + 18)))) {
      const body = chunk.map(({ id }) => line(id)).join("\n");
      const { data } = await github.rest.issues.createComment({ owner, repo, issue_number, body });
      // A comment's discards are one verdict, so its last item speaks for them all.
      for (const part of verb === "release" ? chunks(chunk, 1) : [chunk]) {
        const { state, detail } = await outcomeOf(server, part.at(-1)?.id ?? "");
        results.push({
          items: part.map(({ id }) => id),
          state,
          lane: state === "released" ? detail : null,
          url: data.html_url,
        });
      }
    }
  }

  if (results.some(({ state }) => state !== (verb === "release" ? "released" : "discarded")))
    process.exitCode = 1;
  for (const result of results) {
    const { items: ids, state, lane, url } = result;
    const what = ids.length === 1 ? ids[0] : `${ids.length} items`;
    if (json) printJson(result);
    else
      print(
        state === "held"
          ? `${what}: still held. Airlock's answer is under ${url}`
          : `${what}: ${state}${lane ? ` to the lane ${lane}` : ""}`,
      );
  }
}

async function outcomeOf(server: Server, id: string): Promise<Detailed> {
  for (let round = 0; ; round++) {
    await sleep(Math.min(20 * round, 200));
    const item = await server.get<Detailed>(`items/${id}`);
    if (item.state !== "held" || round === PATIENCE) return item;
  }
}
