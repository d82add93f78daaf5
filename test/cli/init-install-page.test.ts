import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { receiptsOn } from "../orders/requests.ts";
import { CODE, FIX, FIXED, zipOf } from "../results/given.ts";
import { openSetup } from "../support/github/browser.ts";
import { startGitHub } from "../support/github/index.ts";
import { CONFIG } from "../support/harness.ts";
import { runCli, startCli } from "../support/run-cli.ts";

async function until(holds: () => unknown): Promise<void> {
  const deadline = Date.now() + 20_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`never true: ${String(holds)}`);
    await sleep(50);
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

test("the install page leads from an empty organisation to a draft pull request", async () => {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const page = readFileSync("docs/install.md", "utf8").replace("https://airlock.example.com", origin);
  const commands = [...page.matchAll(/^airlock (.+)$/gm)].map(([, line]) => line!.split(" "));
  const [setup, init, serve, doctor] = commands as [string[], string[], string[], string[]];
  expect(commands.map(([name]) => name)).toEqual(["setup", "init", "serve", "doctor"]);

  const github = await startGitHub({ orgs: { acme: { installed: false } } });
  const ada = github.as("ada");
  const cwd = mkdtempSync(join(tmpdir(), "airlock-install-"));
  const env = { GHE_HOST: github.env.GHE_HOST, GHE_PROTOCOL: "http", HOST: "127.0.0.1", PORT: String(port) };
  let server: ReturnType<typeof startCli> | undefined;
  try {
    await ada.createRepo("acme/widgets", { files: CODE });
    expect((await (await openSetup(setup.slice(1), { cwd, env })).confirm()).code).toBe(0);
    await ada.install("acme");
    expect((await runCli(init, { cwd, env: { ...env, GITHUB_TOKEN: github.token("ada") } })).code).toBe(0);

    // The stand-in stores artifacts on a private address.
    server = startCli(serve, { cwd, env: { ...env, AIRLOCK_ALLOW_PRIVATE_HOSTS: env.GHE_HOST } });
    server.stdout.resume();
    await until(() =>
      fetch(`${origin}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
    // The deliveries from before the server ran are asked for again.
    await until(() => github.attempts.at(-1)!.status === 202);
    expect(await runCli(doctor, { cwd, env })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("0 problems, 1 warning."),
    });

    const issue = await github.as("newcomer").openIssue("acme/widgets", { body: "It wobbles." });
    await until(() =>
      github.issues("acme/airlock-quarantine").some(({ body }) => body?.includes("It wobbles.")),
    );
    expect(github.dispatches).toEqual([]);

    await ada.label(issue, "agent:code");
    await until(() => github.dispatches.length > 0);
    expect(github.dispatches).toMatchObject([{ repo: "acme/airlock-agents", workflow: "code.yml" }]);
    expect(github.orders()).toMatchObject([{ content: { body: "It wobbles." }, author_trusted: false }]);

    const receiptSays = (words: string) => until(() => receiptsOn({ github }, issue).at(-1)?.includes(words));
    async function finishRun(files: Record<string, string>) {
      await receiptSays("**Sent**");
      github.upload(github.runs.at(-1)!, zipOf(files));
      github.moveRun(github.runs.at(-1)!, "success");
      await receiptSays("**Done:**");
    }
    const workflow = github.files("acme/airlock-agents")[".github/workflows/code.yml"]!;
    await finishRun({ "answer.md": /echo "(.*)" > .*answer\.md/.exec(workflow)![1]! });
    expect(github.thread(issue).comments.at(-1)!.body).toContain("has no agent in it yet");

    // The lane gets Claude Code, and the same issue is asked for again.
    const settings = github.files(CONFIG)["airlock.yml"]!;
    const { sha } = await ada.commit(CONFIG, {
      "airlock.yml": settings.replace("workflow: code.yml", "workflow: claude.yml"),
    });
    const headers = { authorization: `Bearer ${github.token("ada")}` };
    const status = async () => (await fetch(`${origin}/api/tenants/acme/status`, { headers })).text();
    await until(async () => (await status()).includes(sha));
    await ada.comment(issue, "/airlock retry");
    await finishRun({ "answer.md": "The loop stopped early.", "change.patch": FIX });
    expect(github.dispatches.map(({ workflow }) => workflow)).toEqual(["code.yml", "claude.yml"]);
    const [draft, ...others] = github.pulls("acme/widgets");
    expect([draft!.pull, others]).toMatchObject([{ draft: true, base: "main" }, []]);
    expect(github.files("acme/widgets", draft!.pull!.sha)).toEqual({ ...CODE, "src/export.js": FIXED });
    expect(receiptsOn({ github }, issue).at(-1)).toContain(`/pull/${draft!.number})`);
    expect((await runCli(doctor, { cwd, env })).stdout).toContain("0 problems, 1 warning.");
  } finally {
    if (server?.kill()) await once(server, "close");
    await github.close();
    rmSync(cwd, { recursive: true });
  }
});
