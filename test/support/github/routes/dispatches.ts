import { parse } from "yaml";
import { memo } from "../../memo.ts";
import { findCommit } from "../git.ts";
import { announceRun, moveRun, runJson, runTitle, workflowJson, type WorkflowRun } from "../runs.ts";
import { found, fullName, Refusal, validate, type Repo } from "../state.ts";
import { paged, Reply, repoRoute, type Call } from "./route.ts";

const parseWorkflow = memo((text: string) => parse(text));

function dispatchWorkflow(
  repo: Repo,
  { world, by, params: { workflow }, body: { ref, inputs = {}, return_run_details: details } }: Call,
): Reply {
  const path = `.github/workflows/${workflow}`;
  found(findCommit(repo)?.files[path]);
  if (repo.disabledWorkflows?.includes(workflow!))
    throw new Refusal(422, "Cannot trigger a disabled workflow");
  validate(ref, "ref", "missing_field");
  const commit = findCommit(repo, ref);
  if (!commit || commit.sha === ref) throw new Refusal(422, `No ref found for: ${ref}`);
  if (details !== undefined && !world.runDetails)
    throw new Refusal(422, 'Invalid request.\n\n"return_run_details" is not a permitted key.');
  const file = parseWorkflow(commit.files[path] ?? "");
  const on = file?.on ?? {};
  if (![on].flat().includes("workflow_dispatch") && !Object.hasOwn(Object(on), "workflow_dispatch")) {
    throw new Refusal(422, "Workflow does not have 'workflow_dispatch' trigger");
  }
  const declared: Record<string, any> = on.workflow_dispatch?.inputs ?? {};
  const unexpected = Object.keys(inputs).filter((name) => !Object.hasOwn(declared, name));
  if (unexpected.length > 0)
    throw new Refusal(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);
  for (const [name, input] of Object.entries(declared)) {
    const missing = input?.required && input.default === undefined && !(name in inputs);
    if (missing) throw new Refusal(422, `Required input '${name}' not provided`);
  }
  validate(
    Object.values(inputs).every((value) => typeof value !== "object"),
    "inputs",
  );
  if (JSON.stringify(inputs).length > 65_535) throw new Refusal(422, "inputs are too large");
  world.dispatches.push({
    type: "workflow_dispatch",
    repo: fullName(repo),
    at: world.now(),
    workflow,
    ref,
    inputs,
  });
  // Run ids are past 2^32.
  const started = { id: world.nextId() + 2e10, repo, workflow: workflow!, actor: by, at: world.now() };
  const run: WorkflowRun = { ...started, title: runTitle(file, inputs), status: "queued", conclusion: null };
  world.runs.push(run);
  announceRun(world, run, "requested");
  const { url: run_url, html_url } = runJson(world, run);
  return details ? new Reply(200, { workflow_run_id: run.id, run_url, html_url }) : new Reply(204);
}

const runOf = (repo: Repo, { world, params }: Call) =>
  found(world.runs.find((run) => run.repo === repo && run.id === Number(params.id)));

export const DISPATCH_ROUTES = [
  repoRoute("GET /actions/workflows/:workflow", "actions", (repo, { params: { workflow = "" } }) => {
    const json = workflowJson(repo, workflow);
    found(findCommit(repo)?.files[json.path]);
    return json;
  }),
  repoRoute("GET /actions/workflows/:workflow/runs", "actions", (repo, call) => {
    const { actor, created = ">=1970" } = call.query;
    const runs = call.world.runs.filter(
      (run) =>
        run.repo === repo &&
        run.workflow === call.params.workflow &&
        run.actor.login === (actor ?? run.actor.login) &&
        run.at >= Date.parse(created.slice(2)),
    );
    return paged(call, runs.reverse(), (run) => runJson(call.world, run), "workflow_runs");
  }),
  repoRoute("GET /actions/runs/:id", "actions", (repo, call) => runJson(call.world, runOf(repo, call))),
  repoRoute("POST /actions/runs/:id/cancel", "actions", (repo, call) => {
    const run = runOf(repo, call);
    if (run.status === "completed") throw new Refusal(409, "Cannot cancel a workflow run that is completed.");
    moveRun(call.world, run, "cancelled");
    return new Reply(202, {});
  }),
  repoRoute("POST /actions/workflows/:workflow/dispatches", "actions", dispatchWorkflow),
  repoRoute("POST /dispatches", "contents", (repo, { world, body: { event_type, client_payload = {} } }) => {
    validate(event_type && event_type.length <= 100, "event_type");
    validate(Object.keys(client_payload).length <= 10, "client_payload");
    validate(Buffer.byteLength(JSON.stringify(client_payload)) < 65_536, "client_payload");
    const at = world.now();
    world.dispatches.push({
      type: "repository_dispatch",
      repo: fullName(repo),
      at,
      event_type,
      client_payload,
    });
    return new Reply(204);
  }),
];
