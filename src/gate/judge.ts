import { knownPart } from "./history.ts";
import { bareName, fold, matchesPieces } from "./names.ts";
import { repoNameNow } from "./renames.ts";
import { configFor, rosterOf, trustsWriter } from "./trust.ts";
import type { Config, Settings } from "./types/config.ts";
import type { Actor, DropReason } from "./types/decision.ts";
import type { Facts, Text } from "./types/delivery.ts";
import type { History } from "./types/history.ts";
import { ownText } from "./versions.ts";
import { accessTo, viewpointOf } from "./view.ts";

/** Who acted, who wrote, and what trust.yml says of them. `outside` are the parts that need someone's word. */
export function judge(facts: Facts, config: Config, history: History) {
  const roster = rosterOf(configFor(config, facts.thread), facts.source);
  const { author } = ownText(facts);
  const sender = roster.standing(facts.sender);
  const writers = facts.texts.map((text) => roster.standing(text.author));
  const trace = { senderEntry: sender.entry, authorEntry: writers.at(-1)?.entry ?? null, passed: null };
  const actorWith = (trust: Omit<Actor, "sender" | "author">): Actor => ({
    sender: facts.sender?.login ?? null,
    author: author?.login ?? null,
    ...trust,
  });

  let drop: DropReason | null = sender.ignored ? "ignored" : null;
  if ([sender, ...writers].some(({ level }) => level === "blocked")) drop = "blocked";
  if (facts.type === "github" && !watches(config.settings, repoNameNow(config, facts), facts.private))
    drop = "unwatched_repo";

  if (roster.allowAll || roster.anonymous) {
    const actor = actorWith({ sender_trusted: null, author_trusted: null, trusted: roster.allowAll || null });
    return { actor, trace, drop, outside: [] as string[] };
  }

  // A trusted author's text that an outsider changed is its author's again once a person has approved it.
  const viewpoint = viewpointOf(facts, config, history);
  const isOutside = (text: Text) => {
    if (!trustsWriter(roster, text.author)) return true;
    const part = knownPart(text, facts, history);
    return !part.edits.every(({ by }) => trustsWriter(roster, by)) && "withheld" in accessTo(part, viewpoint);
  };
  const outside = facts.texts.filter(isOutside).map(({ part }) => part);
  const author_trusted = outside.length === 0;
  const sender_trusted = sender.level === "trusted" || (sender.level === "own_text" && author_trusted);
  const trusted =
    (roster.match === "author" || sender_trusted) && (roster.match === "sender" || author_trusted);
  return { actor: actorWith({ sender_trusted, author_trusted, trusted }), trace, drop, outside };
}

/** Of GitHub's repos. Patterns match public ones only: a private one must be named in full. */
export function watches(settings: Settings, repo: string | null, isPrivate: boolean): boolean {
  const name = bareName(repo ?? "");
  if (name === fold(settings.quarantine.repo)) return false;
  return settings.repos.some(
    (pattern) => pattern === name || (!isPrivate && matchesPieces(name, pattern.split("*"))),
  );
}
