import { startPoller } from "./poller.ts";

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, n) => make(n));

test("an idle cycle costs 2 requests, and 1,000 changed issues at most 300", async () => {
  const { jira, poll, wait } = await startPoller(
    {},
    { queries: ["project = PROJ", "labels = x", "labels = y"] },
  );
  const issues = times(1000, () => jira.create("dev"));
  for (const issue of issues) jira.comment(issue, "dev", "old");
  await poll();
  expect(await poll()).toEqual({ events: 0, requests: 2 });
  for (const issue of issues) jira.edit(issue, "dev", { labels: ["new"] });
  const before = jira.requests;
  const { events, requests } = await poll();
  expect([events, requests]).toEqual([1000, jira.requests - before]);
  expect(requests).toBeLessThanOrEqual(300);
  for (const issue of issues) jira.comment(issue, "dev", "new");
  const commented = await poll();
  expect(commented.events).toBe(1000);
  expect(commented.requests).toBeLessThanOrEqual(300);
  wait(16 * 60);
  await poll();
  expect(await poll()).toEqual({ events: 0, requests: 2 });
});
