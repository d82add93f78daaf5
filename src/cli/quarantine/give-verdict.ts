import { chunks, groupBy } from "../../gate/chunks.ts";
import { Failure } from "../../gate/errors.ts";
import type { Status } from "../../reports/status.ts";
import { markerOf, unmarked } from "../../github/markers.ts";
import type { Detailed, Listed } from "../../quarantine/list-items.ts";
import { maintainerClient } from "../shared/github.ts";
import { type Server, waitFor } from "../shared/server.ts";
import { print, printJson } from "../shared/terminal.ts";

const COMMENT_BYTES = 60_000;

/**
 * Gives a verdict as the maintainer would by hand, in a comment, so that it passes the same checks and leaves
 * the same trace. Then it waits to see what became of the items.
 */
export async function giveVerdict(
  server: Server,
  verb: "release" | "discard",
  items: Listed[],
  argument: string,
  json?: boolean,
): Promise<void> {
  const { quarantine_repo: repo, status_issue } = await server.get<Status>("status");
  const unshown = verb === "release" ? items.filter(({ issue }) => issue === null) : [];
  if (unshown.length > 0 && status_issue !== null) {
    const body = unshown.map(({ id }) => `/show ${id}`).join("\n");
    const { readAnswer } = await postCommand(server, repo, status_issue, body);
    for (const item of unshown) {
      const { issue, answer } = await watch(server, item.id, readAnswer, "shown");
      if (answer) throw new Failure(`${item.id} got no quarantine issue. Airlock answered:\n${answer}`);
      item.issue = issue;
    }
  }
  const byIssue = groupBy(items, (item) => {
    // A release must be given where the item is shown. Many discards share a comment on the status issue.
    const issue =
      verb === "release" ? item.issue : items.length === 1 ? (item.issue ?? status_issue) : status_issue;
    if (issue === null)
      throw new Failure(
        `${item.id} is still waiting for its quarantine issue, so nothing was done: try again later`,
      );
    return issue;
  });

  const line = (id: string) => `/${verb} ${id} ${argument.replace(/\s+/g, " ").slice(0, 200)}`.trimEnd();
  const results = [];
  for (const [issue_number, group] of byIssue) {
    for (const chunk of chunks(group, Math.floor(COMMENT_BYTES / (Buffer.byteLength(line("")) + 18)))) {
      const body = chunk.map(({ id }) => line(id)).join("\n");
      const { url, readAnswer } = await postCommand(server, repo, issue_number, body);
      // A comment's discards are one verdict, so its last item speaks for them all.
      for (const part of verb === "release" ? chunks(chunk, 1) : [chunk]) {
        const { state, detail, answer } = await watch(server, part.at(-1)?.id ?? "", readAnswer);
        const lane = state === "released" ? detail : null;
        results.push({ items: part.map(({ id }) => id), state, lane, answer, url });
      }
    }
  }

  if (results.some(({ state }) => state !== (verb === "release" ? "released" : "discarded")))
    process.exitCode = 1;
  if (json) return results.forEach(printJson);
  for (const { items: ids, state, lane, answer, url } of results) {
    const what = ids.length === 1 ? ids[0] : `${ids.length} items`;
    if (state !== "held") print(`${what}: ${state}${lane ? ` to the lane ${lane}` : ""}`);
    else if (answer) print(`${what}: still held. Airlock answered:\n${answer}`);
    else print(`${what}: still held. Airlock has not answered yet, and will under ${url}`);
  }
}

/** Comments in the maintainer's name. `readAnswer` gives Airlock's reply, once there is one. */
export async function postCommand({ env, owner }: Server, repo: string, issue_number: number, body: string) {
  const { issues } = maintainerClient(env).rest;
  const { data } = await issues.createComment({ owner, repo, issue_number, body });
  async function readAnswer(): Promise<string | null> {
    const comments = await issues.listComments({ owner, repo, issue_number, since: data.created_at });
    const reply = comments.data.find(
      ({ id, user, body: text }) =>
        id > data.id && user?.type === "Bot" && markerOf(text)?.startsWith("reply-"),
    );
    return reply ? unmarked(reply.body ?? "") : null;
  }
  return { url: data.html_url, readAnswer };
}

/** Waits until the item is as wanted or resolved, or Airlock has said why it is not. */
async function watch(server: Server, id: string, readAnswer: () => Promise<string | null>, until?: "shown") {
  const seen: Pick<Detailed, "state" | "detail" | "issue"> & { answer: string | null } = {
    state: "held",
    detail: null,
    issue: null,
    answer: null,
  };
  await waitFor(async (round) => {
    if (round % 5 === 4) seen.answer = await readAnswer();
    Object.assign(seen, await server.get<Detailed>(`items/${id}`));
    return seen.state !== "held" || seen.answer !== null || (until === "shown" && seen.issue !== null);
  });
  return seen;
}
