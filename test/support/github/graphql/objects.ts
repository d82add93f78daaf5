// The state as GraphQL's objects. A function is a field that is worked out only when it is asked for.
import { authorize } from "../access.ts";
import { findCommit, pullChanges, readableFork } from "../git.ts";
import { commentPage, page, stamp } from "../shapes.ts";
import type { Caller, Comment, Repo, Thread, ThreadEvent, User, Writing } from "../state.ts";
import type { World } from "../world.ts";
import { fullName, threadAt } from "../state.ts";
import { nodeId } from "../world.ts";
import { addComment, editComment } from "../threads.ts";
import { connection, type Paging } from "./connection.ts";
import { failure } from "./run.ts";

const PERMISSIONS = { Issue: "issues", PullRequest: "pull_requests", Discussion: "discussions" };

const missing = (what: string) => failure("NOT_FOUND", `Could not resolve to ${what}.`);
const stampOrNull = (at: number | null | undefined) => (typeof at === "number" ? stamp(at) : null);
const commit = (oid: string | undefined) => (oid ? { __typename: "Commit", oid } : null);
const byId = ({ id }: { id: number }) => id;

/** Unlike REST, GraphQL gives a bot's login without `[bot]`, and null for a deleted account. */
function actor(user: User | undefined) {
  if (!user || user.deleted) return null;
  return {
    __typename: user.type,
    id: nodeId(user.id),
    login: user.login === "Copilot" ? "copilot-swe-agent" : user.login.replace("[bot]", ""),
    databaseId: user.id,
  };
}

/** Newest first, and ending with the text as its author first wrote it. A text never edited has none. */
function contentEdits({ edits, user, createdAt, firstDeletedAt }: Writing, paging: Paging) {
  const original = { by: user, at: createdAt, deletedAt: firstDeletedAt };
  const all = edits.length > 0 ? [original, ...edits].reverse() : [];
  const shape = ({ by, at, deletedAt }: Writing["edits"][number]) => ({
    editor: actor(by),
    editedAt: stamp(at),
    createdAt: stamp(at),
    deletedAt: stampOrNull(deletedAt),
  });
  return connection(all, paging, shape, (_, index) => index - all.length);
}

/** `closed` is a ClosedEvent, asked for as CLOSED_EVENT. */
const itemType = ({ event }: ThreadEvent) => `${event === "renamed" ? "renamed_title" : event}_event`;

function timelineItem(item: ThreadEvent) {
  return {
    __typename: itemType(item).replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase()),
    id: nodeId(item.id),
    createdAt: stamp(item.at),
    actor: actor(item.actor),
    label: item.label && { name: item.label },
    previousTitle: item.rename?.from,
    currentTitle: item.rename?.to,
    previousRefName: item.from,
    currentRefName: item.to,
    beforeCommit: commit(item.from),
    afterCommit: commit(item.to),
  };
}

/** `totalCount` takes no notice of `itemTypes`. */
function timeline({ events, comments }: Thread, { itemTypes, since, ...paging }: any) {
  const wanted = events.filter(
    (item) =>
      (itemTypes?.includes(itemType(item).toUpperCase()) ?? true) && (!since || item.at >= Date.parse(since)),
  );
  return { ...connection(wanted, paging, timelineItem, byId), totalCount: events.length + comments.length };
}

export function queryRoot(world: World, caller: Caller) {
  function refusal(repo: Repo, permission: string) {
    try {
      return authorize(caller, repo, permission, "read");
    } catch (error: any) {
      return error.status === 404 ? missing("a node") : failure("FORBIDDEN", error.message);
    }
  }

  const viewer = caller.kind === "user" ? caller.user : world.app.bot;

  function onDiscussion<T extends Thread | Comment>(id: string, write: (found: T) => Comment) {
    const found = world.nodes.get(id) as T | undefined;
    if (!found) return missing("a node");
    const { repo } = "thread" in found ? found.thread : found;
    try {
      authorize(caller, repo, "discussions", "write");
    } catch {
      return failure("FORBIDDEN", "Resource not accessible by integration");
    }
    return { comment: comment(write(found)) };
  }

  function writing(text: Thread | Comment) {
    const edit = text.edits.at(-1);
    const body = text.body ?? "";
    return {
      __typename: text.type,
      id: text.nodeId,
      // An Int has 32 bits, so asking for this fails once an id is past them.
      databaseId: text.id,
      fullDatabaseId: String(text.id),
      body: world.graphqlLf ? body.replaceAll("\r\n", "\n") : body,
      author: actor(text.user),
      editor: actor(edit?.by),
      viewerDidAuthor: text.user === viewer,
      createdAt: stamp(text.draftedAt ?? text.createdAt),
      publishedAt: stamp(text.createdAt),
      updatedAt: stamp(text.updatedAt),
      lastEditedAt: stampOrNull(edit?.at),
      includesCreatedEdit: edit !== undefined,
      userContentEdits: (paging: Paging) => contentEdits(text, paging),
    };
  }

  const list = (all: () => Comment[]) => (paging: Paging) => connection(all(), paging, comment, byId);

  function comment(one: Comment): object {
    const { thread, replyTo, review } = one;
    const outdated = one.commitId !== thread.pull?.sha;
    const parent = (type: Thread["type"]) => () => (thread.type === type ? threadObject(thread) : null);
    return Object.assign(writing(one), one.deletedAt !== undefined && { author: null }, {
      url: () => commentPage(one),
      isMinimized: one.minimized !== undefined,
      minimizedReason: one.minimized ?? null,
      deletedAt: stampOrNull(one.deletedAt),
      repository: () => repository(thread.repo),
      issue: () => ({ ...threadObject(thread), __typename: "Issue" }),
      pullRequest: parent("PullRequest"),
      discussion: parent("Discussion"),
      replyTo: () => (replyTo ? comment(replyTo) : null),
      replies: list(() => thread.comments.filter((other) => other.replyTo === one)),
      state: one.state?.toUpperCase() ?? "SUBMITTED",
      submittedAt: () => stamp(one.createdAt),
      commit: commit(one.commitId),
      originalCommit: commit(one.commitId),
      pullRequestReview: () => (review ? comment(review) : null),
      comments: list(() => thread.comments.filter((other) => other.review === one)),
      path: one.path,
      outdated,
      line: outdated ? null : one.line,
      originalLine: one.line,
    });
  }

  function pullFields(thread: Thread) {
    const { repo, comments } = thread;
    const pull = thread.pull!;
    const reviewThread = (first: Comment) => ({
      id: `PRRT_${first.id}`,
      path: first.path,
      line: first.commitId === pull.sha ? first.line : null,
      originalLine: first.line,
      isOutdated: first.commitId !== pull.sha,
      isResolved: first.resolved === true,
      comments: list(() => comments.filter((other) => other === first || other.replyTo === first)),
    });
    const fork = pull.fork && readableFork(world, pull.fork);
    return {
      merged: pull.merged,
      isDraft: pull.draft ?? false,
      headRefOid: pull.sha,
      headRefName: pull.branch,
      baseRefOid: pull.baseSha,
      baseRefName: pull.base,
      isCrossRepository: Boolean(pull.fork),
      headRepository: () => (pull.fork ? (fork ? { nameWithOwner: fork.name } : null) : repository(repo)),
      changedFiles: () => Object.keys(pullChanges(thread)).length,
      files: (paging: Paging) => connection(Object.keys(pullChanges(thread)), paging, (path) => ({ path })),
      reviews: list(() =>
        comments.flatMap((one) => (one.type === "PullRequestReview" ? one : (one.review ?? []))),
      ),
      reviewThreads(paging: Paging) {
        const firsts = comments.filter(
          ({ type, replyTo }) => type === "PullRequestReviewComment" && !replyTo,
        );
        return connection(firsts, paging, reviewThread, byId);
      },
    };
  }

  function threadObject(thread: Thread): object {
    return Object.assign(writing(thread), thread.pull && pullFields(thread), {
      number: thread.number,
      title: thread.title,
      url: page(thread),
      state: thread.pull?.merged ? "MERGED" : thread.state.toUpperCase(),
      closed: thread.state === "closed",
      closedAt: stampOrNull(thread.closedAt),
      locked: thread.locked,
      repository: () => repository(thread.repo),
      labels: (paging: Paging) =>
        connection(thread.labels, paging, (name) => thread.repo.labels.get(name.toLowerCase())),
      assignees: (paging: Paging) => connection(thread.assignees, paging, actor),
      timelineItems: (args: object) => timeline(thread, args),
      comments: list(() =>
        thread.comments.filter(({ type, replyTo }) => !type.startsWith("PullRequest") && !replyTo),
      ),
    });
  }

  function node(found: Thread | Comment | undefined) {
    if (!found) return missing("a node");
    const thread = "thread" in found ? found.thread : found;
    return (
      refusal(thread.repo, PERMISSIONS[thread.type]) ??
      ("thread" in found ? comment(found) : threadObject(found))
    );
  }

  /** An issue that has any of the labels is listed. */
  function issueList({ threads }: Repo, { states, labels, filterBy, orderBy, ...paging }: any) {
    const has = (thread: Thread, name: string) =>
      thread.labels.some((own) => own.toLowerCase() === name.toLowerCase());
    const matching = threads.filter(
      (thread) =>
        thread.type === "Issue" &&
        !thread.gone &&
        (states?.includes(thread.state.toUpperCase()) ?? true) &&
        (labels?.some((name: string) => has(thread, name)) ?? true) &&
        (!filterBy?.since || thread.updatedAt >= Date.parse(filterBy.since)),
    );
    const valueOf = ({ updatedAt, comments }: Thread) =>
      ({ UPDATED_AT: updatedAt, COMMENTS: comments.length })[orderBy?.field as string] ?? 0;
    matching.sort((a, b) => valueOf(a) - valueOf(b));
    return connection(orderBy?.direction === "DESC" ? matching.reverse() : matching, paging, threadObject);
  }

  function repository(repo: Repo) {
    const numbered =
      (...types: string[]) =>
      ({ number }: any) => {
        const thread = threadAt(repo, number);
        return node(thread && types.includes(thread.type) ? thread : undefined);
      };
    return {
      id: nodeId(repo.id),
      databaseId: repo.id,
      name: repo.name,
      nameWithOwner: fullName(repo),
      visibility: repo.visibility.toUpperCase(),
      isPrivate: repo.visibility !== "public",
      isArchived: repo.archived ?? false,
      defaultBranchRef() {
        const target = commit(findCommit(repo)?.sha);
        return refusal(repo, "contents") ?? (target && { name: repo.defaultBranch, target });
      },
      issueOrPullRequest: numbered("Issue", "PullRequest"),
      issues: (args: object) => refusal(repo, "issues") ?? issueList(repo, args),
      issue: numbered("Issue"),
      pullRequest: numbered("PullRequest"),
      discussion: numbered("Discussion"),
    };
  }

  return {
    addDiscussionComment: ({ input }: any) =>
      onDiscussion(input.discussionId, (thread: Thread) => addComment(world, thread, viewer, input.body)),
    updateDiscussionComment: ({ input }: any) =>
      onDiscussion(input.commentId, (one: Comment) => (editComment(world, one, viewer, input.body), one)),
    node: ({ id }: any) => node(world.nodes.get(id)),
    nodes: ({ ids }: any) =>
      ids.length > 100
        ? failure("ARGUMENT_LIMIT", "You may not provide more than 100 node ids.")
        : ids.map((id: string) => node(world.nodes.get(id))),
    user: ({ login }: any) => {
      const user = world.users.get(login.toLowerCase());
      return user?.type === "User" ? actor(user) : missing(`a User with the login of '${login}'`);
    },
    repository: ({ owner, name }: any) => {
      const repo = world.repos.get(`${owner}/${name}`.toLowerCase());
      return repo ? (refusal(repo, "metadata") ?? repository(repo)) : missing("a Repository");
    },
  };
}
