import { code } from "../gate/markdown.ts";
import { SECOND } from "../gate/time.ts";
import { mayGiveVerdict } from "../gate/trust.ts";
import type { Account } from "../gate/types/delivery.ts";
import { unless } from "../github/client.ts";
import { job, ROLL_UP_PREFIX } from "../intake/effects.ts";
import { rewrite } from "../intake/steer.ts";
import type { Tenant } from "../intake/tenants.ts";
import type { Verdict } from "../quarantine/verdicts.ts";
import type { IssueRow } from "../store/issues.ts";
import { itemsOfThread } from "../store/items.ts";
import { enqueue } from "../store/jobs.ts";
import { waitingItems } from "../store/waiting.ts";
import { applyVerdict, type Report } from "./apply-verdict.ts";
import type { Handler, Run } from "./context.ts";
import { openDesk } from "./desk.ts";
import { readShown, type Shown } from "./pages.ts";

/** A reply names this many items for one cause, and counts the rest. */
const MOST_NAMED = 20;
const NOT_INTACT = "not shown here as Airlock wrote it. The issue is being put right: read it again";

interface Sitting {
  run: Run<"verdict">;
  tenant: Tenant;
  sender: Account;
  row: IssueRow | undefined;
  shown: Shown[];
  report: Report;
}

/** A label, a command or a closing in the quarantine repo: works out which items it covers, and says the rest. */
export const verdict: Handler<"verdict"> = async (run, tenant) => {
  const { number, sender, verdicts, how } = run.job.payload;
  const issue = await unless([404, 410], readShown(run, await openDesk(run, tenant, run.job.key), number));
  if (!issue || (how === "closed" && !issue.row)) return;
  const { row, shown } = issue;

  const trusted = mayGiveVerdict(tenant.config, sender);
  const causes = new Map<string, string[]>();
  const report: Report = (cause, ids = []) => void causes.set(cause, [...(causes.get(cause) ?? []), ...ids]);
  if (sender && trusted) await sit({ run, tenant, sender, row, shown, report }, verdicts);
  else
    report(
      `Nothing was done: ${code(sender?.login ?? "ghost")} may not give verdicts. That takes a person under \`trusted_actors\` in trust.yml; contributors and bots cannot`,
    );

  const lines = [...causes].map(([cause, ids]) => {
    const more = ids.length > MOST_NAMED ? ` and ${ids.length - MOST_NAMED} more` : "";
    return `- ${ids.length > 0 ? `${ids.slice(0, MOST_NAMED).map(code).join(", ")}${more}: ` : ""}${cause}.`;
  });
  const reply = { number, text: lines.slice(0, 100).join("\n"), removeLabel: how === "closed" ? null : how };
  await run.store.write(tenant.name, async (tx) => {
    if (lines.length > 0)
      await enqueue(tx, [job("reply", run.job.key, reply, { urgent: trusted })], run.now());
    // The issue may have been tampered with, or closed over items that are still held.
    if (row && (lines.length > 0 || how === "closed" || row.key.startsWith(ROLL_UP_PREFIX)))
      await rewrite(tx, row.key, run.now());
  });
};

async function sit(sitting: Sitting, verdicts: Verdict[]): Promise<void> {
  const { run, tenant, sender, row, shown, report } = sitting;
  const apply = (each: Verdict, ids: string[]) => applyVerdict({ run, tenant, sender, report }, each, ids);

  // A bulk discard is many commands with one reason, and one transaction.
  const alike = new Map<string, { each: Verdict; ids: string[] }>();
  for (const each of verdicts) {
    const { verb, item, argument } = each;
    if (item === undefined)
      await apply(
        each,
        await (row?.key.startsWith(ROLL_UP_PREFIX) ? coverRollUp(sitting, row, each) : coverIssue(sitting)),
      );
    else if (!/^[0-9a-f]{16}$/.test(item))
      report(
        `Nothing was done: write \`/${verb} ITEM\` with an item's id, or add the label \`airlock:${verb}\``,
      );
    else if ((verb === "release" || verb === "trust") && !shown.some((one) => one.item.id === item))
      await refuseUnshown(sitting, each, item);
    else
      alike.set(`${verb} ${argument}`, {
        each,
        ids: [...(alike.get(`${verb} ${argument}`)?.ids ?? []), item],
      });
  }
  for (const { each, ids } of alike.values()) await apply(each, ids);
}

/** The items that the issue opened with, and those that had been shown for `settle_seconds`. */
async function coverIssue({ run, tenant, row, shown, report }: Sitting): Promise<string[]> {
  const { at, how } = run.job.payload;
  const rows = row ? await itemsOfThread(run.store.read(tenant.name), row.key) : [];
  const held = rows.filter(({ state }) => state === "held");
  if (held.length === 0 && how !== "closed") {
    const last = rows.findLast(({ state }) => state !== "superseded");
    report(
      last
        ? `\`conflict\`: nothing here is held any more. The last item was already ${last.state}`
        : "Nothing was done: this issue shows no held item with an intact record",
    );
  }
  const settled = at - tenant.config.settings.settle_seconds * SECOND;
  return held.flatMap(({ id, page }) => {
    const found = shown.find(({ item }) => item.id === id);
    if (found && (found.at ?? 0) <= settled) return id;
    report(
      found || page === null
        ? "still held, as it appeared too late for this verdict. Read it, then give your verdict again"
        : `still held: ${NOT_INTACT}`,
      [id],
    );
    return [];
  });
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

async function refuseUnshown(
  { run, tenant, row, report }: Sitting,
  { verb }: Verdict,
  id: string,
): Promise<void> {
  const rows = row ? await itemsOfThread(run.store.read(tenant.name), row.key) : [];
  const state = rows.find((item) => item.id === id)?.state;
  if (state === "held") report(`still held: ${NOT_INTACT}`, [id]);
  else
    report(
      state
        ? `\`conflict\`: it was already ${state}`
        : `\`not_found\` on this issue. \`/${verb}\` works where the item is shown`,
      [id],
    );
}
