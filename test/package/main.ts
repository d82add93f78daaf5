// Installs the package outside the checkout, in each way that docs/install.md gives and from `npm pack`, and
// has `init`, `route` and `serve` do their jobs. The git URL installs what is committed.
//
//   npx tsx test/package/main.ts [link] [pack] [git]
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { startWorld, until, WIDGETS } from "../support/harness.ts";
import { watchServer } from "../support/server-process.ts";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const PAGE = readFileSync(join(CHECKOUT, "docs/install.md"), "utf8");

function shell(script: string, cwd: string, env: object = {}): void {
  execFileSync("bash", ["-ec", script], { cwd, env: { ...process.env, ...env }, stdio: "inherit" });
}

/** The page's commands for installing into a folder, with `source` in place of the git URL. */
function installInto(folder: string, source: string): string {
  const [, commands] = /```sh\n([^`]*git\+REPOSITORY-URL[^`]*)```/.exec(PAGE)!;
  shell(commands!.replace("git+REPOSITORY-URL", JSON.stringify(source)), folder);
  return join(folder, "node_modules/.bin/airlock");
}

/** Each installs into the folder, and returns the command. */
const WAYS: Record<string, (folder: string) => string> = {
  link(folder) {
    shell("npm link", CHECKOUT, { npm_config_prefix: folder });
    return join(folder, "bin/airlock");
  },
  pack(folder) {
    shell(`npm pack --silent --pack-destination ${JSON.stringify(folder)}`, CHECKOUT);
    return installInto(folder, `./${readdirSync(folder)[0]}`);
  },
  git: (folder) => installInto(folder, `git+${pathToFileURL(CHECKOUT).href}`),
};

async function tryOut(airlock: string, cwd: string): Promise<void> {
  const env = { PATH: process.env.PATH };
  const run = (...args: string[]) => execFileSync(airlock, args, { cwd, env, encoding: "utf8" });
  const world = await startWorld({ start: false });
  try {
    run("init", "config", "--trust", "ada");
    run("check", "config");
    const saved = world.github.build(() => {
      void world.outsider.openIssue(WIDGETS, { body: "It wobbles." });
      world.skip(120_000);
      void world.ada.label(`${WIDGETS}#1`, "agent:code");
    });
    for (const [index, { body }] of saved.entries()) writeFileSync(join(cwd, `${index}.json`), body);
    const lines = run("route", "--config", "config", "--event", "issues", "--json", "0.json", "1.json");
    const decided = lines
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).disposition);
    assert.deepEqual(decided, ["quarantined", "routed"]);

    // As `airlock setup` leaves it, with the default store.
    const { DATABASE_URL: _, ...settings } = world.env;
    writeFileSync(
      join(cwd, ".env"),
      Object.entries(settings)
        .map(([name, value]) => `${name}="${value}"\n`)
        .join(""),
    );
    const server = await watchServer(spawn(airlock, ["serve"], { cwd, env }));
    try {
      world.use(server.url);
      assert.equal((await fetch(`${server.url}/readyz`)).status, 200);
      await world.github.send(saved[0]!);
      await until(() => world.held()[0]?.body?.includes("It wobbles."));
      await world.github.send(saved[1]!);
      assert.equal((await until(() => world.orders()[0])).content.body, "It wobbles.");
      assert.ok(existsSync(join(cwd, "data/airlock.db")));
    } finally {
      assert.equal(await server.stop(), 0);
    }
  } finally {
    await world.close();
  }
}

for (const way of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WAYS)) {
  const folder = mkdtempSync(join(tmpdir(), "airlock-package-"));
  try {
    const airlock = WAYS[way]!(folder);
    mkdirSync(join(folder, "work"));
    await tryOut(airlock, join(folder, "work"));
    console.log(`${way}: init, route and serve did their jobs`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
