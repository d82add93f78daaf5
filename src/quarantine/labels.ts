import { fold } from "../gate/names.ts";
import type { Settings } from "../gate/types/config.ts";
import type { HoldReason } from "../gate/types/decision.ts";
import type { Facts } from "../gate/types/delivery.ts";
import type { Label } from "../gate/types/issue.ts";

export const HELD: Label = {
  name: "airlock:held",
  color: "fbca04",
  description: "Waits for a maintainer's verdict",
};
export const ROLL_UP: Label = {
  name: "airlock:roll-up",
  color: "5319e7",
  description: "Stands for many items from one account",
};
export const STATUS: Label = {
  name: "airlock:status",
  color: "1d76db",
  description: "Kept up to date by Airlock",
};

const REASONS: Record<HoldReason, string> = {
  untrusted_actor: "The sender or the author is not trusted",
  rule_fault: "A rule failed on it",
  rule_action: "The rules asked for a review",
  changed_during_review: "The text changed around the time it was promoted",
  rate_limited: "Its thread made too many work orders in an hour",
  paused: "Airlock is paused",
};

export function reasonLabel(reason: HoldReason): Label {
  return {
    name: `reason:${reason}`,
    color: reason === "rule_fault" ? "d93f0b" : "fef2c0",
    description: REASONS[reason],
  };
}

/** Only GitHub's repos get a label each: on another source, an outsider could make up any number. */
export function sourceLabel({ type, source, subject }: Facts): Label {
  const name = type === "github" && subject.repo ? subject.repo : `source:${source}`;
  return { name: name.slice(-50), color: "c5def5", description: "Where it came from" };
}

export function verdictLabels({ lanes }: Settings): Label[] {
  const release = (name: string, description: string) => ({ name, color: "0e8a16", description });
  return [
    release("airlock:release", "Send what is shown through the rules"),
    ...Object.keys(lanes).map((lane) =>
      release(`airlock:release:${lane}`, `Send what is shown to the lane ${lane}`),
    ),
    { name: "airlock:discard", color: "6a737d", description: "Throw away what is shown" },
    {
      name: "airlock:trust",
      color: "006b75",
      description: "Release, and propose the author as a contributor",
    },
    { name: "airlock:block", color: "b60205", description: "Discard, and propose to block the author" },
  ];
}

export function isReasonLabel(name: string): boolean {
  return Object.keys(REASONS).some((reason) => fold(name) === `reason:${reason}`);
}
