import { HtmlRenderer, Parser } from "commonmark";
import fc from "fast-check";
import { makeHarmless } from "../../src/text/harmless.ts";
import { removeHidden } from "../../src/text/hidden-text.ts";
import { harmsIn, hostileAnswers } from "./answers.ts";
import { TOKEN } from "./given.ts";

const harmless = (markdown: string) => makeHarmless(markdown, 60_000).text;

test.each([
  ["Thanks @ada, fixes #12", "Thanks `@ada,` fixes `#12`"],
  ["See [the docs](https://example.com/a).", "See the docs `https://example.com/a`."],
  ["![chart](https://example.com/i.png)", "chart `https://example.com/i.png`"],
  ["Done.\n/airlock approve", "Done.\n`/airlock` approve"],
  ["Use Vec<T> <!-- psst -->", "Use Vec`<T>` `<!-- psst -->`"],
  [`The key is ${TOKEN}.`, "The key is \\[credential\\]."],
  [`ghp\\_${TOKEN.slice(4)}`, "\\[credential\\]"],
  ["```mermaid\n/lgtm\n```", " ```text\n /lgtm\n ```"],
])("%j is posted as %j", (given, posted) => {
  expect(harmless(given)).toBe(posted);
});

test("an ordinary answer keeps its look", () => {
  const answer = `## Cause

The loop in \`export_rows\` stops *one row* **early**, as snake_case names do.

1. Install \`@types/node\`.
2. Run it:

   \`\`\`js
   if (a < b && c) print("@ada #1");
   \`\`\`

> A quote.`;
  const html = (markdown: string) => new HtmlRenderer().render(new Parser().parse(markdown));
  expect(html(harmless(answer))).toBe(html(answer));
  const table = "| File | Change |\n| - | - |\n| `a\\|b` | one |";
  expect(harmless(table)).toBe(table);
});

test("a long answer is cut to fit, though escapes make it longer", () => {
  const { text, cut } = makeHarmless("é * [x] ".repeat(2000), 5000);
  expect(cut).toBe(true);
  expect(Buffer.byteLength(text)).toBeGreaterThan(4000);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(5000);
});

test("no answer pings, links, loads, hides or commands", () => {
  const property = fc.property(hostileAnswers, (answer) => {
    const text = harmless(answer);
    expect(harmsIn(text, new HtmlRenderer().render(new Parser().parse(text)))).toEqual([]);
    expect(removeHidden(text, "markdown")).toEqual({ text, hidden: [] });
  });
  fc.assert(property, { seed: 13, numRuns: 3000 });
});
