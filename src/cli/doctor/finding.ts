import type { Octokit } from "@octokit/rest";
import type { Environment } from "../../config/operator.ts";
import { describeError } from "../../gate/errors.ts";
import type { Config } from "../../gate/types/config.ts";

export interface Finding {
  /** A problem breaks Airlock or one of its promises. A warning is a risk that may be meant. */
  level: "ok" | "warning" | "problem";
  message: string;
  fix: string | null;
}

export type Repo = Awaited<ReturnType<Octokit["repos"]["get"]>>["data"];

/** An installation, as the server would see it. */
export interface Installed {
  env: Environment;
  client: Octokit;
  owner: string;
  personal: boolean;
  /** The repos that it covers, by folded bare name. */
  repos: Map<
    string,
    Pick<Repo, "name" | "private" | "visibility" | "archived" | "has_issues" | "default_branch">
  >;
}

export interface Tenant extends Installed {
  config: Config;
}

export const ok = (message: string): Finding => ({ level: "ok", message, fix: null });
export const warning = (message: string, fix: string): Finding => ({ level: "warning", message, fix });
export const problem = (message: string, fix: string): Finding => ({ level: "problem", message, fix });

export function orOk(findings: Finding[], message: string): Finding[] {
  return findings.length > 0 ? findings : [ok(message)];
}

export function outOfReach(owner: string, repo: string): Finding {
  return problem(
    `${owner}/${repo} does not exist, or the App is not installed on it`,
    "Create it (airlock init --org does), or add it under the installation's Repository access.",
  );
}

/** A check that could not run has not passed, and does not stop the others. */
export async function attempt(what: string, check: () => Finding[] | Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    const fix = "Fix any problem above, see that GitHub can be reached from here, and run doctor again.";
    return [problem(`could not check ${what} (${describeError(error)})`, fix)];
  }
}
