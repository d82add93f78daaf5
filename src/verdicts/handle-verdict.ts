import { SECOND } from "../gate/time.ts";
import { configFor, mayGiveVerdict } from "../gate/trust.ts";
import { unless } from "../github/client.ts";
import { wasPosted } from "../quarantine/lay-out.ts";
import { openQuarantine } from "../quarantine/open-quarantine.ts";
import type { RecordedVerdict } from "../quarantine/record.ts";
import { noteTampering, rewrite, tamperedAt } from "../quarantine/tampering.ts";
import { itemsOfThread } from "../store/items.ts";
import { job, ROLL_UP_PREFIX, syncJob } from "../store/job-kinds.ts";
import { enqueue } from "../store/jobs.ts";
import { type Listing, checkCollaborators } from "../tenants/collaborators.ts";
import type { Handler } from "../tenants/job-run.ts";
import { code } from "../text/inert.ts";
import { firstFew } from "../text/shorten.ts";
import { applyVerdicts } from "./apply-verdicts.ts";
import { readShown, type Recovering } from "./read-records.ts";

const MOST_LINES = 50;
const SLOWEST_WEBHOOK = 10 * SECOND;

/** A label, a command or a closing in the quarantine repo: works out which items it covers, and says the rest. */
export const verdict: Handler<"verdict", Listing | Recovering | "bot"> = async (run, loaded) => {
  const { number, sender, verdicts, how, at } = run.job.payload;
  const place = await openQuarantine(run, loaded);
  const issue = await unless([404, 410], readShown(run, loaded, place, number));
  if (!issue || (how === "closed" && !issue.row)) return;
  const { row, shown } = issue;
  const about = { thread: row?.key ?? "", subject: shown[0]?.item.facts.subject ?? { repo: null } };
  const isListed = mayGiveVerdict(loaded.config, sender);
  const tenant = isListed ? loaded : await checkCollaborators(run, loaded, about);
  const scope = run.store.read(tenant.name);
  const items = row ? await itemsOfThread(scope, row.key) : [];
  const settled = at - tenant.config.settings.settle_seconds * SECOND;
  // The signed time has whole seconds.
  const tampered = (await tamperedAt(scope, number)) >= settled + SECOND;
  const broken = items.some(
    (item) => item.state === "held" && wasPosted(row, item) && shown.every((one) => one.item.id !== item.id),
  );

  const trusted = mayGiveVerdict(configFor(tenant.config, about.thread), sender);
  const causes = new Map<string, string[]>();
  const report = (cause: string, ids: string[] = []) =>
    void causes.set(cause, [...(causes.get(cause) ?? []), ...ids]);
  if (sender && trusted)
    await applyVerdicts({ run, tenant, sender, row, items, shown, settled, tampered, report }, verdicts);
  else
    report(
      `Nothing was done: ${code(sender?.login ?? "ghost")} may not give verdicts. That takes a person under \`trusted_actors\` in trust.yml; contributors and bots cannot${tenant.config.trust.github?.trusted_actors.permission ? ". A `permission` counts only on the issue of a thread in that repo" : ""}`,
    );

  // A restored backup hears again of verdicts that the issue shows as carried out, and they were answered then.
  const isThis = ({ approval: { by, at: given } }: RecordedVerdict) =>
    "account" in by && by.account.id === sender?.id && given >= at && given < at + SECOND;
  if (run.job.createdAt > at + SLOWEST_WEBHOOK && issue.verdicts.some(isThis)) causes.clear();

  const lines = [...causes].map(
    ([cause, ids]) => `- ${ids.length > 0 ? `${firstFew(ids.map(code))}: ` : ""}${cause}.`,
  );
  const text = lines.slice(0, MOST_LINES).join("\n");
  const reply = { number, text, removeLabel: how === "closed" ? null : how };
  await run.store.write(tenant.name, async (tx) => {
    if (broken) await noteTampering(tx, number);
    // The issue may have been closed over items that are still held.
    if (row && (broken || how === "closed" || row.key.startsWith(ROLL_UP_PREFIX)))
      await rewrite(tx, row.key, broken || lines.length > 0 ? "answer" : "cleanup");
    const isAnswer = trusted && lines.length > 0;
    // Its giver is told to read what is not shown yet, so that waits no longer for an outsider's turn.
    if (isAnswer && row?.open && items.some(({ waiting }) => waiting !== null))
      await enqueue(tx, [syncJob(row.key, { priority: "answer" })]);
    // With nothing to say, it waits for the issue to close, and takes the label off only if it did not.
    const priority = isAnswer ? "answer" : "cleanup";
    const options = { priority, delay: lines.length > 0 ? 0 : 5 * SECOND } as const;
    if (lines.length > 0 || reply.removeLabel) await enqueue(tx, [job("reply", run.job.key, reply, options)]);
  });
};
