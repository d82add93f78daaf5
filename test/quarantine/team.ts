import type { World } from "../support/harness.ts";

export const TRUST =
  'github:\n  trusted_actors: { logins: [ada, linus, "labeler[bot]"], contributors: [grace] }\n';

/** A world with two maintainers, a listed bot and a contributor. */
export const TEAM = { files: { "trust.yml": TRUST }, github: { users: ["grace", "linus", "labeler[bot]"] } };

export const withRules = (world: World, rules: string) =>
  world.configure({ files: { ...TEAM.files, "rules.yml": rules } });
