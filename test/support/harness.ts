/**
 * The real server, store and sandbox in this process, installed on the GitHub stand-in.
 *
 *   const world = await startWorld({ files: { "rules.yml": "…" } });   // over the files of `configFiles`
 *   const issue = await world.outsider.openIssue(WIDGETS, { title, body });
 *   await world.settle();             // until no webhook is in flight and no job is due
 *   await world.advance(61_000);      // moves the clock of both sides, then settles
 *   world.held()  world.orders()  world.logs  await world.rows("items")  await world.api("status")
 *
 * ada is a trusted maintainer, grace a contributor. The lane `code` is a workflow, and `triage` posts to
 * `world.receiver`. In a test, `useWorlds()` gives a `startWorld` that cleans up by itself.
 */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Parts, wire } from "../../src/wire.ts";
import { callCli } from "./call-cli.ts";
import { createDatabase, runSql } from "./database.ts";
import { type GitHubOptions, startGitHub } from "./github/index.ts";
import { startReceiver } from "./receiver.ts";
import { runCli } from "./run-cli.ts";
import { SHARED_THREADS } from "./threads.ts";

export const WIDGETS = "acme/widgets";
export const CONFIG = "acme/airlock-config";
export const DESK = "acme/airlock-quarantine";
export const LANE_SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
export const RECIPE = readFileSync(new URL("../../rules/public-mirror.yml", import.meta.url), "utf8");
export const TABLES = [
  "notes",
  "claims",
  "deliveries",
  "parts",
  "approvals",
  "items",
  "orders",
  "receipts",
  "issues",
  "writes",
  "turns",
  "jobs",
];

/** Outside Vitest, as in the benchmark and the demo, each command gets a process. */
const cli = "vi" in globalThis ? callCli : runCli;

const WORKFLOW = `on: { workflow_dispatch: { inputs: { work_order: { required: true } } } }
jobs: { agent: { runs-on: ubuntu-latest, steps: [{ run: "true" }] } }
`;

export interface WorldOptions {
  /** More of airlock.yml. In it and in `files`, RECEIVER stands for the receiver's address. */
  settings?: string;
  /** More entries under `lanes`, one a line. */
  lanes?: string[];
  /** Null leaves a file out. */
  files?: Record<string, string | null>;
  env?: Record<string, string>;
  github?: GitHubOptions;
  parts?: Parts;
  /** A PostgreSQL server, or "" for SQLite. Default: AIRLOCK_TEST_POSTGRES. */
  postgres?: string;
  /** False sets everything up but starts no server. */
  start?: boolean;
}

export type World = Awaited<ReturnType<typeof startWorld>>;

export async function startWorld(options: WorldOptions = {}) {
  let offset = 0;
  const now = () => Date.now() + offset;
  const orgs = options.github?.orgs ?? { acme: { members: ["grace", "linus"] } };
  const owners = Array.isArray(orgs) ? orgs : Object.keys(orgs);
  const github = await startGitHub({ users: ["grace", "linus"], ...options.github, orgs, now });
  const receiver = await startReceiver();
  const databases = [await createDatabase(options.postgres)];
  const logs: string[] = [];
  const ada = github.as("ada");

  /** The three files, as `options` change them. */
  function configFiles({ settings = "", lanes = [], files }: WorldOptions = {}): Record<string, string> {
    const all = {
      "airlock.yml": `version: 1
trackers: { widgets: "https://git.example.com/acme/widgets" }
lanes:
  code: { type: workflow_dispatch, repo: agents, workflow: code.yml }
  triage: { type: http, url: "RECEIVER/triage", secret: TRIAGE }
${lanes.map((lane) => `  ${lane}\n`).join("")}${settings}
`,
      "trust.yml": "github:\n  trusted_actors: { logins: [ada], contributors: [grace] }\n",
      "rules.yml": RECIPE,
      ...files,
    };
    return Object.fromEntries(
      Object.entries(all).flatMap(([path, text]) =>
        text === null ? [] : [[path, text.replaceAll("RECEIVER", receiver.url)]],
      ),
    );
  }

  const env: Record<string, string> = {
    ...github.env,
    HOST: "127.0.0.1",
    PORT: "0",
    LOG_LEVEL: "trace",
    DATABASE_URL: databases[0]!.url,
  };
  Object.assign(env, { AIRLOCK_OWNERS: owners.join(","), AIRLOCK_ALLOW_PRIVATE_HOSTS: "127.0.0.1" });
  for (const owner of owners) {
    const admin = github.as([...github.org(owner).members].find(([, role]) => role === "admin")![0].login);
    await admin.createRepo(`${owner}/airlock-config`, { visibility: "private", files: configFiles(options) });
    await admin.createRepo(`${owner}/airlock-quarantine`, { visibility: "private" });
    await admin.createRepo(`${owner}/agents`, {
      visibility: "private",
      files: { ".github/workflows/code.yml": WORKFLOW },
    });
    await admin.createRepo(`${owner}/widgets`);
    env[`AIRLOCK_SECRET__${owner.toUpperCase()}__TRIAGE`] = LANE_SECRET;
  }
  Object.assign(env, options.env);

  let airlock: Awaited<ReturnType<typeof wire>> | undefined;
  const world = {
    github,
    receiver,
    env,
    logs,
    now,
    ada,
    outsider: github.as("newcomer"),
    url: "",
    get services() {
      return airlock!.services;
    },

    /** Points GitHub's webhooks at a server. */
    use(url: string) {
      world.url = url;
      github.webhookUrl = `${url}/api/github/webhooks`;
    },
    async start(parts = options.parts) {
      const logTo = { write: (line: string) => void logs.push(line) };
      airlock = await wire(env, { now, logTo, ...SHARED_THREADS, ...parts });
      world.use(await airlock.serve());
      await world.settle();
    },
    /** Until the next start, GitHub logs its webhooks as failed. */
    async stop() {
      await airlock?.stop();
      airlock = undefined;
    },
    async loseDatabase() {
      await world.stop();
      databases.push(await createDatabase(options.postgres));
      env.DATABASE_URL = databases.at(-1)!.url;
      await world.start();
    },
    async close() {
      github.webhookUrl = undefined;
      github.clearFaults();
      await world.stop();
      receiver.close();
      await github.close();
      for (const database of databases) await database.drop();
    },

    async settle() {
      for (let seen = -1; seen !== github.requests.length + github.attempts.length;) {
        seen = github.requests.length + github.attempts.length;
        await github.idle();
        await airlock?.idle();
      }
    },
    /** Moves the clock, and does not wait. */
    skip: (ms: number) => void (offset += ms),
    async advance(ms: number) {
      await world.settle();
      offset += ms;
      await world.settle();
    },
    /** Commits the config with these changes to the defaults. */
    async configure(changes: WorldOptions) {
      const commit = await ada.commit(CONFIG, configFiles(changes));
      await world.settle();
      return commit;
    },
    configFiles,

    /** Quarantine issues for threads, oldest first. */
    held: (desk = DESK) => github.issues(desk).filter(({ title }) => title.startsWith("Held:")),
    /** What the owner is being told. */
    told: (repo = CONFIG) =>
      github
        .issues(repo)
        .filter(({ state }) => state === "open")
        .map(({ body }) => body)
        .join("\n"),
    /** Dispatched workflows, then what the lane `triage` received. */
    orders: (): any[] => [
      ...github.orders(),
      ...receiver.requests.filter(({ path }) => path === "/triage").map(({ body }) => JSON.parse(body)),
    ],
    rows: (table: string) => runSql(env.DATABASE_URL!, `select * from ${table}`),
    /** Every stored value, as text. */
    async dump() {
      const rows = (await Promise.all(TABLES.map((table) => world.rows(table)))).flat();
      return rows.flatMap((row) => Object.values(row).map(String)).join("\n");
    },
    async api(path: string, { login = "ada", owner = "acme" } = {}) {
      const headers = { authorization: `Bearer ${github.token(login)}` };
      const response = await fetch(`${world.url}/api/tenants/${owner}/${path}`, { headers });
      return { status: response.status, body: (await response.json()) as any };
    },
    cli(args: string[], login = "ada") {
      const { GHE_HOST, GHE_PROTOCOL } = env;
      return cli(args, {
        env: {
          GHE_HOST,
          GHE_PROTOCOL,
          GITHUB_TOKEN: github.token(login),
          AIRLOCK_URL: world.url,
          AIRLOCK_OWNER: "acme",
        },
      });
    },
  };
  if (options.start !== false) await world.start();
  return world;
}

/** For a test file: each test's worlds are closed after it. */
export function useWorlds(): typeof startWorld {
  const worlds: World[] = [];
  afterEach(async () => {
    for (const world of worlds.splice(0)) await world.close();
  });
  return async (options) => {
    worlds.push(await startWorld(options));
    return worlds.at(-1)!;
  };
}

/** For what happens in another process. */
export async function until<T>(probe: () => T | Promise<T>, patience = 20_000): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + patience; Date.now() < deadline; await sleep(20)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`not within ${patience} ms: ${String(probe)}`);
}
