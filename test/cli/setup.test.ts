import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { readOperator } from "../../src/config/operator.ts";
import { callCli } from "../support/call-cli.ts";
import { openSetup } from "../support/github/browser.ts";
import { startGitHub, type GitHub } from "../support/github/index.ts";

const ARGS = ["--org", "acme", "--url", "https://airlock.example.com/"];
let github: GitHub;
let cwd: string;
let options: { cwd: string; env: Record<string, string> };

const saved = () => parseEnv(readFileSync(join(cwd, ".env"), "utf8")) as Record<string, string>;

beforeEach(async () => {
  github = await startGitHub();
  // The App's webhook names a host that no test may reach.
  github.hold();
  cwd = mkdtempSync(join(tmpdir(), "airlock-setup-"));
  options = { cwd, env: { GHE_HOST: github.env.GHE_HOST, GHE_PROTOCOL: "http" } };
});
afterEach(async () => {
  await github.close();
  rmSync(cwd, { recursive: true });
});

test("a private App is registered, and only its owner can read the credentials", async () => {
  writeFileSync(join(cwd, ".env"), "APP_ID=\r\nWEBHOOK_SECRET=development\r\nPORT=4000", { mode: 0o644 });
  const page = await openSetup(ARGS, options);
  const { code, stdout, landedOn } = await page.confirm();

  expect(page.action).toContain(`${github.url}/organizations/acme/settings/apps/new?state=`);
  expect(page.manifest).toMatchObject({
    name: "acme-airlock",
    public: false,
    hook_attributes: { url: "https://airlock.example.com/api/github/webhooks" },
  });
  expect([code, landedOn]).toEqual([0, `${github.url}/apps/airlock/installations/new`]);
  const { appId, privateKey, secret } = readOperator(github.env);
  expect(readOperator(saved())).toMatchObject({ appId, privateKey, secret });
  expect(saved()).toMatchObject({
    PORT: "4000",
    ...options.env,
    AIRLOCK_KEY: expect.stringMatching(/^\w{64}$/),
  });
  expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
  expect(stdout).not.toContain(github.env.WEBHOOK_SECRET);
});

test("a proxy's address is used as it is, and a name stays text in the page", async () => {
  const name = `"><b>&amp;`;
  const page = await openSetup(["--proxy", "https://smee.example/abc", "--name", name], options);
  await page.confirm();
  expect(page.action).toContain(`${github.url}/settings/apps/new`);
  expect(page.manifest).toMatchObject({ name, hook_attributes: { url: "https://smee.example/abc" } });
  expect(saved().WEBHOOK_PROXY_URL).toBe("https://smee.example/abc");
});

test("a return with the wrong state is refused, and the real one still works", async () => {
  const page = await openSetup(ARGS, options);
  const forged = await fetch(`${page.manifest.redirect_url}?code=abc&state=guess`);
  expect([forged.status, github.requests]).toEqual([400, []]);
  expect((await page.confirm()).code).toBe(0);
});

test("when GitHub keeps the credentials, setup says what to do", async () => {
  github.fail({ path: "/conversions" });
  const { code, stderr } = await (await openSetup(ARGS, options)).confirm();
  expect([code, saved()]).toEqual([1, {}]);
  expect(stderr).toContain("run `airlock setup` again");
});

test("another App's credentials are never replaced", async () => {
  writeFileSync(join(cwd, ".env"), "\uFEFFAPP_ID=7\n");
  expect(await callCli(["setup", ...ARGS], options)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("APP_ID"),
  });
  expect(readFileSync(join(cwd, ".env"), "utf8")).toBe("\uFEFFAPP_ID=7\n");
});

test.each([
  [[]],
  [["--url", "airlock.example.com"]],
  [[...ARGS, "--org", "a/b"]],
  [[...ARGS, "--port", "x"]],
])("setup %j is a wrong call", async (args) =>
  expect((await callCli(["setup", ...args], options)).code).toBe(2),
);

test.each([[[]], [["--org", "an-organisation-with-a-very-long-name"]]])(
  "setup %j picks a name that GitHub takes",
  async (args) => {
    const page = await openSetup([...args, "--url", "https://airlock.example.com"], options);
    expect(page.manifest.name).toMatch(/^airlock-\w{6}$|-airlock$/);
    expect((await page.confirm()).code).toBe(0);
  },
);
