import { parse } from "yaml";
import { findCommit } from "../git.ts";
import { found, fullName, Refusal, validate, type Repo } from "../state.ts";
import { Reply, repoRoute, type Call } from "./route.ts";

function dispatchWorkflow(
  repo: Repo,
  { world, params: { workflow }, body: { ref, inputs = {} } }: Call,
): Reply {
  const path = `.github/workflows/${workflow}`;
  found(findCommit(repo)?.files[path]);
  if (repo.disabledWorkflows?.includes(workflow!))
    throw new Refusal(422, "Cannot trigger a disabled workflow");
  validate(ref, "ref", "missing_field");
  const commit = findCommit(repo, ref);
  if (!commit || commit.sha === ref) throw new Refusal(422, `No ref found for: ${ref}`);
  const on = parse(commit.files[path] ?? "")?.on ?? {};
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
  return new Reply(204);
}

export const DISPATCH_ROUTES = [
  repoRoute("GET /actions/workflows/:workflow", "actions", (repo, { params: { workflow = "" } }) => {
    const path = `.github/workflows/${workflow}`;
    found(findCommit(repo)?.files[path]);
    return { path, state: repo.disabledWorkflows?.includes(workflow) ? "disabled_manually" : "active" };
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
