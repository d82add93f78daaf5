import { createTextPool } from "../../src/sandbox/text-pool.ts";
import { type Desk } from "../quarantine/desk.ts";
import { shareOrders } from "./given.ts";

const textWorker = new URL("../support/spinning-worker.js", import.meta.url).pathname;

let desk: Desk;
const { promote, order, isHeld } = shareOrders(
  { parts: { createTextPool: () => createTextPool(textWorker) } },
  (_, given) => (desk = given),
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
