import { code } from "../gate/markdown.ts";
import { SECOND } from "../gate/time.ts";
import { mayGiveVerdict } from "../gate/trust.ts";
import type { Account } from "../gate/types/delivery.ts";
import { unless } from "../github/client.ts";
import type { Written } from "../github/sync-issue.ts";
import { job, ROLL_UP_PREFIX } from "../intake/effects.ts";
import { reviewerName } from "../intake/release.ts";
import { rewrite } from "../intake/steer.ts";
import { noteTampering, tamperedAt } from "../intake/tampering.ts";
import type { Tenant } from "../intake/tenants.ts";
import { FIRST_PAGE } from "../quarantine/render-issue.ts";
import type { Verdict } from "../quarantine/verdicts.ts";
import type { IssueRow } from "../store/issues.ts";
import { type ItemRow, itemsOfThread } from "../store/items.ts";
import { enqueue } from "../store/jobs.ts";
import { waitingItems } from "../store/waiting.ts";
import { applyVerdict, type Report } from "./apply-verdict.ts";
import type { Handler, Run } from "./context.ts";
import { openDesk } from "./desk.ts";
import { readShown, type Shown } from "./pages.ts";

/** A reply names this many items for one cause, and counts the rest. */
const MOST_NAMED = 20;
const MOST_LINES = 50;
const NOT_INTACT =
  "still held: someone edited this issue, so what you read may not be the real text. Airlock restores it: reload, read it, and give your verdict again once it has stood unchanged for `settle_seconds`";

interface Sitting {
  run: Run<"verdict">;
  tenant: Tenant;
  sender: Account;
  row: IssueRow | undefined;
  /** The items of the issue's thread. */
  items: ItemRow[];
  shown: Shown[];
  /** What appeared after this time may not have been read. */
  settled: number;
  /** Since then, the issue has shown someone else's words. */
  tampered: boolean;
  report: Report;
}

/** A label, a command or a closing in the quarantine repo: works out which items it covers, and says the rest. */
export const verdict: Handler<"verdict"> = async (run, tenant) => {
  const { number, sender, verdicts, how, at } = run.job.payload;
  const desk = await openDesk(run, tenant, run.job.key);
  const issue = await unless([404, 410], readShown(run, tenant, desk, number));
  if (!issue || (how === "closed" && !issue.row)) return;
  const { row, shown } = issue;
  const scope = run.store.read(tenant.name);
  const items = row ? await itemsOfThread(scope, row.key) : [];
  const settled = at - tenant.config.settings.settle_seconds * SECOND;
  // The signed time has whole seconds.
  const tampered = (await tamperedAt(scope, number)) >= settled + SECOND;
  const broken = items.some(
    (item) => item.state === "held" && wasPosted(row, item) && shown.every((one) => one.item.id !== item.id),
  );

  const trusted = mayGiveVerdict(tenant.config, sender);
  const causes = new Map<string, string[]>();
  const report: Report = (cause, ids = []) => void causes.set(cause, [...(causes.get(cause) ?? []), ...ids]);
  if (sender && trusted)
    await sit({ run, tenant, sender, row, items, shown, settled, tampered, report }, verdicts);
  else
    report(
      `Nothing was done: ${code(sender?.login ?? "ghost")} may not give verdicts. That takes a person under \`trusted_actors\` in trust.yml; contributors and bots cannot`,
    );

  const lines = [...causes].map(([cause, ids]) => {
    const more = ids.length > MOST_NAMED ? ` and ${ids.length - MOST_NAMED} more` : "";
    return `- ${ids.length > 0 ? `${ids.slice(0, MOST_NAMED).map(code).join(", ")}${more}: ` : ""}${cause}.`;
  });
  const reply = {
    number,
    text: lines.slice(0, MOST_LINES).join("\n"),
    removeLabel: how === "closed" ? null : how,
  };
  await run.store.write(tenant.name, async (tx) => {
    if (broken) await noteTampering(tx, number, run.now());
    // The issue may have been closed over items that are still held.
    if (row && (broken || how === "closed" || row.key.startsWith(ROLL_UP_PREFIX)))
      await rewrite(tx, row.key, run.now());
    // With nothing to say, it waits for the issue to close, and takes the label off only if it did not.
    const options = { urgent: trusted, delay: lines.length > 0 ? 0 : 5 * SECOND };
    if (lines.length > 0 || reply.removeLabel)
      await enqueue(tx, [job("reply", run.job.key, reply, options)], run.now());
  });
};

async function sit(sitting: Sitting, verdicts: Verdict[]): Promise<void> {
  const { run, tenant, sender, row, report } = sitting;
  const apply = (each: Verdict, ids: string[]) => applyVerdict({ run, tenant, sender, report }, each, ids);

  // A bulk discard is many commands with one reason, and one transaction.
  const alike = new Map<string, { each: Verdict; ids: string[] }>();
  for (const each of verdicts) {
    const { verb, item, argument } = each;
    if (item === undefined)
      await apply(
        each,
        row?.key.startsWith(ROLL_UP_PREFIX) ? await coverRollUp(sitting, row, each) : coverIssue(sitting),
      );
    else if (!/^[0-9a-f]{16}$/.test(item))
      report(
        `Nothing was done: write \`/${verb} ITEM\` with an item's id, or add the label \`airlock:${verb}\``,
      );
    else if (verb === "discard" || verb === "block" || isReleasable(sitting, verb, item))
      alike.set(`${verb} ${argument}`, {
        each,
        ids: [...(alike.get(`${verb} ${argument}`)?.ids ?? []), item],
      });
  }
  for (const { each, ids } of alike.values()) await apply(each, ids);
}

/** The items that the issue opened with, and those that had been shown for `settle_seconds`. */
function coverIssue(sitting: Sitting): string[] {
  const { run, tenant, sender, items, shown, settled, report } = sitting;
  const held = items.filter(({ state }) => state === "held");
  const last = items.findLast(({ state }) => state !== "superseded");
  // A run that was cut short may have done the work itself.
  const done = run.job.attempts > 1 && last?.resolved_by === reviewerName({ account: sender });
  if (held.length === 0 && run.job.payload.how !== "closed" && !done) {
    report(
      last
        ? `\`conflict\`: nothing here is held any more. The last item was already ${last.state}`
        : "Nothing was done: this issue shows no held item as Airlock wrote it",
    );
  }
  const late = `still held: it had been shown for less than ${tenant.config.settings.settle_seconds} seconds, so you may not have seen it. Read it, then give your verdict again, or use the command under it`;
  return held.flatMap((item) => {
    const fresh = shown.every((one) => one.item.id !== item.id || (one.at ?? 0) > settled);
    const doubt = whyUnseen(sitting, item) ?? (fresh && late);
    if (doubt) report(doubt, [item.id]);
    return doubt ? [] : item.id;
  });
}

/** Why the reviewer cannot be taken to have read this held item here, if there is a reason. */
function whyUnseen({ row, shown, tampered }: Sitting, held: ItemRow): string | undefined {
  if (shown.some(({ item }) => item.id === held.id)) return tampered ? NOT_INTACT : undefined;
  return wasPosted(row, held)
    ? NOT_INTACT
    : "still held: it is not shown here yet. Give your verdict again once it is";
}

function wasPosted(row: IssueRow | undefined, { page }: ItemRow): boolean {
  const { comments = {} } = JSON.parse(row?.written ?? "{}") as Partial<Written>;
  return page === FIRST_PAGE || (page !== null && page in comments);
}

async function coverRollUp(
  { run, tenant, report }: Sitting,
  row: IssueRow,
  { verb }: Verdict,
): Promise<string[]> {
  if (verb === "release" || verb === "trust") {
    report("Nothing was done: a roll-up shows no text, and only what was shown can be released");
    return [];
  }
  // The signed time has whole seconds.
  const which = { before: run.job.payload.at + SECOND, limit: Number.MAX_SAFE_INTEGER };
  return (await waitingItems(run.store.read(tenant.name), row.key.slice(ROLL_UP_PREFIX.length), which)).map(
    ({ id }) => id,
  );
}

/** Only what is shown can be released. Says why, if it is not. */
function isReleasable(sitting: Sitting, verb: Verdict["verb"], id: string): boolean {
  const item = sitting.items.find((each) => each.id === id);
  const doubt = item
    ? item.state === "held" && whyUnseen(sitting, item)
    : `\`not_found\` on this issue. \`/${verb}\` works where the item is shown`;
  if (doubt) sitting.report(doubt, [id]);
  return !doubt;
}
