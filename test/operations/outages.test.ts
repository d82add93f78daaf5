import type { Fault } from "../support/github/faults.ts";
import { useWorlds, WIDGETS, type World } from "../support/harness.ts";
import { METRICS, MINUTE, ROUTE_ALL, scrape } from "./given.ts";

const startWorld = useWorlds();
const backlog = async (world: World, lane: string) =>
  (await scrape(world))[`airlock_lane_backlog{tenant="acme",lane="${lane}"}`];

test.each<[string, Fault]>([
  ["5xx", { status: 503 }],
  ["rate limits", { retryAfter: 600 }],
  ["dropped connections", { drop: true }],
  ["time-outs", { hang: true }],
  [
    "answers lost after the write took effect",
    { method: "POST", path: /\/(issues|dispatches)$/, after: true },
  ],
])("an hour of %s from GitHub is a visible backlog, then nothing is lost or doubled", async (_, fault) => {
  const world = await startWorld({ env: METRICS, parts: { githubTimeout: fault.hang ? 1000 : undefined } });
  const promoted = await world.outsider.openIssue(WIDGETS, { body: "Promoted." });
  await world.advance(2 * MINUTE);

  const mend = world.github.fail(fault);
  expect((await world.ada.label(promoted, "agent:code")).status).toBe(202);
  expect((await world.outsider.openIssue(WIDGETS, { body: "Held." })).status).toBe(202);
  const steps = fault.hang ? 2 : 12;
  for (let step = 0; step < steps; step++) await world.advance((60 / steps) * MINUTE);
  const during = await scrape(world);
  expect(during['airlock_lane_backlog{tenant="acme",lane="code"}']).toBe(1);
  expect(during['airlock_lane_oldest_age_seconds{tenant="acme",lane="code"}']).toBeGreaterThanOrEqual(3600);
  expect(world.github.requests.length).toBeLessThan(500);

  mend();
  await world.advance(11 * MINUTE);
  await world.advance(MINUTE);
  expect(new Set(world.orders().map(({ id, content }) => `${id} ${content.body}`)).size).toBe(1);
  expect(world.held().map(({ state }) => state)).toEqual(["closed", "open"]);
  expect(world.held()[1]!.body).toContain("Held.");
  expect(await scrape(world)).toMatchObject({
    'airlock_lane_backlog{tenant="acme",lane="code"}': 0,
    'airlock_jobs_failing{tenant="acme"}': 0,
  });
});

test("while GitHub is down, a restarted server takes deliveries under the last config", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  await world.stop();
  world.github.fail({});
  await world.start();
  await world.ada.openIssue(WIDGETS, { body: "Mine." });
  await world.outsider.openIssue(WIDGETS, { body: "Theirs." });
  await world.settle();
  expect(await world.rows("orders")).toMatchObject([{ state: "waiting" }]);
  expect(await world.rows("items")).toMatchObject([{ state: "held" }]);
  world.github.clearFaults();
  await world.advance(MINUTE);
  // The order lets the quarantine repo's verdicts be read first.
  await world.advance(MINUTE);
  expect(world.orders()).toMatchObject([{ content: { body: "Mine." } }]);
});

test("before the config was ever read, a delivery gets 503, and comes again", async () => {
  const world = await startWorld({ files: ROUTE_ALL, start: false });
  const mend = world.github.fail({ path: "/airlock-config" });
  await world.start();
  expect((await world.ada.openIssue(WIDGETS, { body: "Mine." })).status).toBe(503);
  expect(await world.rows("deliveries")).toEqual([]);
  mend();
  await world.advance(MINUTE);
  expect(world.orders()).toHaveLength(1);
});

test("a dead lane is a visible backlog that holds up no other lane, and drains when it is back", async () => {
  const rules = `rules:
  - { id: code, expr: '.payload.issue.body == "code"', action: { queue: code } }
  - { id: rest, expr: "true", action: { queue: triage } }`;
  const world = await startWorld({ env: METRICS, files: { "rules.yml": rules } });
  world.receiver.status = 500;
  for (let n = 0; n < 20; n++) await world.ada.openIssue(WIDGETS, { body: `Task ${n}` });
  await world.ada.openIssue(WIDGETS, { body: "code" });
  await world.advance(30 * MINUTE);
  expect(world.orders()).toMatchObject([{ lane: "code" }]);
  expect([await backlog(world, "triage"), await backlog(world, "code")]).toEqual([20, 0]);
  expect((await world.api("status")).body.lanes).toMatchObject([
    { queue: "triage", stuck: 20, error: "the lane triage answered 500" },
  ]);

  world.receiver.status = 200;
  await world.advance(5 * MINUTE);
  expect(new Set(world.orders().map(({ id }) => id)).size).toBe(21);
  expect([world.orders().length, await backlog(world, "triage")]).toEqual([21, 0]);
});

test("a lane that GitHub fails for an hour leaves the write budget to the others", async () => {
  const world = await startWorld({
    env: METRICS,
    files: { "rules.yml": "rules: [{ id: all, expr: 'true', action: { queue: code } }]" },
  });
  const mend = world.github.fail({ path: "/dispatches" });
  for (let n = 0; n < 60; n++) await world.ada.openIssue(WIDGETS, { body: `Task ${n}` });
  for (let step = 0; step < 30; step++) await world.advance(2 * MINUTE);
  await world.outsider.openIssue(WIDGETS, { body: "Held." });
  await world.advance(2000);
  expect(world.held()).toHaveLength(1);
  expect((await scrape(world))['airlock_write_budget_remaining{tenant="acme"}']).toBeGreaterThan(300);

  mend();
  await world.advance(5 * MINUTE);
  expect(world.orders()).toHaveLength(60);
});
