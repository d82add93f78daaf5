import { SECOND } from "./time.ts";
import { reachOf, rosterOf } from "./trust.ts";
import type { Config } from "./types/config.ts";
import type { Account, Edit, Text } from "./types/delivery.ts";
import type { Item } from "./types/history.ts";
import type { Approval } from "./types/verdict.ts";
import { hashOf, withPlainLineEnds } from "./versions.ts";

type Given = Pick<Approval, "id" | "verdict" | "by" | "lanes" | "order" | "at" | "byClosing">;

/** The ledger's entry for a verdict on this text, which is cut to what the reviewer was shown. */
export function toApproval(text: Text, given: Given): Approval {
  const { part, headSha, base, at, edits, title, body } = text;
  const seenAt = edits.some((edit) => edit.at === at && !edit.gap) ? at : at - 1;
  return {
    ...given,
    part,
    hash: hashOf(text),
    headSha,
    base,
    editedAt: text.guessed ? 0 : seenAt,
    shown: text.cut && [title.length, withPlainLineEnds(body).length],
  };
}

/** The entry for a verdict in quarantine. Under `allow_all` a release approves nothing, and only lifts a discard. */
export function verdictOnItem(
  { id, facts }: Item,
  shown: Text,
  config: Config,
  { event, by, at, order, byClosing }: { event: "release" | "discard" } & Omit<Given, "id" | "verdict">,
): Approval {
  if (event === "discard") return toApproval(shown, { id, verdict: "discarded", by, at, byClosing });
  const verdict = rosterOf(config, facts.source).allowAll ? "none" : "approved";
  return toApproval(shown, { id, verdict, by, at, order, lanes: reachOf(config, by) });
}

/** Signed times are whole seconds. Within one, the order in which we heard of two verdicts decides. */
export function momentOf(signed: number, heard: number): number {
  return Math.min(Math.max(signed, heard), signed + SECOND - 1);
}

export function isPersons({ by }: Approval): boolean {
  return "account" in by;
}

/** Of two that were given at one moment, the discard counts. */
export function latest(approvals: Approval[]): Approval | undefined {
  const rank = ({ verdict }: Approval) => Number(verdict === "discarded");
  return approvals.toSorted((a, b) => a.at - b.at || rank(a) - rank(b)).at(-1);
}

/** The entries that can bear on a part. */
export function entriesFor({ part }: Text, approvals: Approval[]): Approval[] {
  return approvals.filter((each) => each.part === part || (each.part === "" && part !== "head"));
}

/** The verdict that stands on the part as it reads now: its own, or one that it inherits. */
export function verdictOn(
  part: Text,
  entries: Approval[],
  mayApprove: (account: Account | null) => boolean,
): Approval | undefined {
  const isSame = (entry: Approval) => {
    if (entry.hash === "") return editsSince(entry, part).length === 0;
    if (entry.hash !== hashOf(part)) return false;
    if (entry.verdict !== "approved") return (entry.headSha ?? part.headSha) === part.headSha;
    if (entry.headSha !== part.headSha) return false;
    if (part.base !== undefined && entry.base) return entry.base === part.base;
    // The hash covers neither a base branch nor the labels that ride in a Jira event, and an edit may have been of those.
    if (part.base === undefined && !part.lineFields) return true;
    return editsSince(entry, part).every(({ by }) => mayApprove(by));
  };
  const own = latest(entries.filter(isSame));
  const last = latest(entries.filter((entry) => entry.part === part.part));
  if (own || !last || last.verdict === "none") return own;
  const edits = editsSince(last, part);
  if (edits.length === 0) return undefined;
  // An item can be older than its part, and whoever discards it means the part as it stands.
  if (last.verdict === "discarded") return edits.every(({ at }) => at <= last.at) ? last : undefined;
  // An edit could move unread text into the length that was shown, and a commit that was not shown is not approved.
  if (last.shown || (last.headSha === null && part.headSha !== null)) return undefined;
  return edits.every(({ by }) => mayApprove(by)) ? last : undefined;
}

/** One edit made the version itself. Any other of that second may have come after it. */
export function editsSince({ editedAt }: Approval, { edits }: Text): Edit[] {
  const atOnce = edits.filter(({ at }) => at === editedAt);
  return [...(atOnce.length > 1 ? atOnce : []), ...edits.filter(({ at }) => at > editedAt)];
}

/** A transferred thread keeps its discards, and loses its approvals. */
export function afterTransfer(approvals: Approval[]): Approval[] {
  const persons = approvals.filter(isPersons);
  const stands = (entry: Approval) =>
    latest(persons.filter(({ part, hash }) => part === entry.part && hash === entry.hash)) === entry;
  return persons
    .filter((entry) => entry.verdict === "discarded" && entry.hash !== "" && stands(entry))
    .map((entry) => ({ ...entry, part: entry.part === "head" ? "head" : "" }));
}
