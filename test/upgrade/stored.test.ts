// What 0.1.0 stored opens whole. record/story.ts tells how each named thread came to be.
import { post } from "../operations/given.ts";
import { deskOf, SETTLED } from "../quarantine/desk.ts";
import { DESK, type World } from "../support/harness.ts";
import { GITEA_TALK, giteaHook } from "./gitea.ts";
import { askFor, bodiesOf, heldItems, ordersFrom, worded } from "./later-orders.ts";
import { textOf } from "./recording.ts";
import { recording, replay, type Replay } from "./replay.ts";

const { said } = recording;
const names = recording.names as Record<string, any>;
const keyOf = (name: string) => `github:${names[name].ref}`;
const idsOf = (list: any[]): string[] => list.map(({ id }) => id).toSorted((a, b) => a.localeCompare(b));

let run: Replay;
let world: World;
let desk: ReturnType<typeof deskOf>;
/** As they were once the server had worked off what was waiting. */
let first: { orders: any[]; items: any[]; issues: string[] };
let issuesBefore: string[];

/** An issue gains its source's title when it is next written. */
const subjectOf = (title: string) =>
  title.replace(/^Held: (“.*” in )?/, "").replace(/^(?=acme\/)/, "github:");
const issues = () => world.github.issues(DESK).map(({ title, state }) => `${subjectOf(title)} ${state}`);

beforeAll(async () => {
  run = await replay();
  ({ world } = run);
  desk = deskOf(world);
  issuesBefore = issues();
  run.jira.create("dev", { summary: "Made during the upgrade" });
  run.jira.comment([...run.jira.issues.values()].at(-1)!, "dev", "/triage");
  world.skip(SETTLED);
  await world.start();
  for (const _ of [1, 2, 3]) await world.advance(SETTLED);
  first = {
    orders: world.orders(),
    items: await heldItems(world),
    issues: issues(),
  };
});
beforeEach(() => world.advance(10 * SETTLED));
afterAll(() => run.close());

describe("what was waiting", () => {
  const waiting = said.audit.filter(({ type, done_at }) => type === "order" && !done_at);
  const sent = (subject: string) => first.orders.filter((order) => order.subject.key === subject);

  test.each([
    ["a promotion that was not yet checked", keyOf("waitingPending"), "waitingPending", null],
    ["a promotion that was checked", keyOf("waitingCleared"), "waitingCleared", null],
    ["a maintainer's own request", keyOf("waitingOwn"), "waitingOwn", null],
    ["a person's release", keyOf("waitingRelease"), "waitingRelease", "human:margaret"],
    ["a classifier's release", keyOf("waitingSorted"), "waitingSorted", "classifier:sorter"],
    ["the release of a recovered item", keyOf("lostWaiting"), "lostWaiting", "human:ada"],
    ["an order from Gitea", "gitea:acme/widgets#113", "waitingGitea", null],
    ["an order from Jira", "jira:PROJ-2", "waitingJira", null],
  ])("%s leaves once, under its id", (_, subject, name, released_by) => {
    const { id, lane } = waiting.find((order) => order.subject === subject);
    const content = { body: expect.stringContaining(textOf(name)) };
    expect(sent(subject)).toMatchObject([{ id, lane, released_by, content }]);
  });

  test("a promotion whose text has changed since is held", () => {
    expect(sent(keyOf("waitingEdited"))).toEqual([]);
    expect(first.items.filter(({ subject }) => subject === keyOf("waitingEdited"))).toContainEqual(
      expect.objectContaining({ reason: "changed_during_review" }),
    );
  });

  test("a verdict is carried out, and an item gets its issue", () => {
    expect(sent(keyOf("waitingVerdict"))).toMatchObject([{ lane: "triage", released_by: "human:ada" }]);
    expect(desk.text(names.waitingIssue)).toContain(textOf("waitingIssue"));
  });

  test("Jira is read on from its cursor", () => {
    expect(sent("jira:PROJ-3")).toMatchObject([{ content: { title: "Made during the upgrade" } }]);
  });

  test("and nothing else leaves", () => {
    expect(first.orders).toHaveLength(10);
    expect(world.told()).toBe("");
  });
});

describe("held items", () => {
  const moved = ["waitingPending", "waitingEdited", "waitingVerdict", "waitingIssue"].map(keyOf);
  const still = (items: any[]) => items.filter(({ subject }) => !moved.includes(subject));

  test("are listed as they were", () => {
    expect(still(first.items)).toMatchObject(still(said.items));
  });

  test("keep their issues, and no other issue opens or closes", () => {
    const others = (all: string[]) => all.filter((line) => moved.every((key) => !line.includes(`${key} `)));
    expect(others(first.issues)).toEqual(others(issuesBefore));
    expect(first.issues).toHaveLength(issuesBefore.length + 1);
  });

  test.each(["held", "heldCrlf", "heldPull", "heldDiscussion", "lostHeld", "lostUntouched"])(
    "%s is released by a label",
    async (name) => {
      const orders = await ordersFrom(world, () => desk.give(names[name], "airlock:release:code"));
      const subject = { key: keyOf(name), head_sha: names[name].sha ?? null };
      expect(orders).toMatchObject([{ subject, author_trusted: false, content: { body: worded(name) } }]);
      const comments = { held: ["heldComment"], heldPull: ["heldReviewComment"] }[name] ?? [];
      expect(bodiesOf(orders[0])).toEqual(comments.map(textOf));
      expect(desk.issue(names[name]).state).toBe("closed");
      expect(desk.replies(names[name])).not.toContain("edited");
    },
  );

  test("a recovered item on a thread that has a second issue is released on its own", async () => {
    const issue = world.held().find(({ title }) => title.endsWith(names.lostTwice.ref))!;
    const orders = await ordersFrom(world, () => world.ada.label(issue, "airlock:release:code"));
    expect(orders).toMatchObject([{ content: { body: textOf("lostTwice"), comments: [] } }]);
    expect([issue.state, desk.issue(names.lostTwice).state]).toEqual(["closed", "open"]);
    const later = await ordersFrom(world, () => desk.give(names.lostTwice, "airlock:release"));
    expect(later).toMatchObject([{ content: { body: textOf("lostTwice") } }]);
  });

  test.each(["heldLong", "lostLong"])("of %s, only what was shown is released", async (name) => {
    const [order] = await ordersFrom(world, () => desk.give(names[name], "airlock:release:triage"));
    expect(order).toMatchObject({ lane: "triage", content: { truncated: true } });
    expect(order.content.body).toContain(textOf(name));
    expect(order.content.body).not.toContain("UNSEEN");
  });

  test("a stopped promotion goes to its lane", async () => {
    const orders = await ordersFrom(world, () => desk.give(names.stopped, "airlock:release"));
    expect(orders).toMatchObject([{ lane: "code", content: { body: textOf("stoppedEdit") } }]);
  });

  test.each([
    ["gitea:acme/widgets#112", "heldGitea"],
    ["generic:", "heldAlert"],
    ["jira:PROJ-1", "heldJira"],
  ])("%s is released through the rules", async (subject, name) => {
    const issue = world.held().find(({ title }) => title.includes(subject))!;
    const orders = await ordersFrom(world, () => world.ada.label(issue, "airlock:release"));
    expect(orders).toMatchObject([
      { lane: "triage", content: { body: expect.stringContaining(textOf(name)) } },
    ]);
  });

  test("a command names an item by its old id", async () => {
    const { id } = said.items.find(({ subject }) => subject === keyOf("flood1"));
    await desk.say(names.flood1, `/discard ${id} spam`);
    expect((await world.api(`items/${id}`)).body).toMatchObject({ state: "discarded", detail: "spam" });
  });

  test("one behind a roll-up gets its issue in the next hour", async () => {
    await world.advance(60 * SETTLED);
    await world.advance(SETTLED);
    expect(desk.text(names.rolledUp)).toContain(textOf("rolledUp"));
    expect(desk.titled("Roll-up: spammer").state).toBe("closed");
  });
});

describe("what was remembered", () => {
  test("a delivery that comes again is a duplicate", async () => {
    const { github, forge } = recording.deliveries;
    const again = world.github.sign(github.event, JSON.parse(github.body), github.guid);
    const answers = [
      await post(world.github.webhookUrl!, again),
      await post(world.github.webhookUrl!, world.github.sign(github.event, JSON.parse(github.body))),
      await post(`${world.url}/hooks/acme/forge`, forge),
    ];
    expect(answers.map(({ body }) => body.disposition)).toEqual(Array(3).fill("duplicate"));
  });

  test("a rule with `once` makes no second order", async () => {
    expect(await ordersFrom(world, () => world.ada.comment(names.once, "/once more"))).toEqual([]);
    await askFor(world, names.once);
  });

  test.each(["renamed", "pushed"])(
    "what an outsider has %s is no longer a contributor's own",
    async (name) => {
      expect(await ordersFrom(world, () => world.github.as("grace").comment(names[name], "/fix"))).toEqual(
        [],
      );
      expect(await askFor(world, names[name])).toMatchObject({ author_trusted: false });
    },
  );

  test("a push that was never announced is not put down to the author", async () => {
    const asks = (name: string) => () => world.github.as("grace").comment(names[name], "/fix");
    expect(await ordersFrom(world, asks("pushedUnseen"))).toEqual([]);
    expect(await ordersFrom(world, asks("ownPull"))).toMatchObject([{ author_trusted: true }]);
  });

  test("a login stays pinned to its account", async () => {
    const asks = (name: string) => () => world.github.as("margaret").label(names[name], "agent:code");
    expect(await ordersFrom(world, asks("flood2"))).toHaveLength(1);
    world.github.claimLogin("margaret");
    await world.advance(60 * SETTLED);
    expect(await ordersFrom(world, asks("flood3"))).toEqual([]);
  });

  test("a Gitea thread keeps its trusted and released texts", async () => {
    const request = giteaHook(world.now(), { ...GITEA_TALK, comment: { id: 9, by: "ada", body: "/fix" } });
    const [order] = await ordersFrom(world, () => post(`${world.url}/hooks/acme/forge`, request));
    expect(bodiesOf(order)).toEqual([textOf("giteaReleased"), textOf("giteaTrusted"), "/fix"]);
  });
});

describe("the journal", () => {
  test("the audit has each finished line that it had", async () => {
    const { stdout } = await world.cli(["audit"]);
    const lines = stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
    for (const line of said.audit.filter(({ type, done_at }) => type === "item" || done_at)) {
      // A hash no longer depends on line ends, and closing the source is no longer a discard.
      const { version: _, ...kept } = line;
      const state = line.why?.endsWith("at the source") ? "closed" : line.state;
      expect(lines.filter(({ id }) => id === line.id)).toMatchObject([{ ...kept, state }]);
    }
  });

  // Of a thread with two quarantine issues, 0.1.0 told of either.
  test.each(Object.keys(said.explain).filter((ref) => ref !== names.lostTwice.ref))(
    "explain still tells of %s",
    async (ref) => {
      const { body } = await world.api(`explain?url=${encodeURIComponent(ref)}`);
      const { deliveries, items, orders } = said.explain[ref];
      expect(body.deliveries.slice(0, deliveries.length)).toMatchObject(deliveries);
      expect(idsOf(body.items)).toEqual(expect.arrayContaining(idsOf(items)));
      expect(idsOf(body.orders)).toEqual(expect.arrayContaining(idsOf(orders)));
    },
  );
});
