import { DESK, useWorlds, WIDGETS, type World } from "../support/harness.ts";
import { METRICS, MINUTE, ROUTE_ALL, scrape } from "./given.ts";

const startWorld = useWorlds();
const calls = ({ github }: World, path: string) => github.requests.filter((each) => each.path.endsWith(path));

test("a rate limit that GraphQL tells with status 200 pauses GraphQL, and nothing else", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  const before = calls(world, "/graphql").length;
  world.github.fail({ path: "/graphql", graphqlLimit: true, times: 1 });
  for (let n = 0; n < 3; n++) {
    await world.ada.openIssue(WIDGETS, { body: `Task ${n}` });
    await world.advance(10_000);
  }
  await world.outsider.openIssue(WIDGETS);
  await world.settle();
  expect([calls(world, "/graphql").length - before, world.orders(), world.held().length]).toEqual([1, [], 1]);
  await world.advance(MINUTE);
  expect(world.orders()).toHaveLength(3);
});

test("the App's own client obeys Retry-After, and installations still get their tokens", async () => {
  const world = await startWorld({ files: ROUTE_ALL, start: false });
  world.github.fail({ path: "/app/hook/deliveries", retryAfter: 300, times: 1 });
  await world.start();
  await world.ada.openIssue(WIDGETS);
  for (let minute = 0; minute < 4; minute++) await world.advance(MINUTE);
  expect([calls(world, "/deliveries").length, world.orders().length]).toEqual([1, 1]);
  await world.advance(MINUTE);
  expect(calls(world, "/deliveries")).toHaveLength(2);
});

test("a comment on a discussion, which is a GraphQL mutation, is spent from the budget", async () => {
  const world = await startWorld({ env: METRICS, settings: "receipts: true" });
  const thread = await world.ada.openDiscussion(WIDGETS);
  await world.ada.comment(thread, "/airlock retry");
  await world.advance(5000);
  expect(world.github.thread(thread).comments.at(-1)!.body).toContain("airlock:id receipt-");
  const rest = world.github.requests.filter(({ method, path }) => method !== "GET" && path.includes(DESK));
  expect((await scrape(world))['airlock_write_budget_remaining{tenant="acme"}']).toBe(490 - rest.length - 1);
});

test.each([
  ["a dead lane", { path: "/dispatches" }, "Sending work to the lane `code`: `GitHub answers with an error"],
  ["a long rate limit", { path: "/graphql", graphqlLimit: true }, "`code`: `GitHub's rate limit was reached"],
  [
    "catch-up",
    { path: "/app/hook/deliveries", status: 401 },
    "missed deliveries: `GitHub does not accept the App's key",
  ],
])("after 15 minutes, status and the owner's issue tell of %s", async (_, fault, words) => {
  const world = await startWorld();
  const mend = world.github.fail(fault);
  await world.ada.label(await world.ada.openIssue(WIDGETS), "agent:code");
  await world.advance(MINUTE);
  await world.advance(13 * MINUTE);
  expect(world.told()).toBe("");
  await world.advance(2 * MINUTE);
  expect(world.told()).toContain(words);
  const { code, stdout } = await world.cli(["status"]);
  expect([code, stdout.includes(words), stdout.includes("Nothing is stuck")]).toEqual([1, true, false]);

  mend();
  await world.advance(10 * MINUTE);
  await world.advance(MINUTE);
  expect([world.told(), world.orders().length]).toEqual(["", 1]);
});
