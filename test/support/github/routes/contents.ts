import { roleIn } from "../access.ts";
import { blobSha, commitTo, findCommit, makeCommit, moveBranch, withChanges } from "../git.ts";
import { addressJson, repoJson } from "../shapes.ts";
import { found, Refusal, validate, type Repo } from "../state.ts";
import type { World } from "../world.ts";
import { commitJson, commitLinks, gitCommitJson, saveTree } from "./commits.ts";
import { Reply, repoRoute, type Call } from "./route.ts";

const refJson = (repo: Repo, branch: string, sha: string) => ({
  ...addressJson(repo, `git/refs/heads/${branch}`),
  ref: `refs/heads/${branch}`,
  object: { type: "commit", sha, url: commitLinks(repo, sha).url },
});

function treeJson(world: World, repo: Repo, files: Record<string, string>, recursive = false) {
  const paths = Object.keys(files).flatMap((path) =>
    path.split("/").map((_, depth, parts) => parts.slice(0, depth + 1).join("/")),
  );
  const below = (folder: string) =>
    Object.entries(files).flatMap(([path, text]) =>
      path.startsWith(`${folder}/`) ? [[path.slice(folder.length + 1), text]] : [],
    );
  const tree = [...new Set(paths)]
    .filter((path) => recursive || !path.includes("/"))
    .map((path) => {
      if (!(path in files))
        return { path, type: "tree", mode: "040000", sha: saveTree(world, Object.fromEntries(below(path))) };
      const { sha, size } = entryJson(path, files[path]);
      world.blobs.set(sha, files[path]!);
      return { path, type: "blob", mode: repo.modes?.[path] ?? "100644", sha, size };
    });
  return { sha: saveTree(world, files), tree, truncated: false };
}

function entryJson(path: string, text: string | undefined) {
  const type = text === undefined ? "dir" : "file";
  return {
    type,
    name: path.split("/").at(-1),
    path,
    sha: blobSha(text ?? path),
    size: Buffer.byteLength(text ?? ""),
  };
}

const base64 = (text: string) =>
  Buffer.from(text)
    .toString("base64")
    .replace(/.{1,60}/g, "$&\n");

function notEmpty(repo: Repo): void {
  if (repo.branches.size === 0) throw new Refusal(409, "Git Repository is empty.");
}

/** GitHub hides a refused change to a workflow behind a 404. */
function mayWrite({ caller }: Call, paths: string[]): void {
  const allowed = caller.kind === "user" && caller.scopes.includes("workflow");
  found(allowed || !paths.some((path) => path.startsWith(".github/workflows/")));
}

function getContents(repo: Repo, { params, query, accept }: Call) {
  const { files } = found(findCommit(repo, query.ref));
  const path = (params.path ?? "").replace(/\/$/, "");
  if (Object.hasOwn(files, path)) {
    const text = files[path]!;
    if (accept.includes("raw")) return new Reply(200, text, { "content-type": "text/plain; charset=utf-8" });
    const entry = entryJson(path, text);
    if (entry.size > 2 ** 20) return { ...entry, encoding: "none", content: "" };
    return { ...entry, encoding: "base64", content: base64(text) };
  }
  const prefix = path && `${path}/`;
  const below = Object.keys(files).filter((name) => name.startsWith(prefix));
  const children = new Set(below.map((name) => prefix + name.slice(prefix.length).split("/")[0]));
  found(children.size > 0);
  return [...children].sort().map((child) => entryJson(child, files[child]));
}

function putContents(repo: Repo, call: Call) {
  const { world, by, body } = call;
  const [path, branch] = [call.params.path!, body.branch ?? repo.defaultBranch];
  found(repo.branches.size === 0 || repo.branches.has(branch));
  mayWrite(call, [path]);
  const old = findCommit(repo, branch)?.files[path];
  validate(body.message && typeof body.content === "string", "message");
  validate(old === undefined || body.sha, "sha", "missing_field");
  if (old !== undefined && body.sha !== blobSha(old))
    throw new Refusal(409, `${path} does not match ${body.sha}`);
  const text = Buffer.from(body.content, "base64").toString();
  const commit = commitTo(world, repo, by, branch, { [path]: text }, body.message);
  return new Reply(old === undefined ? 201 : 200, {
    content: entryJson(path, text),
    commit: gitCommitJson(world, repo, commit),
  });
}

export const CONTENT_ROUTES = [
  repoRoute("GET", "metadata", (repo, { caller }) => {
    const role = roleIn(repo, caller);
    const pull = caller.kind === "user";
    return {
      ...repoJson(repo),
      permissions: { admin: role === "admin", push: !!role && role !== "read", pull },
    };
  }),
  repoRoute("GET /contents/*path", "contents", getContents),
  repoRoute("PUT /contents/*path", "contents", putContents),
  repoRoute("GET /branches/*branch", "contents", (repo, { params: { branch = "" } }) => ({
    name: branch,
    commit: { sha: found(repo.branches.get(branch)) },
    protected: repo.protectedBranches.has(branch) || repo.rules.has(branch),
    protection: { enabled: repo.protectedBranches.has(branch) },
  })),
  repoRoute(
    "GET /rules/branches/*branch",
    "metadata",
    (repo, { params }) => repo.rules.get(params.branch!) ?? [],
  ),
  repoRoute("GET /commits/*ref", "contents", (repo, { world, params, accept }) => {
    notEmpty(repo);
    const commit = findCommit(repo, params.ref);
    if (!commit) throw new Refusal(422, "No commit found for SHA");
    if (!accept.includes(".sha")) return commitJson(world, repo, commit);
    return new Reply(200, commit.sha, { "content-type": "application/vnd.github.v3.sha; charset=utf-8" });
  }),
  repoRoute("GET /git/ref/*ref", "contents", (repo, { params }) => {
    notEmpty(repo);
    const branch = found(/^heads\/(.+)/.exec(params.ref!))[1]!;
    return refJson(repo, branch, found(repo.branches.get(branch)));
  }),
  repoRoute("POST /git/refs", "contents", (repo, { world, by, body }) => {
    const branch = /^refs\/heads\/(.+)/.exec(body.ref)?.[1] ?? "";
    validate(branch && repo.commits.has(body.sha), "ref");
    if (repo.branches.has(branch)) throw new Refusal(422, "Reference already exists");
    moveBranch(world, repo, by, branch, repo.commits.get(body.sha)!);
    return refJson(repo, branch, body.sha);
  }),
  repoRoute("PATCH /git/refs/*ref", "contents", (repo, { world, by, body, params }) => {
    const [branch, commit] = [params.ref!.replace(/^heads\//, ""), repo.commits.get(body.sha)];
    validate(commit && repo.branches.has(branch), "ref");
    validate(body.force || commit!.parent === repo.branches.get(branch), "sha");
    moveBranch(world, repo, by, branch, commit!);
    return refJson(repo, branch, body.sha);
  }),
  repoRoute("DELETE /git/refs/*ref", "contents", (repo, { params }) => {
    validate(repo.branches.delete(params.ref!.replace(/^heads\//, "")), "ref");
    return new Reply(204);
  }),
  repoRoute("GET /git/commits/:sha", "contents", (repo, { world, params }) =>
    gitCommitJson(world, repo, found(repo.commits.get(params.sha!))),
  ),
  repoRoute("GET /git/trees/*ref", "contents", (repo, { world, params, query }) => {
    notEmpty(repo);
    const files = found(findCommit(repo, params.ref)?.files ?? world.trees.get(params.ref!));
    return treeJson(world, repo, files, Boolean(query.recursive));
  }),
  repoRoute("GET /git/blobs/:sha", "contents", (repo, { world, params: { sha } }) => {
    found(world.blobs.has(sha!));
    const text = world.blobs.get(sha!)!;
    return {
      ...addressJson(repo, `git/blobs/${sha}`),
      sha,
      size: Buffer.byteLength(text),
      encoding: "base64",
      content: base64(text),
    };
  }),
  repoRoute("POST /git/trees", "contents", (repo, call) => {
    const { world, body } = call;
    notEmpty(repo);
    const changes = Object.fromEntries(body.tree.map((entry: any) => [entry.path, entry.content ?? null]));
    mayWrite(call, Object.keys(changes));
    for (const { path, mode, content } of body.tree)
      if (content !== undefined) (repo.modes ??= {})[path] = mode;
    const base = body.base_tree ? found(world.trees.get(body.base_tree)) : {};
    for (const { path, sha, content } of body.tree) {
      validate((sha === undefined) !== (content === undefined), "tree");
      validate(sha !== null || path in base, "tree");
    }
    return treeJson(world, repo, withChanges(base, changes));
  }),
  repoRoute("POST /git/commits", "contents", (repo, { world, body }) => {
    validate(world.trees.has(body.tree), "tree");
    const commit = makeCommit(world, repo, repo.commits.get(body.parents?.[0]), {}, body.message);
    return gitCommitJson(world, repo, Object.assign(commit, { files: world.trees.get(body.tree)! }));
  }),
];
