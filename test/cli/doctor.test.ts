import { once } from "node:events";
import { createServer } from "node:http";
import { examine } from "../../src/cli/doctor/examine.ts";
import { scaffold } from "../../src/cli/init/scaffold.ts";
import { callCli } from "../support/call-cli.ts";
import { startGitHub, type GitHub } from "../support/github/index.ts";
import { runCli } from "../support/run-cli.ts";
import { sandbox } from "../support/threads.ts";

const [CONFIG, AGENTS, QUARANTINE] = [
  "acme/airlock-config",
  "acme/airlock-agents",
  "acme/airlock-quarantine",
];
const CODE = ".github/workflows/code.yml";
const made = scaffold("public-mirror", ["ada"]);
let github: GitHub;

const ada = () => github.as("ada");
const trust = (actors: string) =>
  ada().commit(CONFIG, { "trust.yml": `github: { trusted_actors: ${actors} }` });
const setting = (line: string) =>
  ada().commit(CONFIG, { "airlock.yml": `${made.config["airlock.yml"]}${line}\n` });
const lane = (value: string) =>
  ada().commit(CONFIG, {
    "airlock.yml": made.config["airlock.yml"]!.replace("lanes:\n", `lanes:\n  extra: ${value}\n`),
  });
const workflow = (on: string, step: string) => `on: ${on}\njobs:\n  a:\n    steps:\n      - ${step}\n`;
const watched = (on: string, step: string) =>
  ada().commit("acme/widgets", { ".github/workflows/a.yaml": workflow(on, step) });
const ruled = (type: string, parameters?: object) =>
  github.repo(CONFIG).rules.set("main", [{ type, parameters }]);
const delivered = (status: number) => {
  const delivery = github.sign("ping", {});
  github.attempts.push({ id: 1n, delivery, at: Date.now(), status, redelivery: false });
};

async function findings(env = {}) {
  const all = await examine({ ...github.env, ...env }, undefined, sandbox.vet);
  return all.filter(({ level }) => level !== "ok");
}

beforeEach(async () => {
  github = await startGitHub({
    orgs: { acme: { teams: { maintainers: ["bo"] } }, other: {} },
    users: ["grace"],
  });
  github.hold();
  github.webhookUrl = `${github.url}/api/github/webhooks`;
  await ada().createRepo(CONFIG, { visibility: "private", files: made.config });
  await ada().createRepo(AGENTS, { visibility: "private", files: made.agents });
  await ada().createRepo(QUARANTINE, { visibility: "private" });
  await ada().createRepo("acme/widgets");
  ruled("pull_request", { required_approving_review_count: 1 });
});
afterEach(() => github.close());

test("what init makes is healthy, and doctor changes nothing", async () => {
  const { code, stdout } = await runCli(["doctor"], { env: github.env });
  expect([code, stdout]).toEqual([0, expect.stringContaining("0 problems, 0 warnings.")]);
  const writes = github.requests.filter(
    ({ method, path }) => method !== "GET" && !path.endsWith("/access_tokens"),
  );
  expect(writes).toEqual([]);
});

test("a problem gives exit code 1 and a fix, also without credentials", async () => {
  const { code, stdout } = await callCli(["doctor", "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { ok: false, findings: [{ check: "credentials", fix: expect.stringContaining("airlock setup") }] },
  ]);
});

// prettier-ignore
const CASES: [check: string, level: string, message: string, spoil: () => unknown][] = [
  ["app", "problem", "lacks the permissions checks: write", () => (github.app.permissions.checks = "read")],
  ["app", "problem", "not subscribed to repository", () => github.app.events.pop()],
  ["app", "warning", "not subscribed to member, so `permission`", () => (github.app.events = github.app.events.filter((event) => event !== "member"))],
  ["trust", "warning", "no one can act for all repos", () => trust("{ permission: write }")],
  ["trust", "problem", "who may write to acme/widgets", () => github.fail({ path: "/collaborators", status: 403 })],
  ["app", "warning", "discussions: write, so a discussion gets no receipt", () => (github.app.permissions.discussions = "read")],
  ["app", "problem", "lacks the permissions discussions: write", () => delete github.app.permissions.discussions],
  ["installation", "warning", "has not accepted discussions: write, so a discussion", () => (github.org("acme").granted = { ...github.app.permissions, discussions: "read" })],
  ["config", "problem", 'unknown member ".relase"', () => ada().commit(CONFIG, { "rules.yml": made.config["rules.yml"]!.replace("expr: .release !=", "expr: .relase !=") })],
  ["app", "warning", "never uses: administration", () => (github.app.permissions.administration = "write")],
  ["webhook", "problem", "does not lead to Airlock", () => (github.webhookUrl = github.url)],
  ["webhook", "problem", "the answer 401", () => delivered(401)],
  ["webhook", "problem", "no answer", () => delivered(0)],
  ["installation", "problem", "not installed on acme", () => ada().uninstall("acme")],
  ["installation", "problem", "not accepted checks: write", () => (github.org("acme").granted = { ...github.app.permissions, checks: "read" })],
  ["config", "problem", "not installed on it", () => (github.org("acme").selected = ["widgets"])],
  ["config", "problem", "rules.yml:1:", () => ada().commit(CONFIG, { "rules.yml": "rules: [{ id: a, expr: '(', action: { drop: true } }]" })],
  ["config", "warning", "allow_all", () => trust("{ allow_all: true }")],
  ["protection", "warning", "without a review", () => github.repo(CONFIG).rules.clear()],
  ["protection", "warning", "without a review", () => ruled("deletion")],
  ["protection", "warning", "without a review", () => ruled("pull_request", { required_approving_review_count: 0 })],
  ["protection", "warning", "without a review: anyone", () => github.fail({ path: "/rules/branches", status: 403 })],
  ["protection", "warning", "is public", () => ada().setVisibility(CONFIG, "public")],
  ["quarantine", "problem", "is internal", () => ada().setVisibility(QUARANTINE, "internal")],
  ["quarantine", "problem", "issues turned off", () => (github.repo(QUARANTINE).issuesOff = true)],
  ["lanes", "problem", "there is no .github/workflows/code.yml", () => ada().commit(AGENTS, { [CODE]: null })],
  ["lanes", "problem", "is disabled", () => (github.repo(AGENTS).disabledWorkflows = ["code.yml"])],
  ["lanes", "problem", "not valid YAML", () => ada().commit(AGENTS, { [CODE]: "on: [" })],
  ["lanes", "problem", "does not declare the input", () => ada().commit(AGENTS, { [CODE]: "on: workflow_dispatch" })],
  ["lanes", "problem", "requires the input model", () => ada().commit(AGENTS, { [CODE]: "on: { workflow_dispatch: { inputs: { work_order: , model: { required: true } } } }" })],
  ["lanes", "problem", "pastes the order into a script", () => ada().commit(AGENTS, { [CODE]: `${made.agents[CODE]}      - run: echo \${{ fromJSON(inputs.work_order).content.title }}\n` })],
  ["lanes", "problem", "listens for docs", () => lane("{ type: repository_dispatch, repo: airlock-agents, event_type: docs }")],
  ["lanes", "problem", "acme/nowhere does not exist", () => lane("{ type: issue, repo: nowhere }")],
  ["lanes", "warning", "acme/widgets is public", () => lane("{ type: issue, repo: widgets }")],
  ["secrets", "problem", "AIRLOCK_SECRET__ACME__FORGE is not set", () => setting("sources: { forge: { type: generic, secret: forge } }")],
  ["trust", "problem", "grace is trusted, but is not a member", () => trust("{ logins: [ada, Grace] }")],
  ["trust", "warning", "no such account", () => trust("{ logins: [ada], contributors: [grace, nobody] }")],
  ["trust", "problem", "no team admins", () => trust("{ teams: [maintainers, admins] }")],
  ["trust", "problem", "no one on GitHub", () => trust("{ logins: [] }")],
  ["trust", "problem", "could not check", () => github.fail({ path: "/members" })],
  ["workflows", "problem", "(anthropics/claude-code-action) on issues, issue_comment", () => watched("[issues, issue_comment]", "uses: anthropics/claude-code-action@v1")],
  ["workflows", "problem", "(OPENAI_API_KEY) on pull_request_target", () => watched("{ pull_request_target: }", "{ run: ./bot, env: { OPENAI_API_KEY: k } }")],
  ["workflows", "warning", "forks get no secrets", () => watched("pull_request", "run: codex exec")],
  ["workflows", "warning", "unreviewed text from issues", () => watched("issues", "run: ./bot ${{ github.event.issue.body }}")],
  ["workflows", "warning", "no repo is watched", () => ada().setVisibility("acme/widgets", "private")],
];

test.each(CASES)("%s has the %s %j, and nothing else is blamed", async (check, level, message, spoil) => {
  await spoil();
  expect(await findings()).toMatchObject([
    { check, level, message: expect.stringContaining(message), fix: expect.stringMatching(/\w/) },
  ]);
});

test("ordinary workflows, a heard dispatch and a set secret are left alone", async () => {
  await watched("issues", "uses: actions/labeler@v5 # not claude");
  await ada().commit(AGENTS, {
    ".github/workflows/docs.yml": workflow(
      "{ repository_dispatch: { types: [docs] } }",
      "run: claude ${{ github.event.client_payload.work_order.id }}",
    ),
  });
  await lane(
    "{ type: repository_dispatch, repo: airlock-agents, event_type: docs }\n  hook: { type: http, url: 'https://a.example', secret: HOOK }",
  );
  expect(await findings({ AIRLOCK_SECRET__ACME__HOOK: "s" })).toEqual([]);
});

test("each served owner is looked at by itself", async () => {
  expect(await findings({ AIRLOCK_OWNERS: "acme,other" })).toMatchObject([
    { owner: "other", check: "config" },
  ]);
});

test("a dead Jira token is a problem, and is not shown", async () => {
  const site = createServer((_, response) => response.writeHead(401).end()).listen(0, "127.0.0.1");
  await once(site, "listening");
  const connection = {
    base_url: `http://127.0.0.1:${(site.address() as any).port}`,
    email: "bot@acme.example",
    secret: "JIRA",
  };
  const driver = {
    type: "jira-poll",
    name: "jira",
    connection,
    repo: "acme/widgets",
    queries: ["project = P"],
  };
  await setting(`poll: ${JSON.stringify({ input_drivers: [driver] })}`);
  const env = { AIRLOCK_SECRET__ACME__JIRA: "dead-token", AIRLOCK_ALLOW_PRIVATE_HOSTS: "127.0.0.1" };
  const found = await findings(env).finally(() => site.close());
  expect(found.filter(({ level }) => level === "problem")).toMatchObject([
    { check: "jira", message: expect.stringMatching(/^jira: .*token/) },
  ]);
  expect(JSON.stringify(found)).not.toContain("dead-token");
});
