import { Ajv } from "ajv";
import fc from "fast-check";
import { parse } from "yaml";
import { jsonSchemas } from "../../src/config/json-schemas.ts";
import { formatProblem, parseConfig } from "../../src/config/load-config.ts";
import { configOf, FILES, JIRA } from "./samples.ts";

const problemsOf = (files: object) => parseConfig({ ...FILES, ...files }, "acme").problems.map(formatProblem);
const actors = (text: string) => `github:\n  trusted_actors:\n    ${text}\n`;
const more = (text: string) => FILES["airlock.yml"] + text;
const rule = (expr: string, action = "{ drop: true }") =>
  `  - id: a\n    expr: ${expr}\n    action: ${action}\n`;

test("no config trusts no one and holds everything", () => {
  expect(configOf({})).toMatchObject({
    settings: { repos: ["*"] },
    routing: { default_action: { quarantine: true } },
  });
  expect(configOf({}).trust).toEqual({});
});

test.each([
  ["a BOM", (text: string) => `\uFEFF${text}`],
  ["CRLF", (text: string) => text.replaceAll("\n", "\r\n")],
  ["document markers", (text: string) => `---\n${text}---\n`],
  ["@ and capitals", (text: string) => text.replace("[ada]", "[@Ada]").replace("agents,", "Acme/Agents,")],
  [
    "an empty section",
    (text: string) => text.replace("version: 1", "sources:").replace("[grace]", "[grace]\n  blocked:"),
  ],
])("files with %s load as the clean ones do", (_, save) => {
  const saved = Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, save(text)]));
  expect(configOf(saved)).toEqual(configOf(FILES));
});

test("a login that YAML reads as a number, boolean or null keeps its text", () => {
  const text = actors("logins: [007, 1e3, no, True, null, 0x1F]\n    ids: [9007199254740993]");
  expect(configOf({ "trust.yml": text }).trust.github?.trusted_actors).toMatchObject({
    logins: ["007", "1e3", "no", "true", "null", "0x1f"],
    ids: ["9007199254740993"],
  });
});

test.each(
  [
    ["airlock.yml", more("pasued: true"), 5, 'did you mean "paused"'],
    ["airlock.yml", more("paused: yes"), 5, "true or false"],
    ["airlock.yml", more("lanes: {}"), 5, "repeated"],
    ["airlock.yml", more("repos:"), 5, "expected a list"],
    ["airlock.yml", more("repos: [*]"), 5, "needs quotes"],
    ["airlock.yml", more("  Quarantine: { type: issue, repo: a }"), 5, "reserved"],
    ["airlock.yml", more("  constructor: { type: issue, repo: a }"), 5, "reserved"],
    ["airlock.yml", more("  __proto__: { type: issue, repo: a }"), 5, "cannot be a key"],
    ["airlock.yml", more("  Code: { type: issue, repo: a }"), 5, "duplicate lane name"],
    ["airlock.yml", more(`  ${"x".repeat(35)}: { type: issue, repo: a }`), 5, "at most 34"],
    ["airlock.yml", more("  x: { type: issue, repo: acme/Airlock-Quarantine }"), 5, "never a lane's target"],
    ["airlock.yml", more("  x: { type: issue, repo: other/a }"), 5, "another owner"],
    ["airlock.yml", more("  x: { type: htp }"), 5, 'did you mean "http"'],
    ["airlock.yml", more("sources: { x: { type: gitea, secret: B__C } }"), 5, "name of a secret"],
    ["airlock.yml", more("sources: { github: { type: gitea, secret: B } }"), 5, "built in"],
    ["airlock.yml", more("classifiers: { c: { secret: C } }"), 5, "without tools"],
    ["airlock.yml", more("classifiers: { c: { secret: C, no_tools: true, lanes: [x] } }"), 5, "unknown lane"],
    ["airlock.yml", more("classifiers: { c: { secret: triage, no_tools: true } }"), 5, "secret of its own"],
    ["airlock.yml", more(JIRA.replace("acme/", "other/")), 9, "another owner"],
    [
      "airlock.yml",
      more(`${JIRA}      privacy_gate: { comment_template: "{description}" }`),
      11,
      "not in allowed_fields",
    ],
    ["airlock.yml", more(`${JIRA}      privacy_gate: { allowed_fields: ["*"] }`), 11, "wildcard"],
    [
      "airlock.yml",
      more(`${JIRA}      privacy_gate: {}\n      same_trust_boundary: true`),
      11,
      "turns the gate off",
    ],
    ["airlock.yaml", "", 1, "name it airlock.yml"],
    ["trust.yml", actors("allow_all: true\n    logins: [ada]"), 3, "stands alone"],
    ["trust.yml", actors("logins: [dependabot[bot]]"), 3, "needs quotes"],
    ["trust.yml", actors("logins: [ada grace]"), 3, "not a login"],
    ["trust.yml", actors("logins: [“ada”]"), 3, "curly quotes"],
    ["trust.yml", actors("actor_ids: [a]"), 3, "does not fit a github source"],
    ["trust.yml", actors("teams: [other/core]"), 3, "another owner"],
    ["trust.yml", "```yaml\ngithub: {}\n```", 1, "Markdown fence"],
    ["rules.yml", "rules:\n  - id:\u00a0a", 2, "no-break"],
    ["trust.yml", "gihub: {}", 1, 'did you mean "github"'],
    ["trust.yml", "github:\n\tblocked: {}", 2, "tabs"],
    ["trust.yml", "a: 1\n---\nb: 2", 2, "second YAML document"],
    ["trust.yml", "g\0i\0", 1, "UTF-8"],
    ["rules.yml", "params: { a: { b: 1 } }", 1, "nested"],
    ["rules.yml", "params: { a: [b, 1] }", 1, "mixed"],
    ["rules.yml", "params: { a: [007] }", 1, "changes its digits"],
    ["rules.yml", `rules:\n${rule("true")}${rule("false")}`, 5, "duplicate rule id"],
    ["rules.yml", `rules:\n${rule("true", "{ queue: cod }")}`, 4, 'did you mean "code"'],
    ["rules.yml", `rules:\n${rule("true", "{ queue: code, drop: true }")}`, 4, "exactly one"],
    ["rules.yml", `rules:\n${rule("$params.a")}`, 3, "no params"],
    ["rules.yml", `rules:\n${rule('.a == "see #1"')}`, 3, "cuts this value short"],
    ["rules.yml", `rules:\n${rule(".a == {b: 1}")}`, 3, "expr: |"],
    ["rules.yml", `rules:\n${rule(".a".repeat(2049))}`, 3, "4 KiB"],
    ["rules.yml", "[".repeat(100_000), 1, "nested deeper"],
    ["rules.yml", "#".repeat(2 ** 20 + 1), 1, "1 MiB"],
    ["rules.yml", "a: &a [*a]", 1, "own anchor"],
    ["rules.yml", `a: &a [1]\nb: &b [${"*a,".repeat(20)}]\nc: [${"*b,".repeat(20)}]`, 1, "aliases expand"],
  ].map(([file, text, line, cause]) => ({ file, text, line, cause })),
)("$file is refused with: $cause", ({ file, text, line, cause }) => {
  const problems = problemsOf({ [file!]: text });
  expect(problems).toEqual([expect.stringContaining(String(cause))]);
  expect(problems[0]).toMatch(new RegExp(`^${file}:${line}: `));
});

test.each(["generic", "stripe", "slack"])(
  "trusted_actors on a %s source is refused, with the reason",
  (type) => {
    const files = {
      "airlock.yml": more(`sources: { x: { type: ${type}, secret: X } }`),
      "trust.yml": "x: { trusted_actors: {} }",
    };
    expect(problemsOf(files)).toEqual([expect.stringMatching(/cannot have trusted_actors: .*actor/)]);
  },
);

test("one run reports the problems of all three files", () => {
  const files = {
    "airlock.yml": more("nope: 1"),
    "trust.yml": actors("match: all\n    roles: [a]"),
    "rules.yml": `rules:\n${rule("true", "{ queue: x }")}extra: 1`,
  };
  expect(problemsOf(files).map((problem) => problem.split(": ")[0])).toEqual([
    "airlock.yml:5",
    "trust.yml:3",
    "trust.yml:4",
    "rules.yml:4",
    "rules.yml:5",
  ]);
});

test("the privacy gate is on unless it is turned off, which is flagged", () => {
  const fields = (text: string) =>
    configOf({ "airlock.yml": JIRA + text }).settings.poll.input_drivers[0]?.privacy_gate.allowed_fields;
  expect(fields("")).toEqual(["summary", "issue_type", "priority", "labels"]);
  expect(fields("      privacy_gate: {}")).toEqual(fields(""));
  expect(fields("      privacy_gate: { allowed_fields: [] }")).toEqual([]);
  expect(fields("      same_trust_boundary: true")).toContain("comment_body");
  expect(parseConfig({ "airlock.yml": `${JIRA}      same_trust_boundary: true` }).warnings).toHaveLength(1);
});

test("a damaged file gives a config or a problem, never a crash", () => {
  const piece = fc.constantFrom("", ...'[]{}:,#&*!|>"@-?%\n\t '.split(""), "null", "007", "&a ", "*a");
  const damage = fc.array(fc.tuple(fc.nat(400), fc.nat(8), piece), { maxLength: 4 });
  const whole = Object.entries({ ...FILES, "airlock.yml": more(JIRA) });
  fc.assert(
    fc.property(fc.constantFrom(...whole), damage, ([name, text], edits) => {
      for (const [at, cut, put] of edits)
        text = text.slice(0, at % (text.length + 1)) + put + text.slice((at % (text.length + 1)) + cut);
      const { config, problems } = parseConfig({ ...FILES, [name]: text });
      expect(config === null).toBe(problems.length > 0);
    }),
    { seed: 1, numRuns: 600 },
  );
});

test.each(Object.entries(FILES))(
  "the JSON Schema of %s accepts it, and refuses an unknown key",
  (name, text) => {
    const validate = new Ajv({ allowUnionTypes: true }).compile(Reflect.get(jsonSchemas(), name));
    expect(validate(parse(text))).toBe(true);
    expect(validate({ ...parse(text), nope: { nope: 1 } })).toBe(false);
  },
);
