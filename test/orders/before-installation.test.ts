// Threads that are older than the installation, whose history Airlock never heard.
import { DAY, MINUTE } from "../../src/gate/time.ts";
import { useWorlds, WIDGETS } from "../support/harness.ts";

const startWorld = useWorlds();

test("a push whose webhook comes just after the label holds the promotion", async () => {
  const world = await startWorld({ start: false });
  const pull = await world.outsider.openPull(WIDGETS);
  world.skip(4 * DAY);
  await world.start();
  const [push] = world.github.build(() => void world.outsider.push(pull));
  await world.ada.label(pull, "agent:code");
  await world.github.send(push);
  await world.advance(MINUTE);

  expect(world.orders()).toEqual([]);
  expect(world.held()[0].labels).toContain("reason:changed_during_review");
});

test("a contributor's edit does not hide an outsider's from the second look", async () => {
  const world = await startWorld({ start: false });
  const issue = await world.outsider.openIssue(WIDGETS);
  world.skip(4 * DAY);
  await world.start();
  world.github.build(() => {
    void world.outsider.edit(issue, { body: "swapped" });
    void world.github.as("grace").edit(issue, { body: "swapped, and tidied" });
  });
  await world.ada.label(issue, "agent:code");
  await world.settle();

  expect(world.orders()).toEqual([]);
  expect(world.held()[0].labels).toContain("reason:changed_during_review");
});
