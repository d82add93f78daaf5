import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { note } from "../../src/store/notes.ts";
import { openStore } from "../../src/store/store.ts";
import { createDatabase, runSql } from "../support/database.ts";
import { until, useWorlds, WIDGETS } from "../support/harness.ts";
import { MINUTE, newIssue, post, ROUTE_ALL } from "../operations/given.ts";

const startWorld = useWorlds();
const closers: (() => unknown)[] = [];
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/** The way to the test's own database, which can be cut. */
async function startLine(databaseUrl: string) {
  const { hostname, port } = new URL(databaseUrl);
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    if (line.down) return void client.destroy();
    const database = connect(Number(port), hostname);
    for (const [from, to] of [
      [client, database],
      [database, client],
    ] as const) {
      sockets.add(from);
      from.setNoDelay().on("error", () => {});
      from.on("close", () => line.silent || to.end());
      from.on("data", (bytes) => {
        if (line.silent) return;
        if (from === client && line.loseAnswerTo?.(bytes.toString())) client.destroy();
        to.write(bytes);
      });
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const line = {
    url: Object.assign(new URL(databaseUrl), { port: (server.address() as AddressInfo).port }).href,
    down: false,
    /** Nothing passes, and neither end learns of it. */
    silent: false,
    loseAnswerTo: undefined as ((query: string) => boolean) | undefined,
    cut() {
      line.down = true;
      for (const socket of sockets) socket.destroy();
    },
  };
  closers.push(() => (line.cut(), server.close()));
  return line;
}

async function startBehindLine() {
  const world = await startWorld({ files: ROUTE_ALL, start: false });
  const line = await startLine(world.env.DATABASE_URL!);
  world.env.DATABASE_URL = line.url;
  await world.start();
  return { world, line };
}

test("while the database is away deliveries get 503, and afterwards each has its one outcome", async () => {
  const { world, line } = await startBehindLine();
  const status = async (path: string) => (await fetch(world.url + path)).status;
  const burst = Array.from({ length: 30 }, (_, n) => world.ada.openIssue(WIDGETS, { body: `Burst ${n}` }));
  await Promise.race(burst);
  line.cut();
  expect((await Promise.all(burst)).filter((answer) => ![202, 503].includes(answer.status))).toEqual([]);
  expect((await world.ada.openIssue(WIDGETS, { body: "Mine." })).status).toBe(503);
  expect((await world.outsider.openIssue(WIDGETS, { body: "Theirs." })).status).toBe(503);
  expect([await status("/healthz"), await status("/readyz")]).toEqual([200, 503]);

  line.down = false;
  await until(async () => (await status("/readyz")) === 200);
  await world.advance(MINUTE);
  await world.advance(MINUTE);
  const distinct = (pick: (order: any) => string) => new Set(world.orders().map(pick)).size;
  expect([distinct(({ id }) => id), distinct(({ content }) => content.body)]).toEqual([31, 31]);
  expect(world.held()).toMatchObject([{ body: expect.stringContaining("Theirs.") }]);
});

test("a commit whose answer was lost makes no second order when the delivery comes again", async () => {
  const { world, line } = await startBehindLine();
  let stored = false;
  line.loseAnswerTo = (query) => {
    stored ||= /insert into "?deliveries/.test(query);
    if (!stored || !query.includes("commit\0")) return false;
    line.loseAnswerTo = undefined;
    return true;
  };
  const delivery = newIssue(world, "ada", "Mine.");
  await post(world.github.webhookUrl!, delivery);
  await until(() => world.orders().length > 0);
  expect(line.loseAnswerTo).toBeUndefined();
  expect(await post(world.github.webhookUrl!, delivery)).toEqual({
    status: 202,
    body: { disposition: "duplicate" },
  });
  await world.advance(MINUTE);
  expect(world.orders()).toHaveLength(1);
});

test("a transaction that is cut off in silence commits nothing, and blocks neither its own store nor a replica", async () => {
  const { url, drop } = await createDatabase();
  closers.push(drop);
  const line = await startLine(url);
  const [cutOff, replica] = [await openStore(line.url), await openStore(url)];
  closers.push(cutOff.close, replica.close);
  const mark = (key: string) => (tx: Parameters<ReturnType<typeof note>["write"]>[0]) =>
    note(key).write(tx, true);

  const half = cutOff
    .write("acme", async (tx) => {
      await mark("half")(tx);
      line.silent = true;
      await mark("other half")(tx);
    })
    .catch(() => "failed");
  await until(() => line.silent);
  await replica.write("acme", mark("replica"));
  expect(await half).toBe("failed");

  line.silent = false;
  await cutOff.write("acme", mark("later"));
  expect(await runSql(url, "select key from notes order by key")).toEqual([
    { key: "later" },
    { key: "replica" },
  ]);
});
