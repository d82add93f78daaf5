import type { Octokit } from "@octokit/rest";
import type { Environment } from "../../config/operator.ts";
import { describeError } from "../../gate/errors.ts";
import type { Config } from "../../gate/types/config.ts";
import { type Finding, ok, problem, warning } from "../../schema/finding.ts";

type Repo = Awaited<ReturnType<Octokit["repos"]["get"]>>["data"];

/** An installation, as the server would see it. */
export interface Installed {
  env: Environment;
  client: Octokit;
  owner: string;
  personal: boolean;
  /** The repos that it covers, by folded bare name. */
  repos: Map<string, Pick<Repo, "private" | "visibility" | "archived" | "has_issues" | "default_branch">>;
}

export type Tenant = Installed & { config: Config };

export type Report = ReturnType<typeof createReport>;

/** What one check tells its findings to. */
export function createReport(keep: (finding: Finding) => void) {
  let empty = true;
  function add(finding: Finding): undefined {
    empty = false;
    keep(finding);
  }
  const addProblem = (message: string, fix: string) => add(problem(message, fix));
  return {
    add,
    ok: (message: string) => add(ok(message)),
    problem: addProblem,
    warning: (message: string, fix: string) => add(warning(message, fix)),
    okIfEmpty: (message: string) => (empty ? add(ok(message)) : undefined),
    outOfReach: (owner: string, repo: string) =>
      addProblem(
        `${owner}/${repo} does not exist under that name, or the App is not installed on it`,
        "If it was renamed, write its new name. Otherwise create it (airlock init --org does), or add it under the installation's Repository access.",
      ),
    /** A check that could not run has not passed, and does not stop the others. */
    couldNotCheck: (what: string) => (error: unknown) =>
      addProblem(
        `could not check ${what} (${describeError(error)})`,
        "Fix any problem above, see that GitHub can be reached from here, and run doctor again.",
      ),
  };
}
