import { formatProblem, loadConfig } from "../../config/load-config.ts";
import { readConfigRepo } from "../../config/operator.ts";
import { findUnknownMembers } from "../../config-repo/unknown-members.ts";
import type { Vet } from "../../gate/types/rules.ts";
import { findRepo, unless } from "../../github/client.ts";
import { readConfigFiles, readHead } from "../../github/config-repo.ts";
import { ifFound } from "../shared/github.ts";
import type { Installed, Report, Tenant } from "./report.ts";
import { members } from "./workflow.ts";

export async function readConfig({ env, client, owner, repos }: Installed, vet: Vet, report: Report) {
  const repo = readConfigRepo(env);
  const name = `${owner}/${repo}`;
  if (!repos.has(repo)) return report.outOfReach(owner, repo);
  const sha = await readHead(client, await findRepo(client, owner, repo));
  const files = sha ? await readConfigFiles(client, owner, repo, sha) : {};
  if (Object.keys(files).length === 0)
    return report.problem(
      `${name} holds no config, so no one is trusted`,
      `Run: airlock init --org ${owner}`,
    );

  const { config, problems, warnings, written } = await loadConfig(files, vet, owner);
  const refused = `Correct it in ${name}. Until then the last good config stays in force.`;
  const doubted = `If that is not meant, change it in ${name}.`;
  for (const found of problems) report.problem(formatProblem(found), refused);
  for (const found of config ? findUnknownMembers(config, written) : [])
    report.problem(formatProblem(found), `Correct it in ${name}.`);
  for (const found of warnings) report.warning(formatProblem(found), doubted);
  report.okIfEmpty(`the config in ${name} is valid`);
  return config;
}

/** Whoever can push to this branch decides who is trusted. */
export async function checkConfigRepo({ env, client, owner, repos }: Installed, report: Report) {
  const repo = readConfigRepo(env);
  const found = repos.get(repo);
  if (!found) return;
  const at = { owner, repo, branch: found.default_branch };
  const branch = await ifFound(client.repos.getBranch(at));
  // On a free plan, a private repo has no rulesets to ask for.
  const rules = await unless([403, 404], client.repos.getBranchRules(at));

  if (found.visibility !== "private")
    report.warning(
      `${owner}/${repo} is ${found.visibility}: its readers see your trust list, your rules and the checks on them`,
      "Make it private in its settings.",
    );
  const name = `${at.branch} of ${owner}/${repo}`;
  // `protected` is true under any ruleset, even one that only forbids deletion.
  if (rules?.data.some(guardsPushes))
    report.okIfEmpty(`${owner}/${repo} is private, and a ruleset guards changes to ${at.branch}`);
  else if (branch?.protection.enabled)
    report.okIfEmpty(
      `${owner}/${repo} is private, and ${at.branch} has branch protection that the App may not read: see that it requires a review`,
    );
  else
    report.warning(
      `${name} takes changes without a review: anyone who can push there can trust themselves`,
      "Give only maintainers write access to the repo, and keep the organisation's base permission at Read or lower. On a paid plan, also require an approved pull request under Settings > Rules.",
    );
}

function guardsPushes({ type, parameters }: { type: string; parameters?: object }): boolean {
  const { required_approving_review_count: reviews, require_code_owner_review: owners } = members(parameters);
  return type === "update" || (type === "pull_request" && (Number(reviews) > 0 || owners === true));
}

export function checkQuarantine({ owner, repos, config }: Tenant, { ok, problem, outOfReach }: Report) {
  const { repo } = config.settings.quarantine;
  const found = repos.get(repo);
  if (!found) return outOfReach(owner, repo);
  const unusable = (state: string, fix: string) =>
    problem(`${owner}/${repo} ${state}, so held items wait in the store unseen`, `${fix} in its settings.`);
  if (found.visibility !== "private") return unusable(`is ${found.visibility}`, "Make it private");
  if (found.archived) return unusable("is archived", "Unarchive it");
  if (!found.has_issues) return unusable("has issues turned off", "Turn on Issues");
  ok(`${owner}/${repo} is private`);
}
