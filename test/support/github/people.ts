import * as git from "./git.ts";
import { installationJson, teamJson, userJson } from "./shapes.ts";
import type { Comment, Files, Fork, Org, Role, Thread, Visibility } from "./state.ts";
import type { World } from "./world.ts";
import * as threads from "./threads.ts";
import type { Answer, Delivery, Webhooks } from "./webhooks.ts";

type ThreadRef = string | { ref: string };
type CommentRef = number | { id: number };
type Opening = threads.Wording & { labels?: string[] };
type PullOpening = Opening & { files?: Files; fork?: boolean | Fork["state"] };
type Place = { commit?: string; path?: string; line?: number };

/** The answer to an action's webhook; to the last one, where it caused several. */
export type Outcome<T = object> = Answer & T & { answers: Answer[]; deliveries: Delivery[] };

const ofThread = ({ ref, number, id, pull }: Thread) => ({ ref, number, id, sha: pull?.sha });
const ofComment = ({ id, thread }: Comment) => ({ id, ref: thread.ref });

/** What one person can do. Nobody's rights are checked, since Airlock must not rely on them. */
export function person(world: World, webhooks: Webhooks, login: string) {
  const me = world.user(login);

  /** The state has changed by the time the action returns its promise. */
  function action<A extends unknown[], T>(change: (...args: A) => T) {
    return (...args: A) => {
      const [result, deliveries] = webhooks.catch(() => change(...args));
      return webhooks.post(deliveries).then((answers) => {
        return { status: 0, body: "", ...answers.at(-1), ...result, answers, deliveries } as Outcome<
          T extends object ? T : object
        >;
      });
    };
  }

  function onThread<A extends unknown[], T>(change: (thread: Thread, ...args: A) => T) {
    return action((target: ThreadRef, ...args: A) => {
      const thread = world.thread(target);
      const result = change(thread, ...args);
      return { ...ofThread(thread), ...result };
    });
  }

  function open(type: Thread["type"]) {
    return action((repo: string, given: Opening = {}) =>
      ofThread(
        threads.openThread(world, world.repo(repo), me, type, { body: "It does not turn.", ...given }),
      ),
    );
  }

  function membership(change: "added" | "removed") {
    return action((team: string, login: string) => {
      const [owner, slug] = team.split("/") as [string, string];
      const [org, member] = [world.org(owner), world.user(login)];
      if (!org.teams.has(slug)) org.teams.set(slug, { id: world.nextId(), members: new Set() });
      const { id, members } = org.teams.get(slug)!;
      members[change === "added" ? "add" : "delete"](member);
      if (change === "added" && !org.members.has(member)) org.members.set(member, "member");
      world.emit("membership", org, null, me, () => {
        return { action: change, scope: "team", member: userJson(member), team: teamJson(id, slug) };
      });
    });
  }

  function announceInstallation(org: Org, action: string) {
    world.emit("installation", org, null, me, () => ({ action, installation: installationJson(world, org) }));
  }

  return {
    createRepo: action((name: string, given: { visibility?: Visibility; files?: Files } = {}) => {
      const [owner, bare] = name.split("/") as [string, string];
      const repo = git.createRepo(world, world.org(owner), bare, given.visibility ?? "public");
      world.emit("repository", repo.org, repo, me, () => ({ action: "created" }));
      return { sha: given.files && git.commitTo(world, repo, me, repo.defaultBranch, given.files).sha };
    }),
    setVisibility: action((name: string, visibility: Visibility) => {
      const repo = world.repo(name);
      repo.visibility = visibility;
      const action = visibility === "public" ? "publicized" : "privatized";
      world.emit("repository", repo.org, repo, me, () => ({ action }));
    }),
    renameRepo: action((name: string, to: string) => {
      const repo = world.repo(name);
      const changes = { repository: { name: { from: repo.name } } };
      repo.name = to;
      // The old name stays in the map, as GitHub goes on answering to it.
      world.repos.set(`${repo.org.login}/${to}`.toLowerCase(), repo);
      world.emit("repository", repo.org, repo, me, () => ({ action: "renamed", changes }));
    }),
    renameOrg: action((from: string, to: string) => {
      const org = Object.assign(world.org(from), { login: to });
      for (const accounts of [world.orgs, world.users]) {
        accounts.delete(from.toLowerCase());
        accounts.set(to.toLowerCase(), org);
      }
      // Its repos answer to the old name too, until a new account takes that and makes its own.
      for (const repo of new Set(world.repos.values()))
        if (repo.org === org) world.repos.set(`${to}/${repo.name}`.toLowerCase(), repo);
      world.emit("organization", org, null, me, () => ({ action: "renamed", changes: { login: { from } } }));
    }),
    deleteRepo: action((name: string) => {
      const repo = world.repo(name);
      for (const [key, each] of world.repos) if (each === repo) world.repos.delete(key);
      world.emit("repository", repo.org, repo, me, () => ({ action: "deleted" }));
    }),
    commit: action((name: string, files: Files, branch?: string) => {
      const repo = world.repo(name);
      return { sha: git.commitTo(world, repo, me, branch ?? repo.defaultBranch, files).sha };
    }),

    openIssue: open("Issue"),
    openDiscussion: open("Discussion"),
    openPull: action((name: string, given: PullOpening = {}) => {
      const repo = world.repo(name);
      const { files = { "change.txt": "one" }, fork = !repo.org.members.has(me) } = given;
      const base = git.findCommit(repo) ?? git.makeCommit(world, repo, undefined, {});
      repo.branches.set(repo.defaultBranch, base.sha);
      const head = git.makeCommit(world, repo, base, files);
      const branch = `change-${repo.threads.length + 1}`;
      if (!fork) git.moveBranch(world, repo, me, branch, head);
      const pull = {
        branch,
        sha: head.sha,
        base: repo.defaultBranch,
        baseSha: base.sha,
        fork: fork && git.branchFork(world, repo, me, fork === true ? "public" : fork, branch, head),
        merged: false,
      };
      return ofThread(threads.openThread(world, repo, me, "PullRequest", { body: "A fix.", ...given, pull }));
    }),
    push: onThread((thread, files: Files = { "change.txt": String(world.nextId()) }) => {
      const { repo, pull } = thread;
      git.pushTo(world, thread, me, git.makeCommit(world, repo, repo.commits.get(pull!.sha), files));
    }),
    forcePush: onThread((thread, to: Files | string = { "change.txt": String(world.nextId()) }) => {
      const { repo, pull } = thread;
      const base = repo.commits.get(pull!.baseSha);
      git.pushTo(
        world,
        thread,
        me,
        typeof to === "string" ? repo.commits.get(to)! : git.makeCommit(world, repo, base, to),
      );
    }),
    changeBase: onThread((thread, branch: string) => git.changeBase(world, thread, me, branch)),
    merge: onThread((thread) => ({ sha: git.merge(world, thread, me).sha })),

    edit: onThread((thread, wording: threads.Wording) => threads.editThread(world, thread, me, wording)),
    label: onThread((thread, ...names: string[]) => {
      for (const name of names) threads.setLabel(world, thread, me, name, true);
    }),
    unlabel: onThread((thread, name: string) => threads.setLabel(world, thread, me, name, false)),
    assign: onThread((thread, who: string = login) => threads.assign(world, thread, me, world.user(who))),
    close: onThread((thread, reason?: string) => threads.setState(world, thread, me, "closed", reason)),
    reopen: onThread((thread) => threads.setState(world, thread, me, "open")),
    lock: onThread((thread) => threads.lock(world, thread, me)),
    deleteIssue: onThread((thread) => threads.removeIssue(world, thread, me, "deleted")),
    transfer: onThread((thread, to: string) => ofThread(threads.transfer(world, thread, me, world.repo(to)))),

    comment: onThread((thread, body: string) => ofComment(threads.addComment(world, thread, me, body))),
    review: onThread((thread, body: string | null, state: string = "commented", { commit }: Place = {}) =>
      ofComment(
        threads.addComment(world, thread, me, body, "PullRequestReview", { state, commitId: commit }),
      ),
    ),
    reviewComment: onThread((thread, body: string, { commit, path = "change.txt", line = 1 }: Place = {}) =>
      ofComment(
        threads.addComment(world, thread, me, body, "PullRequestReviewComment", {
          commitId: commit,
          path,
          line,
        }),
      ),
    ),
    reply: action((target: CommentRef, body: string) => {
      const to = world.comment(target);
      const { thread, type, commitId, path, line, replyTo = to } = to;
      return ofComment(threads.addComment(world, thread, me, body, type, { commitId, path, line, replyTo }));
    }),
    minimize: action((target: CommentRef, reason: string = "spam") =>
      threads.minimize(world, world.comment(target), me, reason),
    ),
    /** Resolves the conversation that this review comment began. */
    resolve: action((target: CommentRef) => {
      world.comment(target).resolved = true;
    }),
    unminimize: action((target: CommentRef) => threads.minimize(world, world.comment(target), me, undefined)),
    deleteRevision: action((target: CommentRef, revision: number) =>
      threads.deleteRevision(world, world.comment(target), revision),
    ),
    editComment: action((target: CommentRef, body: string) =>
      threads.editComment(world, world.comment(target), me, body),
    ),
    deleteComment: action((target: CommentRef) => threads.deleteComment(world, world.comment(target), me)),

    setCollaborator: action((name: string, login: string, role: Role | null) => {
      const [repo, user] = [world.repo(name), world.user(login)];
      const change = role ? (repo.collaborators.has(user) ? "edited" : "added") : "removed";
      const permission = { from: repo.collaborators.get(user), to: role };
      if (role) repo.collaborators.set(user, role);
      else repo.collaborators.delete(user);
      world.emit("member", repo.org, repo, me, () => ({
        action: change,
        member: userJson(user),
        ...(change === "edited" && { changes: { permission } }),
      }));
    }),
    addTeamToRepo: action((name: string, slug: string, role: Role) => {
      const repo = world.repo(name);
      const team = repo.org.teams.get(slug)!;
      team.repos = new Map(team.repos).set(repo, role);
      world.emit("team", repo.org, repo, me, () => ({
        action: "added_to_repository",
        team: teamJson(team.id, slug),
      }));
    }),
    addToTeam: membership("added"),
    removeFromTeam: membership("removed"),
    removeFromOrg: action((owner: string, login: string) => {
      const [org, user] = [world.org(owner), world.user(login)];
      for (const { members } of [org, ...org.teams.values()]) members.delete(user);
      const membership = { user: userJson(user), role: "member", state: "inactive" };
      world.emit("organization", org, null, me, () => ({ action: "member_removed", membership }));
    }),
    install: action((owner: string, selected: string[] | null = null) => {
      const org = Object.assign(world.org(owner), { installation: world.nextId(), selected });
      announceInstallation(org, "created");
    }),
    uninstall: action((owner: string) => {
      announceInstallation(world.org(owner), "deleted");
      world.org(owner).installation = null;
    }),
  };
}
