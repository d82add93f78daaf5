import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callCli } from "../support/call-cli.ts";
import { canariesIn, plantChanges, plantPast } from "../support/jira/canaries.ts";
import { checkEvent } from "../support/jira/events.ts";
import { type JiraStandIn, startJira } from "../support/jira/index.ts";
import { runCli } from "../support/run-cli.ts";

let jira: JiraStandIn;
let folder: string;
let ago: number;
beforeEach(async () => {
  ago = 60_000;
  jira = await startJira({ now: () => Date.now() - ago });
  folder = mkdtempSync(join(tmpdir(), "airlock-jira-"));
});
afterEach(async () => {
  await jira.stop();
  rmSync(folder, { recursive: true });
});

function configure(privacy_gate: object, lanes = {}): void {
  const poll = { input_drivers: [{ ...jira.driver({ commands: ["/triage"] }), privacy_gate }] };
  writeFileSync(join(folder, "airlock.yml"), JSON.stringify({ version: 1, poll, lanes }));
  writeFileSync(join(folder, "trust.yml"), "{}");
  writeFileSync(join(folder, "rules.yml"), "rules: []");
}

function cli(args: string, { input = "", env = {}, run = callCli } = {}) {
  const secrets = { AIRLOCK_SECRET__ACME__JIRA_TOKEN: jira.token, AIRLOCK_KEY: "key" };
  const all = { ...secrets, AIRLOCK_ALLOW_PRIVATE_HOSTS: "127.0.0.1", ...env };
  return run(["jira", ...args.split(" ")], { input, env: all, cwd: folder });
}

const lines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("preview shows what would leave, one event a line, and needs no key", async () => {
  configure({});
  ago = 7_200_000;
  const issue = plantPast(jira);
  ago = 60_000;
  plantChanges(jira, issue);
  const { code, stdout } = await cli("preview --config . --json", { env: { AIRLOCK_KEY: "" }, run: runCli });
  const kinds = lines(stdout).map((event) => checkEvent(event).transition.kind);
  expect([code, kinds]).toEqual([
    0,
    ["edited", "label_changed", "comment_added", "comment_added", "comment_added"],
  ]);
  expect(canariesIn(jira.sent())).toEqual(["issue_type", "labels", "priority", "summary"]);
  expect((await cli("preview --config . --since 5m")).stdout).toContain(
    "jira:PROJ-1 comment_added /triage by dev (external), quarantined (untrusted_actor): ",
  );
});

test("preview shows where each event would go, and `route` decides a saved one alike", async () => {
  const lane = { type: "http", url: "https://agents.example.com", secret: "AGENT" };
  configure({}, { code: lane, triage: lane });
  copyFileSync("rules/jira.yml", join(folder, "rules.yml"));
  writeFileSync(
    join(folder, "trust.yml"),
    "jira: { trusted_actors: { account_ids: [dev], roles: [Support] } }",
  );
  const issue = jira.create(jira.addUser("dev"));
  jira.edit(issue, "dev", { status: "In Progress" });
  for (const by of ["dev", jira.addUser("guest")]) jira.comment(issue, by, "/triage");

  const shown = await cli("preview --config .");
  expect(shown.stdout.match(/(?<=PROJ-1 ).*(?=: "summary)/g)).toEqual([
    "opened by dev (external), dropped by rule no-request",
    'updated transitioned to "indeterminate" by dev (external), dropped by rule no-request',
    "comment_added /triage by dev (external), routed to triage by rule triage",
    "comment_added /triage by guest (external), quarantined (untrusted_actor)",
  ]);
  expect([shown.code, shown.stderr]).toEqual([1, expect.stringContaining("read the roles in `PROJ`")]);

  const [, moved, trusted, outside] = lines((await cli("preview --config . --json")).stdout);
  const ready = { status: { name: "Ready for agent" }, previous_status: {} };
  const saved = [
    trusted,
    outside,
    { event: outside, sender_roles: ["Support"] },
    { event: moved, jira: ready },
    {},
  ];
  for (const [n, body] of saved.entries()) writeFileSync(join(folder, `${n}.json`), JSON.stringify(body));
  const files = saved.map((_, n) => `${n}.json`);
  const { stdout } = await runCli(["route", "--config", ".", "--source", "jira", "--json", ...files], {
    cwd: folder,
  });
  expect(lines(stdout)).toMatchObject([
    { lane: "triage", work_order: { event: trusted, content: { body: trusted.transition.comment.body } } },
    { reason: "untrusted_actor" },
    { lane: "triage" },
    { lane: "code", rule: "ready" },
    { error: expect.stringContaining("repo is missing") },
  ]);
});

test("verify recomputes plain and salted hashes, and tells of a change", async () => {
  configure({ allowed_fields: ["summary", "comment_body"] });
  const issue = jira.create("dev");
  jira.comment(issue, "dev", "SSN 123-45-6789");
  const { stdout: input } = await cli("preview --config . --json");
  const results = async (env = {}) => {
    const { code, stdout } = await cli("verify --config . --json", { input, env });
    return [code, ...lines(stdout).map(({ result }) => result)];
  };
  expect(await results()).toEqual([0, "match", "match"]);
  expect(await results({ AIRLOCK_KEY: "other" })).toEqual([1, "match", "mismatch"]);

  jira.edit(issue, "dev", { summary: "Changed" });
  writeFileSync(
    join(folder, "order.json"),
    `\ufeff${JSON.stringify({ event: lines(input)[0] }, null, 2)}\r\n`,
  );
  expect(await cli("verify --config . order.json")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("does not match"),
  });
});

test("resolve maps stand-ins back, with no store", async () => {
  configure({ opaque_ids: true });
  const { id } = jira.create("dev");
  const { stdout: input } = await cli("preview --config . --json");
  const [{ entity }] = lines(input);
  const real = { key: "PROJ-1", url: `${jira.url}/browse/PROJ-1` };
  expect(lines((await cli(`resolve ${entity.url} --json`)).stdout)).toEqual([real]);
  expect(lines((await cli(`resolve ${entity.key} --config . --json`)).stdout)).toEqual([{ id, ...real }]);
  expect((await cli(`resolve ${entity.url}`, { env: { AIRLOCK_KEY: "other" } })).code).toBe(1);
  expect((await cli("verify --config .", { input, run: runCli })).code).toBe(0);
});

test.each([
  ["preview --config . --since soon", {}, 2, "such as"],
  ["preview --config . --driver other", {}, 2, "choose from jira"],
  ["preview --config .", { AIRLOCK_SECRET__ACME__JIRA_TOKEN: "revoked" }, 1, "does not accept the token"],
  ["verify --config . missing.json", {}, 2, "cannot be read"],
  ["poll", {}, 2, "--once"],
])("jira %s says what is wrong", async (args, env, code, message) => {
  configure({});
  expect(await cli(args, { env })).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
});
