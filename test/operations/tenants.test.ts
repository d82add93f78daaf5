import { readSecret } from "../../src/config/operator.ts";
import { TABLES, until, useWorlds, WIDGETS, type World } from "../support/harness.ts";
import { signHook } from "../support/hooks.ts";
import { DAY, HOUR, MINUTE, newIssue, post, ROUTE_ALL, TWO_TENANTS } from "./given.ts";

const startWorld = useWorlds();
const BOB_TRUSTED = { "trust.yml": "github:\n  trusted_actors: { logins: [bob] }\n" };

async function configureBeta(world: World, changes: Parameters<World["configFiles"]>[0]) {
  const files = world.configFiles({ ...changes, files: { ...BOB_TRUSTED, ...changes?.files } });
  await world.github.as("bob").commit("beta/airlock-config", files);
  await world.settle();
  expect(world.told("beta/airlock-config")).toBe("");
}

async function rowsOf(world: World, tenant: string) {
  return (await Promise.all(TABLES.map(world.rows))).flat().filter((row) => row.tenant === tenant);
}

describe("the allowlist", () => {
  test("by default only the App's owner is served, and another account gets 403 and no row", async () => {
    const world = await startWorld({ github: TWO_TENANTS, env: { AIRLOCK_OWNERS: "" } });
    expect((await world.outsider.openIssue("beta/widgets", {})).status).toBe(403);
    expect((await world.outsider.openIssue(WIDGETS, {})).status).toBe(202);
    await world.advance(2 * MINUTE);
    expect(await rowsOf(world, "beta")).toEqual([]);
    expect(world.github.requests.filter(({ who }) => who === "installation:beta")).toEqual([]);
  });

  test.each([-1, 1])(
    "another account under a tenant's name gets 403 (installation %d from the tenant's)",
    async (step) => {
      const world = await startWorld({ files: ROUTE_ALL });
      const payload = JSON.parse(newIssue(world, "ada", "Text.").body);
      payload.installation.id += step;
      payload.repository.owner.id += 1000;
      expect((await world.github.send(world.github.sign("issues", payload))).status).toBe(403);
      expect(await world.rows("deliveries")).toEqual([]);
    },
  );
});

describe("one tenant against another", () => {
  test("cannot list, read, release or discard its items by the API, a command or MCP", async () => {
    const env = { AIRLOCK_SECRET__BETA__SORTER: "token-of-beta" };
    const world = await startWorld({ github: TWO_TENANTS, env });
    await configureBeta(world, {
      settings: "classifiers: { sorter: { secret: SORTER, no_tools: true, lanes: [triage] } }",
    });
    await world.outsider.openIssue(WIDGETS, { body: "Only for acme." });
    await world.outsider.openIssue("beta/widgets", { body: "For beta." });
    await world.advance(2 * MINUTE);
    const { id } = (await world.rows("items")).find(({ tenant }) => tenant === "acme");

    const explain = `explain?url=${encodeURIComponent("https://github.com/acme/widgets/issues/1")}`;
    const asBob = (owner: string, path: string) => world.api(path, { login: "bob", owner });
    for (const path of ["status", "items", `items/${id}`, "audit", explain])
      expect((await asBob("acme", path)).status).toBe(404);
    for (const path of [`items/${id}`, explain]) expect((await asBob("beta", path)).status).toBe(404);
    expect(JSON.stringify(await asBob("beta", "items"))).not.toContain(id);

    const mcp = async (name: string, input: object) => {
      const response = await fetch(`${world.url}/mcp`, {
        method: "POST",
        headers: {
          authorization: "Bearer token-of-beta",
          "content-type": "application/json",
          accept: "application/json, text/event-stream",
        },
        body: JSON.stringify({
          jsonrpc: "2.0",
          id: 1,
          method: "tools/call",
          params: { name, arguments: input },
        }),
      });
      return response.text();
    };
    expect(await mcp("list_quarantined", {})).toMatch(new RegExp(`^(?!.*${id}).*beta/widgets`, "s"));
    expect(await mcp("get_quarantined", { id })).toContain("not_found");
    expect(await mcp("release_quarantined", { id, lane: "triage" })).toContain("not_found");
    expect(await mcp("discard_quarantined", { id, reason: "spam" })).toContain("not_found");

    const [desk] = world.held("beta/airlock-quarantine");
    await world.github.as("bob").comment(desk!, `/release ${id} triage\n/discard ${id} spam`);
    await world.settle();
    expect(desk!.comments.at(-1)!.body).toContain("not_found");
    expect((await world.rows("items")).map(({ state }) => state)).toEqual(["held", "held"]);
    expect(world.orders()).toEqual([]);
  });

  test("cannot use its secrets, for a lane or for a source", async () => {
    const env = { AIRLOCK_SECRET__ACME__ALERTS: "acme's alone", AIRLOCK_SECRET__BETA__TRIAGE: "" };
    const world = await startWorld({ github: TWO_TENANTS, env, files: ROUTE_ALL });
    await configureBeta(world, {
      files: ROUTE_ALL,
      settings: "sources: { alerts: { type: generic, secret: ALERTS } }",
    });
    await world.github.as("bob").openIssue("beta/widgets", {});
    expect((await post(`${world.url}/hooks/beta/alerts`, signHook("generic", "acme's alone"))).status).toBe(
      503,
    );
    await world.settle();
    expect(world.receiver.requests).toEqual([]);
    expect((await world.api("status", { login: "bob", owner: "beta" })).body.lanes).toMatchObject([
      { error: expect.stringContaining("AIRLOCK_SECRET__BETA__TRIAGE") },
    ]);
  });

  test.each([
    ["a", "b__key"],
    ["a", "b--key"],
    ["a", "_key"],
  ])("the owner %s cannot spell its way to another's secret with %s", (owner, name) => {
    const env = { AIRLOCK_SECRET__A__B__KEY: "of a--b", AIRLOCK_SECRET__A___KEY: "of a-" };
    expect(() => readSecret(env, owner, name)).toThrow("doubled or leading");
  });

  test("does not stop its work with runaway rules, a flood and a dead lane", async () => {
    const world = await startWorld({ github: TWO_TENANTS, files: ROUTE_ALL });
    const runaway = `rules:
  - { id: spin, expr: '.payload.issue.body == "spin" and last(range(1e12)) > 0', action: { drop: true } }
  - { id: rest, expr: "true", action: { queue: code } }`;
    await configureBeta(world, { files: { "rules.yml": runaway } });
    world.github.fail({ path: "/beta/agents", hang: true });
    await world.github.as("bob").openIssue("beta/widgets", { body: "For the lane that hangs." });

    const send = (login: string, body: string) =>
      post(world.github.webhookUrl!, newIssue(world, login, body, "beta/widgets"));
    const flood = Array.from({ length: 200 }, (_, n) => send(`outsider-${n % 3}`, `Flood ${n}`));
    const spinning = Array.from({ length: 16 }, () => send("bob", "spin"));
    let answered = false;
    void Promise.all(spinning).then(() => (answered = true));
    await Promise.race(flood);
    await fetch(`${world.url}/healthz`);
    await world.ada.openIssue(WIDGETS, { body: "Mine." });
    await until(() => world.orders().length > 0);
    expect([answered, world.orders()]).toMatchObject([false, [{ content: { body: "Mine." } }]]);
    expect((await Promise.all(spinning)).map(({ body }) => body.disposition)).toEqual(
      Array(16).fill("faulted"),
    );
    expect((await Promise.all(flood)).filter(({ status }) => status !== 202)).toEqual([]);
  });
});

describe("the operator's bounds", () => {
  test("a shorter retention wins over the tenant's, and the text leaves the store and the issue", async () => {
    const world = await startWorld({ env: { AIRLOCK_MAX_RETENTION_DAYS: "2" } });
    await world.outsider.openIssue(WIDGETS, { body: "CANARY" });
    await world.advance(2 * DAY - HOUR);
    expect(await world.rows("items")).toMatchObject([{ state: "held" }]);
    await world.advance(2 * HOUR);
    expect(await world.rows("items")).toMatchObject([{ state: "expired" }]);
    expect(`${await world.dump()} ${world.held()[0]!.body}`).not.toContain("CANARY");
  });

  test("at the storage bound only that tenant's outsiders are refused, and they come again once there is room", async () => {
    const world = await startWorld({
      github: TWO_TENANTS,
      files: ROUTE_ALL,
      env: { AIRLOCK_MAX_STORED_MB: "0.05" },
    });
    await world.outsider.openIssue(WIDGETS, { body: "x".repeat(60_000) });
    expect((await world.outsider.openIssue(WIDGETS, { body: "Refused at first." })).status).toBe(503);
    expect((await world.outsider.openIssue("beta/widgets", {})).status).toBe(202);
    expect((await world.ada.openIssue(WIDGETS, {})).status).toBe(202);
    await world.advance(2 * MINUTE);
    expect(world.told()).toContain("The storage bound is reached");

    await world.ada.label(world.held()[0]!, "airlock:discard");
    for (const minutes of [1, 6, 1]) await world.advance(minutes * MINUTE);
    expect(world.held().at(-1)!.body).toContain("Refused at first.");
    expect(world.told()).toBe("");
  });

  test("an outsider who keeps editing does not get past the storage bound", async () => {
    const world = await startWorld({ env: { AIRLOCK_MAX_STORED_MB: "0.3" } });
    const issue = await world.outsider.openIssue(WIDGETS, {});
    for (let edit = 0; edit < 30; edit++) {
      await world.outsider.edit(issue, { body: `${edit} ${"x ".repeat(15_000)}` });
      await world.advance(edit % 2 === 0 ? 2000 : HOUR);
    }
    expect((await world.dump()).length).toBeLessThan(2 * 0.3 * 2 ** 20);
  });
});

describe("pruning", () => {
  test("the journal goes after its days, but not what a held item or a waiting order needs", async () => {
    const world = await startWorld({ env: { AIRLOCK_JOURNAL_DAYS: "5" } });
    const [sent, waiting] = [await world.ada.openIssue(WIDGETS, {}), await world.ada.openIssue(WIDGETS, {})];
    await world.outsider.openIssue(WIDGETS, { body: "Still held." });
    await world.ada.label(sent, "agent:code");
    await world.settle();
    const mend = world.github.fail({ path: "/dispatches" });
    await world.ada.label(waiting, "agent:code");
    for (const days of [2, 2, 2]) await world.advance(days * DAY);
    expect(await world.rows("orders")).toMatchObject([{ state: "waiting" }]);
    expect(await world.rows("items")).toMatchObject([{ state: "held" }]);
    expect(await world.rows("deliveries")).toHaveLength(3);
    expect((await world.rows("claims")).filter(({ until }) => until < world.now() - HOUR)).toEqual([]);

    mend();
    await world.advance(5 * MINUTE);
    await world.ada.label(world.held().at(-1)!, "airlock:release");
    await world.settle();
    expect(world.orders().map(({ subject }) => subject.number)).toEqual([1, 2, 3]);
  });

  test("in the end no text is left of what was routed, dropped, released or discarded", async () => {
    const world = await startWorld();
    const issue = await world.outsider.openIssue(WIDGETS, { title: "CANARY", body: "CANARY" });
    await world.ada.comment(issue, "CANARY");
    await world.outsider.openIssue(WIDGETS, { body: "CANARY" });
    await world.advance(2 * MINUTE);
    await world.ada.label(world.held()[0]!, "airlock:release");
    await world.ada.label(world.held()[1]!, "airlock:discard");
    await world.advance(91 * DAY);
    expect(world.orders()).toHaveLength(1);
    expect(await world.dump()).not.toContain("CANARY");
    expect(Number((await world.rows("tenants"))[0].stored_bytes)).toBe(0);
  });

  test("only the latest 50 routed bodies are kept for config checks", async () => {
    const world = await startWorld({ files: ROUTE_ALL });
    await Promise.all(Array.from({ length: 60 }, (_, n) => world.ada.openIssue(WIDGETS, { body: `${n}` })));
    await world.advance(HOUR);
    const rows = await world.rows("deliveries");
    expect([rows.length, rows.filter(({ body }) => body).length]).toEqual([60, 50]);
  });
});

describe("uninstalling", () => {
  async function twoWithItems() {
    const world = await startWorld({ github: TWO_TENANTS });
    for (const owner of ["acme", "beta"]) await world.outsider.openIssue(`${owner}/widgets`, {});
    await world.settle();
    return world;
  }

  test("deletes that tenant's rows at once, a late delivery brings none back, and installing again works", async () => {
    const world = await twoWithItems();
    const late = newIssue(world, "newcomer", "Late.", "beta/widgets");
    await world.github.as("bob").uninstall("beta");
    expect((await world.github.send(late)).status).toBe(403);
    await world.advance(10 * MINUTE);
    expect(await rowsOf(world, "beta")).toEqual([]);
    expect(await world.rows("items")).toMatchObject([{ tenant: "acme" }]);

    await world.github.as("bob").install("beta");
    await world.outsider.openIssue("beta/widgets", { body: "Back again." });
    await world.advance(MINUTE);
    expect(world.held("beta/airlock-quarantine").at(-1)!.body).toContain("Back again.");
  });

  test("without its webhook, the rows go after a week", async () => {
    const world = await twoWithItems();
    world.github.build(() => void world.github.as("bob").uninstall("beta"));
    for (const days of [1, 6]) await world.advance(days * DAY - HOUR);
    expect(await world.rows("items")).toHaveLength(2);
    await world.advance(2 * DAY);
    expect(await rowsOf(world, "beta")).toEqual([]);
  });

  test.each([
    ["AIRLOCK_OWNERS has a typo", (world: World) => (world.env.AIRLOCK_OWNERS = "acme, btea")],
    [
      "APP_ID is another App's",
      (world: World) => {
        world.env.APP_ID = String(++world.github.app.id);
        world.github.org("beta").installation = null;
      },
    ],
  ])("nothing goes while %s, however long", async (_, mistake) => {
    const world = await twoWithItems();
    const before = {
      env: { ...world.env },
      app: world.github.app.id,
      id: world.github.org("beta").installation,
    };
    await world.stop();
    mistake(world);
    await world.start();
    for (const days of [1, 7, 1]) await world.advance(days * DAY);
    expect(world.logs.join()).toMatch(/"tenant":"beta".*is kept/);

    await world.stop();
    Object.assign(world.env, before.env);
    world.github.app.id = before.app;
    world.github.org("beta").installation = before.id;
    await world.start();
    expect((await world.api("items", { login: "bob", owner: "beta" })).body.items).toHaveLength(1);
  });
});
