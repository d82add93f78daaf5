import { entry } from "../gate/names.ts";
import { type Config, type Names, PERMISSIONS, type SourceTrust, type Trust } from "../gate/types/config.ts";
import { SOURCE_TYPES } from "../sources/source-types.ts";
import { sourceTypes } from "./cross-check.ts";
import type { Loaded } from "./load-config.ts";
import { type Problem, quote } from "../schema/problem.ts";
import { trustOn } from "./schemas/trust.ts";
import { firstFew } from "../text/shorten.ts";

// A candidate config beside the one in force.

const LISTS = ["logins", "ids", "teams", "contributors", "roles"] as const;

/** Leaving a key out never clears it: that takes `params: {}` or an empty list. */
export function findOmissions(previous: Config, { settings, trust, routing }: Loaded["written"]): Problem[] {
  const problems: Problem[] = [];
  if (routing.parses && Object.keys(previous.routing.params).length > 0 && !routing.has(["params"])) {
    const message =
      "params is omitted, but the config in force has some: keep them, or clear them with params: {}";
    problems.push(routing.problem(["params"], message));
  }
  const sources = sourceTypes(settings);
  for (const [source, { trusted_actors: actors }] of Object.entries(previous.trust)) {
    const path = [source, "trusted_actors"];
    const held = actors.allow_all || actors.permission || LISTS.some((list) => actors[list].length > 0);
    if (!held || !trust.parses || !sources.has(source) || trust.has(path)) continue;
    const keys = entry(SOURCE_TYPES, sources.get(source) ?? "")?.trust;
    const empty = Array.isArray(keys) ? keys[0] : "logins";
    const message = `${path.join(".")} is omitted, but the config in force trusts someone: keep it, or clear it with trusted_actors: { ${empty}: [] }`;
    problems.push(trust.problem(path, message));
  }
  return problems;
}

/** Each way in which `after` lets through what `before` does not, on its line of trust.yml. */
export function findWidenings(before: Trust, after: Trust, { trust: file }: Loaded["written"]): Problem[] {
  return Object.keys({ ...before, ...after }).flatMap((source) =>
    [...widenings(trustOn(before, source), trustOn(after, source))].map(([path, what]) =>
      file.problem([source, ...path], `trust widens on ${source}: ${what}`),
    ),
  );
}

function* widenings(before: SourceTrust, after: SourceTrust): Generator<[path: string[], what: string]> {
  const namesOf = ({ logins, ids }: Names) => [...logins, ...ids];
  for (const list of ["blocked", "ignored"] as const) {
    const freed = added(namesOf(after[list]), namesOf(before[list]));
    if (freed) yield [[list], `no longer ${list}: ${freed}`];
  }
  if (before.ignored.bots && !after.ignored.bots) yield [["ignored"], "bots are no longer ignored"];
  const [old, now] = [before.trusted_actors, after.trusted_actors];
  const at = (key: string) => ["trusted_actors", key];
  if (old.allow_all) return;
  if (now.allow_all) yield [at("allow_all"), "allow_all appears, so everyone is trusted"];
  for (const list of LISTS) {
    const names = added(list === "contributors" ? [...old.logins, ...old[list]] : old[list], now[list]);
    if (names) yield [at(list), `${list} gains ${names}`];
  }
  if (
    now.permission &&
    (!old.permission || PERMISSIONS.indexOf(now.permission) < PERMISSIONS.indexOf(old.permission))
  ) {
    yield [at("permission"), `everyone with ${now.permission} permission in a watched repo is trusted there`];
  }
  if (now.match !== old.match && now.match !== "both" && !now.allow_all) {
    yield [at("match"), `match goes from ${old.match} to ${now.match}`];
  }
  if (now.bots_may_promote && !old.bots_may_promote) {
    yield [at("bots_may_promote"), "listed bots may now take an outsider's text to a lane"];
  }
}

/** The names that only `after` has, in words; empty if there is none. */
function added(before: string[], after: string[]): string {
  const known = new Set(before);
  return firstFew(after.filter((name) => !known.has(name)).map(quote));
}
