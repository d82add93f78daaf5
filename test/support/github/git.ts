// Repos, commits and branches. A fork's commits live in the base repo, where GitHub also serves them by SHA.
import { hash } from "node:crypto";
import { stamp } from "./shapes.ts";
import type { Activity, Commit, Files, Fork, Org, Repo, Thread, User, Visibility } from "./state.ts";
import type { World } from "./world.ts";
import { announce, record, setState } from "./threads.ts";

const NO_COMMIT = "0".repeat(40);

export const blobSha = (text: string) => hash("sha1", `blob ${Buffer.byteLength(text)}\0${text}`);

export function createRepo(world: World, org: Org, name: string, visibility: Visibility): Repo {
  const repo: Repo = {
    id: world.nextId(),
    org,
    name,
    visibility,
    defaultBranch: "main",
    branches: new Map(),
    protectedBranches: new Set(),
    rules: new Map(),
    commits: new Map(),
    labels: new Map(),
    threads: [],
    collaborators: new Map(),
    checkRuns: [],
    activity: [],
  };
  world.repos.set(`${org.login}/${name}`.toLowerCase(), repo);
  return repo;
}

/** A branch, `HEAD`, `refs/pull/N/head` or a SHA. */
export function findCommit(repo: Repo, ref = "HEAD"): Commit | undefined {
  const name = ref === "HEAD" ? repo.defaultBranch : ref.replace(/^(refs\/)?heads\//, "");
  const pull = repo.threads[Number(/^(?:refs\/)?pull\/(\d+)\/head$/.exec(ref)?.[1]) - 1]?.pull;
  return repo.commits.get(pull?.sha ?? repo.branches.get(name) ?? ref);
}

export function withChanges(files: Record<string, string>, changes: Files): Record<string, string> {
  return Object.fromEntries(
    Object.entries({ ...files, ...changes }).filter(([, text]) => text !== null),
  ) as any;
}

export function difference(from: Commit | undefined, to: Commit): Files {
  const paths = Object.keys({ ...from?.files, ...to.files });
  const changed = paths.filter((path) => from?.files[path] !== to.files[path]);
  return Object.fromEntries(changed.map((path) => [path, to.files[path] ?? null]));
}

export function makeCommit(
  world: World,
  repo: Repo,
  parent: Commit | undefined,
  changes: Files,
  message = "Update",
) {
  const sha = world.takePinned("sha") ?? hash("sha1", `commit ${world.nextId()}`);
  const commit = {
    sha,
    parent: parent?.sha ?? null,
    message,
    files: withChanges(parent?.files ?? {}, changes),
  };
  repo.commits.set(sha, commit);
  return commit;
}

/** A commit and its ancestors, newest first. */
export function ancestry(repo: Repo, sha: string | null): Commit[] {
  const line = [];
  for (let at = repo.commits.get(sha!); at; at = repo.commits.get(at.parent!)) line.push(at);
  return line;
}

export function mergeBase(repo: Repo, one: string, other: string): Commit | undefined {
  const line = new Set(ancestry(repo, one));
  return ancestry(repo, other).find((commit) => line.has(commit));
}

function moveType(repo: Repo, before: string | undefined, after: string): Activity["type"] {
  if (!before) return "branch_creation";
  return ancestry(repo, after).some(({ sha }) => sha === before) ? "push" : "force_push";
}

function logMove(
  world: World,
  to: Repo | Fork,
  by: User,
  branch: string,
  before: string | undefined,
  after: string,
) {
  const type = moveType("parent" in to ? to.parent : to, before, after);
  to.activity.push({
    id: world.nextId(),
    type,
    branch,
    before: before ?? NO_COMMIT,
    after,
    by,
    at: world.now(),
  });
  return type;
}

/** Makes the branch in this person's fork, and the fork if need be. Returns the fork's name. */
export function branchFork(
  world: World,
  parent: Repo,
  by: User,
  state: Fork["state"],
  branch: string,
  commit: Commit,
) {
  const name = `${by.login}/${parent.name}`;
  const fork = { name, parent, activity: [], ...world.forks.get(name.toLowerCase()), state };
  world.forks.set(name.toLowerCase(), fork);
  logMove(world, fork, by, branch, undefined, commit.sha);
  return name;
}

/** A fork of a private repo is private too. */
export function readableFork(world: World, name: string): Fork | undefined {
  const fork = world.forks.get(name.toLowerCase());
  return fork?.state === "public" && fork.parent.visibility === "public" ? fork : undefined;
}

export function moveBranch(world: World, repo: Repo, by: User, branch: string, commit: Commit): void {
  const before = repo.commits.get(repo.branches.get(branch) ?? "");
  const type = logMove(world, repo, by, branch, before?.sha, commit.sha);
  repo.branches.set(branch, commit.sha);
  const paths = Object.keys(difference(before, commit));
  const head = {
    id: commit.sha,
    message: commit.message,
    timestamp: stamp(world.now()),
    added: paths.filter((path) => before?.files[path] === undefined),
    removed: paths.filter((path) => commit.files[path] === undefined),
    modified: paths.filter((path) => before?.files[path] !== undefined && commit.files[path] !== undefined),
  };
  world.emit("push", repo.org, repo, by, () => ({
    ref: `refs/heads/${branch}`,
    before: before?.sha ?? NO_COMMIT,
    after: commit.sha,
    created: !before,
    deleted: false,
    forced: type === "force_push",
    base_ref: null,
    commits: [head],
    head_commit: head,
    pusher: { name: by.login },
  }));
  for (const thread of repo.threads) {
    const follows = thread.state === "open" && thread.pull?.branch === branch && !thread.pull.fork;
    if (follows) moveHead(world, thread, by, commit);
  }
}

/** Moves a pull request's branch, wherever that lives. */
export function pushTo(world: World, thread: Thread, by: User, commit: Commit): void {
  const { fork, branch, sha } = thread.pull!;
  if (!fork) return moveBranch(world, thread.repo, by, branch, commit);
  logMove(world, world.forks.get(fork.toLowerCase())!, by, branch, sha, commit.sha);
  moveHead(world, thread, by, commit);
}

export function changeBase(world: World, thread: Thread, by: User, branch: string): void {
  const pull = thread.pull!;
  const base = { ref: { from: pull.base }, sha: { from: pull.baseSha } };
  record(world, thread, by, "base_ref_changed", { from: pull.base, to: branch });
  Object.assign(pull, { base: branch, baseSha: findCommit(thread.repo, branch)!.sha });
  announce(world, thread, by, "edited", { changes: { base } });
}

function moveHead(world: World, thread: Thread, by: User, commit: Commit): void {
  const before = thread.pull!.sha;
  thread.pull!.sha = commit.sha;
  if (moveType(thread.repo, before, commit.sha) === "force_push")
    record(world, thread, by, "head_ref_force_pushed", { from: before, to: commit.sha });
  announce(world, thread, by, "synchronize", { before, after: commit.sha });
}

export function commitTo(
  world: World,
  repo: Repo,
  by: User,
  branch: string,
  changes: Files,
  message?: string,
) {
  const commit = makeCommit(world, repo, findCommit(repo, branch) ?? findCommit(repo), changes, message);
  moveBranch(world, repo, by, branch, commit);
  return commit;
}

export function pullChanges({ repo, pull }: Thread): Files {
  return difference(mergeBase(repo, pull!.baseSha, pull!.sha), repo.commits.get(pull!.sha)!);
}

export function merge(world: World, thread: Thread, by: User): Commit {
  thread.pull!.merged = true;
  const commit = commitTo(world, thread.repo, by, thread.pull!.base, pullChanges(thread), thread.title);
  thread.repo.activity.at(-1)!.type = "pr_merge";
  record(world, thread, by, "merged");
  setState(world, thread, by, "closed");
  return commit;
}
