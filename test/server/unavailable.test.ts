import { createSandbox } from "../../src/sandbox/sandbox.ts";
import { runSql } from "../support/database.ts";
import { CONFIG, useWorlds, WIDGETS } from "../support/harness.ts";
import { fate, HELD, promote, stored } from "./traffic.ts";

const startWorld = useWorlds();

const ready = async (url: string) => (await fetch(`${url}/readyz`)).status;

test("with the sandbox down, the webhook answers 503 and persists nothing", async () => {
  const world = await startWorld();
  const issue = await world.outsider.openIssue(WIDGETS);
  await world.settle();
  await world.stop();
  const worker = new URL("no-such-worker.js", import.meta.url);
  await world.start({ createSandbox: () => createSandbox({ worker }) });
  const before = await stored(world);

  const answer = await world.ada.label(issue, "agent:code");
  expect([answer.status, await ready(world.url)]).toEqual([503, 503]);
  expect(answer.body).toContain("sandbox");
  expect(await stored(world)).toEqual(before);

  await world.stop();
  await world.start();
  expect([world.orders().length, await ready(world.url)]).toEqual([1, 200]);
});

test.each([
  ["is down", "tenants"],
  ["fails late in the commit", "jobs"],
])("when the store %s, the answer is 503 and nothing is stored", async (_, table) => {
  const world = await startWorld();
  const rename = (from: string, to: string) =>
    runSql(world.env.DATABASE_URL!, `alter table ${from} rename to ${to}`);
  const before = await stored(world);
  await rename(table, "away");
  const opened = await world.outsider.openIssue(WIDGETS);
  const labelled = await world.ada.label(opened, "agent:code");
  const health = await fetch(`${world.url}/healthz`);
  await rename("away", table);
  expect([opened.status, labelled.status, health.status]).toEqual([503, 503, 200]);
  expect(await stored(world)).toEqual(before);

  expect(fate(await world.github.send(opened.deliveries[0]!))).toBe(HELD);
  expect(fate(await world.github.send(labelled.deliveries[0]!))).toBe("routed");
});

test("until the config has been read once, the answer is 503", async () => {
  const world = await startWorld({ start: false });
  const mend = world.github.fail({ path: CONFIG });
  await world.start();
  const opened = await world.ada.openIssue(WIDGETS);
  expect([opened.status, await world.rows("deliveries")]).toEqual([503, []]);
  mend();
  expect(await promote(world)).toBe("routed");
});
