// Repos, commits and branches. A fork's commits live in the base repo, where GitHub also serves them by SHA.
import { hash } from "node:crypto";
import { stamp } from "./shapes.ts";
import type { Commit, Files, Org, Repo, Thread, User, Visibility, World } from "./state.ts";
import { announce, setState } from "./threads.ts";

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
    ruledBranches: new Set(),
    commits: new Map(),
    labels: new Map(),
    threads: [],
    collaborators: new Map(),
    checkRuns: [],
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
  const sha = hash("sha1", `commit ${world.nextId()}`);
  const commit = {
    sha,
    parent: parent?.sha ?? null,
    message,
    files: withChanges(parent?.files ?? {}, changes),
  };
  repo.commits.set(sha, commit);
  return commit;
}

export function moveBranch(world: World, repo: Repo, by: User, branch: string, commit: Commit): void {
  const before = repo.commits.get(repo.branches.get(branch) ?? "");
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
    before: before?.sha ?? "0".repeat(40),
    after: commit.sha,
    created: !before,
    deleted: false,
    forced: false,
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

export function moveHead(world: World, thread: Thread, by: User, commit: Commit): void {
  const before = thread.pull!.sha;
  thread.pull!.sha = commit.sha;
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
  return difference(repo.commits.get(pull!.baseSha), repo.commits.get(pull!.sha)!);
}

export function merge(world: World, thread: Thread, by: User): Commit {
  thread.pull!.merged = true;
  const commit = commitTo(world, thread.repo, by, thread.pull!.base, pullChanges(thread), thread.title);
  setState(world, thread, by, "closed");
  return commit;
}
