import { once } from "node:events";
import { Agent, createServer, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { until, useWorlds } from "../support/harness.ts";
import { runCli } from "../support/run-cli.ts";
import { useServerProcesses } from "../support/server-process.ts";
import { newIssue, post, ROUTE_ALL } from "./given.ts";

const startServer = useServerProcesses();
const startWorld = useWorlds();

test("20 rounds of kill -9 under load lose nothing that got a 202, and double no issue", async () => {
  const world = await startWorld({ files: ROUTE_ALL, start: false });
  const answered: string[] = [];
  let sent = 0;
  for (let round = 0; round < 20; round++) {
    const server = await startServer(world.env);
    const enough = answered.length + 8 + ((round * 7) % 13);
    let kill = () => {};
    const killed = new Promise<void>((resolve) => (kill = resolve)).then(() => server.stop("SIGKILL"));
    // Every other round dies just as the lane has taken an order.
    world.receiver.onRequest = () => round % 2 === 1 && answered.length >= enough && kill();
    async function load() {
      for (const last = sent + 400; sent < last;) {
        const n = sent++;
        // Few enough outsiders for each to get an issue at once.
        const login = n % 25 === 0 && n < 600 ? `outsider-${n}` : "ada";
        const text = `${login} wrote number ${n}.`;
        const answer = await post(`${server.url}/api/github/webhooks`, newIssue(world, login, text)).catch(
          () => null,
        );
        if (!answer) return;
        expect(answer.status).toBe(202);
        if (answered.push(text) >= enough && round % 2 === 0) kill();
      }
      kill();
    }
    await Promise.all([killed, load(), load(), load(), load()]);
  }

  // The last process left leases behind. They must lapse within the 10 s in which a restart resumes its work.
  world.skip(9000);
  await world.start();
  const bodies = new Map<string, Set<string>>();
  for (const { id, content } of world.orders())
    bodies.set(content.body, (bodies.get(content.body) ?? new Set()).add(id));
  expect(answered.filter((text) => text.startsWith("ada") && !bodies.has(text))).toEqual([]);
  expect([...bodies].filter(([text, ids]) => ids.size > 1 || !text.startsWith("ada"))).toEqual([]);

  for (let minute = 0; minute < 3; minute++) await world.advance(60_000);
  const shown = world.held().map(({ body }) => /outsider-\d+ wrote number \d+\./.exec(body!)![0]);
  expect(shown).toEqual([...new Set(shown)]);
  expect(shown).toEqual(expect.arrayContaining(answered.filter((text) => !text.startsWith("ada"))));
}, 240_000);

test("after kill -9 in mid-write, the restarted process finds its issue and sends its order under the same id", async () => {
  const rules = { "rules.yml": "rules: [{ id: all, expr: 'true', action: { queue: code } }]" };
  const world = await startWorld({ files: rules, start: false });
  const first = await startServer(world.env);
  await until(() => world.github.issues("acme/airlock-quarantine").length > 0);
  world.github.fail({ method: "POST", path: /\/(issues|dispatches)$/, after: true, hang: true });
  for (const login of ["ada", "newcomer"])
    await post(`${first.url}/api/github/webhooks`, newIssue(world, login, "Text."));
  await until(() => world.orders().length > 0 && world.held().length > 0);
  await first.stop("SIGKILL");
  world.github.clearFaults();

  await startServer(world.env);
  await until(() => world.orders().length > 1, 10_000);
  await until(async () => (await world.rows("issues")).every(({ number }) => number !== null) || null);
  expect(world.orders()[1]).toEqual(world.orders()[0]);
  expect(world.held()).toHaveLength(1);
});

test("SIGTERM lets a request that is under way finish, and exits with 0", async () => {
  const world = await startWorld({ files: ROUTE_ALL, start: false });
  const server = await startServer(world.env);
  const { headers, body } = newIssue(world, "ada", "Text.");
  const agent = new Agent({ keepAlive: true });
  const upload = request(`${server.url}/api/github/webhooks`, {
    method: "POST",
    headers: { ...headers, expect: "100-continue" },
    agent,
  });
  await once(upload, "continue");
  const exited = server.stop("SIGTERM");
  await until(() =>
    fetch(`${server.url}/healthz`).then(
      ({ ok }) => !ok,
      () => true,
    ),
  );
  const [response] = await once(upload.end(body), "response");
  response.resume();
  expect(response.statusCode).toBe(202);
  // A proxy keeps its connection open, and must not keep the server.
  expect(await Promise.race([exited, sleep(20_000, "still running", { ref: false })])).toBe(0);
  agent.destroy();

  await world.start();
  expect(world.orders()).toHaveLength(1);
});

test("WEBHOOK_PROXY_URL brings deliveries from a smee channel, where junk gets nowhere", async () => {
  const smee = createServer().listen(0, "127.0.0.1");
  await once(smee, "listening");
  try {
    const world = await startWorld({ files: ROUTE_ALL, start: false });
    const connected = once(smee, "request");
    const channel = `http://127.0.0.1:${(smee.address() as AddressInfo).port}/channel`;
    const server = await startServer({ ...world.env, WEBHOOK_PROXY_URL: channel });
    const stream = (await connected)[1] as ServerResponse;
    stream.writeHead(200, { "content-type": "text/event-stream" });
    const relay = (headers: object, body?: unknown) =>
      stream.write(`data: ${JSON.stringify({ ...headers, body, query: {}, timestamp: 1 })}\n\n`);

    const { headers, body } = newIssue(world, "ada", "Signed.");
    relay({});
    relay(headers, JSON.parse(body.replace("Signed.", "Forged.")));
    await until(() => server.logs.some((line) => line.includes('"status":401')));
    relay(headers, JSON.parse(body));
    await until(() => world.orders().length > 0);
    expect(world.orders()).toMatchObject([{ content: { body: "Signed." } }]);
    expect(await server.stop()).toBe(0);
  } finally {
    smee.close().closeAllConnections();
  }
});

test("a setting that cannot be meant stops start-up, and is named", async () => {
  const { env } = await startWorld({ start: false });
  const { code, stderr } = await runCli(["serve"], { env: { ...env, AIRLOCK_MAX_RETENTION_DAYS: "0" } });
  expect([code, stderr]).toEqual([1, expect.stringContaining("AIRLOCK_MAX_RETENTION_DAYS must be")]);
});
