import { readFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { newIssue, post } from "../operations/given.ts";
import { useWorlds } from "../support/harness.ts";
import { useServerProcesses } from "../support/server-process.ts";

const startServer = useServerProcesses();
const startWorld = useWorlds();
const MB = 2 ** 20;
const FILLER = Buffer.alloc(25 * MB - 1, "x");

test("200 uploads that stall, signed or not, leave the server under 400 MB and answering", async () => {
  const world = await startWorld({ start: false });
  const server = await startServer(world.env);
  const url = `${server.url}/api/github/webhooks`;
  const signature = newIssue(world, "ada", "").headers["x-hub-signature-256"];
  const sockets: Socket[] = [];

  /** Resolves once all but its last byte is sent, or it is refused. */
  function stall(n: number) {
    const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
    const [path, size] = n % 10 === 9 ? ["/hooks/acme/any", 5 * MB] : ["/api/github/webhooks", 25 * MB];
    const headers = [
      `POST ${path} HTTP/1.1`,
      "Host: airlock",
      "Content-Type: application/json",
      ...(n % 2 === 0 ? [`X-Hub-Signature-256: ${signature}`] : []),
      n % 3 === 0 ? `Transfer-Encoding: chunked\r\n\r\n${size.toString(16)}` : `Content-Length: ${size}\r\n`,
    ];
    sockets.push(socket);
    socket.write(`${headers.join("\r\n")}\r\n`);
    return new Promise((resolve) => socket.write(FILLER.subarray(0, size - 1), resolve));
  }
  const deliver = async (body: string) => (await post(url, newIssue(world, "newcomer", body))).status;

  const statuses = [await deliver("Before.")];
  let flooding = true;
  void Promise.all(Array.from({ length: 200 }, (_, n) => stall(n))).then(() => (flooding = false));
  do statuses.push(await deliver("Meanwhile."));
  while (flooding && statuses.length < 50);
  while (flooding) await fetch(`${server.url}/healthz`);
  statuses.push(await deliver("x".repeat(200_000)));

  const peak = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))![1]) / 1024;
  for (const socket of sockets) socket.destroy();
  expect(new Set(statuses)).toEqual(new Set([202]));
  expect(server.logs.join()).toContain("too many uploads");
  expect(peak).toBeLessThan(400);
});

test("a body that comes a byte at a time is charged for its pieces", async () => {
  const world = await startWorld();
  const socket = connect(Number(new URL(world.url).port), "127.0.0.1").on("error", () => {});
  const head = "POST /api/github/webhooks HTTP/1.1\r\nHost: airlock\r\nContent-Type: application/json\r\n";
  socket.write(`${head}Transfer-Encoding: chunked\r\n\r\n${"1\r\nx\r\n".repeat(200_000)}0\r\n\r\n`);
  await new Promise((resolve) => socket.once("data", resolve).once("close", resolve));
  socket.destroy();
  expect(JSON.stringify(world.logs)).toContain("too many uploads");
});
