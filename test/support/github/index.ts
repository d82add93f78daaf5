/**
 * A stateful GitHub on 127.0.0.1: REST under /api/v3, signed webhooks, and GraphQL at /api/graphql, which
 * runs on GitHub's published schema, with its limits and cursors.
 *
 *   const github = await startGitHub({ now });          // the org acme, owned by ada, with the App installed
 *   github.webhookUrl = `${server}/api/github/webhooks`; // the server runs with github.env
 *   const ada = github.as("ada");                        // an account exists from its first mention
 *   await ada.createRepo("acme/airlock-config", { visibility: "private", files: { "airlock.yml": "…" } });
 *   await ada.createRepo("acme/widgets");
 *   const issue = await github.as("newcomer").openIssue("acme/widgets", { title, body });
 *   const { status, body } = await ada.label(issue, "agent:code");
 *
 * PEOPLE, `github.as(login)`. Each action changes the state at once and resolves with the answer to its
 * (last) webhook, `{status, body, answers, deliveries}`, plus `{ref, number, id, sha}` of what it touched.
 * THREAD is such a result, an entry of `github.issues()`, or "acme/widgets#1". COMMENT is a result or an id.
 *   createRepo(repo, {visibility, files})  setVisibility(repo, v)  renameRepo(repo, name)  deleteRepo(repo)  renameOrg(from, to)
 *   commit(repo, {path: text | null}, branch?)
 *   openIssue | openDiscussion(repo, {title, body, labels})  openPull(repo, {…, files, fork})
 *     `fork` is true for an outsider; "private" or "deleted" makes it one that the App cannot read.
 *   push(THREAD, files?)  forcePush(THREAD, files? | sha)  changeBase(THREAD, branch)  merge(THREAD)
 *   edit(THREAD, {title, body})  label(THREAD, ...names)  unlabel(THREAD, name)
 *   assign(THREAD, login?)  close | reopen | lock | deleteIssue(THREAD)  transfer(THREAD, repo): the new issue
 *   comment(THREAD, body)  review(THREAD, body, state?, {commit})  reviewComment(THREAD, body, {commit, path, line})
 *   reply(COMMENT, body), in a discussion or to a review comment  editComment(COMMENT, body)  deleteComment(COMMENT)
 *   minimize | unminimize(COMMENT)
 *   With no webhook: deleteRevision(COMMENT or a thread's result, n), where 0 is the first
 *   addToTeam | removeFromTeam("acme/maintainers", login)  removeFromOrg(org, login)
 *   setCollaborator(repo, login, role | null)  addTeamToRepo(repo, slug, role)
 *   install(org, repoNames?)  uninstall(org)
 *   To replay a recording, `github.pin({id, sha})` first chooses the next comment's id or the next commit's SHA.
 *
 * ACCOUNTS  user(login)  renameLogin(from, to)  renameApp(slug)  freeLogin(login)  claimLogin(login)  addOrg(login, {…})
 *   token(login, scopes?): members can write to all their org's repos; grant(repo, login, role) adds others.
 *
 * STATE (live objects, see state.ts)  issues(repo)  pulls(repo)  thread(THREAD)  repo(name).checkRuns  fork(name)
 *   files(repo, ref?)  org(login)  app  dispatches  orders() (the work orders in the dispatches)
 *   requests ({method, path, status, who})  rateLimitRefusals
 *
 * WEBHOOKS  The App's own writes send them too, in the background: `await idle()`.
 *   hold() keeps them back; takeHeld() returns them and ends that; send(delivery, {url}?) in any order, any number of times.
 *   lose() logs them as failed, for redelivery; resume() ends that.  attempts is the delivery log.
 *   build(() => void ada.openIssue(…)) returns the deliveries ({body, headers}) unsent.  sign(event, payload, guid?) makes any.
 *   Until webhookUrl is set, they are neither sent nor logged.
 *
 * FAULTS  const clear = fail({method, path, body, times, after, status | retryAfter | graphqlLimit | hang | drop});  clearFaults()
 */
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { parse } from "yaml";
import { Limits } from "./access.ts";
import { Faults, type Fault } from "./faults.ts";
import { findCommit } from "./git.ts";
import { person } from "./people.ts";
import { moveRun, type WorkflowRun } from "./runs.ts";
import { createApi, type LoggedRequest } from "./server.ts";
import type { Org, Role, Thread } from "./state.ts";
import { World } from "./world.ts";
import { Webhooks, type Delivery } from "./webhooks.ts";

export type { Delivery, Thread };
export type GitHub = Awaited<ReturnType<typeof startGitHub>>;

interface OrgOptions {
  /** Default: ada. */
  admins?: string[];
  members?: string[];
  teams?: Record<string, string[]>;
  installed?: boolean;
  /** What every member may do in every repo. Default: write. */
  base?: Role;
}

export interface GitHubOptions {
  /** The first one owns the App. Default: acme. */
  orgs?: string[] | Record<string, OrgOptions>;
  /** Accounts that exist before they do anything, such as those listed in trust.yml. */
  users?: string[];
  now?: () => number;
  /** False lifts the limits of 80 writes a minute and 500 an hour, 20 and 150 creations, and 5,000 requests an hour. */
  limits?: boolean;
  /** GraphQL gives LF where webhooks and REST have CRLF. */
  graphqlLf?: boolean;
  /** False is an older Enterprise Server, whose dispatch does not tell the run. */
  runDetails?: boolean;
  webhookUrl?: string;
  /** How long a webhook waits for its answer, in milliseconds. Default: GitHub's ten seconds. */
  patience?: number;
}

const MANIFEST = parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8"));
const PRIVATE_KEY = generateKeyPairSync("rsa", { modulusLength: 2048 })
  .privateKey.export({ type: "pkcs1", format: "pem" })
  .toString();

function addOrg(world: World, login: string, options: OrgOptions = {}): Org {
  const { admins = ["ada"], members = [], teams = {}, installed = true } = options;
  const org: Org = {
    id: world.nextId(),
    login,
    type: "Organization",
    members: new Map(),
    teams: new Map(),
    installation: installed ? world.nextId() : null,
    selected: null,
    base: options.base,
  };
  for (const name of [...members, ...Object.values(teams).flat()])
    org.members.set(world.user(name), "member");
  for (const name of admins) org.members.set(world.user(name), "admin");
  for (const [slug, names] of Object.entries(teams)) {
    org.teams.set(slug, { id: world.nextId(), members: new Set(names.map((name) => world.user(name))) });
  }
  world.orgs.set(login.toLowerCase(), org);
  world.users.set(login.toLowerCase(), org);
  return org;
}

export async function startGitHub(options: GitHubOptions = {}) {
  const { orgs = ["acme"], users = [], now = Date.now } = options;
  const world = new World(now);
  world.graphqlLf = options.graphqlLf ?? false;
  world.runDetails = options.runDetails ?? true;
  const [owner] = Array.isArray(orgs)
    ? orgs.map((login) => addOrg(world, login))
    : Object.entries(orgs).map(([login, given]) => addOrg(world, login, given));
  for (const login of users) world.user(login);
  world.app = {
    id: 4242,
    slug: "airlock",
    owner: owner!,
    bot: world.user("airlock[bot]"),
    permissions: { ...MANIFEST.default_permissions },
    events: [...MANIFEST.default_events],
    privateKey: PRIVATE_KEY,
    secret: randomBytes(20).toString("hex"),
  };

  const webhooks = Object.assign(new Webhooks(world), { url: options.webhookUrl });
  webhooks.patience = options.patience ?? webhooks.patience;
  const faults = new Faults();
  const limits = options.limits === false ? undefined : new Limits();
  const requests: LoggedRequest[] = [];
  const server = createApi({ world, webhooks, faults, limits, requests }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  world.url = `http://${host}`;

  const threads = (type: Thread["type"]) => (repo: string) =>
    world.repo(repo).threads.filter((thread) => thread.type === type && !thread.gone);

  function freeLogin(login: string): void {
    const user = world.user(login);
    user.deleted = true;
    world.users.delete(login.toLowerCase());
    for (const org of world.orgs.values()) {
      for (const { members } of [org, ...org.teams.values()]) members.delete(user);
    }
  }

  return {
    url: world.url,
    apiUrl: `${world.url}/api/v3`,
    env: {
      APP_ID: String(world.app.id),
      PRIVATE_KEY,
      WEBHOOK_SECRET: world.app.secret,
      GHE_HOST: host,
      GHE_PROTOCOL: "http",
    },
    get webhookUrl() {
      return webhooks.url;
    },
    set webhookUrl(url) {
      webhooks.url = url;
    },
    async close() {
      webhooks.url = undefined;
      server.close().closeAllConnections();
      await Promise.all([once(server, "close"), webhooks.idle()]);
    },

    as: (login: string) => person(world, webhooks, login),
    user: (login: string) => world.user(login),
    addOrg: (login: string, given?: OrgOptions) => addOrg(world, login, given),
    renameLogin(from: string, to: string) {
      const user = Object.assign(world.user(from), { login: to });
      world.users.delete(from.toLowerCase());
      world.users.set(to.toLowerCase(), user);
    },
    renameApp(slug: string) {
      world.users.delete(world.app.bot.login);
      world.app.slug = slug;
      world.users.set(`${slug}[bot]`, Object.assign(world.app.bot, { login: `${slug}[bot]` }));
    },
    freeLogin,
    /** A new account, with a new id, takes the login. */
    claimLogin(login: string) {
      freeLogin(login);
      return world.user(login);
    },
    token(login: string, scopes = ["repo", "workflow", "read:org"]) {
      const token = `ghp_${randomBytes(18).toString("hex")}`;
      world.tokens.set(token, { kind: "user", user: world.user(login), scopes });
      return token;
    },
    grant(repo: string, login: string, role: Role = "read") {
      world.repo(repo).collaborators.set(world.user(login), role);
    },

    deprecate: () => void (world.deprecated = true),
    unversioned: () => world.unversioned,

    pin: (next: World["pinned"]) => void (world.pinned = next),

    app: world.app,
    org: (login: string) => world.org(login),
    repo: (name: string) => world.repo(name),
    fork: (name: string) => world.forks.get(name.toLowerCase())!,
    thread: (target: string | { ref: string }) => world.thread(target),
    issues: threads("Issue"),
    pulls: threads("PullRequest"),
    files: (repo: string, ref?: string) => findCommit(world.repo(repo), ref)?.files ?? {},
    dispatches: world.dispatches,
    runs: world.runs,
    /** Starts a run, or with a conclusion ends it. */
    moveRun: (run: WorkflowRun, conclusion?: string) => moveRun(world, run, conclusion),
    /** What `actions/upload-artifact` does. */
    upload: (run: WorkflowRun, zip: Buffer, name = "result") =>
      void world.artifacts.push({ id: world.nextId(), run, name, zip, at: world.now() }),
    orders: (): any[] =>
      world.dispatches.map(({ inputs, client_payload }) =>
        inputs ? JSON.parse(inputs.work_order!) : client_payload.work_order,
      ),
    requests,
    /** To lower `requestsAnHour` or `creationsAnHour`. */
    limits: limits!,
    get rateLimitRefusals() {
      return limits?.refusals ?? 0;
    },

    attempts: webhooks.attempts,
    idle: () => webhooks.idle(),
    hold: () => void (webhooks.mode = "hold"),
    lose: () => void (webhooks.mode = "lose"),
    resume: () => void (webhooks.mode = "send"),
    takeHeld() {
      webhooks.mode = "send";
      return webhooks.held.splice(0);
    },
    send: (delivery: Delivery, to?: { url: string }) => webhooks.send(delivery, to),
    build: (actions: () => unknown) => webhooks.catch(actions)[1],
    sign: (event: string, payload: object, guid?: string) => webhooks.sign(event, payload, guid),

    fail: (fault: Fault) => faults.add(fault),
    clearFaults: () => faults.clear(),
  };
}
