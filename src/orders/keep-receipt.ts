import { Later } from "../gate/errors.ts";
import { githubThread } from "../gate/names.ts";
import { type Asker, isFailure, type Progress } from "../gate/receipt.ts";
import { MINUTE } from "../gate/time.ts";
import { findRepo } from "../github/client.ts";
import { keepComment } from "../github/keep-comment.ts";
import { findIssues } from "../store/issues.ts";
import { job, STATUS_ISSUE } from "../store/job-kinds.ts";
import { enqueue } from "../store/jobs.ts";
import { findReceipt, noteWritten } from "../store/receipts.ts";
import type { Handler, Run } from "../tenants/job-run.ts";
import type { Tenant } from "../tenants/tenants.ts";
import { type Budgeted, budgetedClient, waitForBudget } from "../tenants/budget.ts";
import { code } from "../text/inert.ts";
import { repoNameNow } from "../gate/renames.ts";
import { renderReceipt } from "./render-receipt.ts";

type Receipt = NonNullable<Awaited<ReturnType<typeof findReceipt>>>;
type Keeping = Run<"receipt", Budgeted | "bot">;

/** Makes a request's comment on its thread say what the store knows. Where there can be none, mentions a failure. */
export const keepReceipt: Handler<"receipt", Budgeted | "bot"> = async (run, tenant) => {
  const receipt = await findReceipt(run.store.read(tenant.name), run.job.payload);
  if (!receipt) return;
  const mayComment = tenant.config.settings.receipts && receipt.progress.asker.onGithub;
  if (mayComment && (await comment(run, tenant, receipt))) return;
  if (isFailure(receipt.progress)) await mention(run, tenant, receipt.progress, receipt.written);
};

/** Tells whether the thread took it. */
async function comment(run: Keeping, tenant: Tenant, { progress, comment: known, written }: Receipt) {
  const { id, thread, subject, at } = progress.asker;
  await waitForBudget(run, tenant);
  const client = await budgetedClient(run, tenant);
  const repo = await findRepo(client, tenant.login, repoNameNow(tenant.config, progress.asker));
  // A repo's old name can be given to another.
  if (!repo || subject.number === null || thread !== githubThread(repo.id, subject.number)) return false;
  const body = renderReceipt(progress, repo.visibility === "private");
  if (body === written && known !== null) return true;

  const wanted = {
    marker: `receipt-${id}`,
    body,
    known,
    // It may have been posted by an attempt whose answer was lost, or after the backup that the store came from.
    triedSince: at,
  };
  const posted = await keepComment(
    { ...repo, client, bot: run.bot },
    { ...subject, number: subject.number },
    wanted,
  );
  if (posted)
    await run.store.write(tenant.name, (tx) => noteWritten(tx, id, { comment: posted, written: body }));
  return posted !== null;
}

/** On the thread's quarantine issue, or else on the status issue. Once for each kind of failure. */
async function mention(
  run: Keeping,
  { name }: Tenant,
  progress: Progress & { asker: Asker },
  written: string | null,
) {
  const { id, login, thread, subject, at } = progress.asker;
  const kind = `${at} ${progress.state} ${progress.why}`;
  if (written === kind) return;
  const issues = await findIssues(run.store.read(name), [thread, STATUS_ISSUE]);
  const numberOf = (key: string) => issues.find((issue) => issue.key === key)?.number;
  const number = numberOf(thread) ?? numberOf(STATUS_ISSUE);
  if (!number) throw new Later("the quarantine repo has no issue to say it on", run.now() + MINUTE);
  // A link would leave a trace of this private issue on the thread.
  const told = renderReceipt(
    { ...progress, contents: undefined, asker: { ...progress.asker, subject: { ...subject, url: null } } },
    true,
  );
  const text = `@${login}, about your request on ${code(subject.key)}, where its commands work:\n\n${told}`;
  await run.store.write(name, async (tx) => {
    await noteWritten(tx, id, { written: kind });
    await enqueue(tx, [job("reply", `${id} ${kind}`, { number, text, removeLabel: null })]);
  });
}
