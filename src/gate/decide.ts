import { withPossibleLabel } from "./changed-label.ts";
import { respell } from "./commands.ts";
import { buildEnvelope } from "./envelope.ts";
import { isClassifiers, isSurprise, knownPart, laneOf, noHistory } from "./history.ts";
import { judge } from "./judge.ts";
import { momentOf } from "./ledger.ts";
import { isUnderWay, type OrderState } from "./lifecycle.ts";
import { entry, sha256 } from "./names.ts";
import { promote } from "./promotion.ts";
import { HOUR, MINUTE } from "./time.ts";
import { configFor, mayGiveVerdict } from "./trust.ts";
import type { Action, Config } from "./types/config.ts";
import type { Actor, Decision, DropReason, OrderRequest, Fate, Release } from "./types/decision.ts";
import type { AirlockCommand, Delivery, Facts } from "./types/delivery.ts";
import type { History, OrderSummary } from "./types/history.ts";
import type { Evaluate, Fault } from "./types/rules.ts";
import { factsOf, hashOf } from "./versions.ts";
import { viewpointOf } from "./view.ts";

export const ORDERS_AN_HOUR = 20;
const REPEAT_WINDOW = 10 * MINUTE;

export interface Question {
  delivery: Delivery;
  config: Config;
  now: number;
  history?: History;
  release?: Release & {
    /** `.actor` as it was when the item was held. */
    actor?: Actor;
    /** The lane that the verdict names, which stands in for the rules. */
    lane?: string;
  };
}

/** A question that has passed the gate. */
interface Admitted extends Question {
  history: History;
  actor: Actor;
  /** The parts that need someone's word. */
  outside: string[];
  command: AirlockCommand | undefined;
}

type Choice = { rule: string | null; passed: number | null } & ({ action: Action } | { fault: Fault });
type Held = Extract<Fate, { disposition: "quarantined" }>;

/** The one place where a delivery's fate is decided. It rejects only if `evaluate` does. */
export async function decide(asked: Question, evaluate: Evaluate): Promise<Decision> {
  const { config, history = noHistory(), release } = asked;
  const delivery = respell(
    release ? withPossibleLabel(asked.delivery, config) : asked.delivery,
    config.routing,
  );
  const { drop, outside, trace, ...judged } = judge(delivery, config, history);
  const actor = release?.actor ?? judged.actor;

  const gated = (outcome: Fate): Decision => ({ actor, rule: null, trace, ...outcome });
  if (drop && !(release && drop === "ignored")) return gated(dropped(drop));
  const command = release ? undefined : commandOf(delivery, config);
  if (actor.trusted === false && !release && !command) return gated(held("untrusted_actor"));

  const question = { config, now: asked.now, release, delivery, history, actor, outside, command };
  const choice = command ? chooseBy(command, history) : await choose(question, evaluate);
  if (!choice) return gated(dropped("command"));
  const ruled = { actor, rule: choice.rule, trace: { ...trace, passed: choice.passed } };
  if ("fault" in choice)
    return { ...ruled, disposition: "faulted", reason: "rule_fault", fault: choice.fault };
  const nearMiss = await findNearMiss(question, choice.action, evaluate);
  return { ...ruled, ...(nearMiss ?? applyAction(question, choice.rule, choice.action)) };
}

function held(
  reason: Held["reason"],
  lane: string | null = null,
  more?: Pick<Held, "note" | "unsent">,
): Held {
  return { disposition: "quarantined", reason, lane, ...more };
}

function dropped(reason: DropReason): Fate {
  return { disposition: "dropped", reason };
}

/** Holds work that only a doubt keeps from its lane. It would otherwise be dropped for ever, unseen. */
async function findNearMiss(
  question: Admitted,
  action: Action,
  evaluate: Evaluate,
): Promise<Held | undefined> {
  const { delivery, config, history, release, outside } = question;
  if (release || laneFor(action, history)) return undefined;
  async function holdIfRouted(butFor: Partial<Admitted>, note: string) {
    const other = await choose({ ...question, ...butFor }, evaluate);
    const lane = "action" in other && laneFor(other.action, history);
    return lane ? held("rule_action", lane, { note }) : undefined;
  }

  const byLabel =
    delivery.possibleLabel &&
    (await holdIfRouted(
      { delivery: withPossibleLabel(delivery, config) },
      "It has a label that asks for an agent, but Airlock cannot tell who added that label",
    ));
  if (byLabel) return byLabel;
  if (!("drop" in action) || outside.length === 0) return undefined;
  const { actor } = judge(delivery, config, noHistory());
  return actor.author_trusted
    ? holdIfRouted({ actor }, "An account that is not trusted has changed it")
    : undefined;
}

/** What comes of the action that the rules or a command chose. */
function applyAction(question: Admitted, rule: string | null, action: Action): Fate {
  const { delivery, config, history, now, release, actor, command } = question;
  if ("drop" in action) return dropped("rule_action");
  const byDefaultAlone = actor.trusted === null && rule === null && !release?.lane;
  if ("quarantine" in action || byDefaultAlone) return held("rule_action");
  const lane = laneFor(action, history);
  if (!lane) return held("rule_action", null, { note: "No agent has had this thread, so none can continue" });
  if (!entry(config.settings.lanes, lane)) return held("rule_action");

  const request: OrderRequest = {
    id: sha256(`${delivery.source} ${delivery.fingerprint} ${lane} `).slice(0, 32),
    lane,
    rule,
    origins: [{ facts: factsOf(delivery), actor }],
    reviewer: null,
    at: momentOf(delivery.at, now),
    once: action.once ?? false,
    approve: command ? approvedBy(command) : action.approve,
  };
  const hold = holdIfChanged(question, request) ?? holdAtLimit(question, request);
  if (hold) return hold;
  const repeats = command ? command.verb === "approve" : !release && isRepeat(request, history, now);
  const wanted = repeats ? asRepeat(request) : request;
  return wanted ? { disposition: "routed", lane, request: wanted } : dropped("repeat");
}

/** Holds a request whose sender may have read another text than the one that would go. */
function holdIfChanged({ delivery, config, history, release, outside }: Admitted, request: OrderRequest) {
  const viewpoint = viewpointOf(delivery, config, history, request.lane);
  for (const text of release ? [] : delivery.texts) {
    const { doubt } = promote(text, knownPart(text, delivery, history), request, viewpoint);
    // What the sender read may be the version in quarantine.
    const isUnseen = !delivery.event && outside.includes(text.part) && isSurprise(text, history);
    if (doubt || isUnseen) return held("changed_during_review", request.lane, { note: doubt });
  }
  return undefined;
}

/** Holds a request during a pause, or past the cap on a thread's orders. */
function holdAtLimit({ config, history, now, release }: Admitted, request: OrderRequest) {
  if (config.settings.paused) return held("paused", request.lane, { unsent: request });
  // The cap ends loops between bots, so a person's release passes it.
  if (release?.by.startsWith("human:")) return undefined;
  const recent = history.orders.filter(({ at }) => at > now - HOUR);
  // Outsiders decide how much a classifier releases, so it may use only half.
  return recent.length >= ORDERS_AN_HOUR / (release ? 2 : 1) ? held("rate_limited", request.lane) : undefined;
}

/** What is left of a request that repeats one. Whether it has new comments to approve is known only once they are read. */
export function asRepeat(request: OrderRequest): OrderRequest | null {
  return request.approve ? { ...request, ifNew: true } : null;
}

/** The event's `/airlock` command, if its sender may use those. */
export function commandOf(
  { airlock, sender, source, thread }: Facts,
  config: Config,
): AirlockCommand | undefined {
  return airlock && mayGiveVerdict(configFor(config, thread), sender, source) ? airlock : undefined;
}

export function approvedBy({ verb, parts }: AirlockCommand): OrderRequest["approve"] {
  return verb === "approve" ? (parts ?? "thread") : [];
}

/** `approve` continues the thread's lane, and `retry` makes its last order again. Null if no order follows. */
function chooseBy({ verb }: AirlockCommand, history: History): Choice | null {
  const last = lastAsked(history.orders);
  const again = last && isUnderWay(last) ? null : (last?.lane ?? laneOf(history));
  const queue = { approve: laneOf(history), retry: again, cancel: null, unknown: null }[verb];
  return queue ? { rule: null, passed: null, action: { queue } } : null;
}

/** The order that `/airlock retry` is about: a classifier's only if there is no other. */
export function lastAsked(orders: OrderSummary[]): OrderSummary | undefined {
  return orders.findLast(({ byClassifier }) => !byClassifier) ?? orders.at(-1);
}

function laneFor(action: Action, history: History): string | null {
  return "queue" in action ? action.queue : "continue" in action ? laneOf(history) : null;
}

/** Equal for orders that ask for the same work. Saying the same thing again in a new comment adds nothing. */
export function workOf({ lane, origins }: OrderRequest): string {
  const said = origins.flatMap(({ facts }) => facts.texts.map((text) => `${hashOf(text)} ${text.headSha}`));
  return sha256(JSON.stringify([lane, origins[0].facts.subject.command, said.toSorted()])).slice(0, 32);
}

/** Whether the same was asked for minutes ago, and the thread has gained nothing for agents since. */
export function isRepeat(request: OrderRequest, { orders, parts }: History, now: number): boolean {
  const since = Math.max(now - REPEAT_WINDOW, parts.get("head")?.newsAt ?? 0);
  const isGood = (state: OrderState) => !["stopped", "cancelled", "failed"].includes(state);
  // A classifier's order waits behind outsiders' work, and is the classifier's to discard if it is stopped.
  const standsFor = ({ byClassifier, state }: OrderSummary) =>
    isGood(state) && (!byClassifier || state !== "waiting" || isClassifiers(request));
  return orders.some((order) => order.at >= since && standsFor(order) && order.work === workOf(request));
}

async function choose(
  { delivery, config, release, history, actor }: Admitted,
  evaluate: Evaluate,
): Promise<Choice> {
  if (release?.lane) return { rule: null, passed: null, action: { queue: release.lane } };
  const { rules, default_action } = config.routing;
  const envelope = buildEnvelope(
    delivery,
    actor,
    release ? { by: release.by, at: release.at } : null,
    laneOf(history),
  );
  const result = await evaluate(config.routing, envelope);
  const rule = "fault" in result ? result.fault.rule : result.matched;
  const passed = rule === null ? rules.length : rules.findIndex(({ id }) => id === rule);
  if ("fault" in result) return { rule, passed, fault: result.fault };
  return {
    rule,
    passed,
    action: rule === null ? default_action : (rules[passed]?.action ?? { quarantine: true }),
  };
}
