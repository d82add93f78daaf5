// A hundred texts that are costly to read hold up no one, and all arrive.
import { createTextPool } from "../../src/sandbox/text-pool.ts";
import { type Desk, HOUR, SETTLED } from "../quarantine/desk.ts";
import { costlyText } from "../support/costly-text.ts";
import { until, WIDGETS, type World } from "../support/harness.ts";
import { bodies, shareOrders } from "./given.ts";

const textWorker = new URL("../support/spinning-worker.js", import.meta.url).pathname;

let world: World;
let desk: Desk;
const { order } = shareOrders(
  { github: { limits: false }, parts: { createTextPool: () => createTextPool(textWorker) } },
  (...given) => ([world, desk] = given),
);

const withoutRecord = (page: string) => page.replace(/<!-- airlock:record .*/, "");

async function advanceUntil(isDone: () => boolean) {
  for (let step = 0; step < 50 && !isDone(); step++) await world.advance(4 * SETTLED);
  expect(isDone()).toBe(true);
}

test("beside an outsider's hundred tables, orders leave and others' issues open, also after a restart", async () => {
  const flooded = await desk.hold();
  async function othersGoOn(login: string) {
    const issue = await world.github.as(login).openIssue(WIDGETS, { body: `<b>${login}</b><!-- a -->` });
    await until(() => desk.issue(issue));
    await world.ada.label(issue, "agent:code");
    await until(() => desk.orders(issue).length > 0);
    expect(order(issue).content.body).toBe(`<b>${login}</b>`);
  }

  await Promise.all(Array.from({ length: 100 }, (_, n) => world.outsider.comment(flooded, costlyText(n))));
  await othersGoOn("reporter");
  await advanceUntil(() => desk.text(flooded).includes("More is held than fits"));
  const pages = desk.pages(flooded);

  await world.stop();
  await world.start();
  await world.advance(HOUR);
  await world.outsider.comment(flooded, "+1");
  await othersGoOn("latecomer");
  await world.settle();
  expect(desk.pages(flooded).map(withoutRecord)).toEqual(pages.map(withoutRecord));
}, 180_000);

test("a hundred released comments, and a hundred more, arrive cleaned", async () => {
  const issue = await desk.hold();
  await desk.give(issue, "airlock:release:triage");
  const texts = Array.from({ length: 200 }, (_, n) => costlyText(n, 1000));
  for (const count of [100, 200]) {
    await Promise.all(
      texts.slice(count - 100, count).map((text) => world.outsider.comment(issue, `${text}<!-- a -->`)),
    );
    await desk.show(issue);
    await advanceUntil(() => desk.items(issue).length === 100);
    await world.advance(SETTLED);
    await desk.give(issue, "airlock:release:triage");
    expect(bodies(desk.orders(issue).at(-1))).toEqual(texts.slice(0, count));
  }
}, 180_000);
