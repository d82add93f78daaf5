// Changes to issues, pull requests and discussions. People and the API both come through here.
import { commentJson, issueJson, labelJson, repoJson, threadJson, userJson } from "./shapes.ts";
import type { Comment, Label, Repo, Thread, User, Writing } from "./state.ts";
import type { World } from "./world.ts";
import { fullName, validate } from "./state.ts";
import { nodeId } from "./world.ts";

const THREAD_EVENTS = {
  Issue: ["issues", "issue"],
  PullRequest: ["pull_request", "pull_request"],
  Discussion: ["discussion", "discussion"],
} as const;

const COMMENT_EVENTS = {
  IssueComment: ["issue_comment", "issue", "comment"],
  PullRequestReview: ["pull_request_review", "pull_request", "review"],
  PullRequestReviewComment: ["pull_request_review_comment", "pull_request", "comment"],
  DiscussionComment: ["discussion_comment", "discussion", "comment"],
} as const;

export interface Wording {
  title?: string;
  body?: string | null;
}

export function announce(world: World, thread: Thread, by: User, action: string, extra = {}): void {
  const [event, key] = THREAD_EVENTS[thread.type];
  thread.updatedAt = world.now();
  world.emit(event, thread.repo.org, thread.repo, by, () => {
    return { action, ...(thread.pull && { number: thread.number }), [key]: threadJson(thread), ...extra };
  });
}

function announceComment(world: World, comment: Comment, by: User, action: string, extra = {}): void {
  const { thread, type } = comment;
  const [event, threadKey, key] = COMMENT_EVENTS[type];
  const shape = type === "IssueComment" ? issueJson : threadJson;
  thread.updatedAt = world.now();
  world.emit(event, thread.repo.org, thread.repo, by, () => {
    return { action, [threadKey]: shape(thread), [key]: commentJson(comment), ...extra };
  });
}

export function record(world: World, thread: Thread, actor: User, event: string, extra = {}): void {
  thread.events.push({ id: world.nextId(), event, actor, at: world.now(), ...extra });
}

/** The ids of comments and reviews are past 2^31, except in discussions. */
function identity(world: World, type?: Comment["type"]) {
  const id = world.takePinned("id") ?? world.nextId() + (type && type !== "DiscussionComment" ? 3e9 : 0);
  return { id, nodeId: nodeId(id) };
}

function write(world: World, user: User, body: string | null, type?: Comment["type"]): Writing {
  const at = world.now();
  return { ...identity(world, type), user, body, createdAt: at, updatedAt: at, edits: [] };
}

export function ensureLabel(world: World, repo: Repo, name: string): Label {
  validate(typeof name === "string" && name && name.length <= 50, "name");
  const key = name.toLowerCase();
  if (!repo.labels.has(key))
    repo.labels.set(key, { id: world.nextId(), name, color: "ededed", description: null });
  return repo.labels.get(key)!;
}

/** Labels given here are on the thread from the start, as from an issue template, and `labeled` follows. */
export function openThread(
  world: World,
  repo: Repo,
  by: User,
  type: Thread["type"],
  given: Wording & { labels?: string[]; pull?: Thread["pull"] },
): Thread {
  const labels = [...new Set(given.labels?.map((name) => ensureLabel(world, repo, name)))];
  const number = repo.threads.length + 1;
  const thread: Thread = {
    ...write(world, by, given.body || null),
    type,
    repo,
    number,
    ref: `${fullName(repo)}#${number}`,
    title: given.title ?? "The widget is broken",
    state: "open",
    stateReason: null,
    closedAt: null,
    closedBy: null,
    locked: false,
    labels: labels.map(({ name }) => name),
    assignees: [],
    comments: [],
    events: [],
    pull: given.pull,
  };
  repo.threads.push(thread);
  world.nodes.set(thread.nodeId, thread);
  announce(world, thread, by, type === "Discussion" ? "created" : "opened");
  for (const label of labels) announceLabel(world, thread, by, "labeled", label);
  return thread;
}

export function editThread(world: World, thread: Thread, by: User, { title, body }: Wording): void {
  const changes: Record<string, object> = {};
  if (title !== undefined && title !== thread.title) {
    changes.title = { from: thread.title };
    record(world, thread, by, "renamed", { rename: { from: thread.title, to: title } });
    thread.title = title;
  }
  if (body !== undefined && (body || null) !== thread.body) {
    changes.body = { from: thread.body ?? "" };
    thread.edits.push({ by, at: world.now() });
    thread.body = body || null;
  }
  if (changes.title || changes.body) announce(world, thread, by, "edited", { changes });
}

function announceLabel(world: World, thread: Thread, by: User, action: string, label: Label): void {
  record(world, thread, by, action, { label: label.name });
  announce(world, thread, by, action, { label: labelJson(label) });
}

export function setLabel(world: World, thread: Thread, by: User, name: string, on: boolean): void {
  const label = ensureLabel(world, thread.repo, name);
  if (thread.labels.includes(label.name) === on) return;
  thread.labels = on ? [...thread.labels, label.name] : thread.labels.filter((other) => other !== label.name);
  announceLabel(world, thread, by, on ? "labeled" : "unlabeled", label);
}

export function setState(
  world: World,
  thread: Thread,
  by: User,
  state: Thread["state"],
  reason?: string,
): void {
  if (thread.state === state) return;
  const closed = state === "closed";
  thread.state = state;
  thread.stateReason = closed ? (reason ?? "completed") : "reopened";
  thread.closedAt = closed ? world.now() : null;
  thread.closedBy = closed ? by : null;
  record(world, thread, by, closed ? "closed" : "reopened");
  announce(world, thread, by, closed ? "closed" : "reopened");
}

export function lock(world: World, thread: Thread, by: User): void {
  thread.locked = true;
  record(world, thread, by, "locked");
  announce(world, thread, by, "locked");
}

export function assign(world: World, thread: Thread, by: User, assignee: User): void {
  thread.assignees.push(assignee);
  record(world, thread, by, "assigned");
  announce(world, thread, by, "assigned", { assignee: userJson(assignee) });
}

export function addComment(
  world: World,
  thread: Thread,
  by: User,
  body: string | null,
  type: Comment["type"] = thread.type === "Discussion" ? "DiscussionComment" : "IssueComment",
  given: Pick<Comment, "state" | "commitId" | "path" | "line" | "replyTo"> = {},
): Comment {
  const commitId = given.commitId ?? (type.startsWith("PullRequest") ? thread.pull!.sha : undefined);
  const comment: Comment = { ...write(world, by, body, type), ...given, type, thread, commitId };
  if (type === "PullRequestReviewComment") {
    const around = "PullRequestReview";
    comment.review = {
      ...write(world, by, null, around),
      type: around,
      thread,
      commitId,
      state: "commented",
    };
    world.nodes.set(comment.review.nodeId, comment.review);
  }
  thread.comments.push(comment);
  world.nodes.set(comment.nodeId, comment);
  announceComment(world, comment, by, type === "PullRequestReview" ? "submitted" : "created");
  return comment;
}

export function editComment(world: World, comment: Comment, by: User, body: string): void {
  if (body === comment.body) return;
  const changes = { body: { from: comment.body ?? "" } };
  comment.body = body;
  comment.updatedAt = world.now();
  comment.edits.push({ by, at: world.now() });
  announceComment(world, comment, by, "edited", { changes });
}

/** GitHub does not document this. Zulip's integration met it as an edit with no change: zulip/zulip, pull 32882. */
export function minimize(world: World, comment: Comment, by: User, reason: string | undefined): void {
  comment.minimized = reason;
  comment.updatedAt = world.now();
  announceComment(world, comment, by, "edited", { changes: { body: { from: comment.body ?? "" } } });
}

export function deleteComment(world: World, comment: Comment, by: User): void {
  const { thread } = comment;
  const replies = thread.comments.filter(({ replyTo }) => replyTo === comment);
  const stays = comment.type === "DiscussionComment" && replies.length > 0;
  if (!stays) {
    thread.comments = thread.comments.filter((other) => other !== comment);
    world.nodes.delete(comment.nodeId);
    for (const reply of replies) reply.replyTo = reply === replies[0] ? undefined : replies[0];
  }
  announceComment(world, comment, by, "deleted");
  if (stays) Object.assign(comment, { body: "", edits: [], deletedAt: world.now() });
}

/** Revision 0 is the text as first written. Who made it, and when, stays in the history. */
export function deleteRevision(world: World, writing: Writing, revision: number): void {
  if (revision === 0) writing.firstDeletedAt = world.now();
  else writing.edits[revision - 1]!.deletedAt = world.now();
}

export function removeIssue(world: World, thread: Thread, by: User, action: string, extra = {}): void {
  thread.gone = true;
  for (const { nodeId } of [thread, ...thread.comments]) world.nodes.delete(nodeId);
  announce(world, thread, by, action, extra);
}

/** The issue and its comments keep their authors, times and histories, under new ids. */
export function transfer(world: World, old: Thread, by: User, repo: Repo): Thread {
  const number = repo.threads.length + 1;
  const thread: Thread = {
    ...old,
    ...identity(world),
    repo,
    number,
    ref: `${fullName(repo)}#${number}`,
    labels: old.labels.filter((name) => repo.labels.has(name.toLowerCase())),
    edits: [...old.edits],
    events: [...old.events],
  };
  thread.comments = old.comments.map((comment) => {
    return { ...comment, ...identity(world, comment.type), edits: [...comment.edits], thread };
  });
  repo.threads.push(thread);
  for (const each of [thread, ...thread.comments]) world.nodes.set(each.nodeId, each);
  record(world, thread, by, "transferred");
  removeIssue(world, old, by, "transferred", {
    changes: { new_issue: issueJson(thread), new_repository: repoJson(repo) },
  });
  announce(world, thread, by, "opened", {
    changes: { old_issue: issueJson(old), old_repository: repoJson(old.repo) },
  });
  return thread;
}
