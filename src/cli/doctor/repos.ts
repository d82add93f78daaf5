import { formatProblem, loadConfig } from "../../config/load-config.ts";
import { readConfigRepo } from "../../config/operator.ts";
import type { Config } from "../../gate/types/config.ts";
import { unless } from "../../github/client.ts";
import { readConfigFiles, readHead } from "../../github/config-repo.ts";
import { createSandbox } from "../../sandbox/sandbox.ts";
import { ifFound } from "../shared/github.ts";
import {
  ok,
  orOk,
  outOfReach,
  problem,
  warning,
  type Finding,
  type Installed,
  type Tenant,
} from "./finding.ts";

export async function readConfig({
  env,
  client,
  owner,
  repos,
}: Installed): Promise<[Finding[], Config | null]> {
  const repo = readConfigRepo(env);
  if (!repos.has(repo)) return [[outOfReach(owner, repo)], null];
  const sha = await readHead(client, owner, repo);
  const files = sha ? await readConfigFiles(client, owner, repo, sha) : {};
  if (Object.keys(files).length === 0) {
    return [
      [problem(`${owner}/${repo} holds no config, so no one is trusted`, `Run: airlock init --org ${owner}`)],
      null,
    ];
  }

  const sandbox = createSandbox();
  const { config, problems, warnings } = await loadConfig(files, sandbox.vet, owner).finally(() =>
    sandbox.close(),
  );
  const refused = `Correct it in ${owner}/${repo}. Until then the last good config stays in force.`;
  const findings = [
    ...problems.map((found) => problem(formatProblem(found), refused)),
    ...warnings.map((found) =>
      warning(formatProblem(found), `If that is not meant, change it in ${owner}/${repo}.`),
    ),
  ];
  return [orOk(findings, `the config in ${owner}/${repo} is valid`), config];
}

/** Whoever can push to this branch decides who is trusted. */
export async function checkConfigRepo({ env, client, owner, repos }: Installed): Promise<Finding[]> {
  const repo = readConfigRepo(env);
  const found = repos.get(repo);
  if (!found) return [];
  const at = { owner, repo, branch: found.default_branch };
  const branch = await ifFound(client.repos.getBranch(at));
  // On a free plan, a private repo has no rulesets to ask for.
  const rules = await unless([403, 404], client.repos.getBranchRules(at));

  const findings = [];
  if (found.visibility !== "private") {
    const message = `${owner}/${repo} is ${found.visibility}: its readers see your trust list, your rules and the checks on them`;
    findings.push(warning(message, "Make it private in its settings."));
  }
  if (!branch?.protected && !rules?.data.some(({ type }) => type === "pull_request")) {
    const message = `${at.branch} of ${owner}/${repo} is not protected: anyone who can push there can trust themselves`;
    findings.push(
      warning(
        message,
        "Require a reviewed pull request under Settings > Rules, or give only maintainers write access.",
      ),
    );
  }
  return orOk(findings, `${owner}/${repo} is private, and ${at.branch} is protected`);
}

export function checkQuarantine({ owner, repos, config }: Tenant): Finding[] {
  const { repo } = config.settings.quarantine;
  const found = repos.get(repo);
  if (!found) return [outOfReach(owner, repo)];
  const unusable = (state: string, fix: string) => [
    problem(`${owner}/${repo} ${state}, so held items wait in the store unseen`, `${fix} in its settings.`),
  ];
  if (found.visibility !== "private") return unusable(`is ${found.visibility}`, "Make it private");
  if (found.archived) return unusable("is archived", "Unarchive it");
  if (!found.has_issues) return unusable("has issues turned off", "Turn on Issues");
  return [ok(`${owner}/${repo} is private`)];
}
