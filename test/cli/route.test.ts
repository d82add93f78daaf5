import { runIn } from "../config/folder.ts";
import { FILES, labeled } from "../config/samples.ts";

const BODIES = {
  "a.json": JSON.stringify(labeled("ada")),
  "bad.json": "{",
  "e.json": JSON.stringify(labeled("eve")),
};
const route = (args: string, files = {}) =>
  runIn({ ...FILES, ...BODIES, ...files }, ["route", "--config", ".", ...args.split(" ")]);

test("each file gets its line, and a bad one does not stop the rest", async () => {
  const { code, stdout, stderr } = await route("--event issues --json a.json bad.json none.json e.json");
  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(Object.keys(lines[0])).toEqual([
    "disposition",
    "reason",
    "rule",
    "lane",
    "actor",
    "fault",
    "work_order",
  ]);
  expect(lines).toMatchObject([
    {
      disposition: "routed",
      reason: null,
      rule: "promote",
      lane: "code",
      work_order: { author_trusted: false },
    },
    { disposition: null },
    { disposition: null },
    { disposition: "quarantined", reason: "untrusted_actor", rule: null, work_order: null },
  ]);
  expect(stderr).toMatch(/^bad.json: .*not valid JSON.*\nnone.json: .*cannot be read/);
  expect(code).toBe(1);
});

test("a fault names its rule", async () => {
  const rules = "rules: [{ id: broken, expr: .kind + 1, action: { drop: true } }]";
  const { code, stdout } = await route("--event issues a.json", { "rules.yml": rules });
  expect(stdout).toMatch(/^a.json: faulted in rule broken; error: /);
  expect(code).toBe(0);
});

test("a config that is not valid decides nothing", async () => {
  const result = await route("--event issues a.json", { "trust.yml": "github: [" });
  expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("trust.yml:1: ") });
});

test.each(["a.json", "--event push a.json", "--source nope a.json"])("%s is a wrong call", async (args) => {
  expect((await route(args)).code).toBe(2);
});
