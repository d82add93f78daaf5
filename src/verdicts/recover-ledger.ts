import { type Adopting, refreshConfig } from "../config-repo/adopt-config.ts";
import { HOUR, isoTime } from "../gate/time.ts";
import { markerOf, type Place } from "../github/markers.ts";
import { findQuarantine, newIssue } from "../quarantine/open-quarantine.ts";
import { job, STATUS_ISSUE } from "../store/job-kinds.ts";
import { enqueue } from "../store/jobs.ts";
import type { Transaction } from "../store/scope.ts";
import { ledgerRecovery } from "../store/threads.ts";
import type { Handler } from "../tenants/job-run.ts";
import type { Needs } from "../tenants/services.ts";
import type { Tenant } from "../tenants/tenants.ts";
import { lookedAt } from "./missed-verdicts.ts";
import { followLabel, type Pausing } from "./pause.ts";
import { readRecords, type Recovering } from "./read-records.ts";

const PAGE = 100;
/** Orders do not wait for ever. So after this many attempts, the verdicts are read without a fresh config. */
const ATTEMPTS_AT_CONFIG = 5;

/** At each start, since the store may be a backup. What an earlier start left unread is still read. */
export async function askForRecovery(tx: Transaction): Promise<void> {
  const since = (await ledgerRecovery.read(tx))?.since ?? ((await lookedAt.read(tx)) ?? HOUR) - HOUR;
  await ledgerRecovery.write(tx, { since, page: 1, startedAt: tx.now });
  await enqueue(tx, [job("recover", "", null)]);
}

/** Reads the config, and the records of the issues that changed since the store last looked. After a failure it goes on from there. */
export const recoverLedger: Handler<"recover", Recovering | Adopting | "bot"> = async (run, { name }) => {
  const [config] = await Promise.allSettled([refreshConfig(run, name)]);
  if (config.status === "rejected" && run.job.attempts <= ATTEMPTS_AT_CONFIG) throw config.reason;
  const tenant = await run.tenants.load(name);
  const place = await findQuarantine(run, tenant);
  if (place) await readPages(run, tenant, place);
  if (config.status === "rejected") throw config.reason;
  await run.store.write(name, (tx) => ledgerRecovery.write(tx, undefined));
};

async function readPages(services: Needs<Recovering | Pausing>, tenant: Tenant, place: Place): Promise<void> {
  const { store } = services;
  const { client, owner, repo, bot } = place;
  const progress = await ledgerRecovery.read(store.read(tenant.name));
  if (!progress) return;
  const since = progress.since ? isoTime(progress.since) : undefined;
  for (let { page } = progress; ; page++) {
    // Newest first by creation: an issue that changes meanwhile can make a page repeat, but none is skipped.
    const which = { owner, repo, state: "all", since, per_page: PAGE, page } as const;
    const { data: issues } = await client.request("GET /repos/{owner}/{repo}/issues", which);
    for (const issue of issues.filter(({ user }) => user?.login === bot)) {
      if (markerOf(issue.body) === newIssue(STATUS_ISSUE, "", 0).marker)
        await followLabel(services, tenant, place, issue.number);
      else await readRecords(services, tenant, place, issue);
    }
    if (issues.length > 0)
      await store.write(tenant.name, (tx) => ledgerRecovery.write(tx, { ...progress, page: page + 1 }));
    if (issues.length < PAGE) return;
  }
}
