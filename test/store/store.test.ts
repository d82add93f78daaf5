import fc from "fast-check";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { sql } from "kysely";
import { claim, findClaimed, FOR_EVER, unclaim } from "../../src/store/claims.ts";
import { enqueue } from "../../src/store/jobs.ts";
import { note, readNotes } from "../../src/store/notes.ts";
import { Scope } from "../../src/store/scope.ts";
import { openDatabase, openStore } from "../../src/store/store.ts";
import { markRemoved, purgeTenant, saveInstallation } from "../../src/store/tenants.ts";
import { createDatabase, POSTGRES, runSql } from "../support/database.ts";
import { useStores } from "./open.ts";

const stores = useStores();
const take = (tenant: string, key: string, until: number, now: number) =>
  stores.at(now).one.write(tenant, (tx) => claim(tx, [key], until));

describe("claims", () => {
  test("a key is taken once, until it lapses or is given back", async () => {
    expect([await take("a", "k", 100, 0), await take("a", "k", 200, 99)]).toEqual([true, false]);
    expect(await findClaimed(stores.other.read("a"), ["k", "l"], 99)).toEqual(new Set(["k"]));
    expect([await take("a", "k", FOR_EVER, 100), await take("a", "k", 1, 2 ** 50)]).toEqual([true, false]);
    await stores.one.write("a", (tx) => unclaim(tx, ["k"]));
    expect(await take("a", "k", 300, 200)).toBe(true);
  });

  test("each tenant has keys of its own", async () => {
    expect([await take("a", "k", 100, 0), await take("b", "k", 100, 0)]).toEqual([true, true]);
    await stores.one.write("b", purgeTenant);
    expect([await take("a", "k", 100, 0), await take("b", "k", 100, 0)]).toEqual([false, true]);
  });
});

test("a removed tenant is deleted a bite at a time, and an installed one not at all", async () => {
  const keys = Array.from({ length: 2500 }, (_, n) => `${n}`);
  const left = async () => (await runSql(stores.url, "select key from claims")).length;
  await stores.one.write("a", async (tx) => {
    await saveInstallation(tx, 1, "1");
    await claim(tx, keys, FOR_EVER);
  });
  const bite = async () => [await stores.one.write("a", purgeTenant), await left()];
  expect(await bite()).toEqual([false, 2500]);
  await stores.one.write("a", markRemoved);
  expect([await bite(), await bite(), await bite()]).toEqual([
    [true, 1500],
    [true, 500],
    [false, 0],
  ]);
});

describe("group commit", () => {
  const write = (key: string, fail = false) =>
    stores.one.write("a", async (tx) => {
      await note<boolean>(`n:${key}`).write(tx, true);
      await enqueue(tx, [{ kind: "k", key, queue: key }]);
      if (fail) throw new Error(key);
      return key;
    });

  test("a write that fails leaves nothing, wakes nothing, and costs its neighbours nothing", async () => {
    const woken: string[] = [];
    stores.one.events.on("work", (_, queue) => woken.push(queue));
    const results = await Promise.allSettled([write("1"), write("2", true), write("3")]);
    expect(results).toMatchObject([{ value: "1" }, { reason: { message: "2" } }, { value: "3" }]);
    expect([...(await readNotes(stores.other.read("a"), "n")).keys()]).toEqual(["1", "3"]);
    expect(woken).toEqual(["1", "3"]);
  });

  test("a write is visible to others when it resolves, and to no reader before", async () => {
    const flag = note<boolean>("flag");
    const during = await stores.one.write("a", async (tx) => {
      await flag.write(tx, true);
      return flag.read(stores.other.read("a"));
    });
    expect([during, await flag.read(stores.other.read("a"))]).toEqual([undefined, true]);
  });
});

test("processes that start together on a new database each read, then write, and lose no update", async () => {
  const { url, drop } = await createDatabase();
  const script = `
    import { openStore } from "./dist/store/store.js";
    import { note } from "./dist/store/notes.js";
    const store = await openStore(process.argv[1]);
    const count = note("count");
    const add = (tenant) => store.write(tenant, async (tx) => count.write(tx, ((await count.read(tx)) ?? 0) + 1));
    for (let round = 0; round < 40; round++) await Promise.all([...process.argv[2]].map(add));
    await store.close();`;
  const run = (tenants: string) =>
    promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, url, tenants]);
  try {
    // In opposite orders, which is how two transactions deadlock.
    await Promise.all([run("ab"), run("ba"), run("ab")]);
    expect(await runSql(url, "select value from notes")).toEqual([{ value: "120" }, { value: "120" }]);
  } finally {
    await drop();
  }
});

test.runIf(POSTGRES)("commits wait for PostgreSQL's disk", async () => {
  const { transact, close } = await openDatabase(stores.url);
  const { rows } = await transact([], ({ db }) => sql`show synchronous_commit`.execute(db)).finally(close);
  expect(rows).toEqual([{ synchronous_commit: "on" }]);
});

test("a prepared query gives each call its own tenant, values and list", async () => {
  const find = Scope.prepare((scope, keys: string[], until: number | null) => {
    const named = scope.select("claims").select("key").where("key", "in", keys).orderBy("key");
    return until === null ? named : named.where("until", "=", until);
  });
  const rows = "abcdefghi"
    .split("")
    .flatMap((key, n) =>
      ["x", "y"].map((tenant) => ({ tenant, key: tenant === "x" ? key : key + key, until: 1 + (n % 2) })),
    );
  for (const { tenant, key, until } of rows) await take(tenant, key, until, 0);
  const keys = fc.subarray(
    rows.map(({ key }) => key),
    { minLength: 1 },
  );
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom("x", "y"),
      keys,
      fc.constantFrom(1, 2, null),
      async (tenant, asked, until) => {
        const right = rows.filter(
          (row) => row.tenant === tenant && asked.includes(row.key) && (until ?? row.until) === row.until,
        );
        expect(await find(stores.one.read(tenant), asked, until)).toEqual(right.map(({ key }) => ({ key })));
      },
    ),
    { seed: 1 },
  );
});

test("a prepared query that computes with an argument fails, rather than keeping the first value", async () => {
  const find = Scope.prepare((scope, now: number) =>
    scope
      .select("claims")
      .select("key")
      .where("until", ">", now + 1),
  );
  await expect(find(stores.one.read("a"), 1)).rejects.toThrow(TypeError);
});

test("a database that a newer version wrote is refused", async () => {
  await runSql(stores.url, "insert into kysely_migration values ('999', '2099-01-01T00:00:00.000Z')");
  await expect(openStore(stores.url)).rejects.toThrow("written by a newer Airlock");
});

test("an address of another kind is refused, and its password is not shown", async () => {
  await expect(openStore("mysql://airlock:hunter2@localhost/airlock")).rejects.toThrow(
    /^DATABASE_URL must be (?!.*hunter2)/,
  );
});
