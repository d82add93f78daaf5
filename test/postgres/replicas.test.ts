import { METRICS, newIssue, post, ROUTE_ALL, scrape, trustOnly } from "../operations/given.ts";
import { runSql } from "../support/database.ts";
import { until, useWorlds, WIDGETS, type World, type WorldOptions } from "../support/harness.ts";
import { startJira } from "../support/jira/index.ts";
import { useServerProcesses } from "../support/server-process.ts";

const startServer = useServerProcesses();
const startWorld = useWorlds();

/** Two processes that start together on one empty database. GitHub's own webhooks go to the first. */
async function startPair(options: WorldOptions = {}) {
  const world = await startWorld({ ...options, env: { ...METRICS, ...options.env }, start: false });
  const servers = await Promise.all([startServer(world.env), startServer(world.env)]);
  world.use(servers[0].url);
  const toBoth = async (delivery: ReturnType<typeof newIssue>) => {
    const answers = await Promise.all(servers.map(({ url }) => post(`${url}/api/github/webhooks`, delivery)));
    return answers.map(({ status, body }) => String(body.disposition ?? status)).sort();
  };
  return { world, servers, toBoth };
}

/** Until only timers are left. */
const drained = (world: World) =>
  until(
    async () =>
      !(await world.rows("jobs")).some(({ kind }) => /dispatch|sync|admit|verdict|reply/.test(kind)),
  );

test("a delivery that is sent to both makes one order or one issue", async () => {
  const { world, toBoth } = await startPair({ files: ROUTE_ALL });
  const logins = [...Array(40).fill("ada"), "one", "two", "three"];
  const answers = await Promise.all(logins.map((login, n) => toBoth(newIssue(world, login, `Text ${n}`))));
  expect(answers).toEqual(logins.map((login) => ["duplicate", login === "ada" ? "routed" : "quarantined"]));
  await drained(world);
  expect([world.orders().length, new Set(world.orders().map(({ id }) => id)).size]).toEqual([40, 40]);
  expect(world.held()).toHaveLength(3);
  expect(world.github.issues("acme/airlock-quarantine")).toHaveLength(4);
});

test("comments on one thread that reach different replicas are all held, in one issue", async () => {
  const { world, servers } = await startPair();
  const issue = await world.outsider.openIssue(WIDGETS, {});
  const comments = world.github.build(() => {
    for (let n = 0; n < 10; n++) void world.outsider.comment(issue, `Comment ${n}`);
  });
  const answers = await Promise.all(
    comments.map((each, n) => post(`${servers[n % 2]!.url}/api/github/webhooks`, each)),
  );
  expect(answers.map(({ body }) => body.disposition)).toEqual(Array(10).fill("quarantined"));
  await drained(world);
  expect([(await world.rows("items")).length, world.held().length]).toEqual([11, 1]);
});

test("a release and a discard that each reach both resolve the item once", async () => {
  const { world, servers, toBoth } = await startPair();
  for (const login of ["one", "two", "three"]) await world.github.as(login).openIssue(WIDGETS, {});
  await drained(world);
  const verdicts = world.github.build(() => {
    for (const [n, issue] of world.held().entries()) {
      for (const verb of n === 0 ? ["release"] : ["release", "discard"])
        void world.ada.label(issue, `airlock:${verb}`);
    }
  });
  await Promise.all(verdicts.map(toBoth));
  await drained(world);

  const states = (await world.rows("items")).map(({ state }) => state);
  expect(states).not.toContain("held");
  expect(states).toContain("released");
  expect(world.orders()).toHaveLength(states.filter((state) => state === "released").length);
  const series = (await Promise.all(servers.map(scrape))).flatMap((each) => Object.entries(each));
  const counted = series.filter(([name]) => name.startsWith("airlock_resolutions_total"));
  expect(counted.reduce((sum, [, count]) => sum + count, 0)).toBe(3);
});

test("a config change that one hears of binds both at once", async () => {
  const { world, servers } = await startPair({ files: ROUTE_ALL });
  const decide = async (login: string) => {
    const answers = servers.map(({ url }) =>
      post(`${url}/api/github/webhooks`, newIssue(world, login, "Text.")),
    );
    return (await Promise.all(answers)).map(({ body }) => body.disposition);
  };
  expect(await decide("ada")).toEqual(["routed", "routed"]);
  await trustOnly(world, "linus");
  expect(await decide("ada")).toEqual(["quarantined", "quarantined"]);
  expect(await decide("linus")).toEqual(["routed", "routed"]);
});

test("when one is killed, the other sends its orders", async () => {
  const { world, servers } = await startPair({ files: ROUTE_ALL });
  world.receiver.status = 500;
  for (let n = 0; n < 5; n++) await world.ada.openIssue(WIDGETS, { body: `Task ${n}` });
  await servers[0].stop("SIGKILL");
  world.receiver.status = 200;
  await drained(world);
  expect(new Set(world.orders().map(({ id }) => id)).size).toBe(5);
});

test("Jira is polled by one at a time, and by the other once that one is killed", async () => {
  const jira = await startJira();
  try {
    jira.addUser("ada", ["Developers"]);
    const connection = { base_url: jira.url, email: jira.email, secret: "JIRA" };
    const driver = {
      type: "jira-poll",
      name: "jira",
      connection,
      repo: WIDGETS,
      queries: ["project = PROJ"],
      interval_seconds: 3600,
    };
    const { world, servers } = await startPair({
      settings: `poll: { input_drivers: [${JSON.stringify(driver)}] }`,
      files: { ...ROUTE_ALL, "trust.yml": "jira: { trusted_actors: { account_ids: [ada] } }" },
      env: { AIRLOCK_SECRET__ACME__JIRA: jira.token },
    });
    const pollJob = async () => (await world.rows("jobs")).find(({ kind }) => kind === "poll");
    const polled = () => until(async () => Number((await pollJob())?.run_at) > Date.now() + 60_000);
    /** Both find the job due. Returns how many searches Jira saw. */
    async function cycle() {
      const before = jira.exchanges.length;
      await runSql(world.env.DATABASE_URL!, "update jobs set run_at = 0 where kind = 'poll'");
      await polled();
      return jira.exchanges.slice(before).filter(({ path }) => path.startsWith("/search")).length;
    }
    await polled();
    await cycle();
    expect([await cycle(), await cycle(), await cycle()]).toEqual([1, 1, 1]);
    jira.create("ada", { summary: "First" });
    await cycle();
    await drained(world);
    await servers[0].stop("SIGKILL");
    jira.create("ada", { summary: "Second" });
    await cycle();
    await drained(world);
    expect(world.orders().map(({ content }) => content.title)).toEqual(["First", "Second"]);
    const series = await scrape(servers[1]);
    expect(series['airlock_last_poll_timestamp_seconds{tenant="acme",driver="jira"}']).toBeGreaterThan(0);
    expect(series['airlock_poll_interval_seconds{tenant="acme",driver="jira"}']).toBe(3600);
  } finally {
    await jira.stop();
  }
});
