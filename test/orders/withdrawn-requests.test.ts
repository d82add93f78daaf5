// A request that is taken back while its order waits.
import { type Desk, HOUR, SETTLED } from "../quarantine/desk.ts";
import { type World, WIDGETS } from "../support/harness.ts";

import { shareOrders } from "./given.ts";

let world: World;
let desk: Desk;
const { comment, isHeld, promote, unheard } = shareOrders({}, (...given) => ([world, desk] = given));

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
  await world.configure({ settings: "repos: [cogs]" });
  clear();
  await world.advance(HOUR + SETTLED);
  expect(world.orders().filter(({ subject }) => /sprockets|cogs/.test(subject.repo))).toHaveLength(1);
});
