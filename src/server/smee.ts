import type { FastifyInstance } from "fastify";
import type { Logger } from "pino";
import { describeError } from "../gate/errors.ts";
import { GITHUB_PATH } from "../sources/github.ts";

/** Feeds what is posted to a smee channel to the webhook route, which verifies it like any other request. */
export async function listenToSmee(front: FastifyInstance, source: string, log: Logger) {
  const complain = (error: unknown) => log.warn({ error: describeError(error) }, "WEBHOOK_PROXY_URL failed");

  async function forward(message: string): Promise<void> {
    const { body, ...rest } = JSON.parse(message) as Record<string, unknown>;
    const headers = Object.entries(rest).filter(([name]) => /^(x-|user-agent$)/.test(name));
    await front.inject({
      method: "POST",
      url: GITHUB_PATH,
      headers: { ...Object.fromEntries(headers), "content-type": "application/json" },
      payload: JSON.stringify(body ?? null),
    });
  }

  // Anyone can post to a channel, and the client's own forwarding ends the process on a post with no body.
  const { SmeeClient } = await import("smee-client");
  const smee = new SmeeClient({ source, target: source, forward: false, logger: { info() {}, error() {} } });
  smee.onmessage = ({ data }) => void forward(String(data)).catch(complain);
  smee.start().catch(complain);
  return smee;
}
