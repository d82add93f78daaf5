import { runIn } from "../config/folder.ts";
import { FILES } from "../config/samples.ts";

test("a valid folder has its cases run, and its trust and params echoed", async () => {
  const cases = "cases: [{ name: held, sender: eve, expect: { reason: untrusted_actor } }]";
  const { code, stdout } = await runIn({ ...FILES, "tests/a.yml": cases }, ["check", "."]);
  expect(stdout).toMatch(
    /logins: ada\n[^]*lane_labels: \["agent:code"\]\nValid: 2 lanes, 1 rule, 1 case passed/,
  );
  expect(code).toBe(0);
});

test("a problem is a finding with its file and line", async () => {
  const { code, stdout } = await runIn({ ...FILES, "airlock.yaml": "" }, ["check", "."]);
  expect(stdout).toMatch(/^airlock.yaml:1: .*name it airlock.yml\n/);
  expect(code).toBe(1);
});

test("--json flags allow_all", async () => {
  const files = { ...FILES, "trust.yml": "github: { trusted_actors: { allow_all: true } }" };
  const { stdout } = await runIn(files, ["check", "--json", "."]);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, warnings: [{ file: "trust.yml", line: 1 }] });
});

test.each(["nowhere", "trust.yml"])("%s is no folder, so the call is wrong", async (path) => {
  expect((await runIn(FILES, ["check", path])).code).toBe(2);
});
