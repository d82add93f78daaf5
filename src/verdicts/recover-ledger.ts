import { type Adopting, refreshConfig } from "../config-repo/adopt-config.ts";
import { HOUR, isoTime } from "../gate/time.ts";
import { markerOf } from "../github/markers.ts";
import { findQuarantine, newIssue } from "../quarantine/open-quarantine.ts";
import { job, STATUS_ISSUE } from "../store/job-kinds.ts";
import { enqueue } from "../store/jobs.ts";
import type { Transaction } from "../store/scope.ts";
import { ledgerRecovery } from "../store/threads.ts";
import type { Handler } from "../tenants/job-run.ts";
import { lookedAt } from "./missed-verdicts.ts";
import { followLabel } from "./pause.ts";
import { readRecords, type Recovering } from "./read-records.ts";

const PAGE = 100;

/** At each start, since the store may be a backup. What an earlier start left unread is still read. */
export async function askForRecovery(tx: Transaction): Promise<void> {
  const since = (await ledgerRecovery.read(tx))?.since ?? ((await lookedAt.read(tx)) ?? HOUR) - HOUR;
  await ledgerRecovery.write(tx, { since, page: 1, startedAt: tx.now });
  await enqueue(tx, [job("recover", "", null)]);
}

/** Reads the config, and the records of the issues that changed since the store last looked. After a failure it goes on from there. */
export const recoverLedger: Handler<"recover", Recovering | Adopting | "bot"> = async (run, { name }) => {
  const { store } = run;
  await refreshConfig(run, name);
  const tenant = await run.tenants.load(name);
  const place = await findQuarantine(run, tenant);
  if (!place) return store.write(tenant.name, (tx) => ledgerRecovery.write(tx, undefined));
  const { client, owner, repo, bot } = place;
  for (let next = await ledgerRecovery.read(store.read(tenant.name)); next;) {
    const since = next.since ? isoTime(next.since) : undefined;
    // Newest first by creation: an issue that changes meanwhile can make a page repeat, but none is skipped.
    const which = { owner, repo, state: "all", since, per_page: PAGE, page: next.page } as const;
    const { data: issues } = await client.request("GET /repos/{owner}/{repo}/issues", which);
    for (const issue of issues.filter(({ user }) => user?.login === bot)) {
      if (markerOf(issue.body) === newIssue(STATUS_ISSUE, "", 0).marker)
        await followLabel(run, tenant, place, issue.number);
      else await readRecords(run, tenant, place, issue);
    }
    next = issues.length < PAGE ? undefined : { ...next, page: next.page + 1 };
    await store.write(tenant.name, (tx) => ledgerRecovery.write(tx, next));
  }
};
