import { CONFIG, RECIPE, WIDGETS, type World } from "../support/harness.ts";
import { type Desk, SETTLED, shareWorld } from "./desk.ts";
import { TEAM, TRUST, withRules } from "./team.ts";

let world: World;
let desk: Desk;
shareWorld(TEAM, (...given) => ([world, desk] = given));

const FAULTY = RECIPE.replace(
  "rules:\n",
  'rules:\n  - { id: broken, expr: \'.payload.issue.title == "boom" and error("no")\', action: { drop: true } }\n',
);

const proposal = (title: string) => world.github.pulls(CONFIG).filter((pull) => pull.title === title);

test("trust releases, and opens one pull request that makes the author a contributor", async () => {
  const threads = [await desk.hold({}, "regular"), await desk.hold({}, "regular")];
  world.github.fail({ method: "POST", path: "/pulls", after: true, times: 1 });
  for (const thread of threads) await desk.give(thread, "airlock:trust");
  await world.advance(5000);
  expect(threads.flatMap(desk.orders)).toMatchObject([{ author_trusted: false }, { author_trusted: false }]);
  const [pull, ...others] = proposal("Trust regular");
  expect(others).toEqual([]);
  for (const thread of threads) expect(desk.replies(thread)).toContain(`/pull/${pull!.number}`);
  expect(world.github.files(CONFIG)["trust.yml"]).toBe(TRUST);

  await desk.act(world.ada.merge(pull!));
  const own = await desk.act(world.github.as("regular").openIssue(WIDGETS, { labels: ["agent:code"] }));
  expect(desk.orders(own)).toMatchObject([{ lane: "code", author_trusted: true }]);
});

test("block discards, and once its pull request is merged nothing more is held", async () => {
  const thread = await desk.hold({}, "spammer");
  await desk.give(thread, "airlock:block");
  expect(desk.text(thread)).toContain("**discarded** by `ada` (`blocked`)");
  await desk.act(world.ada.merge(proposal("Block spammer")[0]!));
  const next = await desk.hold({}, "spammer");
  await desk.act(world.ada.label(next, "agent:code"));
  expect([desk.issue(next), desk.orders(next)]).toEqual([undefined, []]);
});

test("trust is refused for a rule_fault item, which a release sends once the rule is mended", async () => {
  await withRules(world, FAULTY);
  const thread = await desk.hold({ title: "boom" }, "unlucky");
  await desk.act(world.ada.label(thread, "agent:code"));
  await world.advance(SETTLED);
  expect(desk.text(thread)).toContain("The rule `broken` failed (error)");
  expect(desk.text(thread)).not.toContain("airlock:trust");
  await desk.give(thread, "airlock:trust");
  expect(desk.replies(thread)).toContain("trusting someone does not answer `rule_fault`");
  await desk.give(thread, "airlock:release");
  expect(desk.replies(thread)).toContain("still held, because the rule `broken` failed");
  expect([proposal("Trust unlucky"), desk.orders(thread)]).toEqual([[], []]);

  await withRules(world, RECIPE);
  await desk.give(thread, "airlock:release");
  expect(desk.orders(thread)).toMatchObject([{ lane: "code", released_by: "human:ada" }]);
});

test("ask which account is meant when there are several", async () => {
  const thread = await desk.hold({}, "reporter");
  await world.github.as("troll").comment(thread, "Rude.");
  await world.advance(SETTLED);
  await desk.give(thread, "airlock:block");
  expect(desk.replies(thread)).toContain("Say which with `/block ITEM`");
  await desk.say(thread, `/block ${desk.items(thread)[1]}`);
  expect([proposal("Block troll").length, proposal("Block reporter").length]).toEqual([1, 0]);
  expect(desk.items(thread)).toHaveLength(1);
});
