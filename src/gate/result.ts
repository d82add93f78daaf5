import { removeInvisible } from "../text/invisible.ts";
import { instructsAgents } from "./agent-files.ts";
import { watches } from "./judge.ts";
import { fold } from "./names.ts";
import type { Config, Lane, Outputs } from "./types/config.ts";
import type { WorkOrder } from "./types/decision.ts";
import type { Facts, Subject, Thread } from "./types/delivery.ts";

// What Airlock may write for an agent, and where. An outsider's text can have steered all that an agent hands back.

const MB = 2 ** 20;
export const RESULT_LIMITS = {
  /** Bytes of an artifact's zip, or of an HTTP lane's post. */
  whole: 2 * MB,
  entries: 100,
  /** Bytes of each of the three parts, and of each file that a patch changes. */
  file: MB,
  changedFiles: 100,
  changedBytes: 10 * MB,
  /** Bytes of the answer as it is posted. */
  answer: 60_000,
};

/** Each ends the sentence "… was not written, because". */
const RESULT_REFUSALS = {
  missing:
    "the run left no artifact named `result` with `answer.md`, `change.patch` or `labels.json` at its top",
  too_large: "it is too large",
  malformed: "it could not be read",
  cancelled: "a maintainer had cancelled the order",
  moved: "the thread was moved or deleted, or its repo is no longer watched",
  public: "the repo was private when the agent was asked, and is public now",
  not_taken: "the lane's `outputs` do not allow it",
  github: "GitHub refused it",
  no_drafts: "GitHub offers no draft pull requests in this repo, on its owner's plan",
  gave_up: "it could not be fetched or written for a day",
  unlisted: "the lane's `outputs.labels` do not list it",
  discussion: "Airlock does not label discussions",
  not_an_issue: "only an issue's patch becomes a pull request",
  mirror: "this repo is a mirror",
  no_base: "the repo had no commit",
  secret: "it holds what looks like a secret",
  invisible: "it adds invisible or direction-changing characters, which a reviewer could not see",
  not_text: "it changes more than text: a binary file, a link, a submodule or a file's mode",
  path: "it names a path that is not a plain one within the repo",
  protected: "it touches a dot file, a dot folder or a file that instructs agents",
  conflict: "it does not apply to the commit that the agent was given",
} as const;
export type ResultRefusal = keyof typeof RESULT_REFUSALS;
export type Refused = { refused: ResultRefusal };

/** What an agent handed back, checked and made harmless. A part that is missing or empty is left out. */
export interface Handed {
  answer?: { text: string; cut: boolean } | Refused;
  labels?: { names: string[] } | Refused;
  patch?: { files: FilePatch[] } | Refused;
}

export interface FilePatch {
  /** Null for a new file. */
  from: string | null;
  /** Null for a deleted one. */
  to: string | null;
  /** `from` stays. */
  isCopy: boolean;
  hunks: { oldStart: number; oldLines: number; newStart: number; newLines: number; lines: string[] }[];
}

/** Where an order's result belongs, as things stood when the order left. */
export interface Target {
  subject: Pick<Subject, "type"> & { repo: string; number: number };
  baseSha: string | null;
  private: boolean;
}

/** What became of a result. It holds no outside text. */
export interface Result {
  /** Nothing more will be written. */
  done: boolean;
  /** The id of its part, such as `comment:17`. */
  answer?: { part: string } | Refused;
  pull?: { number: number } | Refused;
  labels?: { added: number } & Partial<Refused>;
  /** Why none of it, or none of the rest, was written. */
  refused?: ResultRefusal;
}

export function takesResults(lane: Lane | undefined): lane is Lane & { outputs: Outputs } {
  const outputs = lane?.outputs;
  return outputs !== undefined && (outputs.comment || outputs.pull_request || outputs.labels.length > 0);
}

/** Only a thread on GitHub takes a result. An `earlier` attempt may have arrived, with text that was private then. */
export function targetOf(
  facts: Facts,
  order: WorkOrder,
  thread: Thread,
  earlier?: Target,
): Target | undefined {
  const { type, number, base_sha: baseSha } = order.subject;
  if (facts.type !== "github" || thread.repo === null || number === null) return undefined;
  const subject = { type, repo: thread.repo, number };
  return { subject, baseSha, private: thread.private || earlier?.private === true };
}

/** `found` is the thread's repo as it is now; null if the thread is no longer there. */
export function whyNotThere(
  target: Target,
  found: { repo: string; private: boolean } | null,
  { settings }: Config,
): ResultRefusal | undefined {
  if (found && target.private && !found.private) return "public";
  return found && watches(settings, found.repo, found.private) ? undefined : "moved";
}

/** The labels to add, as the lane spells them. */
export function allowedLabels(asked: string[], { labels: listed }: Outputs, { subject }: Target) {
  const names = new Set(asked.map((label) => fold(label.trim())));
  const labels = listed.filter((label) => names.delete(fold(label)));
  if (subject.type === "discussion") return { labels: [], refused: "discussion" as const };
  return { labels, refused: names.size > 0 ? ("unlisted" as const) : undefined };
}

/** The commit that a patch goes on. A pull request's commit can be a fork's, which must not get a branch here. */
export function baseFor(target: Target, outputs: Outputs, isMirror: boolean): { sha: string } | Refused {
  if (!outputs.pull_request) return { refused: "not_taken" };
  if (target.subject.type !== "issue") return { refused: "not_an_issue" };
  if (isMirror) return { refused: "mirror" };
  return target.baseSha ? { sha: target.baseSha } : { refused: "no_base" };
}

/** Workflows, other CI and agents' settings live in dot files and folders, and act on a branch before any review. */
export function whyNotPath(path: string): ResultRefusal | undefined {
  const names = path.split("/");
  // Windows drops a dot or a space at the end of a name, and knows `.git` as `GIT~1` too.
  const isOdd = (name: string) => /^$|[\\:\p{Cc}]|[. ]$|~\d/u.test(name);
  if (path.length > 1000 || names.some(isOdd) || removeInvisible(path) !== path) return "path";
  const isProtected = names.some((name) => name.startsWith(".")) || instructsAgents(path.normalize("NFKC"));
  return isProtected ? "protected" : undefined;
}

/** What was not written, each with its reason. */
export function refusalsOf(result: Result | undefined) {
  const parts = { answer: result?.answer, labels: result?.labels, pull: result?.pull, result };
  return Object.entries(parts).flatMap(([part, outcome]) =>
    outcome && "refused" in outcome && outcome.refused
      ? { part: part as keyof typeof parts, why: outcome.refused }
      : [],
  );
}

const PART_NAMES = { answer: "The answer", labels: "A label", pull: "The patch", result: "The result" };

/** Fixed phrases, fit for a public place. */
export function describeRefusals(result: Result | undefined): string[] {
  const wasBegun = Boolean(result?.answer ?? result?.labels ?? result?.pull);
  return refusalsOf(result).map(({ part, why }) => {
    const name = part === "result" && wasBegun ? "The rest" : PART_NAMES[part];
    return `${name} was not written, because ${RESULT_REFUSALS[why]}.`;
  });
}
