import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { createDatabase, runSql } from "../support/database.ts";
import { until, useWorlds, WIDGETS, type World } from "../support/harness.ts";
import type { Fault } from "../support/github/faults.ts";
import { useServerProcesses } from "../support/server-process.ts";
import { METRICS, MINUTE, newIssue, post, ROUTE_ALL, scrape } from "./shared.ts";

const startServer = useServerProcesses();
const startWorld = useWorlds();
const backlog = async (world: World, lane: string) =>
  (await scrape(world))[`airlock_lane_backlog{tenant="acme",lane="${lane}"}`];

test.each<[string, Fault]>([
  ["5xx", { status: 503 }],
  ["rate limits", { retryAfter: 600 }],
  ["dropped connections", { drop: true }],
  ["time-outs", { hang: true }],
  [
    "answers lost after the write took effect",
    { method: "POST", path: /\/(issues|dispatches)$/, after: true },
  ],
])("an hour of %s from GitHub is a visible backlog, then nothing is lost or doubled", async (_, fault) => {
  const world = await startWorld({ env: METRICS, parts: { githubTimeout: fault.hang ? 500 : undefined } });
  const promoted = await world.outsider.openIssue(WIDGETS, { body: "Promoted." });
  await world.advance(2 * MINUTE);

  const mend = world.github.fail(fault);
  expect((await world.ada.label(promoted, "agent:code")).status).toBe(202);
  expect((await world.outsider.openIssue(WIDGETS, { body: "Held." })).status).toBe(202);
  const steps = fault.hang ? 2 : 12;
  for (let step = 0; step < steps; step++) await world.advance((60 / steps) * MINUTE);
  const during = await scrape(world);
  expect(during['airlock_lane_backlog{tenant="acme",lane="code"}']).toBe(1);
  expect(during['airlock_lane_oldest_age_seconds{tenant="acme",lane="code"}']).toBeGreaterThanOrEqual(3600);
  expect(world.github.requests.length).toBeLessThan(500);

  mend();
  await world.advance(11 * MINUTE);
  await world.advance(MINUTE);
  expect(new Set(world.orders().map(({ id, content }) => `${id} ${content.body}`)).size).toBe(1);
  expect(world.held().map(({ state }) => state)).toEqual(["closed", "open"]);
  expect(world.held()[1]!.body).toContain("Held.");
  expect(await scrape(world)).toMatchObject({
    'airlock_lane_backlog{tenant="acme",lane="code"}': 0,
    'airlock_jobs_failing{tenant="acme"}': 0,
  });
});

test("while GitHub is down, a restarted server takes deliveries under the last config", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  await world.stop();
  world.github.fail({});
  await world.start();
  await world.ada.openIssue(WIDGETS, { body: "Mine." });
  await world.outsider.openIssue(WIDGETS, { body: "Theirs." });
  await world.settle();
  expect(world.orders()).toMatchObject([{ content: { body: "Mine." } }]);
  expect(await world.rows("items")).toMatchObject([{ state: "held" }]);
});

test("before the config was ever read, a delivery gets 503, and comes again", async () => {
  const world = await startWorld({ files: ROUTE_ALL, start: false });
  const mend = world.github.fail({ path: "/airlock-config" });
  await world.start();
  expect((await world.ada.openIssue(WIDGETS, { body: "Mine." })).status).toBe(503);
  expect(await world.rows("deliveries")).toEqual([]);
  mend();
  await world.advance(MINUTE);
  expect(world.orders()).toHaveLength(1);
});

test("a dead lane is a visible backlog that holds up no other lane, and drains when it is back", async () => {
  const rules = `rules:
  - { id: code, expr: '.payload.issue.body == "code"', action: { queue: code } }
  - { id: rest, expr: "true", action: { queue: triage } }`;
  const world = await startWorld({ env: METRICS, files: { "rules.yml": rules } });
  world.receiver.status = 500;
  for (let n = 0; n < 20; n++) await world.ada.openIssue(WIDGETS, { body: `Task ${n}` });
  await world.ada.openIssue(WIDGETS, { body: "code" });
  await world.advance(30 * MINUTE);
  expect(world.orders()).toMatchObject([{ lane: "code" }]);
  expect([await backlog(world, "triage"), await backlog(world, "code")]).toEqual([20, 0]);
  expect((await world.api("status")).body.lanes).toMatchObject([
    { queue: "triage", stuck: 20, error: "the lane triage answered 500" },
  ]);

  world.receiver.status = 200;
  await world.advance(5 * MINUTE);
  expect(new Set(world.orders().map(({ id }) => id)).size).toBe(21);
  expect([world.orders().length, await backlog(world, "triage")]).toEqual([21, 0]);
});

test("a lane that GitHub fails for an hour leaves the write budget to the others", async () => {
  const world = await startWorld({
    env: METRICS,
    files: { "rules.yml": "rules: [{ id: all, expr: 'true', action: { queue: code } }]" },
  });
  const mend = world.github.fail({ path: "/dispatches" });
  for (let n = 0; n < 60; n++) await world.ada.openIssue(WIDGETS, { body: `Task ${n}` });
  for (let step = 0; step < 30; step++) await world.advance(2 * MINUTE);
  await world.outsider.openIssue(WIDGETS, { body: "Held." });
  await world.advance(2000);
  expect(world.held()).toHaveLength(1);
  expect((await scrape(world))['airlock_write_budget_remaining{tenant="acme"}']).toBeGreaterThan(300);

  mend();
  await world.advance(5 * MINUTE);
  expect(world.orders()).toHaveLength(60);
});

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
