import { readFileSync } from "node:fs";
import { DEFAULT_FIELDS } from "../../src/gate/privacy/policy.ts";
import { DESK, useWorlds } from "../support/harness.ts";
import { canariesIn, plantChanges, plantPast } from "../support/jira/canaries.ts";
import { checkEvent } from "../support/jira/events.ts";
import { type JiraStandIn, startJira } from "../support/jira/index.ts";
import { runCli } from "../support/run-cli.ts";

const startWorld = useWorlds();
let jira: JiraStandIn;
afterEach(() => jira.stop());

async function start() {
  let now = () => Date.now() - 3_600_000;
  jira = await startJira({ now: () => now() });
  const issue = plantPast(jira);
  const world = await startWorld({
    settings: `poll: ${JSON.stringify({ input_drivers: [jira.driver({ commands: ["/triage"] })] })}`,
    files: {
      "trust.yml":
        "github: { trusted_actors: { logins: [ada] } }\njira: { trusted_actors: { roles: [write] } }",
      "rules.yml": readFileSync(new URL("../../rules/jira.yml", import.meta.url), "utf8"),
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
