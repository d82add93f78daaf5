import { DESK, WIDGETS, type World } from "../support/harness.ts";
import { type Desk, SETTLED, shareWorld } from "./desk.ts";

let world: World;
let desk: Desk;
shareWorld({}, (...given) => ([world, desk] = given));

const comment = (login: string, thread: { ref: string }, body: string) =>
  desk.act(world.github.as(login).comment(thread, body));
const heldOf = async ({ ref }: { ref: string }) =>
  (await world.api("items?limit=1000")).body.items.filter(({ subject }: any) => subject === `github:${ref}`);

describe("an outside thread that nobody waits on", () => {
  test("notifies when it opens and when it closes, whatever is written, and however often it is reopened", async () => {
    const thread = await desk.hold({ body: "First." });
    await comment("passer-by", thread, "+1");
    await desk.act(world.outsider.edit(thread, { body: "Second." }));
    expect(desk.issue(thread).body).toMatch(/`Second\.`[^]*```diff\n[^`]*-First\.\n\+Second\.\n```[^]*`\+1`/);
    for (const _ of [1, 2, 3]) await comment("passer-by", thread, "long ".repeat(6000));
    expect(desk.issue(thread).body).toContain("More is held than fits here");

    for (const _ of [1, 2]) {
      await world.advance(2000);
      await desk.act(world.outsider.close(thread));
      expect(await heldOf(thread)).toEqual([]);
      await desk.act(world.outsider.reopen(thread));
      expect(await heldOf(thread)).toMatchObject([{ part: "head", issue: null }]);
    }
    expect(desk.notifications(thread)).toEqual(["opened", "closed"]);
  });

  test("gets its issue when its template's label is heard before its opening", async () => {
    const events = world.github.build(() => void world.outsider.openIssue(WIDGETS, { labels: ["bug"] }));
    const thread = world.github.issues(WIDGETS).at(-1)!;
    expect(events).toHaveLength(2);
    for (const event of events.toSorted((a, b) => b.body.length - a.body.length))
      await desk.act(world.github.send(event));
    expect([desk.notifications(thread), desk.items(thread).length]).toEqual([["opened"], 1]);
  });

  test("stays closed for a comment that is heard after its closing", async () => {
    const thread = await desk.hold();
    const [late] = world.github.build(() => void world.outsider.comment(thread, "Late."));
    await desk.act(world.ada.close(thread));
    await desk.act(world.github.send(late!));
    expect(desk.notifications(thread)).toEqual(["opened", "closed"]);
  });

  test("has a later text covered by a label only once that has been on the issue long enough", async () => {
    const thread = await desk.hold({ body: "Read." });
    const mend = world.github.fail({ method: "PATCH", path: `${DESK}/issues` });
    await desk.act(world.outsider.edit(thread, { body: "Swapped." }));
    await world.advance(5 * SETTLED);
    mend();
    for (let step = 0; step < 30 && !desk.text(thread).includes("Swapped."); step++)
      await world.advance(20_000);
    await desk.give(thread, "airlock:release");
    expect(desk.replies(thread)).toContain("shown for less than 60 seconds");
    expect(desk.orders(thread)).toEqual([]);
    await world.advance(SETTLED);
    await desk.give(thread, "airlock:release");
    expect(desk.orders(thread)).toMatchObject([{ content: { body: "Swapped." } }]);
  });
});

describe("a comment on a maintainer's thread", () => {
  test("gets no issue, is listed and shown, and gets one when the CLI releases it", async () => {
    const thread = await desk.act(world.ada.openIssue(WIDGETS, { title: "Plan @all \u001B[2J" }));
    await comment("helper", thread, "Try the bearing.");
    await comment("passer-by", thread, "+1");
    expect(desk.notifications(thread)).toEqual([]);
    const [{ id }] = await heldOf(thread);
    expect((await world.cli(["quarantine", "list", "--author", "helper"])).stdout).toMatch(
      new RegExp(`TITLE\\n${id} .* Plan ＠all \\(2J\\n$`),
    );
    const shown = await world.cli(["quarantine", "show", thread.ref]);
    expect(shown.stdout).toMatch(/│ Try the bearing\.[^]*│ \+1/);

    const released = await world.cli(["quarantine", "release", id]);
    await world.settle();
    expect(released).toMatchObject({ code: 0, stdout: `${id}: released to the lane triage\n` });
    expect(desk.orders(thread)).toMatchObject([{ content: { comments: [{ body: "Try the bearing." }] } }]);
    expect(desk.issue(thread).state).toBe("closed");
  });

  test("gets no issue at the word of someone who may not give verdicts", async () => {
    const thread = await desk.act(world.ada.openIssue(WIDGETS));
    await comment("helper", thread, "Look at me.");
    const status = desk.titled("Airlock status");
    await comment("linus", status, `/show ${(await heldOf(thread))[0].id}`);
    expect(desk.notifications(thread)).toEqual([]);
    expect(desk.replies(status)).toContain("takes someone who may give verdicts");
  });
});

describe("when someone waits", () => {
  test("the reporter's answers reopen the issue, mention who asked once, and go to the same lane", async () => {
    const thread = await desk.hold();
    await desk.act(world.ada.label(thread, "agent:code"));
    await comment("passer-by", thread, "+1");
    expect(desk.notifications(thread)).toEqual(["opened", "closed"]);

    const answer = await comment("newcomer", thread, "Version 2.");
    await desk.act(world.outsider.editComment(answer, "Version 3."));
    await comment("newcomer", thread, "On Linux.");
    const { labels, body, comments } = desk.issue(thread);
    expect(labels).toContain("airlock:needs-you");
    expect(comments.map((each) => each.body)).toEqual([
      expect.stringContaining("@ada, the author has added"),
    ]);
    expect(body).toMatch(/`Version 3\.`[^]*`On Linux\.`[^]*`\+1`/);
    expect(body).toContain("`airlock:release` sends it to the `code` agent, which last had this thread");

    await world.advance(SETTLED);
    await desk.give(thread, "airlock:release");
    expect(desk.orders(thread).map(({ lane }) => lane)).toEqual(["code", "code"]);
    expect(desk.issue(thread).state).toBe("closed");
    expect(desk.issue(thread).labels).not.toContain("airlock:needs-you");
  });

  test("closing and reopening mentions nobody again, until a maintainer has acted", async () => {
    const thread = await desk.hold({}, "restless");
    const author = world.github.as("restless");
    const mentions = () => desk.issue(thread).comments.filter(({ body }) => body!.includes("@ada")).length;
    async function closeAndReopen() {
      await world.advance(2000);
      await desk.act(author.close(thread));
      await world.advance(2000);
      await desk.act(author.reopen(thread));
    }
    await desk.act(world.ada.label(thread, "agent:code"));
    await world.advance(2000);
    await desk.act(author.edit(thread, { body: "Changed." }));
    await closeAndReopen();
    expect([mentions(), desk.issue(thread).state]).toEqual([1, "closed"]);
    await comment("restless", thread, "Closed by mistake.");
    expect([mentions(), desk.issue(thread).state]).toEqual([1, "open"]);

    await world.advance(SETTLED);
    await desk.give(thread, "airlock:release");
    await world.advance(2000);
    await comment("restless", thread, "On Linux.");
    expect(mentions()).toBe(2);
  });

  test("a stopped request mentions its maker, outlasts an outsider's close, and closes once it is settled", async () => {
    const thread = await desk.hold();
    await comment("passer-by", thread, "+1");
    await desk.act(world.outsider.edit(thread, { body: "Swapped." }));
    await desk.act(world.ada.label(thread, "agent:code"));
    expect(desk.issue(thread).labels).toContain("airlock:needs-you");
    expect(desk.issue(thread).comments).toMatchObject([
      { body: expect.stringContaining("@ada, your request") },
    ]);
    await world.outsider.close(thread);
    await desk.act(world.outsider.reopen(thread));
    await comment("passer-by", thread, "+2");
    expect(desk.issue(thread).state).toBe("open");

    await world.advance(SETTLED);
    await world.ada.unlabel(thread, "agent:code");
    await desk.act(world.ada.label(thread, "agent:code"));
    expect([desk.orders(thread).length, desk.issue(thread).state]).toEqual([1, "closed"]);
    expect(await heldOf(thread)).toHaveLength(1);
  });

  test("an outsider's close stops no order", async () => {
    const thread = await desk.hold();
    const mend = world.github.fail({ path: "/graphql" });
    await desk.act(world.ada.label(thread, "agent:code"));
    await world.advance(2000);
    await desk.act(world.outsider.close(thread));
    mend();
    await world.advance(5 * SETTLED);
    expect(desk.orders(thread)).toHaveLength(1);
  });
});
