// Verdicts outlast the database that took them down.
import { deskOf, HOUR, SETTLED } from "../quarantine/desk.ts";
import { zipOf } from "../results/given.ts";
import { config } from "../results/runs.ts";
import { createDatabase } from "../support/database.ts";
import { DESK, useWorlds, WIDGETS, type World } from "../support/harness.ts";
import { classify, SORTER } from "./classifier.ts";
import { GITEA_TALK, giteaHook } from "./gitea.ts";
import { askFor, bodiesOf, heldItems } from "./later-orders.ts";
import { SECRETS } from "./recording.ts";

const startWorld = useWorlds();
const backups: Awaited<ReturnType<typeof createDatabase>>[] = [];
afterAll(async () => {
  for (const backup of backups) await backup.drop();
});

const RULES = `rules:
  - { id: promote, expr: '.subject.label == "agent:code"', action: { queue: code } }
  - { id: fix, expr: '.actor.trusted and .subject.command == "/fix"', action: { queue: code } }
  - { id: triage, expr: '.release != null or .subject.command == "/triage"', action: { queue: triage } }
default_action: { drop: true }
`;
const WAYS = ["label", "command", "classifier"] as const;

/** Two of ada's issues, each with one held comment. */
async function start() {
  const world = await startWorld({ settings: SORTER, env: SECRETS, files: { "rules.yml": RULES } });
  const desk = deskOf(world);
  async function hold(body: string) {
    const thread = await desk.act(world.ada.openIssue(WIDGETS));
    const comment = await desk.act(world.outsider.comment(thread, body));
    await desk.show(thread);
    return { ref: thread.ref, part: `comment:${comment.id}`, item: desk.items(thread)[0]! };
  }
  const [good, bad] = [await hold("Released."), await hold("Discarded.")];
  await world.advance(SETTLED);

  async function judge(way: (typeof WAYS)[number]) {
    for (const [verb, held] of [
      ["release", good],
      ["discard", bad],
    ] as const) {
      if (way === "label") await desk.give(held, `airlock:${verb}`);
      else if (way === "command") await desk.say(held, `/${verb} ${held.item}`);
      else await classify(world, verb, held.item);
    }
    await world.advance(SETTLED);
  }
  return { world, desk, good, bad, judge };
}

/** Resolves to the way to restore it. */
async function backUp(world: World) {
  await world.stop();
  const backup = await createDatabase(undefined, world.env.DATABASE_URL);
  backups.push(backup);
  await world.start();
  return async (waits = 3) => {
    await world.stop();
    world.env.DATABASE_URL = backup.url;
    await world.start();
    for (let wait = 0; wait < waits; wait++) await world.advance(6 * SETTLED);
  };
}

describe.each(WAYS)("a release and a discard by %s", (way) => {
  async function expectVerdictsToStand({ world, desk, good, bad }: Awaited<ReturnType<typeof start>>) {
    expect(await heldItems(world)).toEqual([]);
    expect(new Set(world.orders().map(({ id }) => id)).size).toBe(1);
    for (const issue of world.held()) {
      expect(issue.events.map(({ event }) => event)).not.toContain("reopened");
      expect(issue.state).toBe("closed");
    }
    expect(world.held()).toHaveLength(2);
    expect([desk.replies(good), desk.replies(bad)]).toEqual(["", ""]);

    expect(bodiesOf(await askFor(world, good, "triage"))).toEqual(["Released.", "/triage"]);
    expect(bodiesOf(await askFor(world, good)).includes("Released.")).toBe(way !== "classifier");
    expect((await askFor(world, bad, "triage")).content.withheld).toMatchObject([
      { id: bad.part, reason: "discarded" },
    ]);
  }

  test.each([
    ["an hour", HOUR],
    ["more days than GitHub keeps webhooks", 100 * HOUR],
  ])("stand when a backup from before them is restored after %s", async (_, wait) => {
    const scene = await start();
    const restore = await backUp(scene.world);
    await scene.judge(way);
    await scene.world.advance(wait);
    await restore();
    await expectVerdictsToStand(scene);
  });

  test("stand when the database is lost", async () => {
    const scene = await start();
    await scene.judge(way);
    await scene.world.advance(100 * HOUR);
    await scene.world.loseDatabase();
    await scene.world.advance(SETTLED);
    await expectVerdictsToStand(scene);
  });
});

test("a backup from before the texts were written brings back no item that has had its verdict", async () => {
  const { world, desk } = await start();
  const restore = await backUp(world);
  const [released, discarded] = [await desk.hold({}, "one"), await desk.hold({}, "other")];
  await desk.give(released, "airlock:release");
  await desk.give(discarded, "airlock:discard");
  await world.advance(HOUR);
  const issues = () => world.github.issues(DESK).map(({ title, state }) => `${title} ${state}`);
  const before = issues();
  await restore();
  expect(issues()).toEqual(before);
  expect(await heldItems(world)).toHaveLength(2);
  expect(new Set(world.orders().map(({ id }) => id)).size).toBe(1);
});

test("a contributor's discarded comment stays out after the database is lost", async () => {
  const { world, desk } = await start();
  const thread = await desk.hold();
  await desk.act(world.github.as("grace").comment(thread, "Not for agents."));
  await desk.say(thread, `/discard ${desk.items(thread)[1]}`);
  await world.advance(SETTLED);
  await world.loseDatabase();
  expect(bodiesOf(await askFor(world, thread))).toEqual(["/fix"]);
});

test("a closed issue that was tampered with approves nothing", async () => {
  const { world, desk, good, judge } = await start();
  await judge("label");
  await world.stop();
  const issue = desk.issue(good);
  world.github.build(
    () => void world.github.as("linus").edit(issue, { body: issue.body!.replace("ada", "bob") }),
  );
  await world.loseDatabase();
  expect(bodiesOf(await askFor(world, good))).toEqual(["/fix"]);
});

test("a promoted item is not held again by a backup that is older than GitHub's webhooks", async () => {
  const { world, desk } = await start();
  const thread = await desk.hold();
  const [id] = desk.items(thread);
  const restore = await backUp(world);
  await desk.act(world.ada.label(thread, "agent:code"));
  await world.advance(100 * HOUR);
  await restore();
  expect((await world.api(`items/${id}`)).body).toMatchObject({ state: "promoted", detail: "code" });
  expect([desk.issue(thread).state, desk.orders(thread).length]).toEqual(["closed", 1]);
});

test("an order waits while the verdicts cannot be read, through a restart, and however far back they are", async () => {
  const { world, desk } = await start();
  const thread = await desk.hold();
  await desk.act(world.github.as("grace").comment(thread, "Not for agents."));
  await desk.say(thread, `/discard ${desk.items(thread)[1]}`);
  await world.advance(2 * HOUR);
  world.github.build(() => {
    for (let count = 0; count < 1100; count++) void world.ada.openIssue(DESK);
  });

  const mend = world.github.fail({ method: "GET", path: /airlock-quarantine\/issues\/\d+\/comments/ });
  await world.loseDatabase();
  await world.ada.comment(thread, "/fix");
  await world.advance(6 * SETTLED);
  await world.stop();
  await world.start();
  expect(world.orders()).toEqual([]);
  mend();
  for (const _ of [1, 2]) await world.advance(6 * SETTLED);
  expect(world.orders().map(bodiesOf)).toEqual([["/fix"]]);
});

test("a restore brings a discard back even while the config cannot be read", async () => {
  const { world, desk } = await start();
  const thread = await desk.hold();
  await desk.act(world.github.as("grace").comment(thread, "Not for agents."));
  const id = desk.items(thread)[1];
  const restore = await backUp(world);
  await desk.say(thread, `/discard ${id}`);
  await world.advance(100 * HOUR);
  world.github.fail({ path: /airlock-config/ });
  await restore(7);
  expect((await world.api(`items/${id}`)).body).toMatchObject({ state: "discarded" });
});

describe("after a restore, work from another source waits for a later pause", () => {
  test.each(["by commit", "by label"])("%s", async (how) => {
    const settings = "sources: { forge: { type: gitea, secret: FORGE } }";
    const files = {
      "rules.yml": "default_action: { queue: triage }",
      "trust.yml":
        "github: { trusted_actors: { logins: [ada] } }\nforge: { trusted_actors: { logins: [newcomer] } }",
    };
    const world = await startWorld({ settings, files, env: SECRETS });
    world.receiver.status = 503;
    await fetch(`${world.url}/hooks/acme/forge`, { method: "POST", ...giteaHook(world.now(), GITEA_TALK) });
    await world.settle();
    expect(await world.rows("orders")).toMatchObject([{ state: "waiting" }]);
    const restore = await backUp(world);
    if (how === "by commit") await world.configure({ settings: `${settings}\npaused: true`, files });
    else await world.ada.label(deskOf(world).titled("Airlock status"), "airlock:paused");
    await world.settle();
    world.receiver.status = 200;
    world.receiver.requests.length = 0;
    world.github.fail({ path: how === "by commit" ? /airlock-config/ : /airlock-quarantine\/issues/ });
    await restore(1);
    expect(world.orders()).toEqual([]);
    world.github.clearFaults();
    for (const wait of [6 * SETTLED, SETTLED]) await world.advance(wait);
    expect([world.orders(), await heldItems(world)]).toMatchObject([[], [{ reason: "paused" }]]);
  });
});

test.each(["openIssue", "openDiscussion"] as const)(
  "a restore posts no answer again, however long ago it was: %s",
  async (open) => {
    const world = await startWorld(config());
    const thread = await world.ada[open](WIDGETS);
    await world.ada.comment(thread, "/fix");
    await world.settle();
    const restore = await backUp(world);
    const run = world.github.runs.at(-1)!;
    world.github.upload(run, zipOf({ "answer.md": "Fixed." }));
    world.github.moveRun(run, "success");
    await world.advance(3 * HOUR);
    world.github.build(() => {
      for (let count = 0; count < 100; count++) void world.outsider.comment(thread, "+1");
    });
    await restore();
    const { comments } = world.github.thread(thread);
    expect(comments.filter(({ body }) => body?.includes("Fixed."))).toHaveLength(1);
    expect(comments.filter(({ body }) => body?.includes("receipt-"))).toHaveLength(1);
  },
);
