import { commandOf } from "./decide.ts";
import type { Hold } from "./holds.ts";
import { judge } from "./judge.ts";
import { isPersons } from "./ledger.ts";
import { entry } from "./names.ts";
import { approveComments, promote, type Promotion } from "./promotion.ts";
import { SECOND } from "./time.ts";
import { configFor, mayGiveVerdict, reachOf } from "./trust.ts";
import type { Config } from "./types/config.ts";
import type { Asking, OrderRequest, Origin } from "./types/decision.ts";
import type { Facts, Text, Thread } from "./types/delivery.ts";
import type { History } from "./types/history.ts";
import type { Clean } from "./types/ports.ts";
import type { Approval } from "./types/verdict.ts";
import { hashOf, ownText } from "./versions.ts";
import {
  type Access,
  accessTo,
  type Reader,
  view,
  type View,
  type Viewpoint,
  viewpointOf,
  type WithheldPart,
} from "./view.ts";

// Webhooks come late and configs change, so each attempt to send an order asks again whether it may leave.

export type StopReason =
  | "blocked"
  | "unwatched_repo"
  | "closed"
  | "cancelled"
  | "deleted"
  | "discarded"
  | "minimised"
  | "privacy_gate"
  | "repeat";

/** A part that the order was asked for, as it is now. */
interface Asked extends Promotion {
  origin: Origin;
  /** As it was when the order was asked for. */
  text: Text;
  part: Text;
}

/** With `revoke`, what the request approved no longer counts. */
type Objection = Pick<Hold, "reason" | "note"> & { revoke?: true };

export type Clearance =
  /** Nobody needs to look at it again. `unchanged` is the thread of a request that approved nothing new. */
  | { dropped: StopReason; unchanged?: View }
  | { held: Objection; parts: Asked[] }
  /** `approvals` are new to the ledger. `comments` are those that it approves beside its own parts. */
  | { view: View; approvals: Approval[]; parts: Asked[]; comments: Text[] };

interface Departure {
  request: OrderRequest;
  config: Config;
  history: History;
  /** Null if the source no longer has it. */
  thread: Thread | null;
  reader: Reader;
}

/** Why nobody wants the order any more. Its repo is judged by the name and the visibility that it has now. */
function whyVoid({ origins, at }: OrderRequest, config: Config, history: History, thread: Thread) {
  const [{ facts }] = origins;
  const drops = origins.map((origin) => judge(asNow(origin.facts, thread), config, history).drop);
  if (drops.includes("unwatched_repo")) return "unwatched_repo";
  if (drops.every((drop) => drop === "blocked")) return "blocked";
  if (at < (history.parts.get("head")?.cancelledAt ?? 0)) return "cancelled";
  const endings = thread.endings.filter(({ by }) =>
    mayGiveVerdict(configFor(config, facts.thread), by, facts.source),
  );
  // The event that ends a thread can itself be routed.
  const isLate = !facts.ends && (history.parts.get("head")?.endedAt ?? -1) >= at;
  return isLate || endings.some((ending) => ending.at > at + (facts.ends ? SECOND : 0))
    ? "closed"
    : undefined;
}

function asNow(facts: Facts, { repo, private: isPrivate }: Thread): Facts {
  return { ...facts, subject: { ...facts.subject, repo }, private: isPrivate };
}

export async function clearOrder(departure: Departure, clean: Clean): Promise<Clearance> {
  const { request, config, history, thread, reader } = departure;
  const [{ facts }] = request.origins;
  const dropped = thread && whyVoid(request, config, history, thread);
  if (dropped || !thread) return { dropped: dropped ?? "deleted" };

  const before = { ...viewpointOf(facts, config, history), reader };
  const { asked, comments, approvals } = approvalsOf(request, thread, history, before);
  const given = [...approvals, ...asked.flatMap(({ pass }) => pass ?? [])];
  const after = { ...before, approvals: [...history.approvals, ...given] };

  const judged = asked.map((each) => ({ ...each, access: accessTo(each.part, after) }));
  const gone = judged.flatMap(({ part, access }) => {
    const why = whyGone(access, request);
    return why ? { part, why } : [];
  });
  const parts = judged.filter(({ part }) => gone.every((each) => each.part !== part));
  const isOwn = ({ origin, text }: Asked) => text === ownText(origin.facts) || ownText(origin.facts).deleted;
  if (gone.some(({ part }) => part.part === "head") || !parts.some(isOwn))
    return { dropped: gone[0]?.why ?? "deleted" };

  // The reviewer is shown what was asked for, and whatever else of it needs their word.
  const toReview = parts.filter((each) => isOwn(each) || !("trusted" in each.access && each.access.trusted));
  const objection = objectionTo(departure, thread);
  if (objection) return { held: objection, parts: toReview };
  const seen = await view({ ...after, thread }, clean);
  const refusals = parts.flatMap((each) => {
    const result = seen.parts.find(({ id }) => id === each.part.part);
    return result && "reason" in result ? { each, result } : [];
  });
  // An outsider must not stop an order by a comment that merely goes along with it.
  const isNeeded = ({ origin, text }: Asked) =>
    text.part === "head" || (origin.actor.trusted && text.author?.login === origin.actor.sender);
  const refusal = refusals.find(({ each }) => isNeeded(each) || refusals.length === parts.length);
  if (refusal) return { held: explain(refusal.result, refusal.each), parts: toReview };
  const leaving = parts.filter((part) => refusals.every(({ each }) => each !== part));
  if (request.ifNew && approvals.length === 0) return { dropped: "repeat", unchanged: seen };
  return { view: seen, approvals, parts: leaving, comments };
}

/** The parts that a request is about as they are now, and all that it approves. */
export function approvalsOf(request: Asking, thread: Thread, history: History, viewpoint: Viewpoint) {
  const present = new Map(thread.parts.map((part) => [part.part, part]));
  const asked = request.origins.flatMap((origin) =>
    origin.facts.texts.flatMap((text): Asked | [] => {
      const part = !text.deleted && present.get(text.part);
      return part ? { origin, text, part, ...promote(text, part, request, viewpoint) } : [];
    }),
  );
  const comments = approveComments(request, thread, history, viewpoint);
  const approvals = [...asked, ...comments].flatMap(({ approval }) => approval ?? []);
  return { asked, comments: comments.map(({ part }) => part), approvals };
}

/** Why a part is no longer wanted. If its discard came before a trusted sender's request, they must hear of it. */
function whyGone(access: Access, { at, reviewer, origins }: OrderRequest): StopReason | undefined {
  if (!("withheld" in access)) return undefined;
  const { withheld, verdict } = access;
  if (withheld === "blocked" || withheld === "minimised") return withheld;
  if (withheld !== "discarded" || !verdict || !isPersons(verdict)) return undefined;
  return verdict.at < at && !reviewer && origins[0].actor.sender_trusted ? undefined : withheld;
}

function objectionTo({ request, config, history }: Departure, thread: Thread): Objection | undefined {
  const { lane, reviewer, origins } = request;
  const [{ facts }] = origins;
  const lost = (who: string) =>
    ({ reason: "untrusted_actor", note: `${who} before the order could leave`, revoke: true }) as const;
  if (reviewer) {
    const may =
      "account" in reviewer
        ? mayGiveVerdict(configFor(config, facts.thread), reviewer.account)
        : reachOf(config, reviewer)?.includes(lane);
    if (!may) return lost("Whoever released it lost the right to");
  } else {
    // Edits are the view's to judge. This is about the sender alone.
    const now = judge(asNow(facts, thread), config, { ...history, parts: new Map() });
    if (
      now.drop ||
      (facts.airlock && request.rule === null ? !commandOf(facts, config) : now.actor.trusted === false)
    )
      return lost("Its sender or its author stopped being trusted");
  }
  if (!entry(config.settings.lanes, lane))
    return { reason: "rule_action", note: "Its lane was removed before the order could leave" };
  return config.settings.paused ? { reason: "paused" } : undefined;
}

function explain({ reason, why }: WithheldPart, { text, part, doubt }: Asked): Objection {
  const held = (note: string) => ({ reason: "rule_action", note }) as const;
  if (reason === "private")
    return held("It is private text, and the lane's repo is public without `allow_public: true`");
  if (reason === "unchecked") return held(`Airlock cannot check it for hidden text: ${why}`);
  const moved = (text.headSha ?? part.headSha) !== part.headSha || (text.base ?? part.base) !== part.base;
  if (doubt || moved || hashOf(text) !== hashOf(part))
    return { reason: "changed_during_review", note: doubt ?? "this has changed since you asked for it" };
  if (reason === "discarded") return held("A maintainer has discarded this text");
  return {
    reason: "untrusted_actor",
    note: "An outsider wrote or changed it, and nobody approved this version",
  };
}
