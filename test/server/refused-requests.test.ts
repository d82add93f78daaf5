import { createHmac } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { Readable } from "node:stream";
import { startWorld, WIDGETS, type World } from "../support/harness.ts";
import { fate, HELD, stored } from "./traffic.ts";

const MB = 2 ** 20;
const PATH = "/api/github/webhooks";

let world: World;
let good: string;
let before: unknown;
beforeAll(async () => {
  world = await startWorld({
    settings: "sources: { alerts: { type: generic, secret: TRIAGE } }",
    github: { orgs: ["acme", "other"] },
    env: { AIRLOCK_OWNERS: "" },
  });
  good = build(WIDGETS);
});
beforeEach(async () => {
  await world.settle();
  before = await stored(world);
});
afterAll(() => world.close());

const build = (repo: string) => world.github.build(() => void world.outsider.openIssue(repo))[0]!.body;
const sign = (body: string, secret = world.env.WEBHOOK_SECRET!) =>
  `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;

async function post(body: any, { event = "issues", signature = sign(body), path = PATH } = {}) {
  const headers = {
    "content-type": "application/json",
    "x-github-event": event,
    "x-hub-signature-256": signature,
  };
  const response = await fetch(world.url + path, { method: "POST", headers, body, duplex: "half" });
  return { status: response.status, body: await response.text() };
}

async function expectRefusal(answer: ReturnType<typeof post>, status: number, words: string) {
  expect(await answer).toEqual({ status, body: expect.stringContaining(words) });
  expect(await stored(world)).toEqual(before);
}

test.each([
  ["missing", () => ""],
  ["made with another secret", () => sign(good, "development")],
  ["made for another body", () => sign(`${good} `)],
  ["cut short", () => sign(good).slice(0, -2)],
  ["not hex", () => `sha256=${"z".repeat(64)}`],
])("a signature that is %s gets 401", async (_, signature) => {
  await expectRefusal(post(good, { signature: signature() }), 401, "signature");
});

test("other bytes that decode to a signed text do not pass for it", async () => {
  const signed = good.replace("It does not turn.", "\uFFFD");
  const [start, end] = signed.split("\uFFFD").map((part) => Buffer.from(part));
  const forged = Buffer.concat([start!, Buffer.of(0xff), end!]);
  await expectRefusal(post(forged, { signature: sign(signed) }), 401, "signature");
});

test.each([
  ["broken JSON", '{"action": ', "not valid JSON"],
  ["a form", "payload=%7B%7D", "application/json"],
  ["a list", "[]", "not a JSON object"],
  ["an empty object", "{}", "does not fit"],
  ["nested too deeply", `{"a":${"[".repeat(MB)}${"]".repeat(MB)}}`, "nests deeper"],
])("a body that is %s gets 400", async (_, body, words) => {
  await expectRefusal(post(body), 400, words);
});

test("a body under any other event's name gets 400, and is still taken under its own", async () => {
  const others = [...world.github.app.events, "installation", "installation_repositories"];
  for (const event of others.filter((name) => name !== "issues")) {
    await expectRefusal(post(good, { event }), 400, "does not fit its event");
  }
  await expectRefusal(post(good, { event: "" }), 400, "X-GitHub-Event");
  await expectRefusal(post(good, { event: "ping" }), 200, "does not use this event");
  expect(fate(await post(good))).toBe(HELD);
});

test.each([
  [PATH, 25],
  ["/hooks/acme/alerts", 5],
  ["/mcp", 5],
])("on %s a client reads its 413 past %i MB, with or without a stated length", async (path, limit) => {
  const [piece, to] = [Buffer.alloc(MB, " "), { path, signature: "" }];
  const pieces = Array.from({ length: limit + 8 }, () => piece);
  await expectRefusal(post(Buffer.concat(pieces, limit * MB + 1), to), 413, `limit of ${limit} MB`);
  await expectRefusal(post(Readable.from(pieces), to), 413, `limit of ${limit} MB`);
});

test.each(["close", "keep-alive"])(
  "a client that sends it all before it reads gets its 413 (%s)",
  async (connection) => {
    const socket = connect(Number(new URL(world.url).port), "127.0.0.1").pause();
    socket.write(`POST ${PATH} HTTP/1.1\r\nhost: a\r\nconnection: ${connection}\r\n`);
    socket.write(`content-type: application/json\r\ncontent-length: ${26 * MB}\r\n\r\n`);
    await new Promise((sent, failed) => socket.on("error", failed).write(Buffer.alloc(26 * MB), sent));
    const [answer] = await once(socket.resume(), "data");
    socket.destroy();
    expect(String(answer)).toMatch(/^HTTP\/1.1 413/);
  },
);

test("by default only the App's owner is served", async () => {
  await expectRefusal(post(build("other/widgets")), 403, "AIRLOCK_OWNERS");
});

test("metrics are closed without their token", async () => {
  const response = await fetch(`${world.url}/metrics`, { headers: { authorization: "Bearer " } });
  expect([401, 403, 404]).toContain(response.status);
});

test("the MCP endpoint turns browsers away, and names the scheme that it wants", async () => {
  const call = (headers = {}) => fetch(`${world.url}/mcp`, { method: "POST", body: "{}", headers });
  expect((await call({ origin: "https://example.com" })).status).toBe(403);
  const anonymous = await call();
  expect([anonymous.status, anonymous.headers.get("www-authenticate")]).toEqual([
    401,
    expect.stringMatching(/^Bearer/),
  ]);
});

// Last, since comparing a store that holds it would be slow.
test("a body of exactly 25 MB is decided", async () => {
  expect(fate(await post(build(WIDGETS).padEnd(25 * MB)))).toBe(HELD);
});
