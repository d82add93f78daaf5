import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { newIssue, post, ROUTE_ALL } from "../operations/given.ts";
import { createDatabase, runSql } from "../support/database.ts";
import { until, useWorlds, WIDGETS } from "../support/harness.ts";
import { useServerProcesses } from "../support/server-process.ts";

const startServer = useServerProcesses();
const startWorld = useWorlds();

// A limit on the size of its files fails the process's writes as a full disk does, and can be lifted again.
test("on a full disk deliveries get 503 and store nothing, and all come through once there is room", async () => {
  const world = await startWorld({ files: ROUTE_ALL, start: false });
  const file = await createDatabase("");
  const server = await startServer({ ...world.env, DATABASE_URL: file.url });
  const limit = (bytes: string) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
  const send = (delivery: ReturnType<typeof newIssue>) => post(`${server.url}/api/github/webhooks`, delivery);
  try {
    const deliveries = Array.from({ length: 30 }, (_, n) =>
      newIssue(world, "ada", `${n} ${"x".repeat(30_000)}`),
    );
    limit("1000000");
    const answers = [];
    for (const delivery of deliveries) answers.push(await send(delivery));
    const taken = answers.filter(({ status }) => status === 202).length;
    expect(answers.at(-1)).toMatchObject({
      status: 503,
      body: { error: expect.stringMatching(/SQLITE_(FULL|IOERR)/) },
    });
    expect(await runSql(file.url, "select seq from deliveries")).toHaveLength(taken);

    limit("unlimited");
    const again = await Promise.all(deliveries.map(send));
    expect(again.map(({ body }) => body.disposition)).toEqual(
      answers.map(({ status }) => (status === 202 ? "duplicate" : "routed")),
    );
    await until(() => new Set(world.orders().map(({ id }) => id)).size === 30);
    expect(await runSql(file.url, "pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
  } finally {
    await server.stop("SIGKILL");
    await file.drop();
  }
});

test("a log on a full disk does not stop the server", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  const PORT = new URL(world.url).port;
  await world.stop();
  const script = ['exec "$0" "$1" serve 2>/dev/full', process.execPath, resolve("dist/cli/main.js")];
  const server = spawn("/bin/sh", ["-c", ...script], { cwd: tmpdir(), env: { ...world.env, PORT } });
  try {
    await until(() =>
      fetch(`${world.url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
    expect((await post(world.github.webhookUrl!, { headers: {}, body: "{}" })).status).toBe(401);
    await world.ada.openIssue(WIDGETS, {});
    await until(() => world.orders().length > 0);
  } finally {
    if (server.kill("SIGKILL")) await once(server, "exit");
  }
});
