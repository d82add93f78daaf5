import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { readBody } from "./read-body.ts";

/** A loopback endpoint for HTTP lanes, doorbells and notifiers. Set `status` to make it fail. */
export async function startReceiver() {
  const server = createServer((request, response) => {
    void readBody(request).then(
      (body) => {
        const received = { path: request.url!, headers: request.headers, body };
        if (receiver.status < 300) {
          receiver.requests.push(received);
          receiver.onRequest?.(received);
        }
        response.writeHead(receiver.status).end();
      },
      () => response.destroy(),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    status: 200,
    requests: [] as { path: string; headers: Record<string, any>; body: string }[],
    onRequest: undefined as ((request: { path: string; body: string }) => void) | undefined,
    close: () => server.close().closeAllConnections(),
  };
  return receiver;
}
