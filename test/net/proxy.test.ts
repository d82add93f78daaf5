import { readProxies } from "../../src/config/operator.ts";
import { createSend } from "../../src/net/send.ts";
import { ROUTE_ALL } from "../operations/given.ts";
import { useWorlds, WIDGETS } from "../support/harness.ts";
import { startProxy } from "../support/proxy.ts";
import { startReceiver } from "../support/receiver.ts";

const startWorld = useWorlds();
const receiver = await startReceiver();
const { port } = new URL(receiver.url);
let proxy: Awaited<ReturnType<typeof startProxy>>;
beforeEach(async () => void (proxy = await startProxy()));
afterEach(() => proxy.close());
afterAll(() => receiver.close());

function send(env: Record<string, string>, privateHosts: string[], scheme = "http") {
  const through = createSend({ privateHosts, proxies: readProxies(env), resolve: async () => ["127.0.0.1"] });
  return through({ method: "POST", url: `${scheme}://agents.test:${port}/`, headers: {}, body: "{}" });
}

test("the proxy is asked for the address that was checked, and the host still hears its name", async () => {
  await send({ HTTP_PROXY: proxy.url }, ["127.0.0.1"]);
  expect(proxy.asked).toEqual([`127.0.0.1:${port}`]);
  expect(receiver.requests.at(-1)!.headers.host).toBe(`agents.test:${port}`);
});

test("a host that the operator allows is asked for by name", async () => {
  await send({ http_proxy: proxy.url.replace("http://", "") }, ["agents.test"]);
  expect(proxy.asked).toEqual([`agents.test:${port}`]);
});

test.each([
  ["http", ""],
  ["https", ""],
  ["https", "agents.test"],
])("a private address is refused over %s with NO_PROXY=%s", async (scheme, NO_PROXY) => {
  await expect(send({ HTTP_PROXY: proxy.url, NO_PROXY }, [], scheme)).rejects.toThrow("private address");
  expect(proxy.asked).toEqual([]);
});

test("NO_PROXY keeps a host from the proxy, and HTTPS_PROXY is for https alone", async () => {
  await send({ HTTP_PROXY: proxy.url, NO_PROXY: "example.com, .test" }, ["127.0.0.1"]);
  await send({ HTTPS_PROXY: proxy.url }, ["127.0.0.1"]);
  expect(proxy.asked).toEqual([]);
});

test.each([
  [403, "the proxy answered 403: allow the host there"],
  [407, "the proxy wants a user name and password"],
])("a proxy's %d is told in words", async (status, words) => {
  proxy.close();
  proxy = await startProxy(status);
  await expect(send({ HTTPS_PROXY: proxy.url }, ["127.0.0.1"], "https")).rejects.toThrow(words);
});

test("a proxy of another kind is refused by its variable's name", () => {
  expect(() => readProxies({ HTTPS_PROXY: "socks5://127.0.0.1:1" })).toThrow("HTTPS_PROXY must be");
});

test("the server reaches GitHub and its lanes through the proxy", async () => {
  const world = await startWorld({ start: false, files: ROUTE_ALL });
  const host = world.env.GHE_HOST!;
  world.env.HTTP_PROXY = proxy.url;
  await world.start();
  await world.ada.openIssue(WIDGETS, {});
  await world.settle();
  expect(world.orders()).toHaveLength(1);
  expect(new Set(proxy.asked)).toEqual(new Set([host, new URL(world.receiver.url).host]));
});
