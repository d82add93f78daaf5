import { setTimeout as sleep } from "node:timers/promises";
import type { Delivery } from "../gate/types/delivery.ts";
import type { Clock } from "../gate/types/ports.ts";
import { mayRoute } from "./accept.ts";
import type { Tenant } from "./tenants.ts";

/** About as long as a label takes to reach its lane, apart from GitHub's own time. */
const WAY_MS = 15;

/** In a flood, outsiders' deliveries stand aside for a moment after a maintainer's, and then share one commit. */
export function createGiveWay(now: Clock): (tenant: Tenant, delivery: Delivery) => Promise<void> | undefined {
  const until = new Map<string, number>();
  return ({ name, config }, delivery) => {
    if (mayRoute(delivery, config)) return void until.set(name, now() + WAY_MS);
    const wait = (until.get(name) ?? 0) - now();
    return wait > 0 ? sleep(Math.min(wait, WAY_MS)) : undefined;
  };
}
