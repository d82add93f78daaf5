// Workflow runs. Nothing runs: a test moves each one on.
import { findCommit } from "./git.ts";
import { addressJson, example, repoJson, stamp, userJson } from "./shapes.ts";
import { fullName, type Repo, type User } from "./state.ts";
import type { World } from "./world.ts";

export interface WorkflowRun {
  id: number;
  repo: Repo;
  workflow: string;
  /** What `run-name` comes to. */
  title: string;
  actor: User;
  at: number;
  status: "queued" | "in_progress" | "completed";
  conclusion: string | null;
}

export interface Artifact {
  id: number;
  run: WorkflowRun;
  name: string;
  zip: Buffer;
  at: number;
}

export const runJson = (world: World, run: WorkflowRun) => ({
  ...example("workflow_run").workflow_run,
  ...addressJson(run.repo, `actions/runs/${run.id}`),
  id: run.id,
  head_branch: run.repo.defaultBranch,
  head_sha: findCommit(run.repo)!.sha,
  pull_requests: [],
  actor: userJson(run.actor),
  triggering_actor: userJson(run.actor),
  repository: repoJson(run.repo),
  head_repository: repoJson(run.repo),
  display_title: run.title,
  event: "workflow_dispatch",
  path: `.github/workflows/${run.workflow}`,
  status: run.status,
  conclusion: run.conclusion,
  html_url: `${world.url}/${fullName(run.repo)}/actions/runs/${run.id}`,
  created_at: stamp(run.at),
});

export const workflowJson = (repo: Repo, file: string) => ({
  ...example("workflow_run").workflow,
  path: `.github/workflows/${file}`,
  state: repo.disabledWorkflows?.includes(file) ? "disabled_manually" : "active",
});

/** With a conclusion the run ends, and without one it starts. */
export function moveRun(world: World, run: WorkflowRun, conclusion?: string): void {
  Object.assign(run, { status: conclusion ? "completed" : "in_progress", conclusion: conclusion ?? null });
  announceRun(world, run, run.status);
}

export function announceRun(world: World, run: WorkflowRun, action: string): void {
  world.emit("workflow_run", run.repo.org, run.repo, run.actor, () => ({
    action,
    workflow: workflowJson(run.repo, run.workflow),
    workflow_run: runJson(world, run),
  }));
}

/** As far as the shipped workflows use expressions in it. */
export function runTitle(workflow: any, inputs: Record<string, string>): string {
  const template: string = workflow["run-name"] ?? workflow.name ?? "";
  return template.replace(/\$\{\{ (.*?) \}\}/g, (_, expression: string) => {
    const [, input, path] = /^fromJSON\(inputs\.(\w+)\)\.(.*)$/.exec(expression) ?? [];
    return input
      ? path!.split(".").reduce((value, key) => value[key], JSON.parse(inputs[input]!))
      : workflow.name;
  });
}
