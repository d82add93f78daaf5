// A commit has one shape in the git data API, and another around that everywhere else.
import { hash } from "node:crypto";
import { addressJson, stamp } from "../shapes.ts";
import { fullName, type Commit, type Repo } from "../state.ts";
import type { World } from "../world.ts";

export function saveTree(world: World, files: Record<string, string>): string {
  const sha = hash("sha1", JSON.stringify(files));
  world.trees.set(sha, files);
  return sha;
}

export const commitLinks = (repo: Repo, sha: string) => ({
  ...addressJson(repo, `git/commits/${sha}`),
  sha,
  html_url: `https://github.com/${fullName(repo)}/commit/${sha}`,
});

export function gitCommitJson(world: World, repo: Repo, { sha, message, parent, files, author }: Commit) {
  const tree = saveTree(world, files);
  const by = { name: "Someone", email: "someone@example.com", ...author, date: stamp(world.now()) };
  return {
    ...commitLinks(repo, sha),
    message,
    author: by,
    committer: by,
    tree: { sha: tree, url: addressJson(repo, `git/trees/${tree}`).url },
    parents: parent ? [commitLinks(repo, parent)] : [],
    verification: { verified: false, reason: "unsigned", signature: null, payload: null, verified_at: null },
  };
}

export function commitJson(world: World, repo: Repo, given: Commit) {
  const { parents, ...commit } = gitCommitJson(world, repo, given);
  return {
    ...commitLinks(repo, given.sha),
    comments_url: addressJson(repo, `commits/${given.sha}/comments`).url,
    commit: { ...commit, comment_count: 0 },
    author: null,
    committer: null,
    parents,
  };
}
