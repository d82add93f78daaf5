import fc from "fast-check";
import { loadJq } from "jq-wasm";
import { findReach, narrow } from "../../src/sandbox/reach.ts";

const envelope = { a: { b: [1, { a: 2 }], c: "x", end: true }, b: [{ a: 1 }], c: null, rest: { a: 3 } };
const sent = (expression: string) => narrow(envelope, findReach([expression]));

test.each([
  ['.a.c == "x" and (.c | IN($params.labels[]))', { a: { c: "x" }, c: null }],
  ['.a.c as $c | any(.b[]; . == $c) # a "comment', { a: { c: "x" }, b: envelope.b }],
  ['if .c then "\\(.a.c)" else .b | length end', { a: { c: "x" }, b: envelope.b, c: null }],
  [".a.c.d, .missing.e", { a: { c: "x" } }],
  [".constructor, .__proto__.a", {}],
])("jq is sent only what `%s` reads", (expression, expected) => {
  expect(JSON.parse(JSON.stringify(sent(expression)))).toEqual(expected);
});

test.each([
  ".",
  "..",
  "keys",
  '.["a"]',
  "{a}",
  "@json",
  ".a = 1",
  "any(.a)",
  "if .c then 1 end",
  ".a as $a | length",
])("`%s` gets the whole envelope", (expression) => expect(sent(expression)).toBe(envelope));

test("jq gives the same outputs and errors on the narrowed envelope as on the whole one", async () => {
  const jq = await loadJq();
  const leaves = [
    ".a",
    ".a.b",
    ".a.c",
    ".b[]",
    ".c",
    ".a.end",
    ".a?",
    ".a .b",
    "1",
    "null",
    "empty",
    '"|"',
    "$x",
  ];
  const readers = [".", "length", "tojson", "..", "@json", "{a}", "{end: 1}", "{if: .a}", '."a"', ".[]"];
  // prettier-ignore
  const forms = [
    "_ | _", "_ | _", "(_)", "[_]", "_, _", "_ == _", "_ // _", "_ and _", "-_", '"\\(_)\\(_)"', ".a[_]", ".b[_:_]",
    "_ as $x | _", "_ as [$x] ?// $x | _", "_ as {a: $x} | _", "if _ then _ end", "if _ then _ else _ end",
    "if _ then _ elif _ then _ end", "try _", "try _ catch _", "any(_)", "any(_; _)", "all(_; _)", "IN(_)",
    "IN(_; _)", "first(_)", "isempty(_)", "select(_)", "{a: _, b: _}", "_ |= _", "def f: _; _", "label $l | _",
    "reduce _ as $x (_; _)", "_ # |\n", "_ # \\\n | 1\n",
  ];
  const { expression } = fc.letrec<{ expression: string }>((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...leaves, ...leaves, ...leaves, ...readers),
      ...Array.from({ length: 2 }, () =>
        fc
          .tuple(fc.constantFrom(...forms), fc.array(tie("expression"), { minLength: 4, maxLength: 4 }))
          .map(([form, parts]) =>
            form.split("_").reduce((text, next, index) => text + parts[index - 1] + next),
          ),
      ),
    ),
  }));
  const narrowed = fc
    .sample(expression, { seed: 1, numRuns: 3000 })
    .filter((text) => sent(text) !== envelope);
  const distinct = [...new Set(narrowed)];
  expect(distinct.length).toBeGreaterThan(300);
  for (const text of distinct) {
    const run = (input: unknown) => ({ text, ...jq.raw(JSON.stringify(input), `1 as $x | ${text}`) });
    expect(run(sent(text))).toEqual(run(envelope));
  }
});
