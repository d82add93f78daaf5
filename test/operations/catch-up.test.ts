import { createDatabase, POSTGRES } from "../support/database.ts";
import { until, useWorlds, WIDGETS, type World } from "../support/harness.ts";
import { DAY, HOUR, MINUTE, newIssue, ROUTE_ALL, trustOnly, TWO_TENANTS } from "./given.ts";

const startWorld = useWorlds();
const redelivered = ({ github }: World) => github.attempts.filter(({ redelivery }) => redelivery);

async function heldIssue(world: World) {
  const issue = await world.outsider.openIssue(WIDGETS, { body: "It wobbles." });
  await world.advance(2 * MINUTE);
  return issue;
}

test("a label applied while Airlock was down makes one order after it starts", async () => {
  const world = await startWorld();
  const issue = await heldIssue(world);
  await world.stop();
  expect((await world.ada.label(issue, "agent:code")).status).toBe(0);
  world.skip(2 * DAY);
  await world.start();
  expect(world.orders()).toMatchObject([{ lane: "code", content: { body: "It wobbles." } }]);

  await world.advance(20 * MINUTE);
  await world.stop();
  await world.start();
  expect(world.orders()).toHaveLength(1);
  expect(redelivered(world)).toHaveLength(1);
  expect(world.told()).toBe("");
});

test.each([
  ["within GitHub's three days", MINUTE],
  ["too long ago for a redelivery", 4 * DAY],
])("a verdict label from %s counts once", async (_, downtime) => {
  const world = await startWorld();
  await heldIssue(world);
  await world.stop();
  await world.ada.label(world.held()[0]!, "airlock:release");
  world.skip(downtime);
  await world.start();
  await world.advance(6 * MINUTE);
  expect(world.orders()).toMatchObject([{ lane: "triage", released_by: "human:ada" }]);
  expect(world.held()).toMatchObject([{ state: "closed" }]);
  expect(JSON.stringify(world.held()[0]!.comments.map(({ body }) => body))).not.toContain("conflict");
});

test("a verdict whose webhook comes after the label was picked up draws no conflict", async () => {
  const world = await startWorld();
  await heldIssue(world);
  const [late] = world.github.build(() => void world.ada.label(world.held()[0]!, "airlock:discard"));
  await world.advance(6 * MINUTE);
  expect(await world.rows("items")).toMatchObject([{ state: "discarded", resolved_by: "human:ada" }]);
  await world.github.send(late!);
  await world.settle();
  expect(JSON.stringify(world.held()[0]!.comments.map(({ body }) => body))).not.toContain("conflict");
});

test("someone who lost their trust during the downtime promotes and releases nothing", async () => {
  const world = await startWorld();
  const issue = await heldIssue(world);
  await world.stop();
  await trustOnly(world, "linus");
  await world.ada.label(issue, "agent:code");
  await world.ada.label(world.held()[0]!, "airlock:release");
  const mend = world.github.fail({ path: "/airlock-config/git/ref" });
  await world.start();
  mend();
  await world.advance(6 * MINUTE);
  expect(redelivered(world)).toHaveLength(3);
  expect(world.orders()).toEqual([]);
  expect(await world.rows("items")).toMatchObject([{ state: "held" }]);
});

test("the owner is told of a gap beyond three days, for a week", async () => {
  const world = await startWorld();
  await world.stop();
  world.skip(4 * DAY);
  await world.start();
  expect(world.told()).toContain("Some deliveries are lost");
  for (const day of [2, 2, 2]) await world.advance(day * DAY);
  expect(world.told()).toContain("Some deliveries are lost");
  await world.advance(2 * DAY);
  expect(world.told()).toBe("");
});

test("a redelivery that GitHub accepts and never makes is asked for again", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  await world.stop();
  await world.ada.openIssue(WIDGETS, { body: "Mine." });
  world.skip(DAY);
  world.github.fail({ method: "POST", path: "/attempts", status: 202, times: 1 });
  await world.start();
  expect(world.orders()).toEqual([]);
  await world.advance(MINUTE);
  expect(world.orders()).toHaveLength(1);
});

test("what was refused for good is not asked for, and what keeps failing only every five minutes", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  const good = newIssue(world, "ada", "Mine.");
  const broken = world.github.sign("issues", { ...JSON.parse(good.body), issue: 1 });
  expect((await world.github.send(broken)).status).toBe(400);
  world.github.lose();
  await world.ada.openIssue(WIDGETS, { body: "Mine too." });
  for (let minute = 0; minute < 4; minute++) await world.advance(MINUTE);
  expect(redelivered(world)).toHaveLength(1);
  world.github.resume();
  await world.advance(3 * MINUTE);
  expect(redelivered(world).map(({ status }) => status)).toEqual([0, 202]);
  expect(world.orders()).toHaveLength(1);
});

test("one tenant's backlog does not make another's wait, and all of it comes in the end", async () => {
  const world = await startWorld({ files: ROUTE_ALL, github: TWO_TENANTS });
  world.github.lose();
  const issue = await world.outsider.openIssue("beta/widgets", {});
  for (let n = 0; n < 160; n++) await world.outsider.label(issue, `label ${n}`);
  world.skip(2000);
  await world.ada.openIssue(WIDGETS, { body: "Mine." });
  world.github.resume();
  await world.advance(MINUTE);
  expect(world.orders()).toHaveLength(1);
  expect(redelivered(world)).toHaveLength(150);
  await world.advance(MINUTE);
  expect(await world.rows("deliveries")).toHaveLength(162);
});

test("a restored backup gets what came after it, and an order that repeats keeps its id", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  await world.advance(MINUTE);
  await world.ada.openIssue(WIDGETS, { body: "Before." });
  await world.settle();
  await world.stop();
  const backup = await createDatabase(POSTGRES, world.env.DATABASE_URL);
  try {
    await world.start();
    await world.ada.openIssue(WIDGETS, { body: "After." });
    await world.advance(DAY);
    await world.stop();
    world.env.DATABASE_URL = backup.url;
    await world.start();
    const [, after] = world.orders();
    expect(world.orders().slice(1)).toMatchObject([{ content: { body: "After." } }, { id: after.id }]);
  } finally {
    await world.stop();
    await backup.drop();
  }
});

test("a new database replays nothing that the last one dealt with", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  await world.ada.openIssue(WIDGETS, { body: "Mine." });
  await world.settle();
  await world.loseDatabase();
  await world.advance(2 * MINUTE);
  expect(world.orders()).toHaveLength(1);
});

test("what got 401 while the webhook secret was being rotated comes again", async () => {
  const world = await startWorld({
    files: ROUTE_ALL,
    env: { WEBHOOK_SECRET: "the old one", AIRLOCK_KEY: "key" },
  });
  expect((await world.ada.openIssue(WIDGETS, { body: "Mine." })).status).toBe(401);
  await world.stop();
  world.env.WEBHOOK_SECRET = world.github.env.WEBHOOK_SECRET;
  await world.start();
  expect(world.orders()).toHaveLength(1);
});

test("the owner is told while deliveries fail even when they are sent again", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  world.github.lose();
  await world.ada.openIssue(WIDGETS, { body: "Mine." });
  for (const minutes of [1, 6, 6]) await world.advance(minutes * MINUTE);
  expect(world.told()).toBe("");
  await world.advance(6 * MINUTE);
  expect(world.told()).toContain("Deliveries do not get through");
  world.github.resume();
  for (const minutes of [6, 1]) await world.advance(minutes * MINUTE);
  expect([world.orders().length, world.told()]).toEqual([1, ""]);
});

describe("a missed delivery is recovered", () => {
  async function miss(world: World) {
    world.github.lose();
    await world.ada.openIssue(WIDGETS, { body: "Mine." });
    world.github.resume();
  }

  test.each([11 * MINUTE, -2 * HOUR])("with a clock that is off by %i ms", async (skew) => {
    const world = await startWorld({ files: ROUTE_ALL, start: false });
    await world.start({ now: () => world.now() + skew });
    await world.advance(MINUTE);
    await miss(world);
    await world.advance(MINUTE);
    expect(world.orders()).toHaveLength(1);
  });

  test("after the clock has jumped two hours and back", async () => {
    const world = await startWorld({ files: ROUTE_ALL, start: false });
    let skew = 0;
    await world.start({ now: () => world.now() + skew });
    skew = 2 * HOUR;
    await world.settle();
    skew = 0;
    await miss(world);
    await until(() => world.orders().length > 0);
    expect(world.orders()).toHaveLength(1);
  });

  test("after one refusal to redeliver it, and given up after an hour of them", async () => {
    const world = await startWorld({ files: ROUTE_ALL });
    await miss(world);
    world.github.fail({ path: "/attempts", status: 422, times: 1 });
    await world.advance(20 * MINUTE);
    await world.advance(MINUTE);
    expect(world.orders()).toHaveLength(1);

    await miss(world);
    world.github.fail({ path: "/attempts", status: 422 });
    for (let step = 0; step < 5; step++) await world.advance(31 * MINUTE);
    expect(world.github.requests.filter(({ status }) => status === 422)).toHaveLength(1 + 2);
    expect(world.told()).toContain("GitHub will not send some deliveries again");
    await world.advance(8 * DAY);
    await world.advance(MINUTE);
    expect(world.told()).not.toContain("will not send");
  });

  test("ahead of an outsider's backlog of another kind", async () => {
    const world = await startWorld();
    const issue = await heldIssue(world);
    world.github.lose();
    for (let n = 0; n < 1500; n++) await world.outsider.comment("acme/widgets#1", `No. ${n}`);
    world.skip(2000);
    await world.ada.label(issue, "agent:code");
    world.github.resume();
    await world.advance(MINUTE);
    expect(world.orders()).toHaveLength(1);
  });
});

test("what was refused while AIRLOCK_OWNERS was wrong is held once that is mended", async () => {
  const world = await startWorld();
  await world.stop();
  world.env.AIRLOCK_OWNERS = "acne";
  await world.start();
  expect((await world.outsider.openIssue(WIDGETS)).status).toBe(403);
  await world.advance(HOUR);
  await world.advance(HOUR);
  await world.stop();
  world.env.AIRLOCK_OWNERS = "acme";
  await world.start();

  expect(world.held()).toHaveLength(1);
});
