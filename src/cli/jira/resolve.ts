import type { Command } from "commander";
import type { Environment } from "../../config/operator.ts";
import { Failure } from "../../gate/errors.ts";
import { Jira } from "../../jira/client.ts";
import { readIssues } from "../../jira/fields.ts";
import { browseUrl, resolveStandIn } from "../../jira/identity.ts";
import { readEnvironment } from "../shared/environment.ts";
import { print, printJson } from "../shared/terminal.ts";
import { loadDrivers, onlyDriver, requireKey, siteFor, type SiteOptions } from "./sites.ts";

export function defineResolve(command: Command): void {
  command
    .description("map a stand-in of opaque_ids back to the issue or account")
    .argument("<stand-in>", "an event's entity.url, entity.key, entity.id or actor.id")
    .option("--config <dir>", "also ask Jira for the present key and URL of an issue id")
    .option("--driver <name>", "the driver to ask, if several have opaque_ids")
    .option("--json", "print those of {id, key, url, account_id} that are known")
    .addHelpText("after", "\nExample:\n  airlock jira resolve JIRA-2718281828459045 --config my-config")
    .action(async (standIn: string, { config, driver, json }: Partial<SiteOptions> & { json?: true }) => {
      const env = readEnvironment();
      const real = resolveStandIn(requireKey(env), standIn.trim());
      if (!real) throw new Failure("this key did not make that stand-in: check it, and use the server's key");
      const found = {
        ...real,
        ...("id" in real && config && (await lookUp(env, { config, driver }, real.id))),
      };
      if (json) printJson(found);
      else for (const [name, value] of Object.entries(found)) print(`${name}: ${value}`);
    });
}

async function lookUp(env: Environment, options: SiteOptions, id: number) {
  const opaque = (await loadDrivers(options)).filter(({ privacy_gate }) => privacy_gate.opaque_ids);
  const driver = onlyDriver(opaque, "a stand-in");
  const bare = { ...driver, privacy_gate: { allowed_fields: [], opaque_ids: false } };
  const [issue] = (await readIssues(new Jira(siteFor(env, bare), Date.now), [id])).issues;
  if (!issue) throw new Failure(`it stands for the issue with id ${id}, which is now gone or secured`);
  return { key: issue.key, url: browseUrl(driver, issue.key) };
}
