import { attentionFor } from "../gate/attention.ts";
import { workOf } from "../gate/decide.ts";
import { MOST_COMMENTS } from "../gate/fit-order.ts";
import { heldItems, isClassifiers, UNSEEN } from "../gate/history.ts";
import { type Hold, holdText, summarise } from "../gate/holds.ts";
import type { Resolution } from "../gate/lifecycle.ts";
import { entry, fold, sha256 } from "../gate/names.ts";
import { askerOf } from "../gate/receipt.ts";
import type { Settings } from "../gate/types/config.ts";
import type { Asking, OrderRequest } from "../gate/types/decision.ts";
import type { Facts, Text } from "../gate/types/delivery.ts";
import type { Attention, Seen } from "../gate/types/history.ts";
import type { Approval } from "../gate/types/verdict.ts";
import { factsWithoutWords, mapFacts } from "../gate/versions.ts";
import { SOURCE_TYPES } from "../sources/source-types.ts";
import { claim, FOR_EVER } from "../store/claims.ts";
import { insertItems, raiseItems, resolveItems } from "../store/items.ts";
import { dispatchJob, job, syncJob } from "../store/job-kinds.ts";
import type { NewJob } from "../store/jobs.ts";
import { insertOrder } from "../store/orders.ts";
import { saveApprovals, saveSighting } from "../store/threads.ts";
import type { ThreadChange } from "./change-threads.ts";
import { report } from "./progress.ts";

// The few things that can happen to a thread. Each writes to the store, and to the thread in memory.

/** Lets a burst share one look at who is waiting for an issue. */
const ADMIT_DELAY = 50;
export const SUPERSEDED: Resolution = { event: "supersede", by: "airlock", detail: null };

export function setSeen(change: ThreadChange, thread: string, part: string, seen: Seen): Promise<void> {
  change.thread(thread).parts.set(part, seen);
  return saveSighting(change.tx, thread, part, seen);
}

/** Notes something of the thread as a whole. */
export function noteOnHead(change: ThreadChange, thread: string, news: Partial<Seen>): Promise<void> {
  const head = change.thread(thread).parts.get("head") ?? UNSEEN;
  return setSeen(change, thread, "head", { ...head, ...news });
}

/** The thread has gained text for agents. Its comments are noted by id, so that no flood can push them out of reach. */
export function noteNews(
  change: ThreadChange,
  thread: string,
  texts: Text[],
  at = change.now,
): Promise<void> {
  const { nodes: known = [], newsAt = 0 } = change.thread(thread).parts.get("head") ?? {};
  const nodes = [...new Set([...known, ...texts.flatMap(({ node }) => node ?? [])])].slice(-MOST_COMMENTS);
  return noteOnHead(change, thread, { newsAt: Math.max(newsAt, at), nodes });
}

export function addApprovals(change: ThreadChange, thread: string, approvals: Approval[]): Promise<void> {
  change.thread(thread).approvals.push(...approvals);
  const entries = approvals.map((approval) => ({ thread, approval }));
  return saveApprovals(change.tx, entries);
}

/** Holds the text if it is news to a reviewer, and tells whether it was. `order` is the id of a stopped one. */
export async function hold(change: ThreadChange, facts: Facts, text: Text, why: Hold, order?: string) {
  const thread = change.thread(facts.thread);
  const { item, replaced } = holdText(
    text,
    facts,
    why.unsent ? { ...why, unsent: toStored(why.unsent) } : why,
    thread,
    order,
  );
  const { part } = text;
  const { issue } = thread;
  const attention = attentionFor({
    facts,
    part,
    hold: why,
    stopped: !!order,
    replaced,
    history: thread,
    issue,
  });
  await endItems(change, replaced, SUPERSEDED);

  // Someone is waiting to hear, so theirs does not queue behind outsiders.
  const hasFailed = why.actor.sender_trusted === true && (!!order || why.reason === "rule_fault");
  const isAnswer = why.reason === "changed_during_review" || hasFailed;
  const isShown = isAnswer || issue === "open" || attention !== "none";
  const waiting = isShown && !isAnswer ? outsiderOf(facts, why) : null;
  const showing = isAnswer
    ? syncJob(thread.key, { priority: "answer" })
    : job("admit", "", null, { delay: ADMIT_DELAY });

  if (!item) {
    // Webhooks come in any order, so a lesser event may have brought the text first.
    const quiet = heldItems(thread, part).filter((each) => each.attention === "none");
    if (quiet.length === 0 || attention === "none" || attention === "answer") return false;
    await insertItems(change.tx, change.items.splice(0));
    for (const each of quiet) each.attention = "issue";
    const ids = quiet.map(({ id }) => id);
    await raiseItems(change.tx, ids, "issue", waiting);
    change.jobs.push(showing, ...ringJobs(change.tenant.config.settings, attention));
    return false;
  }
  thread.items.push(summarise(item, attention));
  change.items.push({ item, attention, waiting });
  change.jobs.push(...ringJobs(change.tenant.config.settings, attention));
  if (isShown) change.jobs.push(showing);
  return true;
}

/** Moves those of the items to which the event can still happen, and returns their ids. */
export async function endItems(change: ThreadChange, items: { id: string }[], resolution: Resolution) {
  if (items.length === 0) return [];
  const { tx, jobs, resolved } = change;
  const { by, event } = resolution;
  // Discards come by the hundred, and nobody waits for their issues to close.
  const isAwaited = by.startsWith("human:") && (event === "release" || event === "promote");
  const byId = new Map(items.map((item) => [item.id, item]));
  await insertItems(tx, change.items.splice(0));
  const won = await resolveItems(tx, [...byId.keys()], resolution);
  for (const { id, thread, page, state } of won) {
    Object.assign(byId.get(id) ?? {}, { state });
    resolved.push({ state, by });
    if (page !== null) jobs.push(syncJob(thread, { priority: isAwaited ? "awaited" : "cleanup" }));
  }
  return won.map(({ id }) => id);
}

/** The claim by which a rule with `once` makes one order for a thread and a lane. */
export function onceKey({ origins, lane }: OrderRequest): string {
  return `once:${sha256(`${origins[0].facts.thread} ${lane}`).slice(0, 32)}`;
}

/** Takes the request's `once`, and tells whether an earlier order had it. */
export async function isSpent({ tx }: ThreadChange, request: OrderRequest): Promise<boolean> {
  return request.once === true && !(await claim(tx, [onceKey(request)], FOR_EVER));
}

export async function placeOrder({ tx, tenant, now, thread, jobs }: ThreadChange, request: OrderRequest) {
  const { id, lane, origins } = request;
  const [{ facts }] = origins;
  const [work, byClassifier] = [workOf(request), Number(isClassifiers(request))];
  thread(facts.thread).orders.push({ id, lane, at: now, work, state: "waiting", run: null, byClassifier });
  const dispatch = dispatchJob(id, lane, entry(tenant.config.settings.lanes, lane));
  // Outsiders can have a classifier release as much as they write.
  jobs.push(byClassifier ? { ...dispatch, priority: "awaited" } : dispatch);
  await insertOrder(tx, toStored(request), tenant.config.sha);
  await report(tx, tenant.config, { asker: askerOf(request, lane), lane, state: "waiting" });
}

/** Where the thread can be read when its time comes, a request holds none of its text until then. */
export function toStored<R extends Asking>(request: R): R {
  const isLive = SOURCE_TYPES[request.origins[0].facts.type].thread === "live";
  return isLive ? mapFacts(request, factsWithoutWords) : request;
}

/** Whose cap the item counts against. Trusted people have none. */
function outsiderOf({ source, sender }: Facts, { actor }: Hold): string {
  return actor.sender_trusted ? "" : `${source}:${fold(sender?.login ?? "")}`;
}

/** A classifier hears of every item, and people only of those that get an issue. */
function ringJobs({ classifiers, notify }: Settings, attention: Attention): NewJob[] {
  const bells = Object.keys(classifiers).filter((name) => classifiers[name]?.doorbell);
  return [
    ...bells.map((classifier) => job("ring", `classifier:${classifier}`, { classifier })),
    ...(attention === "none" ? [] : notify).map((_, notifier) =>
      job("ring", `notifier:${notifier}`, { notifier }),
    ),
  ];
}
