import { DAY, isoTime, MINUTE } from "../gate/time.ts";
import { type Client, unless } from "../github/client.ts";
import { tellOwner } from "../intake/notices.ts";
import { deliveryKeys } from "../intake/plan-delivery.ts";
import type { Services } from "../intake/services.ts";
import type { Tenant } from "../intake/tenants.ts";
import { INTAKE_EVENTS } from "../sources/github.ts";
import { STEERING_EVENTS } from "../sources/steering.ts";
import { chunks } from "../store/batched.ts";
import { findClaimed } from "../store/claims.ts";
import { note } from "../store/notes.ts";
import { INSTANCE } from "../store/store.ts";
import { readInstallations } from "./installations.ts";

const REDELIVERABLE = 3 * DAY;
/** GitHub lists a delivery a little after it was made. */
const OVERLAP = 10 * MINUTE;
const MOST_AT_ONCE = 1000;
const HANDLED = new Set<string>([...INTAKE_EVENTS, ...STEERING_EVENTS]);
/** What we said no to, and would again. */
const FINAL = new Set([400, 403, 413]);

const caughtUpTo = note<number>("caught-up");
const gapEnded = note<number>("gap");
const bornAt = note<number>("born");

interface Attempted {
  /** Ids can exceed 2^53. */
  id: string;
  guid: string;
  installation: number | null;
  at: number;
  answered: boolean;
  refused: boolean;
}

/** GitHub never retries, so this asks again for every delivery that the journal lacks. */
export async function catchUp(services: Services): Promise<number> {
  const { store, now, github } = services;
  const started = now();
  const client = await github.client();
  await readInstallations(services);
  const tenants = await services.tenants.all();
  const last = await caughtUpTo.read(store.read(INSTANCE));
  for (const tenant of tenants) await tellOfGap(services, tenant, last);

  const listed = await listDeliveries(client, Math.max(started - REDELIVERABLE, (last ?? 0) - OVERLAP));
  const lacking = await findLacking(services, tenants, listed);
  for (const { id } of lacking.slice(0, MOST_AT_ONCE)) {
    await unless([400, 404, 422], client.request(`POST /app/hook/deliveries/${id}/attempts`));
  }
  if (lacking.length <= MOST_AT_ONCE) await store.write(INSTANCE, (tx) => caughtUpTo.write(tx, started));
  // A new database must not replay what an earlier one dealt with.
  if (last === undefined) await store.write(INSTANCE, (tx) => bornAt.write(tx, started));
  return now() + MINUTE;
}

/** Each delivery since then, oldest first, with what became of its attempts. */
async function listDeliveries(client: Client, since: number): Promise<Attempted[]> {
  const byGuid = new Map<string, Attempted>();
  for await (const { data } of client.paginate.iterator("GET /app/hook/deliveries", { per_page: 100 })) {
    const recent = data.filter(({ delivered_at }) => Date.parse(delivered_at) >= since);
    for (const { id, guid, event, status_code: status, installation_id, delivered_at } of recent) {
      if (!HANDLED.has(event)) continue;
      const later = byGuid.get(guid);
      const answered = (later?.answered ?? false) || (status >= 200 && status < 300);
      const installation = installation_id === null ? null : Number(installation_id);
      byGuid.set(guid, {
        id: String(id),
        guid,
        installation,
        answered,
        refused: later?.refused ?? FINAL.has(status),
        at: Date.parse(delivered_at),
      });
    }
    if (recent.length < data.length) break;
  }
  return [...byGuid.values()].reverse().sort((a, b) => a.at - b.at);
}

async function findLacking(
  { store, now }: Services,
  tenants: Tenant[],
  listed: Attempted[],
): Promise<Attempted[]> {
  const born = (await bornAt.read(store.read(INSTANCE))) ?? now();
  const keyOf = ({ guid }: Attempted) => deliveryKeys({ source: "github", id: guid, fingerprint: "" })[0];
  const lacking = [];
  for (const chunk of chunks(
    listed.filter(({ refused }) => !refused),
    500,
  )) {
    const claimed = new Set<string>();
    for (const { name } of tenants)
      for (const key of await findClaimed(store.read(name), chunk.map(keyOf), now())) claimed.add(key);
    // One that was answered and is not in the journal was lost with a restored backup, unless it was never ours.
    const ours = ({ at, installation }: Attempted) =>
      at > born && tenants.some((tenant) => tenant.installation === installation);
    lacking.push(...chunk.filter((each) => !claimed.has(keyOf(each)) && (!each.answered || ours(each))));
  }
  return lacking;
}

async function tellOfGap(services: Services, { name }: Tenant, last: number | undefined): Promise<void> {
  const { store, now } = services;
  const ended = await gapEnded.read(store.read(name));
  if (last !== undefined && last < now() - REDELIVERABLE && !(ended !== undefined && ended > last)) {
    const text = `### Some deliveries are lost\n\nAirlock could not catch up for more than three days, and GitHub keeps deliveries no longer. Events from ${isoTime(last)} to ${isoTime(now() - REDELIVERABLE)} may have been neither routed nor held. Look through that period's issues, and add lane labels again where needed. This notice goes in a week.`;
    await tellOwner(services, name, "gap", text);
    await store.write(name, (tx) => gapEnded.write(tx, now()));
  } else if (ended !== undefined && ended < now() - 7 * DAY) {
    await tellOwner(services, name, "gap", undefined);
  }
}
