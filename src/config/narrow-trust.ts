import type { Names, SourceTrust, Trust, TrustedActors } from "../gate/types/config.ts";
import type { Files } from "./load-config.ts";
import { readTrust } from "./read-trust.ts";
import { trustOn } from "./schemas/trust.ts";
import { YamlFile } from "./yaml-file.ts";

/**
 * The trust in force after a refused commit. Whoever removes a login must not have to get the rest of the
 * commit right too, so all that is stricter in a readable trust.yml applies, and nothing else does.
 */
export function narrowTrust(current: Trust, files: Files): Trust {
  const file = new YamlFile("trust.yml", files["trust.yml"]);
  const candidate = files["trust.yml"] === undefined ? null : readTrust(file);
  const sources = new Set([...Object.keys(current), ...Object.keys(candidate ?? {})]);
  return Object.fromEntries(
    [...sources].map((source): [string, SourceTrust] => {
      const before = trustOn(current, source);
      const after = trustOn(candidate ?? {}, source);
      const omitted = candidate !== null && !file.has([source, "trusted_actors"]);
      return [
        source,
        {
          trusted_actors: omitted
            ? before.trusted_actors
            : intersect(before.trusted_actors, after.trusted_actors),
          ignored: unite(before.ignored, after.ignored),
          blocked: unite(before.blocked, after.blocked),
        },
      ];
    }),
  );
}

function intersect(before: TrustedActors, after: TrustedActors): TrustedActors {
  if (after.allow_all) return before;
  if (before.allow_all) return after;
  const logins = both(before.logins, after.logins);
  const writers = both([...before.logins, ...before.contributors], [...after.logins, ...after.contributors]);
  return {
    logins,
    ids: both(before.ids, after.ids),
    allow_all: false,
    teams: both(before.teams, after.teams),
    contributors: both(writers, [...before.contributors, ...after.contributors]),
    roles: both(before.roles, after.roles),
    // Each of `sender` and `author` passes deliveries that the other holds.
    match: before.match === after.match ? before.match : "both",
    bots_may_promote: before.bots_may_promote && after.bots_may_promote,
  };
}

function both(a: string[], b: string[]): string[] {
  const kept = new Set(b);
  return [...new Set(a)].filter((name) => kept.has(name));
}

function unite(a: Names, b: Names): Names {
  return { logins: [...new Set([...a.logins, ...b.logins])], ids: [...new Set([...a.ids, ...b.ids])] };
}
