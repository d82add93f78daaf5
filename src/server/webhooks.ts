import type { FastifyInstance } from "fastify";
import type { Probot } from "probot";
import { loadConfigured } from "../config-repo/adopt-config.ts";
import { Malformed } from "../gate/errors.ts";
import { entry, fold } from "../gate/names.ts";
import type { Accept } from "../intake/accept.ts";
import { notePush } from "../intake/pushes.ts";
import { receive } from "../intake/through-probot.ts";
import { GITHUB_PATH } from "../sources/github.ts";
import { parseBody, receiveHook } from "../sources/read-delivery.ts";
import { header, signs, valuesOf } from "../sources/signature.ts";
import type { Services } from "../tenants/services.ts";
import { bodyOf, MB, Refusal } from "./front.ts";

type HookRoute = { Params: { owner: string; source: string } };

/** A 202 means that the delivery and its outcome are on disk. */
export function addWebhooks(front: FastifyInstance, services: Services, probot: Probot, accept: Accept) {
  // Probot's own middleware would answer 202 after nine seconds, whether or not anything was stored.
  front.post(GITHUB_PATH, { bodyLimit: 25 * MB }, async (request, reply) => {
    const { headers } = request;
    const body = bodyOf(request);
    const signatures = valuesOf("sha256", header(headers, "x-hub-signature-256"));
    if (!services.operator.secrets.some((secret) => signs(signatures, secret, body))) {
      throw new Refusal(
        401,
        "the signature does not match: the App's webhook secret must equal WEBHOOK_SECRET",
      );
    }
    const name = header(headers, "x-github-event");
    if (!/^\w+$/.test(name)) throw new Malformed("the X-GitHub-Event header is missing or not an event name");
    const id = header(headers, "x-github-delivery");
    const answer = await receive(probot, { id, name, headers, body, payload: parseBody(body) as object });
    return reply.code(answer ? 202 : 200).send(answer ?? { ignored: "Airlock does not use this event" });
  });

  front.post<HookRoute>("/hooks/:owner/:source", async (request, reply) => {
    const [owner, source] = [fold(request.params.owner), request.params.source];
    const found = await services.tenants.find(owner);
    const tenant = found && (await loadConfigured(services, found.name));
    const hook = tenant && entry(tenant.config.settings.sources, source);
    if (!tenant || !hook)
      throw new Refusal(
        404,
        "no such source: the path is /hooks/OWNER/SOURCE, with a name under `sources` in airlock.yml",
      );

    const secret = services.secret(tenant.name, hook.secret);
    const sent = { headers: request.headers, body: bodyOf(request), now: services.now() };
    const result = receiveHook({ type: hook.type, source, secret, ...sent });
    if ("refused" in result) throw new Refusal(401, result.refused);
    if ("delivery" in result) return reply.code(202).send(await accept(tenant.name, result.delivery));
    const { push } = result;
    if (push) await services.store.write(tenant.name, (tx) => notePush(tx, source, push));
    return result.reply;
  });
}
