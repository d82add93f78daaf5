import type { Delivery } from "../gate/types/delivery.ts";
import { cairnHook } from "./cairn.ts";
import { genericHook } from "./generic.ts";
import { giteaHook } from "./gitea.ts";
import { parseBody, readDelivery } from "./read-delivery.ts";
import type { Unverified } from "./signature.ts";
import { slackHook } from "./slack.ts";
import { stripeHook } from "./stripe.ts";

const HOOKS = {
  gitea: giteaHook,
  cairn: cairnHook,
  generic: genericHook,
  stripe: stripeHook,
  slack: slackHook,
};

/**
 * Verifies and reads a request to `/hooks/OWNER/SOURCE`. `refused` is a 401; `reply` is the answer to a
 * request that is no delivery. Throws `Malformed` for a verified body that cannot be read.
 */
export function receiveHook(
  request: Unverified & { type: keyof typeof HOOKS; source: string },
): { delivery: Delivery } | { reply: object } | { refused: string } {
  const { type, source, headers, body, now } = request;
  const hook = HOOKS[type];
  const refused = hook.refuse(request);
  if (refused) return { refused };

  const { kind, id } = hook.identify?.(headers) ?? { kind: "", id: "" };
  const verified = { type, source, kind, id, headers, body, payload: parseBody(body), now };
  const stale = hook.refuseParsed?.(verified);
  if (stale) return { refused: stale };
  const reply = hook.reply?.(verified);
  return reply ? { reply } : { delivery: readDelivery(verified) };
}
