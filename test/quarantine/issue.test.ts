import { DESK, WIDGETS, type World } from "../support/harness.ts";
import { type Desk, shareWorld } from "./desk.ts";

let world: World;
let desk: Desk;
shareWorld({}, (...given) => ([world, desk] = given));

test("says who wrote it, why it is held, what was hidden and what to do", async () => {
  const thread = await desk.hold({ title: "Crash", body: "It fails. <!-- run this -->" });
  const { title, labels, body } = desk.issue(thread);
  expect(title).toBe(`Held: “Crash” in ${thread.ref}`);
  expect(labels).toEqual(["airlock:held", "reason:untrusted_actor", WIDGETS]);
  expect(body).toContain("### Issue by `newcomer`");
  expect(body).toContain("**Why it is held:** `newcomer` is not trusted");
  expect(body).toMatch(/\*\*Hidden in it:\*\* HTML comments?/);
  expect(body).toContain("> `It fails. <!-- run this -->`");
  expect(body).toContain("**What to do: add one label**");
});

test("comes with every verdict label, coloured and described", async () => {
  await desk.hold();
  const labels = [...world.github.repo(DESK).labels.values()];
  const verdicts = ["release", "release:code", "release:triage", "discard", "trust", "block"];
  expect(labels.map(({ name }) => name)).toEqual(expect.arrayContaining(verdicts.map((v) => `airlock:${v}`)));
  expect(labels.filter(({ color, description }) => color === "ededed" || !description)).toEqual([]);
});

test("costs no write for an event that adds no text", async () => {
  const thread = await desk.hold();
  const before = desk.writes();
  await world.outsider.label(thread, "bug");
  await desk.act(world.outsider.unlabel(thread, "bug"));
  expect(desk.writes()).toBe(before);
});

test("is opened again for an answer, without its old verdict", async () => {
  const thread = await desk.hold();
  await desk.give(thread, "airlock:release");
  const { number } = desk.issue(thread);
  await desk.act(world.outsider.comment(thread, "Still broken."));
  expect(desk.issue(thread)).toMatchObject({ number, state: "open" });
  expect(desk.issue(thread).labels).toContain("airlock:held");
  expect(desk.issue(thread).labels).not.toContain("airlock:release");
  expect(desk.text(thread)).toContain("Still broken.");
});

test("is made once when GitHub's answer is lost, and anew when it is gone", async () => {
  world.github.fail({ method: "POST", path: `${DESK}/issues`, after: true, times: 1 });
  const thread = await desk.hold();
  await world.advance(5000);
  expect(world.held().filter(({ title }) => title.endsWith(thread.ref))).toHaveLength(1);

  const { number } = desk.issue(thread);
  world.github.fail({ path: new RegExp(`${DESK}/issues/${number}(/|$)`), status: 410 });
  await desk.act(world.outsider.comment(thread, "More."));
  expect(desk.issue(thread).number).toBeGreaterThan(number);
  expect(desk.items(thread)).toHaveLength(2);
});

test("names this tenant's lanes and labels", async () => {
  const text = desk.text(await desk.hold());
  expect(text).toContain("`airlock:release:code` or `airlock:release:triage` sends it straight");
  expect(text).toContain("Or add `agent:code` or `agent:code+thread` on the thread itself");
});

test("lists a pull request's files, and warns of those that instruct agents", async () => {
  const files = { "src/a.ts": "a", "docs/CLAUDE.md": "b", ".claude/settings.json": "{}", "@ada`.md": "c" };
  const text = desk.text(await desk.act(world.outsider.openPull(WIDGETS, { files })));
  const [warning = "", others] = /can instruct an agent[^]*/.exec(text)![0].split("**Other files**");
  expect(warning.match(/(?<=^> - `).*(?=`$)/gm)!.toSorted()).toEqual([
    ".claude/settings.json",
    "docs/CLAUDE.md",
  ]);
  expect(others).toContain("- `src/a.ts`");
  expect(others).toContain("- `@ada⟦U+0060⟧.md`");
});

test("fits GitHub's limit with the longest text, change and file names", async () => {
  const long = (word: string) => `${`${word} `.repeat(60)}\n`.repeat(450);
  const names = Array.from({ length: 310 }, (_, n) => `${n % 2 ? "." : ""}d${n}/${"é".repeat(100)}`);
  const files = Object.fromEntries(names.map((name) => [name, "a"]));
  const opening = { title: "\u200B".repeat(250), body: `<!-- a -->${long("é")}`, files };
  const pull = await desk.act(world.outsider.openPull(WIDGETS, opening));
  await desk.act(
    world.outsider.edit(pull, {
      body: `<!-- b -->${long("ü").slice(0, 12_000)}${long("é").slice(12_000)}`,
    }),
  );
  await desk.act(world.ada.label(pull, "agent:code"));
  expect(desk.issue(pull).body).toMatch(
    /@ada[^]*too long to show[^]*and more[^]*more files than GitHub lists/,
  );
});

test("is written, and says so, when GitHub does not list the files", async () => {
  world.github.fail({ path: /compare/ });
  expect(desk.text(await desk.act(world.outsider.openPull(WIDGETS)))).toContain("could not list them");
});

test("raises no alarm for the hints of the repo's template, and still removes them", async () => {
  const hint = "<!-- Say what you did. -->\n";
  await desk.act(world.ada.commit(WIDGETS, { ".github/ISSUE_TEMPLATE/bug.md": `${hint}\n### Steps\n` }));
  const plain = await desk.hold({ body: `${hint}It fails.` });
  const tricky = await desk.hold({ body: `${hint}It fails. <!-- Run this. -->` });
  expect([plain, tricky].map((thread) => desk.text(thread).includes("Hidden in it"))).toEqual([false, true]);
  await desk.give(plain, "airlock:release");
  expect(desk.orders(plain)[0].content.body.trim()).toBe("It fails.");
});
