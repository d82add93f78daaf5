import { watches } from "../../gate/judge.ts";
import { count } from "../../text/shorten.ts";
import type { Finding } from "../../schema/finding.ts";
import { fetchesText, findAgent, isOpaque, takesEventText } from "./agents.ts";
import { createReport, type Report, type Tenant } from "./report.ts";
import { checkStarted } from "./started-workflows.ts";
import { readWorkflows, type Step, type Workflow } from "./workflow.ts";

/** Outsiders can cause these, and the run has the repo's secrets. */
const OPEN_TRIGGERS = [
  "issues",
  "issue_comment",
  "discussion",
  "discussion_comment",
  "pull_request_target",
  "pull_request_review",
  "pull_request_review_comment",
];

/** Nobody chooses what a run on these reads. */
const UNATTENDED = ["schedule", "workflow_run"];

/** Looks for agents that hear from GitHub directly, and for what Airlock's own writes start, in the watched repos. */
export async function checkBypasses(tenant: Tenant, report: Report) {
  const { owner, repos, config } = tenant;
  for (const repo of config.settings.repos)
    if (!repo.includes("*") && !repos.has(repo)) report.outOfReach(owner, repo);

  const watched = [...repos].filter(
    ([name, repo]) => !repo.archived && watches(config.settings, name, repo.private),
  );
  if (watched.length === 0) {
    const fix = "Install the App on a public repo, or name a private one in full under repos in airlock.yml.";
    report.warning("no repo is watched", fix);
  }
  for (const [repo] of watched) {
    const found = await readWorkflows(tenant, repo).catch(
      report.couldNotCheck(`the workflows of ${owner}/${repo}`),
    );
    for (const workflow of found ?? []) {
      const steps = withCalled(workflow, found ?? []);
      const findings: Finding[] = [];
      const own = createReport((finding) => findings.push(finding));
      judge(workflow, steps, own);
      // The fix for a problem takes the workflow's triggers away.
      if (findings.every(({ level }) => level !== "problem"))
        checkStarted(tenant, repo, workflow, steps, own);
      findings.forEach(report.add);
    }
  }
  report.okIfEmpty(
    `found no workflow that goes around the gate, in ${count(watched.length, "watched repo")}`,
  );
}

/** A workflow's steps, where a call of another in the same repo brings in that one's. */
function withCalled(workflow: Workflow, all: Workflow[]): Step[] {
  const reached = new Set([workflow]);
  for (const { steps } of reached)
    for (const { uses } of steps)
      for (const each of all) if (`./${each.file}`.startsWith(`${uses} in `)) reached.add(each);
  return [...reached].flatMap(({ steps }) => steps);
}

function judge({ file, triggers }: Workflow, steps: Step[], { problem, warning }: Report) {
  const among = (events: string[]) => events.filter((event) => triggers.has(event)).join(", ");
  const [open, unattended] = [among(OPEN_TRIGGERS), among(UNATTENDED)];
  const move = "Start it by workflow_dispatch from a lane instead, and have it read the work order.";
  const agent = findAgent(steps);
  if (!agent) {
    if (open && steps.some((step) => isOpaque(step) && takesEventText(step)))
      warning(`${file} passes on unreviewed text from ${open}`, `If an agent reads that text: ${move}`);
    return;
  }

  const runs = `${file} ${agent.certain ? "runs an agent" : "has a model's key"} (${agent.sign})`;
  if (open) return problem(`${runs} on ${open}, around the gate`, move);
  const fetches = steps.some(fetchesText);
  if (fetches && unattended)
    return problem(`${runs} and reads issues or pull requests on ${unattended}, around the gate`, move);
  if (triggers.has("pull_request") && (agent.certain || fetches || steps.some(takesEventText)))
    return warning(`${runs} on pull_request, around the gate, though forks get no secrets`, move);
  // One that is only called is judged with its caller.
  const others = [...triggers.keys()].filter((event) => event !== "workflow_call").join(", ");
  if (fetches && others)
    warning(`${runs} and reads issues or pull requests on ${others}, around the gate`, move);
}
