import { addressJson, commentJson, issueJson, labelJson, stamp, userJson } from "../shapes.ts";
import {
  found,
  threadAt,
  Refusal,
  validate,
  type Comment,
  type Label,
  type Repo,
  type Thread,
} from "../state.ts";
import { nodeId } from "../world.ts";
import * as threads from "../threads.ts";
import { paged, Reply, repoRoute, type Call } from "./route.ts";

function issueRoute(line: string, handle: (thread: Thread, call: Call) => unknown) {
  const [method, path = ""] = line.split(" ");
  return repoRoute(`${method} /issues/:number${path}`, "issues", (repo, call) => {
    const thread = threadAt(repo, call.params.number);
    return handle(found(thread?.type !== "Discussion" && thread), call);
  });
}

function commentOf(repo: Repo, { world, params }: Call): Comment {
  const comment = world.nodes.get(nodeId(Number(params.id)));
  return found(comment?.type === "IssueComment" && comment.thread.repo === repo && comment);
}

export function checkWording({ title, body }: threads.Wording): void {
  validate(title === undefined || (title.trim() && Array.from(title).length <= 256), "title");
  validate(Buffer.byteLength(body ?? "") <= 65_536, "body");
}

function checkLabel({ color, description }: Partial<Label>): void {
  validate(color === undefined || /^[\da-f]{6}$/i.test(color), "color");
  validate((description ?? "").length <= 100, "description");
}

export const inState = (thread: Thread, state = "open") => state === "all" || thread.state === state;

const names = (labels: any[] = []): string[] => labels.map((label) => label.name ?? label);
const has = (thread: Thread, name: string) =>
  thread.labels.some((own) => own.toLowerCase() === name.toLowerCase());
const labelOf = (repo: Repo, { params }: Call) => found(repo.labels.get(params.name!.toLowerCase()));

function listIssues(repo: Repo, call: Call): Reply {
  const { state, labels, since, creator, sort, direction } = call.query;
  const matching = repo.threads
    .filter(({ gone }) => !gone)
    .filter(
      (thread) =>
        thread.type !== "Discussion" &&
        inState(thread, state) &&
        (!labels || labels.split(",").every((name) => has(thread, name))) &&
        (!since || thread.updatedAt >= Date.parse(since)) &&
        (!creator || thread.user.login.toLowerCase() === creator.toLowerCase()),
    );
  if (sort === "updated") matching.sort((a, b) => a.updatedAt - b.updatedAt);
  return paged(call, direction === "asc" ? matching : matching.reverse(), issueJson);
}

function replaceLabels(thread: Thread, { world, by }: Call, wanted: string[]): void {
  const kept = wanted.map((name) => threads.ensureLabel(world, thread.repo, name).name);
  for (const name of [...thread.labels, ...kept])
    threads.setLabel(world, thread, by, name, kept.includes(name));
}

export const ISSUE_ROUTES = [
  repoRoute("GET /issues", "issues", listIssues),
  repoRoute("POST /issues", "issues", (repo, { world, by, body }) => {
    const given = { title: body.title ?? "", body: body.body, labels: names(body.labels) };
    checkWording(given);
    return issueJson(threads.openThread(world, repo, by, "Issue", given));
  }),
  repoRoute("GET /issues/comments/:id", "issues", (repo, call) => commentJson(commentOf(repo, call))),
  repoRoute("PATCH /issues/comments/:id", "issues", (repo, call) => {
    checkWording(call.body);
    threads.editComment(call.world, commentOf(repo, call), call.by, call.body.body);
    return commentJson(commentOf(repo, call));
  }),
  repoRoute("DELETE /issues/comments/:id", "issues", (repo, call) => {
    threads.deleteComment(call.world, commentOf(repo, call), call.by);
    return new Reply(204);
  }),
  issueRoute("GET", (thread) => ({
    ...issueJson(thread),
    closed_by: thread.closedBy && userJson(thread.closedBy),
  })),
  issueRoute("PATCH", (thread, call) => {
    const { world, by, body } = call;
    checkWording(body);
    if (body.labels) replaceLabels(thread, call, names(body.labels));
    threads.editThread(world, thread, by, body);
    if (body.state) threads.setState(world, thread, by, body.state, body.state_reason);
    return issueJson(thread);
  }),
  issueRoute("GET /comments", (thread, call) => {
    const since = call.query.since ? Date.parse(call.query.since) : -Infinity;
    const comments = thread.comments.filter(
      ({ type, updatedAt }) => type === "IssueComment" && updatedAt >= since,
    );
    return paged(call, comments, commentJson);
  }),
  issueRoute("POST /comments", (thread, { world, by, body }) => {
    validate(body.body, "body");
    checkWording(body);
    if (thread.comments.length >= 2500) {
      throw new Refusal(403, "Commenting is disabled on issues with more than 2500 comments");
    }
    return commentJson(threads.addComment(world, thread, by, body.body));
  }),
  issueRoute("GET /events", (thread, call) =>
    paged(call, thread.events, ({ actor, at, label, ...rest }) => ({
      ...addressJson(thread.repo, `issues/events/${rest.id}`),
      ...rest,
      commit_id: null,
      commit_url: null,
      performed_via_github_app: null,
      actor: userJson(actor),
      created_at: stamp(at),
      ...(label && { label: { name: label, color: "ededed" } }),
    })),
  ),
  issueRoute("GET /labels", (thread) => issueJson(thread).labels),
  issueRoute("POST /labels", (thread, call) => {
    replaceLabels(thread, call, [...thread.labels, ...names(call.body.labels ?? call.body)]);
    return new Reply(200, issueJson(thread).labels);
  }),
  issueRoute("PUT /labels", (thread, call) => {
    replaceLabels(thread, call, names(call.body.labels));
    return issueJson(thread).labels;
  }),
  issueRoute("DELETE /labels/:name", (thread, { world, by, params }) => {
    if (!has(thread, params.name!)) throw new Refusal(404, "Label does not exist");
    threads.setLabel(world, thread, by, params.name!, false);
    return issueJson(thread).labels;
  }),
  repoRoute("GET /labels", "issues", (repo, call) => paged(call, [...repo.labels.values()], labelJson)),
  repoRoute("GET /labels/:name", "issues", (repo, call) => labelJson(labelOf(repo, call))),
  repoRoute("POST /labels", "issues", (repo, { world, body: { name, ...looks } }) => {
    validate(!repo.labels.has(String(name).toLowerCase()), "name", "already_exists");
    checkLabel(looks);
    return labelJson(Object.assign(threads.ensureLabel(world, repo, name), looks));
  }),
  repoRoute("PATCH /labels/:name", "issues", (repo, call) => {
    const label = labelOf(repo, call);
    const { color = label.color, description = label.description } = call.body;
    checkLabel({ color, description });
    return labelJson(Object.assign(label, { color, description }));
  }),
];
