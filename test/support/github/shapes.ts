// The JSON of each thing: a real example from GitHub, with our state laid over it.
import { createRequire } from "node:module";
import { memo } from "../memo.ts";
import type { Comment, Label, Org, Repo, Thread, User, Writing } from "./state.ts";
import type { World } from "./world.ts";
import { fullName } from "./state.ts";
import { nodeId } from "./world.ts";

const EXAMPLES: { name: string; examples: any[] }[] = createRequire(import.meta.url)(
  "@octokit/webhooks-examples",
);
export const example = (event: string) => EXAMPLES.find(({ name }) => name === event)!.examples[0];
const BASE = {
  user: example("issues").sender,
  org: example("membership").organization,
  team: example("membership").team,
  repo: example("issues").repository,
  installation: example("installation").installation,
  Issue: example("issues").issue,
  PullRequest: example("pull_request").pull_request,
  Discussion: example("discussion").discussion,
  IssueComment: example("issue_comment").comment,
  PullRequestReview: example("pull_request_review").review,
  PullRequestReviewComment: example("pull_request_review_comment").comment,
  DiscussionComment: example("discussion_comment").comment,
};
const GHOST: User = { id: 10137, login: "ghost", type: "User" };
const PAGES = { Issue: "issues", PullRequest: "pull", Discussion: "discussions" };
const ANCHORS = {
  IssueComment: "issuecomment-",
  PullRequestReview: "pullrequestreview-",
  PullRequestReviewComment: "discussion_r",
  DiscussionComment: "discussioncomment-",
};

/** GitHub's times have no fraction of a second. */
export const stamp = (at: number) => stampOfSecond(Math.floor(at / 1000));
const stampOfSecond = memo((second: number) => new Date(second * 1000).toISOString().replace(".000Z", "Z"));

export const page = (thread: Thread) =>
  `https://github.com/${fullName(thread.repo)}/${PAGES[thread.type]}/${thread.number}`;

export const commentPage = ({ thread, type, id }: Comment) => `${page(thread)}#${ANCHORS[type]}${id}`;

export function userJson(user: User) {
  const { id, login, type } = user.deleted ? GHOST : user;
  return { ...BASE.user, id, node_id: nodeId(id), login, type, html_url: `https://github.com/${login}` };
}

export const orgJson = ({ id, login }: Org) => ({ ...BASE.org, id, node_id: nodeId(id), login });

export const teamJson = (id: number, slug: string) => ({ ...BASE.team, id, name: slug, slug });

/** The members that identify a thing, at its path below the repo. */
export const addressJson = (repo: Repo, path: string) => ({
  node_id: Buffer.from(`${repo.id}/${path}`).toString("base64"),
  url: `https://api.github.com/repos/${fullName(repo)}/${path}`,
});

export const labelJson = (label: Label) => ({
  ...BASE.Issue.labels[0],
  ...label,
  node_id: nodeId(label.id),
  default: false,
  archived_at: null,
  archived_by: null,
});

export function installationJson({ app }: World, org: Org) {
  return {
    ...BASE.installation,
    id: org.installation,
    account: userJson(org),
    app_id: app.id,
    app_slug: app.slug,
    target_id: org.id,
    target_type: "Organization",
    html_url: `https://github.com/organizations/${org.login}/settings/installations/${org.installation}`,
    repository_selection: org.selected ? "selected" : "all",
    permissions: org.granted ?? app.permissions,
    events: app.events,
    suspended_at: null,
  };
}

export function repoJson(repo: Repo) {
  return {
    ...BASE.repo,
    id: repo.id,
    node_id: nodeId(repo.id),
    name: repo.name,
    full_name: fullName(repo),
    owner: userJson(repo.org),
    private: repo.visibility !== "public",
    visibility: repo.visibility,
    archived: repo.archived ?? false,
    topics: [],
    has_issues: !repo.issuesOff,
    default_branch: repo.defaultBranch,
    html_url: `https://github.com/${fullName(repo)}`,
    url: `https://api.github.com/repos/${fullName(repo)}`,
  };
}

function writingJson(writing: Writing, repo: Repo) {
  return {
    id: writing.id,
    node_id: writing.nodeId,
    user: userJson(writing.user),
    body: writing.body,
    author_association: repo.org.members.has(writing.user) ? "MEMBER" : "NONE",
    created_at: stamp(writing.createdAt),
    updated_at: stamp(writing.updatedAt),
  };
}

function commonJson(thread: Thread) {
  return {
    ...writingJson(thread, thread.repo),
    number: thread.number,
    title: thread.title,
    html_url: page(thread),
    state: thread.state,
    locked: thread.locked,
    labels: thread.labels.map((name) => labelJson(thread.repo.labels.get(name.toLowerCase())!)),
    assignee: thread.assignees[0] ? userJson(thread.assignees[0]) : null,
    assignees: thread.assignees.map(userJson),
    milestone: null,
    comments: thread.comments.length,
    closed_at: thread.closedAt === null ? null : stamp(thread.closedAt),
  };
}

/** A pull request seen as an issue has no head commit. */
export function issueJson(thread: Thread) {
  const { pull, closedAt } = thread;
  return {
    ...BASE.Issue,
    ...commonJson(thread),
    url: `https://api.github.com/repos/${fullName(thread.repo)}/issues/${thread.number}`,
    state_reason: thread.stateReason,
    ...(pull && {
      pull_request: { html_url: page(thread), merged_at: pull.merged ? stamp(closedAt!) : null },
    }),
  };
}

export function threadJson(thread: Thread) {
  if (thread.type === "Issue") return issueJson(thread);
  const json = { ...BASE[thread.type], ...commonJson(thread) };
  const { pull, repo, user } = thread;
  if (!pull) return json;
  const side = (ref: string, sha: string, owner: User, at: object) => {
    return { label: `${owner.login}:${ref}`, ref, sha, user: userJson(owner), repo: at };
  };
  const fork = {
    id: user.id + 1e9,
    full_name: pull.fork,
    owner: userJson(user),
    fork: true,
  };
  return {
    ...json,
    merged: pull.merged,
    draft: pull.draft ?? false,
    auto_merge: null,
    merged_at: pull.merged ? json.closed_at : null,
    head: side(pull.branch, pull.sha, pull.fork ? user : repo.org, {
      ...repoJson(repo),
      ...(pull.fork && fork),
    }),
    base: side(pull.base, pull.baseSha, repo.org, repoJson(repo)),
  };
}

export function commentJson(comment: Comment) {
  const { type, thread, commitId, path, line, replyTo } = comment;
  const json = {
    ...BASE[type],
    ...writingJson(comment, thread.repo),
    html_url: commentPage(comment),
    ...(commitId && { commit_id: commitId }),
    ...(type === "DiscussionComment" && { discussion_id: thread.id, parent_id: replyTo?.id ?? null }),
    ...(type === "PullRequestReviewComment" && {
      path,
      line: commitId === thread.pull!.sha ? line : null,
      original_line: line,
      original_commit_id: commitId,
      pull_request_review_id: comment.review!.id,
      in_reply_to_id: replyTo?.id,
    }),
  };
  if (type !== "PullRequestReview") return json;
  // A review tells only when it was submitted, however often it is edited.
  const { created_at, updated_at: _, ...review } = json;
  return { ...review, state: comment.state, submitted_at: created_at };
}
