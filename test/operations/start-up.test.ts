import { createHmac } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readMaintainer } from "../../src/cli/init/create-repos.ts";
import { readEnvironment } from "../../src/cli/shared/environment.ts";
import { createClient } from "../../src/cli/shared/github.ts";
import { readGitHubUrls, readOperator } from "../../src/config/operator.ts";
import { openStore } from "../../src/store/store.ts";
import { startGitHub } from "../support/github/index.ts";
import { useWorlds, WIDGETS } from "../support/harness.ts";
import { useServerProcesses } from "../support/server-process.ts";
import { MINUTE } from "./given.ts";

const startServer = useServerProcesses();
const startWorld = useWorlds();
const github = await startGitHub();
const folder = mkdtempSync(join(tmpdir(), "airlock-start-"));
afterAll(async () => {
  await github.close();
  rmSync(folder, { recursive: true });
});

describe(".env", () => {
  function read(content: string | Buffer) {
    const before = process.cwd();
    writeFileSync(join(folder, ".env"), content);
    process.chdir(folder);
    try {
      return readEnvironment();
    } finally {
      process.chdir(before);
    }
  }

  test.each([
    "APP_ID=1\n   \nDATABASE_URL=sqlite:mine.db\n",
    "\uFEFFAPP_ID=1\r\n\t\r\n  # the store\r\n  DATABASE_URL = sqlite:mine.db  # ours\r\n",
    "APP_ID=1\nsome words\nexport DATABASE_URL='sqlite:mine.db'",
    Buffer.from("\uFEFFAPP_ID=1\r\nDATABASE_URL=sqlite:mine.db\r\n", "utf16le"),
  ])("gives every variable, however it was saved (case %#)", (content) => {
    expect(read(content)).toMatchObject({ APP_ID: "1", DATABASE_URL: "sqlite:mine.db" });
  });

  test.each([
    ["DATABASE_URL sqlite:mine.db", "line 1 of .env sets nothing: write it as DATABASE_URL=VALUE"],
    ["\nDATABASE_URL=postgres://app:pass#word@db/airlock", "line 2 of .env has a # in DATABASE_URL"],
  ])("that says %j is refused", (content, words) => expect(() => read(content)).toThrow(words));
});

describe("the private key", () => {
  const { PRIVATE_KEY: pem } = github.env;
  const read = (PRIVATE_KEY: string) => readOperator({ ...github.env, PRIVATE_KEY }).privateKey;

  test.each([
    `"${pem}"`,
    `'${pem.replaceAll("\n", "\\n")}'`,
    pem.replaceAll("\n", " "),
    pem.replaceAll("\n", ""),
    pem.replaceAll("\n", "\r\n    "),
    pem.replaceAll("\n", "\\\\r\\\\n"),
    `"${btoa(pem)}"`,
  ])("is read however it was pasted (case %#)", (pasted) => expect(read(pasted)).toBe(pem));

  test.each([
    [pem.split("\n")[0]!, "PRIVATE_KEY is cut short"],
    [pem.replace(/\n.*\n/, "\n"), "PRIVATE_KEY is damaged"],
    ["./app.pem", "PRIVATE_KEY is not a private key"],
  ])("that cannot be used is named (case %#)", (pasted, words) => expect(() => read(pasted)).toThrow(words));
});

test.each([
  [undefined, "https://github.com", "https://api.github.com"],
  ["github.com", "https://github.com", "https://api.github.com"],
  ["Acme.ghe.com", "https://acme.ghe.com", "https://api.acme.ghe.com"],
  ["api.acme.ghe.com", "https://acme.ghe.com", "https://api.acme.ghe.com"],
  ["github.example.com", "https://github.example.com", "https://github.example.com/api/v3"],
])("GHE_HOST=%s is at %s, with its API at %s", (GHE_HOST, web, api) => {
  expect(readGitHubUrls({ GHE_HOST })).toEqual({ web, api });
});

test("a token that tells no scopes is taken", async () => {
  expect(await readMaintainer(createClient(github.env, github.token("ada", [])))).toBe("ada");
});

test.each(["%\n", '"%"'])("variables that are set as %j work", async (shape) => {
  const world = await startWorld({ start: false });
  for (const name of ["APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET", "DATABASE_URL", "AIRLOCK_OWNERS", "HOST"])
    world.env[name] = shape.replace("%", world.env[name]!);
  world.env.AIRLOCK_SECRET__ACME__OTHER = "secret\n";
  await world.start();
  expect((await world.outsider.openIssue(WIDGETS, {})).status).toBe(202);
  expect(world.logs.join()).toMatch(/ACME__OTHER.*ends in a line break/);
});

describe("a new webhook secret without AIRLOCK_KEY", () => {
  async function rotated() {
    const world = await startWorld();
    await world.outsider.openIssue(WIDGETS, {});
    await world.settle();
    await world.stop();
    const former = createHmac("sha256", world.env.WEBHOOK_SECRET!).update("airlock key").digest("hex");
    world.env.WEBHOOK_SECRET = world.github.app.secret = "a new one";
    await expect(world.start()).rejects.toThrow(/WEBHOOK_SECRET has changed.*\nSet AIRLOCK_KEY/);
    async function release() {
      await world.ada.unlabel(world.held()[0]!, "airlock:release");
      await world.ada.label(world.held()[0]!, "airlock:release");
      await world.advance(5 * MINUTE);
      return world.orders().length;
    }
    return { world, former, release };
  }

  test("stops start-up, and with the key that it names verdicts work", async () => {
    const { world, former, release } = await rotated();
    world.env.AIRLOCK_KEY = former;
    await world.start();
    expect(await release()).toBe(1);
    await world.stop();
    delete world.env.AIRLOCK_KEY;
    await expect(world.start()).rejects.toThrow("AIRLOCK_KEY is no longer set");
  });

  test("with a new key, an open issue needs its verdict twice", async () => {
    const { world, release } = await rotated();
    world.env.AIRLOCK_KEY = "another";
    await world.start();
    expect(world.logs.join()).toContain("AIRLOCK_KEY has changed");
    expect([await release(), await release()]).toEqual([0, 1]);
  });
});

test("start-up says why GitHub does not let the App in", async () => {
  const world = await startWorld({ start: false, env: { APP_ID: "7" } });
  await expect(world.start()).rejects.toThrow("GitHub does not accept APP_ID with this private key");
  const gone = await startGitHub();
  await gone.close();
  world.env.GHE_HOST = gone.env.GHE_HOST;
  await expect(world.start()).rejects.toThrow("nothing listens at its address");
});

test("every request names its API version, and a deprecation header leaves the log JSON", async () => {
  const world = await startWorld({ start: false });
  world.github.deprecate();
  const server = await startServer(world.env);
  world.use(server.url);
  await world.outsider.openIssue(WIDGETS, {});
  expect(await world.cli(["status"])).toMatchObject({ code: 0, stderr: "" });
  expect(server.logs.filter((line) => !line.startsWith("{"))).toEqual([]);
  expect(world.github.unversioned()).toBe(0);
});

test("a file that is no database, or cannot be one, is told in words", async () => {
  writeFileSync(join(folder, "notes.txt"), "Not a database. ".repeat(100));
  await expect(openStore(`sqlite:${folder}/notes.txt`)).rejects.toThrow("no SQLite database");
  await expect(openStore(`sqlite:${folder}/notes.txt/a.db`)).rejects.toThrow("cannot open or write its file");
});

test.each(["pass#word", "12#34", "pass/word", "12/34"])(
  "the PostgreSQL password %s needs encoding",
  async (password) => {
    await expect(openStore(`postgres://localhost:${password}@127.0.0.1/airlock`)).rejects.toThrow(
      "write # as %23",
    );
  },
);

test("a number that no database holds gets 400, and a NUL in a verdict is no fault", async () => {
  const world = await startWorld();
  await world.outsider.openIssue(WIDGETS, {});
  await world.settle();
  expect((await world.api("items?older_than=1e30")).status).toBe(400);
  expect((await world.api("status", { owner: "a%00" })).status).toBe(404);
  expect((await world.ada.label(world.held()[0]!, "airlock:release:co\0de")).status).toBe(202);
  await world.settle();
  const [{ id, state }] = await world.rows("items");
  expect(state).toBe("held");
  await world.ada.comment(world.held()[0]!, `/discard ${id} sp\0am`);
  await world.advance(MINUTE);
  expect(await world.rows("items")).toMatchObject([{ state: "discarded" }]);
});

test.each([
  ["AIRLOCK_JOURNAL_DAYS", "0"],
  ["AIRLOCK_JOURNAL_DAYS", "Infinity"],
  ["AIRLOCK_MAX_RETENTION_DAYS", "30d"],
  ["AIRLOCK_MAX_STORED_MB", "10GB"],
  ["AIRLOCK_MAX_STORED_MB", "0"],
  ["AIRLOCK_CONFIG_REPO", "acme/airlock-config"],
  ["AIRLOCK_OWNERS", "a-b, a_b"],
  ["GHE_HOST", "https://github.example.com"],
  ["LOG_LEVEL", "verbose"],
  ["PORT", "http"],
  ["WEBHOOK_PROXY_URL", "smee.io/channel"],
  ["WEBHOOK_SECRET", "development"],
])("%s=%s is refused by name", (name, value) => {
  const env = { APP_ID: "1", PRIVATE_KEY: "-----BEGIN PRIVATE KEY-----", WEBHOOK_SECRET: "secret" };
  expect(() => readOperator({ ...env, [name]: value })).toThrow(name);
});
