import { anchorOf } from "../gate/commands.ts";
import { bareName, entry } from "../gate/names.ts";
import { type Asker, BECAUSE, type Progress, type Refusal } from "../gate/receipt.ts";
import { describeRefusals, refusalsOf } from "../gate/result.ts";
import { HOLD_REASONS } from "../gate/types/decision.ts";
import { code } from "../text/inert.ts";
import { count } from "../text/shorten.ts";

const OPENING = "the opening post";
const BY_LINK = "If a comment is very new, was edited or is folded away, put its link after the command.";
const ORDINALS = ["1st", "2nd", "3rd"];

const REFUSALS: Record<Refusal, string> = {
  not_allowed: "Only a maintainer can use `/airlock` commands.",
  unknown: "The commands are `/airlock approve`, `/airlock retry` and `/airlock cancel`.",
  no_order: "There is no earlier run to repeat. Ask for an agent with a label or a command.",
  under_way: "The agent is still at work. `/airlock cancel` stops it.",
  too_late:
    "Nothing is waiting from before this command, and there is no run from then that Airlock can stop.",
  nothing_new:
    "There was nothing new that it could approve. Write `/airlock approve` alone, or with links to comments after it.",
};

/**
 * What a maintainer reads of their request. Unless `isPrivate`, it has only fixed phrases, the lane's name, counts,
 * and links within the thread's own repo.
 */
export function renderReceipt(progress: Progress & { asker: Asker }, isPrivate: boolean): string {
  const { asker, run, state, trouble } = progress;
  const isNear = run && (isPrivate || run.repo === bareName(asker.subject.repo ?? ""));
  const farRun =
    run && state === "failed" ? " `airlock explain` on this thread's address links to the run." : "";
  return [
    `${headline(progress)}${isNear ? ` [See the run](${run.url}).` : farRun}`,
    isPrivate && trouble && trouble.detail !== trouble.phrase && `The last error: ${code(trouble.detail)}`,
    ...describeResult(progress),
    ...describeContents(progress),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function headline({
  state,
  lane,
  why,
  trouble,
  approved = 0,
  run,
  cancelling,
  target,
  result,
}: Progress): string {
  const agent = `the ${code(lane ?? "")} agent`;
  if (cancelling && run) return `**Cancelling** the run of ${agent}.`;
  switch (state) {
    case "waiting":
      return trouble
        ? `**Not sent yet** to ${agent}: ${trouble.phrase}. Airlock keeps trying, and \`airlock doctor\` checks the lane. \`/airlock cancel\` gives up.`
        : `**On its way** to ${agent}.`;
    case "sent":
      return `**Sent** to ${agent}.${cancelling ? " It had left before it could be cancelled." : ""}`;
    case "running":
      return `**Running:** ${agent} is at work. \`/airlock cancel\` stops it.`;
    case "succeeded":
      if (result && !result.done)
        return `**Nearly done:** ${agent} has finished, and Airlock has yet to write its result.`;
      return refusalsOf(result).length > 0
        ? `**Incomplete:** ${agent} has finished, but Airlock did not write all of its result. \`/airlock retry\` starts it again.`
        : `**Done:** ${agent} has finished.`;
    case "failed":
      return `**Failed:** ${run ? "the run of " : ""}${agent} did not succeed. \`/airlock retry\` starts it again.`;
    case "cancelled":
      if (lane === null) return "**Cancelled:** the request that was held will not be sent.";
      return `**Cancelled:** ${run ? `the run of ${agent} was stopped` : `nothing more goes to ${agent}${target ? ", and Airlock takes no result from it" : ""}`}. \`/airlock retry\` starts it again.`;
    case "held":
    case "stopped": {
      const isHeld = HOLD_REASONS.some((reason) => reason === why);
      const next = isHeld
        ? " It was put in the quarantine repo, where a maintainer can release it."
        : why === "repeat"
          ? " `/airlock retry` runs it again."
          : "";
      return `**Not sent,** because ${entry(BECAUSE, why ?? "")}.${next}`;
    }
    case "approved":
      return `**Approved:** ${count(approved, "text")} from outside. Agents get ${approved === 1 ? "it" : "them"} from now on.`;
    case "refused":
      return `**Nothing was done.** ${entry(REFUSALS, why ?? "")}`;
  }
}

/** Without the thread's address, nothing is linked. */
function describeResult({ result, asker: { subject } }: Progress & { asker: Asker }): string[] {
  if (!result) return [];
  const { url, type } = subject;
  const { answer, pull, labels } = result;
  const written = [
    answer && "part" in answer && linkTo("an answer", url, anchorOf(answer.part, type)),
    pull &&
      "number" in pull &&
      linkTo("a draft pull request", url && url.replace(/issues\/\d+$/, "pull"), `/${pull.number}`),
    labels?.added && count(labels.added, "label"),
  ].filter((each) => typeof each === "string");
  const refusals = describeRefusals(result);
  if (written.length > 0) return [`It left ${new Intl.ListFormat("en-GB").format(written)}.`, ...refusals];
  return result.done && refusals.length === 0 ? ["It left no answer, patch or label."] : refusals;
}

function describeContents({ contents, asker: { subject }, lane }: Progress & { asker: Asker }): string[] {
  if (!contents) return [];
  const { given, opening, unreviewed, newest, others } = contents;
  const went = [given?.opening && OPENING, given?.comments && count(given.comments, "comment")];
  const link = (name: string, part: string) => linkTo(name, subject.url, anchorOf(part, subject.type));
  const links = newest.map((part, index) => link(ORDINALS[index] ?? `${index + 1}th`, part)).join(", ");
  const comments =
    unreviewed === 1
      ? link("1 comment", newest[0] ?? "")
      : `${unreviewed} comments (${unreviewed > newest.length ? `the newest ${newest.length}: ` : ""}${links})`;
  const left = [opening && OPENING, unreviewed > 0 && comments].filter(Boolean).join(" and ");
  const them = Number(opening) + unreviewed === 1 ? "it" : "them";
  const lines = [
    given &&
      `The agent was given ${went.filter(Boolean).join(" and ")}.${given.cut ? " The thread was too long to give whole." : ""}`,
    left !== "" &&
      `**Left out:** ${left}, which nobody has approved. To ${lane === null ? "approve" : "send"} ${them}, read ${them} and comment \`/airlock approve\`.${unreviewed > 0 ? ` ${BY_LINK}` : ""}`,
    others > 0 && `${count(others, "comment")} stayed out as hidden, discarded, blocked or too long.`,
  ];
  return lines.filter((line) => typeof line === "string");
}

function linkTo(name: string, url: string | null, rest: string): string {
  return url ? `[${name}](${url}${rest})` : name;
}
