import { startWorld, type World } from "../support/harness.ts";
import { HOOK_TYPES, type HookType, samplePayload, signHook } from "../support/hooks.ts";
import { MINUTE, post } from "./given.ts";

const secretOf = (type: string) => `secret-of-${type}`;
let world: World;

beforeAll(async () => {
  world = await startWorld({
    settings: `sources:\n${HOOK_TYPES.map((type) => `  ${type}: { type: ${type}, secret: ${type} }\n`).join("")}`,
    files: {
      "trust.yml": `github: { trusted_actors: { logins: [ada] } }
gitea: { trusted_actors: { logins: [ada] } }
cairn: { trusted_actors: { actor_ids: [ada] } }
`,
      "rules.yml": `rules:
  - { id: explicit, expr: '.headers["x-request-id"] == "route" or .release != null', action: { queue: triage } }
`,
    },
    env: Object.fromEntries(
      HOOK_TYPES.map((type) => [`AIRLOCK_SECRET__ACME__${type.toUpperCase()}`, secretOf(type)]),
    ),
  });
});
afterAll(() => world.close());

function send(type: HookType, request: ReturnType<typeof signHook>, id = "route") {
  return post(`${world.url}/hooks/acme/${type}`, {
    ...request,
    headers: { ...request.headers, "x-request-id": id },
  });
}

async function stored() {
  await world.settle();
  return Promise.all(
    ["deliveries", "parts", "items", "orders"].map(async (table) => (await world.rows(table)).length),
  );
}

test.each(HOOK_TYPES)(
  "a verified %s event that a rule routes makes one order, however often it comes",
  async (type) => {
    const request = signHook(type, secretOf(type), { now: world.now() });
    request.headers["idempotency-key"] = "first";
    expect(await send(type, request)).toMatchObject({ status: 202, body: { disposition: "routed" } });
    expect(await send(type, request)).toMatchObject({ status: 202, body: { disposition: "duplicate" } });
    await world.settle();
    expect(world.orders().filter(({ source }) => source === type)).toMatchObject([{ lane: "triage" }]);
  },
);

test.each(HOOK_TYPES)("a %s event that no rule routes is held, and can be released", async (type) => {
  const before = world.orders().length;
  const answer = await send(
    type,
    signHook(type, secretOf(type), { actor: "newcomer", text: "Held text", now: world.now() }),
    "other",
  );
  expect(answer.body.disposition).toBe("quarantined");
  await world.advance(2 * MINUTE);
  expect(world.orders()).toHaveLength(before);

  await world.ada.label(world.held().at(-1)!, "airlock:release");
  await world.settle();
  expect(world.orders().slice(before)).toMatchObject([{ source: type, released_by: "human:ada" }]);
});

test.each(["gitea", "cairn"] as const)("no rule sees an untrusted %s actor", async (type) => {
  const payload = samplePayload(type, { actor: "newcomer", now: world.now() });
  if (type === "cairn") payload.data.on_behalf_of = "ada";
  expect((await send(type, signHook(type, secretOf(type), { payload }))).body).toMatchObject({
    disposition: "quarantined",
    reason: "untrusted_actor",
  });
});

test.each(HOOK_TYPES)("a wrong or missing proof on %s gets 401 and stores nothing", async (type) => {
  const before = await stored();
  const good = signHook(type, secretOf(type), { now: world.now() });
  const wrong = [
    signHook(type, "another secret", { now: world.now() }),
    signHook(type, secretOf(type === "gitea" ? "cairn" : "gitea"), { now: world.now() }),
    { ...good, headers: { "content-type": "application/json" } },
    ...(type === "generic" ? [] : [{ ...good, body: Buffer.concat([good.body, Buffer.from(" ")]) }]),
  ];
  for (const request of wrong) expect((await send(type, request)).status).toBe(401);
  expect(await stored()).toEqual(before);
});

test("a wrong signature from GitHub gets 401 and stores nothing", async () => {
  const before = await stored();
  const [delivery] = world.github.build(() => void world.ada.openIssue("acme/widgets", {}));
  const changed = { ...delivery!, body: `${delivery!.body} ` };
  expect((await post(world.github.webhookUrl!, changed)).status).toBe(401);
  expect(await stored()).toEqual(before);
});

test.each(["cairn", "stripe", "slack"] as const)(
  "a %s event from 301 s away gets 401 and stores nothing",
  async (type) => {
    const before = await stored();
    for (const now of [world.now() - 301_000, world.now() + 360_000])
      expect((await send(type, signHook(type, secretOf(type), { now }))).status).toBe(401);
    expect(await stored()).toEqual(before);
  },
);

test("Slack's handshake is answered, and is no delivery", async () => {
  const before = await stored();
  const payload = { type: "url_verification", challenge: "3eZbrw1a" };
  expect(await send("slack", signHook("slack", secretOf("slack"), { payload, now: world.now() }))).toEqual({
    status: 200,
    body: { challenge: "3eZbrw1a" },
  });
  expect(await stored()).toEqual(before);
});

test("broken JSON gets 400, a body over 5 MB 413, and an unknown owner or source 404", async () => {
  const before = await stored();
  const signed = (payload: unknown) => signHook("generic", secretOf("generic"), { payload });
  expect((await send("generic", signed("{"))).status).toBe(400);
  expect((await send("generic", signed({ body: "x".repeat(5 * 2 ** 20) }))).status).toBe(413);
  for (const path of ["other/generic", "acme/other", "acme/github", "acme/constructor", "%00/%00"])
    expect((await post(`${world.url}/hooks/${path}`, signed({}))).status).toBe(404);
  expect(await stored()).toEqual(before);
});

// One row that the database refuses would fail every delivery that shares its commit.
test.each(HOOK_TYPES)("no string of a %s event makes the store fail", async (type) => {
  const long = Array.from({ length: 1500 }, (_, n) => ((n * 2654435761) % 2 ** 32).toString(36)).join("");
  const answers = [];
  for (const odd of ["a\u0000b\ud800", long]) {
    for (let place = 0, places = 1; place < places; place++) {
      places = 0;
      const payload = JSON.stringify(
        samplePayload(type, { now: world.now(), actor: "newcomer" }),
        (_, value) => (typeof value === "string" && places++ === place ? odd : value),
      );
      answers.push(send(type, signHook(type, secretOf(type), { payload, now: world.now() }), "other"));
    }
  }
  expect((await Promise.all(answers)).filter(({ status }) => status >= 500)).toEqual([]);
});
