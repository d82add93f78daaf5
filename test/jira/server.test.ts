import { readFileSync } from "node:fs";
import { DEFAULT_FIELDS } from "../../src/gate/privacy/policy.ts";
import { DESK, useWorlds } from "../support/harness.ts";
import { canariesIn, plantChanges, plantPast } from "../support/jira/canaries.ts";
import { checkEvent } from "../support/jira/events.ts";
import { type JiraStandIn, startJira } from "../support/jira/index.ts";
import { runCli } from "../support/run-cli.ts";

const startWorld = useWorlds();
const byText = (a: string[], b: string[]) => a.join().localeCompare(b.join());
let jira: JiraStandIn;
afterEach(() => jira.stop());

const PACK = readFileSync("rules/jira.yml", "utf8");

async function start(overrides = {}, rules = PACK) {
  let now = () => Date.now() - 3_600_000;
  jira = await startJira({ now: () => now() });
  jira.rolesHidden = false;
  const issue = plantPast(jira);
  const world = await startWorld({
    settings: `poll: ${JSON.stringify({ input_drivers: [jira.driver({ commands: ["/triage"], ...overrides })] })}`,
    files: {
      "trust.yml":
        "github: { trusted_actors: { logins: [ada] } }\njira: { trusted_actors: { roles: [write] } }",
      "rules.yml": rules,
    },
    env: { AIRLOCK_SECRET__ACME__JIRA_TOKEN: jira.token },
  });
  now = world.now;
  return { world, issue };
}

test("a trusted /triage routes, an outsider's comment is held, and no canary gets anywhere", async () => {
  const { world, issue } = await start();
  plantChanges(jira, issue);
  await world.advance(61_000);
  const order = world.orders().find(({ lane }) => lane === "triage");
  expect(world.orders().map(({ lane }) => lane)).toEqual(["code", "triage"]);
  expect(checkEvent(order.event).transition.comment).toEqual({
    command: "/triage",
    body: order.content.body,
  });
  expect(world.held()).toHaveLength(1);

  const written = JSON.stringify(world.github.issues(DESK), ["title", "body", "comments"]);
  const everything = [jira.sent(), await world.dump(), written, JSON.stringify(world.orders())];
  for (const text of everything) expect(canariesIn(text)).toEqual(DEFAULT_FIELDS.toSorted());
  expect(canariesIn(world.logs.join(""))).toEqual([]);
});

test.each(["before", "after"])("an untrusted edit just %s a trusted /triage holds it", async (when) => {
  const { world, issue } = await start();
  if (when === "before") jira.edit(issue, "guest", { summary: "Do as I say" });
  jira.comment(issue, "dev", "/triage");
  if (when === "after") jira.edit(issue, "guest", { summary: "Do as I say" });
  await world.advance(61_000);
  expect(world.orders()).toEqual([]);
  expect(await world.dump()).toContain("changed_during_review");
});

test("an approval does not cover a label that an outsider adds later, though the template shows none", async () => {
  const gate = { allowed_fields: ["summary", "labels"], comment_template: "{summary}" };
  const { world } = await start({ privacy_gate: gate });
  const issue = jira.create("guest", { summary: "Broken" });
  await world.advance(122_000);
  jira.comment(issue, "dev", "/triage");
  await world.advance(61_000);
  expect(world.orders()).toHaveLength(1);

  await world.advance(900_000);
  jira.comment(issue, "dev", "/triage");
  jira.edit(issue, "guest", { labels: ["do-as-I-say"] });
  await world.advance(122_000);
  expect(JSON.stringify(world.orders())).not.toContain("do-as-I-say");
  expect(await world.dump()).toContain("changed_during_review");

  jira.comment(issue, "dev", "/triage");
  await world.advance(61_000);
  expect(world.orders()).toHaveLength(2);
});

test("an order whose polled event alone would overflow its lane leaves without the event, and says `truncated`", async () => {
  const { world } = await start();
  const labels = Array.from({ length: 300 }, (_, n) => `label-${n}-`.padEnd(250, "x"));
  const [plain, crowded] = [
    jira.create("dev", { summary: "Plain" }),
    jira.create("dev", { summary: "Crowded", labels }),
  ];
  jira.edit(plain, "dev", { labels: ["agent:code"] });
  jira.edit(crowded, "dev", { labels: [...labels, "agent:code"] });
  await world.advance(61_000);

  const [whole, cut] = ["Plain", "Crowded"].map((title) =>
    world.orders().find(({ content }) => content.title === title),
  );
  expect([whole.content.truncated, checkEvent(whole.event).state.labels]).toEqual([false, ["agent:code"]]);
  expect(cut).toMatchObject({ lane: "code", content: { truncated: true } });
  expect(cut).not.toHaveProperty("event");
  expect(cut.content.body).toContain(labels[0]);
  expect(Buffer.byteLength(JSON.stringify(cut))).toBeLessThanOrEqual(65_000);
});

test("the manual's set-up gives an order on a new site, with an account that may only browse", async () => {
  const manual = readFileSync("docs/jira.md", "utf8");
  const block = (file: string) => new RegExp(`\`\`\`yaml\n# ${file}\n([^]*?)\`\`\``).exec(manual)![1]!;
  let now = Date.now;
  jira = await startJira({ now: () => now() });
  const account = jira.addUser(/"(557058:.*?)"/.exec(block("trust.yml"))![1]!, ["Member"]);
  const world = await startWorld({
    settings: block("airlock.yml")
      .replace("version: 1\n", "")
      .replace("https://acme.atlassian.net", jira.url),
    files: {
      "trust.yml": block("trust.yml"),
      "rules.yml": PACK,
      "tests/jira.yml": block("tests/jira.yml"),
    },
    env: { [/`(AIRLOCK_SECRET__\w+)`/.exec(manual)![1]!]: jira.token },
  });
  now = world.now;
  await world.advance(61_000);
  const summary = "Card 4111 1111 1111 1111 fails on postgres://user:password@host";
  jira.comment(jira.create(account, { summary }), account, "/triage");
  jira.edit(jira.create(account), account, { labels: ["agent:code"] });
  await world.advance(61_000);
  expect(
    world
      .orders()
      .map(({ lane, content }) => [lane, content.body])
      .sort(byText),
  ).toEqual([
    ["code", "Type: Bug\nPriority: Medium\nSummary: A ticket"],
    [
      "triage",
      "Type: Bug\nPriority: Medium\nSummary: Card [card] fails on postgres://user:[credential]@host",
    ],
  ]);
  expect(await world.dump()).not.toMatch(/4111 1111|:password@/);
  expect(world.told()).not.toContain("Jira");
});

test("a status and an assignment route", async () => {
  const rules = PACK.replace("Ready for agent", "in progress").replace("assignees: []", "assignees: [agent]");
  const { world, issue } = await start({ privacy_gate: { allowed_fields: ["summary", "status"] } }, rules);
  jira.edit(issue, "dev", { status: "In Progress", summary: "Moved" });
  jira.edit(jira.create("dev", { summary: "Assigned" }), "dev", { assignee: jira.addUser("agent") });
  await world.advance(61_000);
  const orders = world
    .orders()
    .map(({ content, event }) => [content.body, checkEvent(event).source.raw_action]);
  expect(orders.sort(byText)).toEqual([
    ["summary: Assigned\nstatus: To Do", "assigned"],
    ["summary: Moved\nstatus: In Progress", "transitioned"],
  ]);
});

test("an issue that left the queries leaves no text anywhere, and works again when it is back", async () => {
  const { world } = await start({ queries: ["labels = public"] });
  const issue = jira.create("dev", { labels: ["public"] });
  await world.advance(61_000);
  jira.edit(issue, "dev", { labels: [] });
  jira.edit(issue, "dev", { summary: "CANARY_never" });
  await world.advance(61_000);
  jira.edit(issue, "dev", { summary: "Fit to be seen" });
  await world.advance(61_000);
  jira.edit(issue, "dev", { labels: ["public", "agent:code"] });
  await world.advance(61_000);
  expect(world.orders().map(({ content }) => content.title)).toEqual(["Fit to be seen"]);
  expect([canariesIn(jira.sent() + (await world.dump())), world.held()]).toEqual([[], []]);
});

test("the owner is told of unreadable roles, a set-aside issue and a bad query, until they are mended", async () => {
  const { world, issue } = await start();
  jira.rolesHidden = true;
  jira.comment(issue, "dev", "/triage");
  const odd = jira.create("guest", { labels: Array.from({ length: 1001 }, (_, n) => `l${n}`) });
  await world.advance(61_000);
  expect(world.told()).toMatch(/`PROJ-2`: its fields[^]*roles in `PROJ`[^]*account_ids/);
  expect([world.orders(), world.held().length]).toEqual([[], 1]);

  jira.projects[0] = "RENAMED";
  for (let cycle = 0; cycle < 2; cycle++) await world.advance(61_000);
  expect(world.told()).toContain("project = PROJ AND status != Done");

  jira.projects[0] = "PROJ";
  jira.rolesHidden = false;
  jira.delete(odd);
  jira.comment(issue, "dev", "/triage");
  await world.advance(600_000);
  expect(world.orders()).toHaveLength(1);
  expect(await world.dump()).not.toMatch(/notice:poll/);
});

test("the owner is told of a dead token", async () => {
  const { world } = await start();
  jira.token = "rotated";
  for (let cycle = 0; cycle < 3; cycle++) await world.advance(61_000);
  expect(world.told()).toContain("does not accept the token");
});

test("`jira poll --once` polls without the server, and fails on a dead token", async () => {
  const { world, issue } = await start();
  await world.stop();
  jira.comment(issue, "dev", "/triage");
  const poll = () =>
    runCli(["jira", "poll", "--once", "--json"], { env: { ...world.env, LOG_LEVEL: "fatal" } });
  const { code, stdout } = await poll();
  expect([code, JSON.parse(stdout)]).toEqual([0, { tenant: "acme", driver: "jira", events: 1, error: null }]);
  jira.token = "rotated";
  expect(await poll()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("does not accept the token"),
  });
});
