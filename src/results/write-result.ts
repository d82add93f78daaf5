import { putLabels } from "../autolabel/add-labels.ts";
import { Later, Paced } from "../gate/errors.ts";
import { bareName, entry } from "../gate/names.ts";
import { followName, trackerOfRepo } from "../gate/renames.ts";
import {
  allowedLabels,
  baseFor,
  type Handed,
  type Refused,
  type Result,
  takesResults,
  whyNotThere,
} from "../gate/result.ts";
import { DAY, MINUTE } from "../gate/time.ts";
import { postAnswer } from "../github/answers.ts";
import { unless } from "../github/client.ts";
import { TooCostly } from "../sandbox/text-pool.ts";
import { findOrder } from "../store/orders.ts";
import type { Handler, Run } from "../tenants/job-run.ts";
import type { Tenant } from "../tenants/tenants.ts";
import { type Budgeted, budgetedClient, waitForBudget } from "../tenants/budget.ts";
import { locateThread } from "../threads/locate-thread.ts";
import { moveOrder } from "../threads/progress.ts";
import { fetchArtifact } from "./fetch-artifact.ts";
import { openPull } from "./open-pull.ts";
import { readArtifact } from "./read-result.ts";

type Needed = Budgeted | "bot" | "offload" | "send";
type Order = NonNullable<Awaited<ReturnType<typeof findOrder>>>;

/** A result is given up after this long, and not for the first errors after a pause or an outage of ours. */
const TROUBLE = { longest: DAY, fewestAttempts: 8 };

/** Writes what an agent handed back. Each part is noted as soon as it is written, and looked for after a crash. */
export const writeResult: Handler<"result", Needed> = async (run, tenant) => {
  const { store, job, now } = run;
  const order = await findOrder(store.read(tenant.name), { id: job.payload.order });
  if (order?.progress.result?.done !== false) return;
  if (tenant.config.settings.paused) throw new Paced("Airlock is paused", now() + MINUTE);

  /** Tells whether to go on: a maintainer can cancel between two parts. */
  function note(news: Partial<Result>): Promise<boolean> {
    return store.write(tenant.name, async (tx) => {
      await run.keepLease(tx);
      const stored = (await findOrder(tx, { id: job.payload.order }))?.progress.result;
      const result = { done: false, ...stored, ...news };
      await moveOrder(tx, tenant.config, job.payload.order, { result });
      return !result.done;
    });
  }
  const refusal = await writeParts(run, tenant, order, note).catch((error: unknown): Refused => {
    if (error instanceof TooCostly) return { refused: "too_large" };
    if (
      error instanceof Later ||
      job.attempts < TROUBLE.fewestAttempts ||
      now() < job.createdAt + TROUBLE.longest
    )
      throw error;
    return { refused: "gave_up" };
  });
  await note({ done: true, ...refusal });
};

async function writeParts(
  run: Run<"result", Needed>,
  tenant: Tenant,
  { id, lane: name, thread, progress }: Order,
  note: (news: Partial<Result>) => Promise<boolean>,
): Promise<Refused | undefined> {
  const { job, bot } = run;
  const { login: owner, config } = tenant;
  const { target, result, cancelling, run: started } = progress;
  const lane = entry(config.settings.lanes, name);
  if (cancelling) return { refused: "cancelled" };
  if (!target || !takesResults(lane)) return { refused: "not_taken" };
  const { outputs } = lane;
  const { subject } = target;

  await waitForBudget(run, tenant);
  const client = await budgetedClient(run, tenant);
  const offload = run.offload(tenant.name, thread, "orders");
  let handed: Handed | Refused = job.payload.handed ?? {};
  if (started) {
    const zip = await fetchArtifact(client, run.send, owner, {
      ...started,
      repo: followName(config, started.repo),
    });
    handed = typeof zip === "string" ? await offload(readArtifact, zip) : zip;
  }
  if ("refused" in handed) return handed;

  const found = await locateThread(client, tenant, thread, subject);
  const refused = whyNotThere(target, found, config);
  if (refused || !found) return { refused: refused ?? "moved" };
  const place = { client, bot, owner, repo: bareName(found.repo) };
  const { answer, labels, patch } = handed;

  const writeAnswer = async (given: NonNullable<typeof answer>): Promise<Result["answer"]> => {
    if (!outputs.comment) return { refused: "not_taken" };
    if ("refused" in given) return given;
    // It may have been posted after the backup that the store came from.
    const part = await postAnswer(place, subject, {
      ...given,
      order: id,
      lane: name,
      triedSince: progress.askedAt ?? 0,
    });
    return part ? { part } : { refused: "github" };
  };
  const writeLabels = async (given: NonNullable<typeof labels>): Promise<Result["labels"]> => {
    if ("refused" in given) return { added: 0, ...given };
    const { labels: allowed, refused: why } = allowedLabels(given.names, outputs, target);
    const isAdded = allowed.length === 0 || (await putLabels(place, subject.number, allowed));
    return isAdded ? { added: allowed.length, refused: why } : { added: 0, refused: "github" };
  };
  const writePull = async (given: NonNullable<typeof patch>): Promise<Result["pull"]> => {
    const isMirror = trackerOfRepo(config, place.repo) !== null;
    const on = baseFor(target, outputs, isMirror);
    if ("refused" in on) return on;
    if ("refused" in given) return given;
    const draft = {
      order: id,
      lane: name,
      issue: subject.number,
      sha: on.sha,
      base: found.base,
      files: given.files,
    };
    return (await unless([403, 404, 409, 422], openPull(place, offload, draft))) ?? { refused: "github" };
  };

  let isWanted = await note({});
  if (isWanted && answer && !result?.answer) isWanted = await note({ answer: await writeAnswer(answer) });
  if (isWanted && labels && !result?.labels) isWanted = await note({ labels: await writeLabels(labels) });
  if (isWanted && patch && !result?.pull) await note({ pull: await writePull(patch) });
  return undefined;
}
