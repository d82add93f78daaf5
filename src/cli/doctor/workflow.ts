import { parseDocument } from "yaml";
import { readFile } from "../../github/config-repo.ts";
import { ifFound } from "../shared/github.ts";
import type { Installed } from "./finding.ts";

export const WORKFLOWS = ".github/workflows";

export interface Workflow {
  /** The settings of each event that starts it. */
  triggers: Map<string, Record<string, unknown>>;
  /** The shell and JavaScript of its steps. */
  scripts: string[];
  /** Its jobs and variables as one text, without YAML's comments. */
  text: string;
}

/** The members of a YAML map; none for anything else. */
export function members(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? { ...value } : {};
}

/** Null if it is not YAML, which GitHub would not run either. */
export function parseWorkflow(source: string): Workflow | null {
  const document = parseDocument(source);
  if (document.errors.length > 0) return null;
  const { on, env, jobs } = members(document.toJS());
  const triggers =
    typeof on === "string" || Array.isArray(on)
      ? [on].flat().map((name) => [name, {}])
      : Object.entries(members(on));
  const steps = Object.values(members(jobs)).flatMap((job) =>
    Object.values(members(members(job).steps)).map(members),
  );
  return {
    triggers: new Map(triggers.map(([name, settings]) => [String(name), members(settings)])),
    scripts: steps
      .flatMap((step) => [step.run, members(step.with).script])
      .filter((script) => typeof script === "string"),
    text: JSON.stringify([env, jobs]),
  };
}

/** The repo's workflows at its default branch, by path. */
export async function readWorkflows(
  { client, owner, repos }: Installed,
  repo: string,
): Promise<[string, Workflow | null][]> {
  const ref = repos.get(repo)?.default_branch ?? "HEAD";
  const listing = await ifFound(client.repos.getContent({ owner, repo, path: WORKFLOWS }));
  const paths = Array.isArray(listing)
    ? listing.map(({ path }) => path).filter((path) => /\.ya?ml$/.test(path))
    : [];
  const workflows: [string, Workflow | null][] = [];
  for (const path of paths) {
    workflows.push([path, parseWorkflow((await readFile(client, { owner, repo }, path, ref))?.text ?? "")]);
  }
  return workflows;
}
