import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Failure } from "../../src/gate/errors.ts";
import { isPublic } from "../../src/net/address.ts";
import { createSend } from "../../src/net/send.ts";

let connections = 0;
let paths: unknown[] = [];
const server = createServer((request, response) => {
  paths.push(request.url);
  if (request.url === "/redirect") response.writeHead(302, { Location: "/next" }).end();
  else if (request.url === "/large") response.end(Buffer.alloc(16 * 2 ** 20 + 1));
  else if (request.url === "/stall") response.write("a");
  else if (request.url?.startsWith("/reset")) request.socket.destroy();
  else request.pipe(response.writeHead(418, { "X-Host": request.headers.host, "X-Twice": ["a", "b"] }));
}).on("connection", () => connections++);
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address() as AddressInfo;

beforeEach(() => {
  connections = 0;
  paths = [];
});
afterAll(() => server.close().closeAllConnections());

const resolve = async () => ["127.0.0.1"];
const get = (url: string) => ({ method: "GET" as const, url, headers: {} });
const send = createSend({ privateHosts: ["agents.test"], resolve });
const agents = `http://agents.test:${port}`;

describe("the private-host guard", () => {
  // These addresses are only classified. Nothing is sent to them.
  // prettier-ignore
  test.each([
    "0.0.0.0", "10.1.2.3", "100.64.0.1", "127.9.9.9", "169.254.1.1", "172.16.0.1", "192.0.0.1", "192.168.0.1",
    "198.18.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "::10.0.0.1", "::a00:1", "::ffff:10.0.0.1",
    "::ffff:0:a00:1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::", "2001::1", "fc00::1", "fe80::1%eth0",
    "fec0::1", "ff02::1", "nonsense",
  ])("%s is not public", (address) => expect(isPublic(address)).toBe(false));

  test.each(["140.82.112.3", "::ffff:140.82.112.3", "64:ff9b::8c52:7003", "2606:50c0::1"])(
    "%s is public",
    (address) => expect(isPublic(address)).toBe(true),
  );

  test.each(["127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:7f00:1]", "agents.test"])(
    "%s is refused before any connection",
    async (host) => {
      const strict = createSend({ privateHosts: [], resolve });
      await expect(strict(get(`http://${host}:${port}/`))).rejects.toThrow("AIRLOCK_ALLOW_PRIVATE_HOSTS");
      expect(connections).toBe(0);
    },
  );

  test.each([
    "agents.test",
    "agents.test.",
    "agents.test:PORT",
    "127.0.0.1",
    "127.0.0.1:PORT",
    "::ffff:127.0.0.1",
  ])("the entry %s allows the host", async (entry) => {
    const allowing = createSend({ privateHosts: [entry.replace("PORT", String(port))], resolve });
    expect(await allowing(get(`http://Agents.Test:${port}/`))).toMatchObject({ status: 418 });
  });

  test.each(["agents.test:1", "test", "sub.agents.test", "127.0.0.2"])(
    "the entry %s does not",
    async (entry) => {
      await expect(createSend({ privateHosts: [entry], resolve })(get(agents))).rejects.toThrow(
        "private address",
      );
    },
  );

  test.each(["http://agents.test", "10.0.0.0/8", "*.test"])(
    "the entry %s is refused at start-up",
    (entry) => {
      expect(() => createSend({ privateHosts: [entry] })).toThrow("entry 1 of AIRLOCK_ALLOW_PRIVATE_HOSTS");
    },
  );

  test("one refused address among a name's refuses them all", async () => {
    const mixed = createSend({
      privateHosts: ["127.0.0.1"],
      resolve: async () => ["127.0.0.1", "127.0.0.2"],
    });
    await expect(mixed(get(agents))).rejects.toThrow("private address");
    expect(connections).toBe(0);
  });

  test("the name is resolved once, and the connection goes to the address that was checked", async () => {
    let lookups = 0;
    const counting = createSend({ privateHosts: ["127.0.0.1"], resolve: () => (lookups++, resolve()) });
    expect(await counting(get(agents))).toMatchObject({ status: 418 });
    expect(lookups).toBe(1);
  });
});

describe("a request", () => {
  test("gives the status, headers and body of any answer", async () => {
    expect(await send({ method: "POST", url: agents, headers: {}, body: "é😀" })).toMatchObject({
      status: 418,
      headers: { "x-host": `agents.test:${port}`, "x-twice": "a, b" },
      body: "é😀",
    });
  });

  test("follows no redirect", async () => {
    expect(await send(get(`${agents}/redirect`))).toMatchObject({ status: 302 });
    expect(paths).toEqual(["/redirect"]);
  });

  test("refuses an answer over 16 MB", async () => {
    await expect(send(get(`${agents}/large`))).rejects.toThrow("more than 16 MB");
  });

  test.each([
    ["body", resolve],
    ["resolver", () => new Promise<string[]>(() => {})],
  ])("gives up on a stalled %s", async (_, resolver) => {
    const hasty = createSend({ privateHosts: ["agents.test"], resolve: resolver, timeoutMs: 100 });
    await expect(hasty(get(`${agents}/stall`))).rejects.toThrow("did not answer within 0.1 s");
  });

  test.each([
    get(`${agents}/reset?token=canary`),
    get(`https://agents.test:${port}/canary`),
    get(`http://user:canary@agents.test:${port}/`),
    get("file:///canary"),
    get("canary"),
    { ...get(agents), headers: { authorization: "canary\r\nx: y" } },
  ])("fails in our own words, with nothing of the request (case %#)", async (request) => {
    const error = await send(request).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Failure);
    expect(error.message).not.toContain("canary");
    expect(error.cause).toBeUndefined();
  });
});
