// A request that is taken back while its order waits.
import { type Desk, HOUR, SETTLED } from "../quarantine/desk.ts";
import { type World, WIDGETS } from "../support/harness.ts";

import { shareOrders } from "./given.ts";

let world: World;
let desk: Desk;
const { comment, configure, isHeld, promote, unheard } = shareOrders(
  {},
  (...given) => ([world, desk] = given),
);

test("deleting a command that has a reply drops its order, and holds nothing of it", async () => {
  const thread = await desk.act(world.ada.openDiscussion(WIDGETS));
  const clear = world.github.fail({ path: "/graphql" });
  const command = await comment("ada", thread, "/fix");
  await unheard(() => world.outsider.reply(command, "Yes, please."));
  await desk.act(world.ada.deleteComment(command));
  clear();
  await world.advance(HOUR);
  expect(desk.orders(thread)).toEqual([]);
  expect(isHeld(thread)).toBe(false);
});

test("renaming the repo, and its name in the config, keeps a waiting order", async () => {
  await world.ada.createRepo("acme/sprockets");
  const thread = await desk.act(world.ada.openIssue("acme/sprockets"));
  const clear = world.github.fail({ path: "/graphql" });
  await promote(thread);
  await desk.act(world.ada.renameRepo("acme/sprockets", "cogs"));
  await configure({ settings: "repos: [cogs]" });
  clear();
  await world.advance(HOUR + SETTLED);
  expect(world.orders().filter(({ subject }) => /sprockets|cogs/.test(subject.repo))).toHaveLength(1);
});

describe("whatever order the webhooks come in, a cancel", () => {
  /** It is written now, and heard when the result is called. */
  async function late(thread: { ref: string }, body: string) {
    const [event] = world.github.build(() => void world.ada.comment(thread, body));
    await world.advance(2000);
    return () => desk.act(world.github.send(event!));
  }

  test.each(["waits", "runs", "is held"])("leaves a later request that %s", async (state) => {
    const thread = await desk.act(world.ada.openIssue(WIDGETS));
    const hear = await late(thread, "/airlock cancel");
    if (state === "is held") await configure({ settings: "paused: true" });
    if (state === "waits") world.github.fail({ path: "/graphql" });
    await comment("ada", thread, "/fix");
    await hear();
    world.github.clearFaults();
    await world.advance(SETTLED);
    expect(state === "is held" ? isHeld(thread) : desk.orders(thread).length === 1).toBe(true);
    expect(world.github.runs.map(({ conclusion }) => conclusion)).not.toContain("cancelled");
  });

  test.each(["before", "after"])("stops an earlier request that is heard %s it", async (when) => {
    const thread = await desk.act(world.ada.openIssue(WIDGETS));
    const heard = [await late(thread, "/fix"), await late(thread, "/airlock cancel")];
    const clear = world.github.fail({ path: "/graphql" });
    for (const hear of when === "before" ? heard : heard.toReversed()) await hear();
    clear();
    await world.advance(HOUR);
    expect(desk.orders(thread)).toEqual([]);
  });
});
