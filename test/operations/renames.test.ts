import { zipOf } from "../results/given.ts";
import { CONFIG, DESK, LANE_SECRET, useWorlds, WIDGETS, type World } from "../support/harness.ts";
import { signHook } from "../support/hooks.ts";
import { DAY, HOUR, MINUTE, newIssue, post, ROUTE_ALL, TWO_TENANTS } from "./given.ts";

const startWorld = useWorlds();
const fate = ({ body }: { body: string }) => JSON.parse(body).disposition;

async function withHeldIssue(options?: Parameters<typeof startWorld>[0]) {
  const world = await startWorld(options);
  await world.outsider.openIssue(WIDGETS, { body: "From before." });
  await world.advance(2 * MINUTE);
  return world;
}

/** The orders that follow from releasing the oldest held thread. */
async function release(world: World, label = "airlock:release") {
  await world.ada.label(world.held()[0]!, label);
  await world.settle();
  return world.orders();
}

describe("a renamed organisation", () => {
  test.each([
    ["runs", "acme"],
    ["is stopped", "acme"],
    ["is stopped", "apex"],
    ["is stopped", ""],
  ])("while the server %s, with AIRLOCK_OWNERS=%j, is one tenant and loses nothing", async (when, owners) => {
    const world = await withHeldIssue();
    if (when !== "runs") await world.stop();
    await world.ada.renameOrg("acme", "Apex");
    world.env.AIRLOCK_OWNERS = owners;
    if (when !== "runs") await world.start();
    expect((await world.outsider.openIssue("apex/widgets", { body: "From after." })).status).toBe(202);
    await world.advance(2 * MINUTE);
    expect(world.told()).toContain("The account `acme` is now called `apex`");
    expect(world.told().includes("AIRLOCK_OWNERS")).toBe(owners === "acme");

    for (const days of [1, 7]) await world.advance(days * DAY);
    expect(await world.rows("tenants")).toHaveLength(1);
    expect((await world.api("items", { owner: "apex" })).body.items).toHaveLength(2);
    expect((await world.api("explain?url=apex/widgets%231", { owner: "apex" })).status).toBe(200);
    expect(await release(world, "airlock:release:triage")).toMatchObject([
      {
        subject: { repo: "Apex/widgets", url: "https://github.com/Apex/widgets/issues/1" },
        content: { body: "From before." },
      },
    ]);
  });

  test("keeps a config and secrets under either name, and is told until all is edited", async () => {
    const settings = (owner: string) =>
      `repos: [${owner}/widgets]\nsources: { alerts: { type: generic, secret: TRIAGE } }`;
    const world = await startWorld({ settings: settings("acme"), files: ROUTE_ALL });
    await world.ada.renameOrg("acme", "apex");
    await world.configure({ settings: `${settings("acme")}\nsettle_seconds: 5`, files: ROUTE_ALL });
    expect(world.told()).toContain("Write the new name in `airlock.yml`, the server's `AIRLOCK_OWNERS`");
    expect(world.told()).not.toContain("refused");

    await world.configure({ settings: settings("apex"), files: ROUTE_ALL });
    await world.stop();
    delete world.env.AIRLOCK_SECRET__ACME__TRIAGE;
    Object.assign(world.env, { AIRLOCK_OWNERS: "apex", AIRLOCK_SECRET__APEX__TRIAGE: LANE_SECRET });
    await world.start();
    for (const owner of ["acme", "apex"]) {
      const sent = signHook("generic", LANE_SECRET);
      expect((await post(`${world.url}/hooks/${owner}/alerts`, sent)).status).toBe(202);
    }
    expect(world.told()).toBe("");
  });

  test("is never asked for under its old name", async () => {
    const world = await withHeldIssue({ settings: "receipts: true" });
    await world.ada.renameOrg("acme", "apex");
    await world.settle();
    const before = world.github.requests.length;
    await world.outsider.openPull("apex/widgets");
    await world.ada.label(`${WIDGETS}#1`, "agent:code");
    await world.settle();
    world.github.moveRun(world.github.runs[0]!, "success");
    await world.advance(HOUR);
    expect(world.github.thread(`${WIDGETS}#1`).comments).toHaveLength(1);
    expect(world.github.requests.slice(before).filter(({ path }) => path.includes("/acme/"))).toEqual([]);
  });

  test("still has its agents' results written", async () => {
    const lane = "{ type: workflow_dispatch, repo: agents, workflow: code.yml, outputs: { comment: true } }";
    const world = await withHeldIssue({
      files: { "airlock.yml": `lanes: { code: ${lane}, triage: ${lane} }` },
    });
    await world.ada.renameOrg("acme", "apex");
    await world.ada.label("apex/widgets#1", "agent:code");
    await world.settle();
    world.github.upload(world.github.runs[0]!, zipOf({ "answer.md": "The loop stopped early." }));
    world.github.moveRun(world.github.runs[0]!, "success");
    await world.advance(3 * MINUTE);
    expect(world.github.thread("apex/widgets#1").comments.at(-1)?.body).toContain("The loop stopped early.");
  });

  test("has records that verify without the database", async () => {
    const world = await withHeldIssue();
    await world.ada.renameOrg("acme", "apex");
    world.env.AIRLOCK_OWNERS = "apex";
    await world.loseDatabase();
    expect(await release(world, "airlock:release:code")).toMatchObject([
      { content: { body: "From before." } },
    ]);
  });

  test("does not get its old name back from a late delivery", async () => {
    const world = await startWorld();
    const late = newIssue(world, "newcomer", "Late.");
    await world.ada.renameOrg("acme", "apex");
    expect((await world.github.send(late)).status).toBe(202);
    expect(await world.rows("tenants")).toMatchObject([{ login: "apex" }]);
  });

  test("leaves nothing to whoever takes its old name, even before Airlock has heard", async () => {
    const world = await withHeldIssue();
    world.github.fail({ path: /^\/app\/installations$/ });
    world.github.hold();
    await world.ada.renameOrg("acme", "apex");
    world.github.addOrg("acme", { admins: ["mallory"] });
    const mallory = world.github.as("mallory");
    const files = world.configFiles({
      files: { "trust.yml": "github: { trusted_actors: { logins: [mallory] } }" },
    });
    await mallory.createRepo(CONFIG, { files });
    await mallory.createRepo(DESK, { visibility: "private" });
    await mallory.createRepo(WIDGETS);
    world.github.takeHeld();
    await world.advance(2 * MINUTE);

    expect((await world.api("items", { login: "mallory" })).status).toBe(404);
    expect((await mallory.openIssue(WIDGETS)).status).toBe(403);
    expect(fate(await mallory.openIssue("apex/widgets"))).toBe("quarantined");
    world.github.clearFaults();
    await world.advance(6 * MINUTE);
    expect((await world.api("items", { login: "mallory" })).status).toBe(404);
    expect((await world.api("items", { owner: "apex" })).body.items).toHaveLength(2);
    expect(await world.rows("tenants")).toHaveLength(1);
  });

  test("gets no secret of the tenant whose old name it takes", async () => {
    const env = { AIRLOCK_SECRET__BETA__TRIAGE: "" };
    const world = await startWorld({ github: TWO_TENANTS, files: ROUTE_ALL, env });
    await world.ada.renameOrg("acme", "apex");
    await world.github.as("bob").renameOrg("beta", "acme");
    expect(fate(await world.ada.openIssue("acme/widgets"))).toBe("routed");
    await world.advance(MINUTE);
    expect(world.receiver.requests).toEqual([]);
    expect(await world.rows("orders")).toMatchObject([{ tenant: "beta", state: "waiting" }]);
  });
});

test("a renamed App takes verdicts at once, and the owner is told for a week", async () => {
  const world = await withHeldIssue();
  world.github.renameApp("gatekeeper");
  expect(await release(world)).toHaveLength(1);
  expect(world.told()).toContain("The App now writes as `gatekeeper[bot]`");
  expect(fate(await world.github.as("airlock[bot]").openIssue(WIDGETS))).toBe("quarantined");
  await world.advance(8 * DAY);
  expect(world.told()).not.toContain("gatekeeper");
});

describe("a renamed repo", () => {
  const NAMED = { settings: "repos: [widgets]" };

  test.each(["comes", "is late"])("stays watched, with its tracker, when the event %s", async (event) => {
    const world = await withHeldIssue(NAMED);
    if (event === "is late") world.github.hold();
    await world.ada.renameRepo(WIDGETS, "cogs");
    await world.ada.createRepo(WIDGETS);
    world.github.takeHeld();
    expect(fate(await world.outsider.openIssue(WIDGETS))).toBe("dropped");
    expect(fate(await world.outsider.openIssue("acme/cogs"))).toBe("quarantined");
    expect(await release(world)).toMatchObject([
      {
        subject: { repo: "acme/cogs" },
        tracker: "https://git.example.com/acme/widgets",
        content: { body: "From before." },
      },
    ]);
    expect(world.told()).toContain("The repo `widgets` is now called `cogs`. Write that in airlock.yml");
  });

  test("leaves its tracker to no other, and its old name is free once the config has let it go", async () => {
    const world = await startWorld({ files: ROUTE_ALL });
    await world.ada.renameRepo(WIDGETS, "cogs");
    await world.ada.createRepo(WIDGETS);
    await world.ada.openIssue(WIDGETS);
    await world.settle();
    const renamed = world.configFiles()["airlock.yml"]!.replace("{ widgets:", "{ cogs:");
    await world.configure({ files: { ...ROUTE_ALL, "airlock.yml": renamed } });
    expect(world.told()).toBe("");
    await world.configure({ files: ROUTE_ALL });
    await world.ada.openIssue(WIDGETS);
    await world.settle();
    expect(world.orders().map(({ tracker }) => tracker)).toEqual([
      null,
      "https://git.example.com/acme/widgets",
    ]);
  });

  test("keeps its lane's orders from the repo that takes its name", async () => {
    const world = await withHeldIssue();
    const files = world.github.files("acme/agents");
    await world.ada.renameRepo("acme/agents", "workers");
    await world.ada.createRepo("acme/agents", { files });
    await release(world, "airlock:release:code");
    expect(world.github.dispatches).toMatchObject([{ repo: "acme/workers" }]);
  });

  test("stays the config repo, and the one that takes its name trusts no one", async () => {
    const world = await startWorld({ files: ROUTE_ALL });
    const trust = (login: string) => ({ "trust.yml": `github: { trusted_actors: { logins: [${login}] } }` });
    await world.ada.renameRepo(CONFIG, "policy");
    await world.github
      .as("grace")
      .createRepo(CONFIG, { files: { ...world.configFiles(), ...trust("newcomer") } });
    await world.ada.commit("acme/policy", trust("linus"));
    expect(fate(await world.github.as("linus").openIssue(WIDGETS))).toBe("routed");
    await world.advance(2 * MINUTE);
    expect(fate(await world.outsider.openIssue(WIDGETS))).toBe("quarantined");
    expect(world.told("acme/policy")).toContain("AIRLOCK_CONFIG_REPO");
  });

  test("is not one that was deleted and made anew", async () => {
    const world = await startWorld(NAMED);
    await world.ada.deleteRepo(WIDGETS);
    await world.ada.createRepo(WIDGETS);
    expect(fate(await world.outsider.openIssue(WIDGETS))).toBe("quarantined");
  });
});

test("a renamed person stays trusted, their old login is not, and the owner is told", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  world.github.renameLogin("grace", "hopper");
  world.github.claimLogin("grace");
  const opens = async (login: string) => fate(await world.github.as(login).openIssue(WIDGETS));
  expect([await opens("hopper"), await opens("grace")]).toEqual(["routed", "quarantined"]);
  await world.advance(HOUR + MINUTE);
  expect(world.told()).toContain("The account `grace` is now called `hopper`. Write that in trust.yml");

  await world.ada.commit(CONFIG, { "trust.yml": "github: { trusted_actors: { logins: [ada, hopper] } }" });
  await world.settle();
  expect([world.told(), await opens("hopper")]).toEqual(["", "routed"]);
});

describe("a config repo that GitHub does not show", () => {
  const promote = async (world: World) =>
    fate(await world.ada.label(await world.ada.openIssue(WIDGETS), "agent:code"));

  test.each([/airlock-config$/, /airlock-config\/git\/ref/])(
    "for a minute (%s) stops no order",
    async (path) => {
      const world = await startWorld();
      world.github.fail({ path, status: 404 });
      await world.advance(MINUTE + 1000);
      expect(await promote(world)).toBe("routed");
      await world.settle();
      expect(world.orders()).toHaveLength(1);
    },
  );

  test("for five minutes trusts no one, until it is back", async () => {
    const world = await startWorld();
    const mend = world.github.fail({ path: "/airlock-config", status: 404 });
    for (const minutes of [2, 6]) await world.advance(minutes * MINUTE);
    expect(await promote(world)).toBe("quarantined");
    mend();
    await world.advance(2 * MINUTE);
    expect(await promote(world)).toBe("routed");
  });

  test("because it was deleted trusts no one at once", async () => {
    const world = await startWorld();
    await world.ada.deleteRepo(CONFIG);
    expect(await promote(world)).toBe("quarantined");
  });
});

test("a renamed quarantine repo stays in use, and the owner is told until the config has its name", async () => {
  const world = await startWorld();
  await world.ada.renameRepo(DESK, "review");
  await world.outsider.openIssue(WIDGETS);
  await world.settle();
  expect(world.told()).toContain("is now called `review`");
  await world.ada.label(world.held("acme/review")[0]!, "airlock:release");
  await world.settle();
  expect(world.orders()).toHaveLength(1);

  await world.configure({ settings: "quarantine: { repo: review }" });
  expect(world.told()).toBe("");
  expect(world.held("acme/review")).toHaveLength(1);
});
