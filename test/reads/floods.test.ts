// What a reader that asks without end can cost.
import { WIDGETS } from "../support/harness.ts";
import { READER, requestsOf, useReading } from "./given.ts";

const { start, http } = useReading();

test("readers have a share of the App's requests, and orders leave when it is used up", async () => {
  const world = await start();
  const issue = await world.ada.openIssue(WIDGETS);
  const reader = await http(world, READER);
  const made = await requestsOf(world, async () => {
    for (let n = 0; n < 51; n++)
      await Promise.all(Array.from({ length: 20 }, () => reader.raw("list_pull_requests", { repo: "none" })));
  });
  expect(made).toHaveLength(1000);
  await expect(reader.issue(issue)).rejects.toThrow(/used up their share/);
  await world.ada.label(issue, "agent:code");
  await world.advance(3_600_000);
  expect(world.orders()).toHaveLength(1);
  expect(await reader.issue(issue)).toMatchObject({ author_trusted: true });
});

test("a reader's long lists count as much as GitHub charges for them", async () => {
  const world = await start();
  const reader = await http(world, READER);
  const list = () => reader.raw("list_issues", { perPage: 100 });
  const made = await requestsOf(world, async () => {
    for (let n = 0; n < 11; n++) await Promise.all(Array.from({ length: 20 }, list));
  });
  expect(made).toHaveLength(200);
});
