import { Later } from "../gate/errors.ts";
import { fold } from "../gate/names.ts";
import type { WantedIssue } from "../gate/types/issue.ts";
import { hasStatus } from "../github/client.ts";
import { isInSync, syncIssue, type Written } from "../github/sync-issue.ts";
import { OWNER_ISSUE, ROLL_UP_PREFIX, STATUS_ISSUE } from "../intake/effects.ts";
import { readNotices } from "../intake/notices.ts";
import { readStatus } from "../intake/status.ts";
import { rewrite } from "../intake/steer.ts";
import { noteMended } from "../intake/tampering.ts";
import type { Tenant } from "../intake/tenants.ts";
import { HELD, isReasonLabel, verdictLabels } from "../quarantine/labels.ts";
import { renderRollUp } from "../quarantine/render-issue.ts";
import { renderNotices, renderStatus } from "../quarantine/render-status.ts";
import { verdictOfLabel } from "../quarantine/verdicts.ts";
import {
  addIssue,
  clearDoubt,
  dropIssue,
  findIssues,
  type IssueRow,
  openIssues,
  updateIssue,
} from "../store/issues.ts";
import { unplaceItems } from "../store/items.ts";
import { countWaiting } from "../store/waiting.ts";
import { waitForBudget } from "./budget.ts";
import type { Handler, Run } from "./context.ts";
import { newIssue, openConfigRepo, openDesk } from "./desk.ts";
import { threadIssue } from "./thread-issue.ts";

/** "Make this issue match the store", for quarantine issues, roll-ups, the status issue and the owner's. */
export const sync: Handler<"sync"> = async (run, tenant) => {
  const { store, job, now } = run;
  const key = job.payload;
  await waitForBudget(run, key);
  const row = await issueRow(run, key);
  const written = row.written === null ? null : (JSON.parse(row.written) as Written);
  const doubted = row.doubted > 0 || job.attempts > 1;
  const wanted = await render(run, tenant, key, row.number !== null || (doubted && "maybe"));

  if (!isInSync({ wanted, written, doubted })) {
    const place = await (key === OWNER_ISSUE ? openConfigRepo : openDesk)(run, tenant, key);
    if (row.repo_id !== null && row.repo_id !== place.id) return startOver(run, row, key === STATUS_ISSUE);
    const save = (next: Written) => {
      const values = {
        number: next.number,
        repo_id: place.id,
        open: Number(next.open),
        written: JSON.stringify(next),
      };
      return store.write(tenant.name, (tx) =>
        updateIssue(tx, key, written ? values : { ...values, at: now() }),
      );
    };
    const offered = key === OWNER_ISSUE ? [] : verdictLabels(tenant.config.settings);
    // A closed issue keeps its reasons and its verdict, as a record.
    const owns = (label: string, reopening: boolean) =>
      wanted.open
        ? isReasonLabel(label) || (reopening && verdictOfLabel(label) !== null)
        : fold(label) === HELD.name;
    try {
      await syncIssue(place, {
        marker: row.marker,
        since: row.at,
        wanted,
        written,
        doubted,
        offered,
        owns,
        save,
      });
    } catch (error) {
      if (written && hasStatus(error, 404, 410)) return startOver(run, row, false);
      throw error;
    }
    if (row.doubted > 0) {
      await store.write(tenant.name, async (tx) => {
        await clearDoubt(tx, row);
        if (written && key !== OWNER_ISSUE) await noteMended(tx, written.number, now());
      });
    }
  }

  // All its items were resolved before it was ever written, so it must not keep its place in the line.
  if (
    row.number === null &&
    row.outsider !== null &&
    !wanted.open &&
    (await issueRow(run, key)).number === null
  )
    await forget(run, key);
};

async function render(
  run: Run,
  tenant: Tenant,
  key: string,
  exists: boolean | "maybe",
): Promise<WantedIssue> {
  const scope = run.store.read(tenant.name);
  if (key === OWNER_ISSUE) return renderNotices(await readNotices(scope));
  if (key === STATUS_ISSUE) return renderStatus(await readStatus(run, tenant));
  if (!key.startsWith(ROLL_UP_PREFIX)) return threadIssue(run, tenant.name, key, exists);
  const outsider = key.slice(ROLL_UP_PREFIX.length);
  return renderRollUp(outsider, await countWaiting(scope, outsider));
}

async function issueRow(run: Run, key: string): Promise<IssueRow> {
  const { store, job, now } = run;
  const [row] = await findIssues(store.read(job.tenant), [key]);
  if (row) return row;
  await store.write(job.tenant, (tx) => addIssue(tx, newIssue(key, "", now())));
  return issueRow(run, key);
}

/** The issue was deleted, or the config names another repo. With `all`, the other open issues move too. */
async function startOver(run: Run, { key }: IssueRow, all: boolean): Promise<never> {
  await forget(run, key);
  if (all) {
    await run.store.write(run.job.tenant, async (tx) => {
      for (const issue of await openIssues(tx)) await rewrite(tx, issue.key, run.now());
    });
  }
  throw new Later("the issue must be opened anew", run.now());
}

function forget({ store, job }: Run, key: string): Promise<void> {
  return store.write(job.tenant, async (tx) => {
    await dropIssue(tx, key);
    await unplaceItems(tx, key);
  });
}
