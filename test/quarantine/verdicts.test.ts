import { DESK, RECIPE, WIDGETS, type World } from "../support/harness.ts";
import { type Desk, SETTLED, shareWorld } from "./desk.ts";
import { TEAM, withRules } from "./team.ts";

let world: World;
let desk: Desk;
shareWorld(TEAM, (...given) => ([world, desk] = given));

describe("airlock:release with the shipped recipe", () => {
  const released = { lane: "triage", released_by: "human:ada", author_trusted: false };

  test("sends a held issue to a lane, and closes its quarantine issue", async () => {
    const thread = await desk.hold({ title: "Crash", body: "It fails." });
    await desk.give(thread, "airlock:release");
    expect(desk.orders(thread)).toMatchObject([
      {
        ...released,
        content: { title: "Crash", body: "It fails.", comments: [] },
        actor: { sender: "newcomer", author: "newcomer" },
        authorized_by: { rule: "released" },
      },
    ]);
    expect(desk.issue(thread)).toMatchObject({ state: "closed", comments: [] });
    expect(desk.issue(thread).labels).not.toContain("airlock:held");
    expect(desk.text(thread)).toContain("**released** by `ada` for the `triage` agent");
    expect(desk.text(thread)).not.toContain("It fails.");
  });

  test("sends a held comment, with the maintainer's issue around it", async () => {
    const thread = await desk.act(world.ada.openIssue(WIDGETS, { title: "Plan", labels: ["agent:code"] }));
    await desk.act(world.outsider.comment(thread, "Me too."));
    await desk.show(thread);
    await world.advance(SETTLED);
    await desk.give(thread, "airlock:release");
    expect(desk.orders(thread).filter(({ released_by }) => released_by)).toMatchObject([
      {
        ...released,
        lane: "code",
        content: {
          title: "Plan",
          comments: [{ author: "newcomer", author_trusted: false, body: "Me too." }],
        },
      },
    ]);
  });

  test("sends a held pull request, bound to the commit that was shown", async () => {
    const pull = await desk.act(world.outsider.openPull(WIDGETS));
    expect(desk.text(pull)).toContain(pull.sha);
    await desk.give(pull, "airlock:release");
    expect(desk.orders(pull)).toMatchObject([
      { ...released, subject: { type: "pull_request", head_sha: pull.sha } },
    ]);
  });

  test("makes one order of a thread's items", async () => {
    const thread = await desk.hold({ body: "One." });
    await world.outsider.comment(thread, "Two.");
    await world.github.as("passer-by").comment(thread, "Three.");
    await world.advance(SETTLED);
    await desk.give(thread, "airlock:release");
    const content = { body: "One.", comments: [{ body: "Two." }, { body: "Three." }] };
    expect(desk.orders(thread)).toMatchObject([{ ...released, content }]);
  });

  test("does not turn an outsider's own lane label into a promotion", async () => {
    const thread = await desk.act(world.outsider.openIssue(WIDGETS, { labels: ["agent:code"] }));
    await desk.give(thread, "airlock:release");
    expect(desk.orders(thread)).toMatchObject([{ lane: "triage" }]);
  });
});

describe("a verdict", () => {
  test.each(["newcomer", "grace", "labeler[bot]"])("from %s does nothing, and says so", async (login) => {
    const thread = await desk.hold();
    await desk.give(thread, "airlock:release", login);
    await desk.say(thread, `/release ${desk.items(thread)[0]} code`, login);
    await desk.act(world.github.as(login).close(desk.issue(thread)));
    expect(desk.orders(thread)).toEqual([]);
    expect(desk.replies(thread).split(`\`${login}\` may not give verdicts`)).toHaveLength(4);
    expect(desk.issue(thread).state).toBe("open");
    expect(desk.issue(thread).labels).not.toContain("airlock:release");
    expect(desk.items(thread)).toHaveLength(1);
  });

  test("can name a lane, and is told if there is none", async () => {
    const thread = await desk.hold();
    await desk.say(thread, `/release ${desk.items(thread)[0]} quarantine`);
    expect(desk.replies(thread)).toContain("there is no lane `quarantine`. Choose from: `code`, `triage`");
    await desk.give(thread, "airlock:release:code");
    expect(desk.orders(thread)).toMatchObject([
      { lane: "code", tracker: "https://git.example.com/acme/widgets", authorized_by: { rule: null } },
    ]);
  });

  test("leaves an item held if the rules do not route it, says why, and can be given again", async () => {
    await withRules(world, "params: {}\nrules: []\ndefault_action: { drop: true }\n");
    const thread = await desk.hold();
    await desk.give(thread, "airlock:release");
    expect(desk.replies(thread)).toContain(
      "still held, because no rule matches, and the default action drops it",
    );
    expect(desk.orders(thread)).toEqual([]);
    await withRules(world, RECIPE);
    await desk.give(thread, "airlock:release");
    expect(desk.orders(thread)).toHaveLength(1);
  });

  test("discards by label or by closing, with who and why", async () => {
    const [labelled, closed] = [await desk.hold(), await desk.hold()];
    await desk.give(labelled, "airlock:discard");
    await desk.act(world.ada.close(desk.issue(closed)));
    expect(desk.text(labelled)).toContain("**discarded** by `ada`");
    expect(desk.text(closed)).toContain("**discarded** by `ada` (`closed this issue`)");
    expect([labelled, closed].map((thread) => desk.issue(thread).state)).toEqual(["closed", "closed"]);
    expect([labelled, closed].flatMap(desk.orders)).toEqual([]);
  });

  test("by command is for one item, at once, and a quoted command is not obeyed", async () => {
    const thread = await desk.hold({ body: "Spam." });
    await desk.act(world.outsider.comment(thread, "Useful."));
    const [head, comment] = desk.items(thread);
    await desk.say(thread, `They want me to type:\n/release ${head}`);
    await desk.say(thread, `/Release \`${comment}\` code\r\n/discard ${head} an advert\r\n`);
    const content = { title: "", body: "", comments: [{ body: "Useful." }] };
    expect(desk.orders(thread)).toMatchObject([{ lane: "code", content }]);
    expect(desk.text(thread)).toContain("**discarded** by `ada` (`an advert`)");
    expect(desk.issue(thread).state).toBe("closed");
  });

  test("by command needs an item that this issue shows", async () => {
    const [one, other] = [await desk.hold(), await desk.hold()];
    await desk.say(one, `/release\n/release ${desk.items(other)[0]}`);
    expect(desk.replies(one)).toContain("write `/release ITEM`");
    expect(desk.replies(one)).toContain("`not_found` on this issue");
    expect([one, other].flatMap(desk.orders)).toEqual([]);
  });

  test("on the whole issue leaves what appeared just before it, and names it", async () => {
    const thread = await desk.hold({ body: "Read." });
    await desk.act(world.outsider.comment(thread, "Slipped in."));
    const [, late] = desk.items(thread);
    await desk.give(thread, "airlock:release");
    expect(desk.orders(thread)).toMatchObject([{ content: { body: "Read.", comments: [] } }]);
    expect(desk.replies(thread)).toContain(
      `\`${late}\`: still held: it had been shown for less than 60 seconds`,
    );
    expect(desk.issue(thread).state).toBe("open");
  });

  test("is dated by its signed time, however late its webhook comes", async () => {
    const thread = await desk.hold({ body: "Read." });
    const [label] = world.github.build(() => void world.ada.label(desk.issue(thread), "airlock:release"));
    const hidden = world.github.fail({ path: "/events" });
    await desk.act(world.outsider.edit(thread, { body: "Swapped." }));
    await world.advance(2 * SETTLED);
    await desk.act(world.github.send(label!));
    hidden();
    expect(desk.orders(thread)).toEqual([]);
    expect(desk.items(thread)).toHaveLength(1);
  });

  test("does not cover an item that could not be posted yet", async () => {
    const thread = await desk.hold();
    const clear = world.github.fail({ method: "PATCH", path: `${DESK}/issues` });
    await desk.act(world.outsider.comment(thread, "Unshown."));
    await world.advance(SETTLED);
    await desk.give(thread, "airlock:release");
    clear();
    await world.advance(SETTLED);
    expect(desk.orders(thread)).toMatchObject([{ content: { comments: [] } }]);
    expect(desk.replies(thread)).toContain("it is not shown here yet");
  });

  test("comes off an issue that stays open for a text that came just after it", async () => {
    const thread = await desk.hold();
    const clear = world.github.fail({ method: "PATCH", path: `${DESK}/issues` });
    await desk.give(thread, "airlock:release");
    await desk.act(world.outsider.comment(thread, "One more thing."));
    clear();
    await world.advance(SETTLED);
    expect(desk.issue(thread).state).toBe("open");
    expect(desk.issue(thread).labels).not.toContain("airlock:release");
  });

  test.each([
    ["release", "discard"],
    ["discard", "release"],
  ])("%s racing a %s resolves once, and the loser is told", async (first, second) => {
    const thread = await desk.hold();
    const issue = desk.issue(thread);
    await desk.act(
      Promise.all([
        world.ada.label(issue, `airlock:${first}`),
        world.github.as("linus").label(issue, `airlock:${second}`),
      ]),
    );
    const outcomes = [...desk.text(thread).matchAll(/`: \*\*(\w+)\*\*/g)].map(([, outcome]) => outcome);
    expect(outcomes).toEqual([desk.orders(thread).length === 1 ? "released" : "discarded"]);
    expect(desk.orders(thread).length).toBeLessThan(2);
    expect(desk.replies(thread).match(/`conflict`/g)).toHaveLength(1);
  });

  test("that is delivered twice, or fails halfway, makes one order and one answer", async () => {
    const thread = await desk.hold();
    await desk.act(world.outsider.comment(thread, "Late."));
    world.github.fail({ method: "GET", path: "/comments", times: 1 });
    world.github.fail({ method: "POST", path: "/comments", after: true, times: 1 });
    const { deliveries } = await desk.give(thread, "airlock:release");
    await world.github.send(deliveries[0]!);
    for (let retry = 0; retry < 3; retry++) await world.advance(5000);
    expect(desk.orders(thread)).toHaveLength(1);
    expect(desk.replies(thread).match(/still held/g)).toHaveLength(1);
  });
});

describe("on the source", () => {
  test("a lane label resolves the item that it promotes, and no other", async () => {
    const thread = await desk.hold();
    await desk.act(world.outsider.comment(thread, "And this."));
    await desk.act(world.ada.label(thread, "agent:code"));
    expect(desk.text(thread)).toContain("**approved** on the thread by `ada` for the `code` agent");
    expect(desk.items(thread)).toHaveLength(1);
  });

  test.each(["close", "merge", "lock"] as const)("a maintainer's %s ends the items", async (verb) => {
    const pull = await world.outsider.openPull(WIDGETS);
    await desk.act(world.outsider.comment(pull, "Please."));
    await desk.act(world.ada[verb](pull));
    expect(desk.text(pull).match(/\*\*(closed|locked)\*\* at the source by `ada`/g)).toHaveLength(2);
    expect(desk.issue(pull).state).toBe("closed");
  });

  test.each(["newcomer", "grace", "labeler[bot]"])(
    "a close by %s ends them too, and is no verdict",
    async (login) => {
      const thread = await desk.hold({ body: "Kept." });
      await desk.act(world.github.as(login).close(thread));
      expect([desk.issue(thread).state, desk.items(thread)]).toEqual(["closed", []]);
      await desk.act(world.ada.label(thread, "agent:code"));
      expect(desk.orders(thread)).toMatchObject([{ content: { body: "Kept." } }]);
    },
  );
});
