import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import { parse } from "yaml";
import { scaffold } from "../../src/cli/init/scaffold.ts";
import { listPacks } from "../../src/cli/shared/package-files.ts";
import { parseConfig } from "../../src/config/load-config.ts";
import { callCli } from "../support/call-cli.ts";
import { startGitHub, type GitHub } from "../support/github/index.ts";
import { runCli } from "../support/run-cli.ts";

let cwd: string;
const read = (path: string) => readFileSync(join(cwd, path), "utf8");

beforeEach(() => void (cwd = mkdtempSync(join(tmpdir(), "airlock-init-"))));
afterEach(() => rmSync(cwd, { recursive: true }));

describe("into a folder", () => {
  test.each(listPacks())(
    "the pack %s passes check, fits its schemas, and has a workflow a lane",
    async (pack) => {
      expect((await callCli(["init", "c", "--pack", pack], { cwd })).code).toBe(0);
      expect(await callCli(["check", "c"], { cwd })).toMatchObject({ code: 0, stderr: "" });

      for (const file of ["c/airlock.yml", "c/trust.yml", "c/rules.yml", "c/tests/gate.yml"]) {
        const schema = JSON.parse(read(join(dirname(file), /\$schema=(\S+)/.exec(read(file))![1]!)));
        const ajv = new Ajv({ strict: false });
        expect([ajv.validate(schema, parse(read(file))), ajv.errors]).toEqual([true, null]);
      }
      for (const { repo, workflow } of Object.values<any>(parse(read("c/airlock.yml")).lanes)) {
        const { on } = parse(read(`c/${repo}/.github/workflows/${workflow}`));
        expect(on).toEqual({ workflow_dispatch: { inputs: { work_order: expect.anything() } } });
      }
    },
  );

  test("with no flags no one is trusted; logins are taken as people type them", () => {
    const trusted = (logins: string[]) =>
      parseConfig(scaffold("public-mirror", logins).config).config!.trust.github!;
    expect(trusted([]).trusted_actors.logins).toEqual([]);
    expect(trusted(["Ada", "ada", "007", "null"]).trusted_actors.logins).toEqual(["ada", "007", "null"]);
  });

  test("the examples in airlock.yml are valid once their comment marks are gone", () => {
    const { config } = scaffold("jira", ["ada"]);
    const uncommented = config["airlock.yml"]!.replace(/^# (?=trackers:|poll:|  )/gm, "");
    const { problems, config: loaded } = parseConfig({ ...config, "airlock.yml": uncommented });
    expect([problems, loaded?.settings.poll.input_drivers.length]).toEqual([[], 1]);
  });

  test("one existing file stops every write", async () => {
    writeFileSync(join(cwd, "rules.yml"), "mine");
    expect(await runCli(["init", "."], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("rules.yml"),
    });
    expect([readdirSync(cwd), read("rules.yml")]).toEqual([["rules.yml"], "mine"]);
  });

  test.each([[[]], [["c", "--pack", "../app"]], [["c", "--trust", "a]b"]], [["--org", "acme"]]])(
    "init %j is a wrong call",
    async (args) => {
      expect((await callCli(["init", ...args], { cwd })).code).toBe(2);
      expect(existsSync(join(cwd, "c"))).toBe(false);
    },
  );

  test.each(Object.entries(scaffold("public-mirror", []).agents))(
    "%s keeps expressions out of its scripts",
    (_, text) => {
      const { jobs } = parse(text);
      const scripts = Object.values<any>(jobs).flatMap(({ steps }) => steps.map(({ run }: any) => run ?? ""));
      expect(scripts.join("\n")).not.toContain("${{");
      expect(jobs.agent).toMatchObject({ needs: "dedupe", if: expect.stringContaining("repeat") });
    },
  );
});

describe("into an organisation", () => {
  let github: GitHub;
  const init = (token = github.token("ada"), ...args: string[]) =>
    callCli(["init", "--org", "acme", ...args], { cwd, env: { ...github.env, GITHUB_TOKEN: token } });
  const writes = () => github.requests.filter(({ method }) => method !== "GET");

  beforeEach(async () => void (github = await startGitHub({ orgs: { acme: { members: ["bo"] } } })));
  afterEach(() => github.close());

  test("three private repos are made, trusting the token's user first", async () => {
    const { code, stdout } = await init(undefined, "--trust", "@Grace,linus", "--json");
    expect([code, JSON.parse(stdout).trusted]).toEqual([0, ["ada", "grace", "linus"]]);
    for (const name of ["config", "quarantine", "agents"]) {
      expect(github.repo(`acme/airlock-${name}`).visibility).toBe("private");
    }
    const wanted = scaffold("public-mirror", ["ada", "grace", "linus"]);
    expect(github.files("acme/airlock-config")).toMatchObject(wanted.config);
    expect(github.files("acme/airlock-agents")).toMatchObject(wanted.agents);
  });

  test.each([
    { method: "POST", path: "/orgs/acme/repos", after: true },
    { method: "POST", path: "airlock-agents/git/commits" },
    { method: "PATCH", path: "airlock-config/git/refs", after: true, drop: true },
  ])("a run that broke at %j is finished by the next, and a third writes nothing", async (fault) => {
    github.fail({ ...fault, times: 1 });
    expect(await init()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("the same command again"),
    });
    expect((await init()).code).toBe(0);
    const before = writes().length;
    expect([(await init()).code, writes().length]).toEqual([0, before]);
    expect(
      parseConfig(github.files("acme/airlock-config")).config!.trust.github!.trusted_actors.logins,
    ).toEqual(["ada"]);
  });

  test("an empty repo that is already there is used", async () => {
    await github.as("ada").createRepo("acme/airlock-config", { visibility: "private" });
    expect((await init()).code).toBe(0);
    expect(github.files("acme/airlock-config")["rules.yml"]).toContain("rules:");
  });

  test.each([
    ["acme/airlock-config", { visibility: "private", files: { "trust.yml": "mine" } }, "its own trust.yml"],
    ["acme/airlock-quarantine", { visibility: "internal" }, "not private"],
  ] as const)("an existing %s with %j stops every write", async (repo, given, cause) => {
    await github.as("ada").createRepo(repo, given);
    expect(await init()).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
    expect(writes()).toEqual([]);
  });

  test("a token that cannot do the job is told why", async () => {
    expect((await init(github.token("ada", ["repo"]))).stderr).toContain("gh auth refresh -s workflow");
    expect((await init("expired")).stderr).toContain("set GITHUB_TOKEN");
    expect(writes()).toEqual([]);
    expect((await init(github.token("bo"))).stderr).toContain("may create repos there");
  });
});
