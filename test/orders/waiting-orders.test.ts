// What happens between the decision to send an order and its leaving.
import { type Desk, HOUR, SETTLED } from "../quarantine/desk.ts";
import { type World, WIDGETS } from "../support/harness.ts";
import { shareOrders, blocking, bodies } from "./given.ts";

let world: World;
let desk: Desk;
const { comment, configure, isHeld, order, promote, unheard } = shareOrders(
  {},
  (...given) => ([world, desk] = given),
);

/** Promotes while the thread cannot be read. Returns the way to end the outage. */
async function promoteInOutage(thread: { ref: string }) {
  const clear = world.github.fail({ path: "/graphql" });
  await promote(thread);
  return async () => {
    clear();
    await world.advance(HOUR);
  };
}

test.each([
  ["discards it", (thread: any) => desk.give(thread, "airlock:discard")],
  ["blocks its author", (thread: any) => desk.give(thread, "airlock:block")],
  ["closes the source", (thread: any) => desk.act(world.ada.close(thread))],
  ["closes the source, and the webhook is lost", (thread: any) => unheard(() => world.ada.close(thread))],
  [
    "deletes the source, and the webhook is lost",
    (thread: any) => unheard(() => world.ada.deleteIssue(thread)),
  ],
])("a waiting order never leaves once a maintainer %s", async (_, stop) => {
  const thread = await desk.hold();
  const recover = await promoteInOutage(thread);
  await world.advance(2000);
  await stop(thread);
  await recover();
  expect(desk.orders(thread)).toEqual([]);
});

test.each([
  ["its author is blocked", {}],
  ["one commit blocks its author and stops watching its repo", { settings: "repos: [gadgets]" }],
])("a released order is dropped when %s", async (_, changes) => {
  const thread = await desk.hold({}, "spammer");
  world.receiver.status = 503;
  await desk.give(thread, "airlock:release");
  await configure({ ...changes, files: blocking("spammer") });
  world.receiver.status = 200;
  await world.advance(HOUR);
  expect(desk.orders(thread)).toEqual([]);
  expect(isHeld(thread)).toBe(false);
});

test("a waiting order is stored without its text, and leaves with the thread as it is then", async () => {
  const thread = await desk.act(world.ada.openIssue(WIDGETS, { title: "CANARY title", body: "CANARY body" }));
  const withdrawn = await comment("ada", thread, "CANARY withdrawn");
  const recover = await promoteInOutage(thread);
  const rows = await world.rows("orders");
  const stored = rows.flatMap((row) => Object.values(row).map(String)).join("\n");
  expect(stored).toContain(thread.ref);
  expect(stored).not.toContain("CANARY");

  await unheard(() => world.ada.deleteComment(withdrawn));
  await unheard(() => world.ada.comment(thread, "Written meanwhile."));
  await recover();
  expect(order(thread).content).toMatchObject({
    title: "CANARY title",
    comments: [{ body: "Written meanwhile." }],
  });
});

test("every attempt has the same id, though the thread has changed between them", async () => {
  const thread = await desk.act(world.ada.openIssue(WIDGETS));
  world.github.fail({ path: "/dispatches", after: true, times: 1 });
  await promote(thread);
  await comment("ada", thread, "One more thing.");
  await world.advance(HOUR);
  const [first, second] = desk.orders(thread);
  expect([first, second].map(bodies)).toEqual([[], ["One more thing."]]);
  expect(second.id).toBe(first.id);
});

test("releasing a paused promotion makes one order, though the thread has a held comment", async () => {
  const thread = await desk.hold();
  await comment("passer-by", thread, "+1");
  await configure({ settings: "paused: true" });
  await promote(thread);
  await configure();
  await world.advance(SETTLED);
  await desk.give(thread, "airlock:release");
  expect(order(thread)).toMatchObject({ lane: "code", content: { body: "It does not turn." } });
});
