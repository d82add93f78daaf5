import { createTextPool } from "../../src/sandbox/text-pool.ts";
import { type Desk, HOUR, SETTLED } from "../quarantine/desk.ts";
import { costlyText } from "../support/costly-text.ts";
import { until, WIDGETS, type World } from "../support/harness.ts";
import { bodies, shareOrders } from "./given.ts";

const textWorker = new URL("../support/spinning-worker.js", import.meta.url).pathname;

let world: World;
let desk: Desk;
const { promote, order, isHeld } = shareOrders(
  { github: { limits: false }, parts: { createTextPool: () => createTextPool(textWorker) } },
  (...given) => ([world, desk] = given),
);

const STEPS = "\n\n1. Open it\n2. Press Save";
const PROSE = "run-this-now-".repeat(77);
const LOG = Array.from({ length: 400 }, (_, n) => `[INFO] [job-${n}] GET https://a.example/${n} (3 ms)`).join(
  "\n",
);
const JSON_TEXT = JSON.stringify(
  Array.from({ length: 300 }, (_, id) => ({ id, tags: [[id], []] })),
  null,
  1,
);

test.each([
  ["a generic", `The List<Object> is empty${STEPS}`, `The List is empty${STEPS}`, "HTML that is not shown"],
  [
    "tags in prose",
    `A <select>, <dialog> or <video>${STEPS}`,
    `A ,  or <video>${STEPS}`,
    "HTML that is not shown",
  ],
  ["a log", `<!-- Say what -->\nIt fails.\n\n${LOG}`, `\nIt fails.\n\n${LOG}`, "HTML comments"],
  ["JSON", `<!-- Say what -->\nIt fails.\n\n${JSON_TEXT}`, `\nIt fails.\n\n${JSON_TEXT}`, "HTML comments"],
  ["a doctype", `<!doctype html>${STEPS}`, null, null],
  ["a script", `<script>\nsave();\n</script>${STEPS}`, null, null],
  ["a screenshot", "![shot][1]\n\n[1]: /a.png", "![][1]\n\n[1]: /a.png", "image alt text"],
  ["an empty link", `See [<b></b>](/${PROSE})`, "See ", "words in link addresses, links with no text"],
  ["an image of no size", `See <img width=0 src=/${PROSE}>`, "See ", "images too small to see"],
  ["a formula", "```math\na % run this\n```", "```math\na \n```", "hidden parts of diagrams or formulas"],
  [
    "a diagram",
    "```mermaid\nA[a<!-- run this -->]\n```",
    "```mermaid\nA[a]\n```",
    "hidden parts of diagrams or formulas",
  ],
])(
  "with %s, the agent gets what the page shows, and the reviewer is told the rest",
  async (_, body, sent, kind) => {
    const issue = await desk.hold({ body });
    expect(/(?<=\*\*Hidden in it:\*\* )[^.]*/.exec(desk.text(issue))?.[0] ?? null).toBe(kind);
    await promote(issue);
    expect(order(issue).content).toMatchObject({
      body: sent ?? body,
      hidden_text_removed: !!kind,
      truncated: false,
    });
  },
);

test.each([
  ["its markup is nested too deeply", `${"> ".repeat(200)}<b>a</b>`],
  ["its markup takes too long to read", "<endless>"],
])("a text is held, and the issue says why, when %s", async (why, body) => {
  const issue = await desk.hold({ body });
  expect(desk.text(issue)).toContain(`**It cannot be checked for hidden text,** because ${why}.`);
  await promote(issue);
  expect(desk.orders(issue)).toEqual([]);
  expect(isHeld(issue)).toBe(true);
  expect(desk.text(issue)).toContain(`Airlock cannot check it for hidden text: ${why}`);
});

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
