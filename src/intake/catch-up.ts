import { type Adopting, refreshConfig } from "../config-repo/adopt-config.ts";
import { chunks } from "../gate/chunks.ts";
import { describeError } from "../gate/errors.ts";
import { DAY, HOUR, isoTime, MINUTE } from "../gate/time.ts";
import { type Client, unless } from "../github/client.ts";
import { INTAKE_EVENTS } from "../sources/github.ts";
import { STEERING_EVENTS } from "../sources/steering.ts";
import { deliveryKeys, findKnown } from "../store/journal.ts";
import { lastingSince, note } from "../store/notes.ts";
import { INSTANCE } from "../store/store.ts";
import { readInstallations } from "../tenants/installations.ts";
import { setNotice, STUCK_AFTER, tellOwner } from "../tenants/notices.ts";
import type { Needs } from "../tenants/services.ts";
import type { Tenant } from "../tenants/tenants.ts";

const REDELIVERABLE = 3 * DAY;
/** GitHub lists a delivery a little after it was made. */
const OVERLAP = 10 * MINUTE;
/** GitHub allows 900 points a minute, at five a POST, and the App needs some for its tokens. */
const MOST_AT_ONCE = 150;
const AFTER_FAILED_REDELIVERY = 5 * MINUTE;
/** A refusal to redeliver can be a passing one, so it is believed only after this long. */
const AFTER_REFUSAL = HOUR;
/** Nothing tells when the owner has dealt with lost deliveries, so their notice stands this long. */
const LOSS_SHOWN = 7 * DAY;
const HANDLED = new Set<string>([...INTAKE_EVENTS, ...STEERING_EVENTS]);

interface Progress {
  /** When this database first caught up, and the time before which nothing is lacking, by GitHub's clock. */
  born: number;
  upTo: number;
  /** When it last caught up, by ours. */
  last: number;
  owners?: string;
  /** When GitHub first refused to send each of these again. */
  refused?: Record<string, number>;
}

export const caughtUp = note<Progress>("caught-up");
const gapEnded = note<number>("gap");
const refusedSpan = note<[from: number, to: number]>("refused");

const UNDELIVERED = `### Deliveries do not get through

For 15 minutes, events from GitHub have failed to reach Airlock even when sent again, so they are neither routed nor held. Airlock keeps asking for them for three days. Check the App's webhook URL, that its secret equals \`WEBHOOK_SECRET\`, and any proxy in front of Airlock. "Recent Deliveries" in the App's settings shows each answer.`;

/** A delivery, by its latest attempt. */
interface Attempted {
  /** Ids can exceed 2^53. */
  id: string;
  guid: string;
  installation: number | null;
  /** Its repo, event and action. */
  kind: string;
  at: number;
  redelivery: boolean;
  status: number;
  /** When an attempt was last answered with success. */
  answeredAt?: number;
}

/** GitHub never retries, so this asks again for every delivery that the journal lacks. */
export async function catchUp(services: Needs<Adopting | "log">): Promise<number> {
  const { store, now, github, log } = services;
  const started = now();
  const client = await github.client();
  await readInstallations(services);
  const tenants = await services.tenants.all();
  const before = await caughtUp.read(store.read(INSTANCE));
  // An owner who is served only now was refused until now, so all of the three days are read again.
  const owners = services.tenants.owners.join();
  for (const tenant of tenants) await tellOfGap(services, tenant, before?.last ?? started);

  const { listed, time } = await listDeliveries(client, before?.owners === owners ? before.upTo : 0, started);
  const born = Math.min(before?.born ?? time, time);
  const found = await findLacking(services, tenants, listed, born);
  const refused = new Map(Object.entries(before?.refused ?? {}));
  const lacking = found.filter(({ guid }) => time < (refused.get(guid) ?? time) + AFTER_REFUSAL);
  const givenUp = found.filter(({ guid }) => time >= (refused.get(guid) ?? time) + AFTER_REFUSAL);
  for (const tenant of tenants) {
    await tellOfFailures(services, tenant, lacking, time);
    await tellOfRefusals(services, tenant, givenUp, time);
  }
  const due = lacking.filter(({ at, redelivery }) => !redelivery || at < time - AFTER_FAILED_REDELIVERY);
  // The log names no sender. But a flood is many of one kind, so kinds take turns, as tenants do.
  const byKind = inTurns(await withFreshConfig(services, tenants, due), ({ kind }) => kind);
  const next = inTurns(byKind, ({ installation }) => installation).toSorted(
    (a, b) => Number(refused.has(a.guid)) - Number(refused.has(b.guid)),
  );
  for (const { id, guid } of next.slice(0, MOST_AT_ONCE)) {
    const asked = await unless([400, 404, 422], client.request(`POST /app/hook/deliveries/${id}/attempts`));
    if (asked) refused.delete(guid);
    if (asked || refused.has(guid)) continue;
    log.warn({ delivery: guid }, "GitHub refuses to send this delivery again: it is asked for an hour");
    refused.set(guid, time);
  }
  // Having asked is not having received, so the next run lists those again too.
  const upTo = Math.min(time, lacking[0]?.at ?? time);
  const guids = new Set(found.map(({ guid }) => guid));
  const kept = Object.fromEntries([...refused].filter(([guid]) => guids.has(guid)));
  await store.write(INSTANCE, (tx) =>
    caughtUp.write(tx, { born, owners, last: started, upTo, refused: kept }),
  );
  return now() + MINUTE;
}

/** Each delivery with an attempt since then, the one that was tried longest ago first, and GitHub's `time`. */
async function listDeliveries(client: Client, upTo: number, ourTime: number) {
  let time: number | undefined;
  const byGuid = new Map<string, Attempted>();
  for await (const { data, headers } of client.paginate.iterator("GET /app/hook/deliveries", {
    per_page: 100,
  })) {
    time ??= Date.parse(headers.date ?? "") || ourTime;
    const since = Math.max(time - REDELIVERABLE, Math.min(upTo, time) - OVERLAP);
    const recent = data.filter(({ delivered_at }) => Date.parse(delivered_at) >= since);
    for (const attempt of recent) {
      const { id, guid, event, status_code: status, installation_id, delivered_at, redelivery } = attempt;
      if (!HANDLED.has(event)) continue;
      const at = Date.parse(delivered_at);
      const installation = installation_id === null ? null : Number(installation_id);
      const kind = `${attempt.repository_id} ${event} ${attempt.action}`;
      const latest = byGuid.get(guid) ?? { id: String(id), guid, installation, kind, at, redelivery, status };
      if (status >= 200 && status < 300) latest.answeredAt ??= at;
      byGuid.set(guid, latest);
    }
    if (recent.length < data.length) break;
  }
  return { listed: [...byGuid.values()].reverse().sort((a, b) => a.at - b.at), time: time ?? ourTime };
}

async function findLacking(
  { store, now }: Needs<"now" | "store">,
  tenants: Tenant[],
  listed: Attempted[],
  born: number,
): Promise<Attempted[]> {
  const identify = ({ guid }: Attempted) => ({ source: "github", id: guid, fingerprint: "" });
  // One that was answered and is not in the journal was lost with a restored backup, unless it was never
  // ours. A new database must not replay what an earlier one dealt with.
  const wanted = listed.filter(({ status, answeredAt, installation }) => {
    const ours = tenants.some((tenant) => tenant.installation === installation);
    // We would refuse these again. A tenant's 403 or 413 comes from a proxy, which can be mended.
    if (status === 400 || (!ours && (status === 403 || status === 413))) return false;
    return answeredAt === undefined || (answeredAt > born && ours);
  });
  const claimed = new Set<string>();
  for (const chunk of chunks(wanted.map(identify), 500)) {
    for (const { name } of tenants)
      for (const key of await findKnown(store.read(name), chunk, now())) claimed.add(key);
  }
  return wanted.filter((each) => !claimed.has(deliveryKeys(identify(each))[0]));
}

/** The push that ended someone's trust may be lacking too, and redeliveries come in any order. */
async function withFreshConfig(services: Needs<Adopting | "log">, tenants: Tenant[], due: Attempted[]) {
  const stale = new Set<number | null>();
  for (const { name, installation } of tenants) {
    if (!due.some((each) => each.installation === installation)) continue;
    await refreshConfig(services, name).catch((error: unknown) => {
      stale.add(installation);
      services.log.warn({ tenant: name, error: describeError(error) }, "catch-up waits for the config");
    });
  }
  return due.filter(({ installation }) => !stale.has(installation));
}

/** One from each group, then the next from each, so that none waits behind another's flood. */
function inTurns(due: Attempted[], groupOf: (each: Attempted) => unknown): Attempted[] {
  const counts = new Map<unknown, number>();
  const placed = due.map((each) => {
    const turn = counts.get(groupOf(each)) ?? 0;
    counts.set(groupOf(each), turn + 1);
    return { each, turn };
  });
  return placed.sort((a, b) => a.turn - b.turn).map(({ each }) => each);
}

/** Asking succeeds even where no delivery can arrive, so no job fails to show it. */
async function tellOfFailures(
  services: Needs<"operator" | "store">,
  { name, installation, storedBytes }: Tenant,
  lacking: Attempted[],
  time: number,
): Promise<void> {
  const { store, operator } = services;
  const failed = lacking.find(
    (each) => each.installation === installation && each.redelivery && each.answeredAt === undefined,
  );
  // The storage bound has a notice of its own.
  const at = storedBytes <= operator.maxStoredBytes ? failed?.at : undefined;
  const since = await lastingSince(store, name, "undelivered", at);
  const isStuck = since !== undefined && since <= time - STUCK_AFTER;
  await tellOwner(services, name, "undelivered", isStuck ? UNDELIVERED : undefined);
}

async function tellOfRefusals(
  services: Needs<"store">,
  { name, installation }: Tenant,
  givenUp: Attempted[],
  time: number,
): Promise<void> {
  const stored = (await refusedSpan.read(services.store.read(name))) ?? [];
  const own = givenUp.filter((each) => each.installation === installation).map(({ at }) => at);
  if (stored.length + own.length === 0) return;
  const [from, to] = [Math.min(...stored, ...own), Math.max(...stored, ...own)];
  const text = `### GitHub will not send some deliveries again\n\nAirlock missed them, and has asked for an hour. Some events from ${isoTime(from)} to ${isoTime(to)} were therefore neither routed nor held. Try **Redeliver** under "Recent Deliveries" in the App's settings, or look through that period's issues, and add lane labels again where needed. This notice goes in a week.`;
  const stands = time < to + LOSS_SHOWN;
  await services.store.write(name, async (tx) => {
    await refusedSpan.write(tx, stands ? [from, to] : undefined);
    await setNotice(tx, "refused", stands ? text : undefined);
  });
}

async function tellOfGap(services: Needs<"now" | "store">, { name }: Tenant, last: number): Promise<void> {
  const { store, now } = services;
  const ended = await gapEnded.read(store.read(name));
  if (last < now() - REDELIVERABLE && !(ended !== undefined && ended > last)) {
    const text = `### Some deliveries are lost\n\nAirlock could not catch up for more than three days, and GitHub keeps deliveries no longer. Events from ${isoTime(last)} to ${isoTime(now() - REDELIVERABLE)} may have been neither routed nor held. Look through that period's issues, and add lane labels again where needed. This notice goes in a week.`;
    await tellOwner(services, name, "gap", text);
    await store.write(name, (tx) => gapEnded.write(tx, now()));
  } else if (ended !== undefined && ended < now() - LOSS_SHOWN) {
    await tellOwner(services, name, "gap");
  }
}
