import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Webhook } from "standardwebhooks";
import { runSql } from "../support/database.ts";
import { LANE_SECRET, type World } from "../support/harness.ts";
import { type Desk, HOUR, SETTLED, shareWorld } from "./desk.ts";

let world: World;
let desk: Desk;
const SECRETS = { acme: LANE_SECRET, beta: "beta-classifier-secret-0123456789" };
const SETTINGS = `classifiers:
  sorter: { secret: SORTER, no_tools: true, lanes: [triage], doorbell: "RECEIVER/bell" }
notify:
  - { type: gotify, url: "RECEIVER/gotify", secret: GOTIFY }
  - { type: apprise, url: "RECEIVER/apprise" }`;
const trusting = (login: string) => ({ "trust.yml": `github:\n  trusted_actors: { logins: [${login}] }\n` });

shareWorld(
  {
    settings: SETTINGS,
    github: { orgs: { acme: { members: ["grace"] }, beta: { admins: ["bob"] } } },
    env: {
      AIRLOCK_SECRET__ACME__SORTER: SECRETS.acme,
      AIRLOCK_SECRET__BETA__SORTER: SECRETS.beta,
      AIRLOCK_SECRET__ACME__GOTIFY: "gotify-token-0123456789",
    },
  },
  (...given) => ([world, desk] = given),
);

const clients: Client[] = [];
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

async function connect(secret = SECRETS.acme) {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${secret}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${world.url}/mcp`), { requestInit }));
  clients.push(client);
  const call = async (verb: string, input: Record<string, unknown> = {}): Promise<any> =>
    (await client.callTool({ name: `${verb}_quarantined`, arguments: input })).structuredContent;
  return { client, call };
}

async function holdItem(wording = {}, login?: string) {
  const thread = await desk.hold(wording, login);
  return { thread, id: desk.items(thread)[0]! };
}
const received = (path: string) => world.receiver.requests.filter((request) => request.path.startsWith(path));

test("a real MCP client sees exactly four tools, and none without the secret", async () => {
  const { tools } = await (await connect()).client.listTools();
  expect(tools.map(({ name }) => name).toSorted()).toEqual(
    ["discard", "get", "list", "release"].map((verb) => `${verb}_quarantined`),
  );
  await expect(connect("wrong")).rejects.toThrow(/secret of exactly one classifier/);
  const persons = await (await connect(world.github.token("ada"))).client.listTools();
  expect(persons.tools.filter(({ name }) => name.endsWith("_quarantined"))).toEqual([]);
});

test("its orders leave the last of GitHub's limits to maintainers", async () => {
  await world.configure({ settings: SETTINGS.replace("[triage]", "[code]") });
  const [sorted, asked] = [await holdItem({}, "sorted"), await holdItem({}, "asked")];
  const urgent = await holdItem({}, "urgent");
  await runSql(
    world.env.DATABASE_URL!,
    `with recursive made(n) as (select 1 union all select n + 1 from made where n < 400)
    insert into writes (tenant, at, about) select 'acme', ${world.now() - HOUR / 2}, 'write' from made`,
  );
  const { call } = await connect();
  expect(await desk.act(call("release", { id: sorted.id, lane: "code" }))).toMatchObject({
    result: "released",
  });
  await desk.act(world.ada.label(asked.thread, "agent:code"));
  const sent = () => [sorted, asked].map(({ thread }) => desk.orders(thread).length);
  expect(sent()).toEqual([0, 1]);

  await desk.act(call("release", { id: urgent.id, lane: "code" }));
  await desk.act(world.ada.comment(urgent.thread, "/airlock retry"));
  expect([desk.orders(urgent.thread).length, ...sent()]).toEqual([1, 0, 1]);
  await world.advance(HOUR);
  expect(sent()).toEqual([1, 1]);
  expect(
    (await world.rows("jobs"))
      .filter(({ kind }) => kind === "follow")
      .map(({ rank }) => rank)
      .toSorted((a, b) => a - b),
  ).toEqual([0, 2, 2]);
});

test("listings come in pages and hold no payload; get has the text", async () => {
  const first = await holdItem({ title: "CANARY", body: "CANARY one" }, "lister");
  const second = await holdItem({ body: "CANARY two" }, "lister");
  const { call } = await connect();
  const page = await call("list", { author: "Lister", limit: 1 });
  const rest = await call("list", { author: "lister", cursor: page.next });
  expect([page, rest]).toMatchObject([
    { items: [{ id: first.id }] },
    { items: [{ id: second.id }], next: null },
  ]);
  expect(JSON.stringify([page, rest])).not.toContain("CANARY");
  expect(await call("get", { id: first.id })).toMatchObject({
    content: { title: "CANARY", body: "CANARY one" },
  });
});

test("a release names the classifier, resolves once and closes the issue", async () => {
  const { thread, id } = await holdItem();
  const { call } = await connect();
  expect(await desk.act(call("release", { id }))).toEqual({ id, result: "released", lane: "triage" });
  expect(desk.orders(thread)).toMatchObject([{ released_by: "classifier:sorter", author_trusted: false }]);
  expect(desk.issue(thread).state).toBe("closed");
  for (const verb of ["release", "discard", "get"])
    expect(await call(verb, { id, reason: "spam" })).toMatchObject({ error: "conflict" });
});

test("of racing releases and discards, exactly one wins", async () => {
  const { thread, id } = await holdItem();
  const { call } = await connect();
  const verbs = ["release", "release", "discard", "release", "discard"];
  const results = await desk.act(Promise.all(verbs.map((verb) => call(verb, { id, reason: "spam" }))));
  expect(results.filter(({ error }) => error === "conflict")).toHaveLength(4);
  expect(desk.orders(thread)).toHaveLength(results.filter(({ result }) => result === "released").length);
});

test("a discard's reason is shown inert", async () => {
  const { thread, id } = await holdItem();
  await desk.act((await connect()).call("discard", { id, reason: "spam` @ada\n# x" }));
  expect(desk.text(thread)).toContain("by the classifier `sorter` (`spam⟦U+0060⟧ @ada⟦U+000A⟧# x`)");
});

test("its releases reach only its lanes: by name, through the rules, or riding along", async () => {
  const { call } = await connect();
  const { thread, id } = await holdItem();
  expect(await call("release", { id, lane: "code" })).toMatchObject({
    error: "refused",
    why: expect.stringContaining("`code`"),
  });

  await world.outsider.edit(thread, { body: "Changed." });
  await desk.act(world.ada.label(thread, "agent:code"));
  await desk.act(world.outsider.comment(thread, "For triage only."));
  const [promotion, comment] = desk.items(thread);
  expect(await call("release", { id: promotion })).toMatchObject({ error: "refused" });
  await call("release", { id: comment });
  await desk.say(thread, `/release ${promotion}`);
  expect(desk.orders(thread)).toMatchObject([
    { lane: "code", content: { comments: [] } },
    { lane: "triage", content: { body: "", comments: [{ body: "For triage only." }] } },
  ]);
});

test("its order takes a thread from no agent that a person asked, and from no person who waits", async () => {
  const { call } = await connect();
  const { thread, id } = await holdItem({}, "steering");
  const write = (login: string, body: string) => desk.act(world.github.as(login).comment(thread, body));
  const lanes = async () =>
    (await world.rows("orders"))
      .filter(({ record }) => JSON.parse(record).subject === `github:${thread.ref}`)
      .toSorted((a, b) => a.seq - b.seq)
      .map(({ lane }) => lane);
  await desk.act(call("release", { id }));
  await desk.act(world.ada.label(thread, "agent:code"));
  world.github.moveRun(world.github.runs.at(-1)!, "failure");
  await write("passer-by", "For triage.");
  const [aside] = (await call("list", { author: "passer-by" })).items.slice(-1);
  await desk.act(call("release", { id: aside.id }));

  await write("steering", "Version 2.");
  expect(desk.text(thread)).toContain("@ada, the author has added");
  await write("ada", "/airlock retry");
  await world.advance(SETTLED);
  await write("ada", "/airlock approve");
  expect(await lanes()).toEqual(["triage", "code", "triage", "code", "code"]);
});

test("it can neither discard a maintainer's held request nor release it", async () => {
  const { call } = await connect();
  const { thread } = await holdItem({}, "burying");
  await world.github.as("burying").edit(thread, { body: "Changed." });
  await desk.act(world.ada.label(thread, "agent:code"));
  const [id] = desk.items(thread);
  for (const verb of ["discard", "release"])
    expect(await call(verb, { id, reason: "spam", lane: "triage" })).toMatchObject({
      error: "refused",
      why: expect.stringContaining("someone's request"),
    });
  await desk.say(thread, `/release ${id}`);
  expect(desk.orders(thread)).toMatchObject([{ lane: "code" }]);
});

test("it cannot make a maintainer's request its own by releasing a version that is gone", async () => {
  await world.configure({ settings: SETTINGS.replace("[triage]", "[code]") });
  const { call } = await connect();
  const { thread } = await holdItem({}, "laundering");
  const author = world.github.as("laundering");
  await author.edit(thread, { body: "Changed." });
  await desk.act(world.ada.label(thread, "agent:code"));
  await world.advance(2000);
  await desk.act(author.edit(thread, { body: "Changed again." }));
  const held = async () => (await call("list", { author: "laundering" })).items;
  await desk.act(call("release", { id: (await held())[0].id, lane: "code" }));
  for (const { id } of await held()) await desk.act(call("discard", { id, reason: "spam" }));
  expect(await held()).toMatchObject([{ reason: "changed_during_review" }]);
});

test("a maintainer's request is no repeat of an order of its own that has yet to leave", async () => {
  await world.configure({ settings: SETTINGS.replace("[triage]", "[code]") });
  const { call } = await connect();
  const { thread, id } = await holdItem({}, "shadowing");
  const clear = world.github.fail({ path: "/graphql" });
  await desk.act(call("release", { id, lane: "code" }));
  await desk.act(world.ada.label(thread, "agent:code"));
  clear();
  await world.advance(HOUR);
  expect(desk.orders(thread).map(({ released_by }) => released_by)).toContain(null);
});

test.each(["before", "after"])("a request that is held %s its stopped order outlasts that", async (when) => {
  await world.configure({ settings: SETTINGS.replace("[triage]", "[code]") });
  const { call } = await connect();
  const login = `asked-${when}`;
  const { thread } = await holdItem({}, login);
  const held = async () => (await call("list", { author: login })).items;
  const edit = (body: string) =>
    world.advance(2000).then(() => world.github.as(login).edit(thread, { body }));
  const ask = () => desk.act(world.ada.label(thread, "agent:code"));
  await desk.act(edit("Second."));
  if (when === "before") await ask();
  await desk.act(edit("Third."));
  const { id } = (await held()).at(-1);
  const clear = world.github.fail({ path: "/graphql" });
  await desk.act(call("release", { id, lane: "code" }));
  await desk.act(edit("Fourth."));
  clear();
  await world.advance(10_000);
  if (when === "after") await ask();
  expect(desk.orders(thread)).toEqual([]);
  const results = [];
  for (const each of await held()) results.push(await call("discard", { id: each.id, reason: "spam" }));
  expect(await held()).toMatchObject([{ reason: "changed_during_review" }]);
  expect(results.filter(({ result }) => result === "discarded")).toHaveLength(1);
});

test("a classifier without `no_tools: true` is refused at load", async () => {
  for (const attested of ["", "no_tools: false, "]) {
    await world.configure({
      settings: SETTINGS.replace("no_tools: true, ", attested).replace("[triage]", "[code]"),
    });
    expect(world.told()).toContain("no_tools");
    const { id } = await holdItem();
    expect(await (await connect()).call("release", { id, lane: "code" })).toMatchObject({ error: "refused" });
  }
});

test("the doorbell and the notices carry a count, and are coalesced", async () => {
  await world.advance(15 * SETTLED);
  world.receiver.requests.length = 0;
  for (const login of ["one", "two", "three"]) await desk.hold({ title: "CANARY", body: "CANARY" }, login);
  const counts = () => ["/bell", "/gotify/message", "/apprise"].map((path) => received(path).length);
  expect(counts()).toEqual([1, 1, 1]);
  await world.advance(SETTLED);
  expect(counts()).toEqual([2, 1, 1]);
  await world.advance(15 * SETTLED);
  expect(counts()).toEqual([2, 2, 2]);

  const count = (await world.api("items")).body.items.length;
  const [bell, gotify, apprise] = ["/bell", "/gotify", "/apprise"].map((path) => received(path).at(-1)!);
  const { "webhook-id": id, "webhook-timestamp": time } = bell!.headers;
  expect(JSON.parse(bell!.body)).toEqual({ count });
  expect(bell!.headers["webhook-signature"]).toBe(
    new Webhook(SECRETS.acme).sign(id, new Date(time * 1000), bell!.body),
  );
  const text = `${count} items wait for review.`;
  expect(JSON.parse(gotify!.body)).toEqual({ title: "Airlock: acme", message: text });
  expect(gotify!.headers["x-gotify-key"]).toBe("gotify-token-0123456789");
  expect(JSON.parse(apprise!.body)).toEqual({ title: "Airlock: acme", body: text });
});

test("a quarantined item is invisible to lanes and fires no hook: only the owner's quarantine and classifier have it", async () => {
  world.receiver.requests.length = 0;
  const dispatched = world.github.dispatches.length;
  const { thread, id } = await holdItem({ title: "UNSEEN", body: "UNSEEN", labels: ["agent:code"] });
  await world.advance(60 * SETTLED);
  expect([world.github.dispatches.length, received("/triage")]).toEqual([dispatched, []]);
  const elsewhere = [world.receiver.requests, world.logs, world.told(), desk.titled("Airlock status").body];
  expect(JSON.stringify(elsewhere)).not.toContain("UNSEEN");
  expect(world.github.thread(thread).comments).toEqual([]);
  expect(desk.text(thread)).toContain("UNSEEN");
  expect(await (await connect()).call("get", { id })).toMatchObject({ content: { body: "UNSEEN" } });
});

test("another tenant cannot list, release or discard an item by any path, and its classifier sees only its own", async () => {
  const bob = world.github.as("bob");
  await desk.act(bob.commit("beta/airlock-config", trusting("bob")));
  const { thread, id } = await holdItem();
  await desk.act(world.outsider.openIssue("beta/widgets"));
  const [own] = world.held("beta/airlock-quarantine");

  const { call } = await connect(SECRETS.beta);
  expect((await call("list")).items).toMatchObject([{ subject: "github:beta/widgets#1" }]);
  for (const verb of ["get", "release", "discard"])
    expect(await call(verb, { id, reason: "mine" })).toMatchObject({ error: "not_found" });

  for (const path of ["items", `items/${id}`, "status", `explain?url=${encodeURIComponent(thread.ref)}`])
    expect((await world.api(path, { login: "bob" })).body.error).toMatch(/^not_found/);
  for (const path of [`items/${id}`, `explain?url=${encodeURIComponent(thread.ref)}`])
    expect((await world.api(path, { login: "bob", owner: "beta" })).body.error).toMatch(/^not_found/);

  for (const verb of ["release", "discard", "trust", "block"])
    await desk.act(bob.comment(own!, `/${verb} ${id} code`));
  expect(desk.replies(own!).match(/`not_found`/g)).toHaveLength(4);
  world.github.build(() => void bob.edit(own!, { body: desk.issue(thread).body }));
  await desk.act(bob.label(own!, "airlock:release:code"));
  await desk.give(thread, "airlock:discard", "bob");

  expect(desk.orders(thread)).toEqual([]);
  expect((await world.api(`items/${id}`)).body.state).toBe("held");
});
