export const CONFIG_FILES = ["airlock.yml", "trust.yml", "rules.yml"] as const;

/** Whether a path in the config repo is read. Near misses are, so that they can be reported. */
export function isConfigPath(path: string): boolean {
  return /^(?:airlock|trust|rules|tests\/[^/]+)\.ya?ml$/i.test(path);
}
