import type { Environment } from "../../config/operator.ts";
import { fold } from "../../gate/names.ts";
import type { Vet } from "../../gate/types/rules.ts";
import type { Finding } from "../../schema/finding.ts";
import { checkApp, checkInstallation, checkWebhook, signIn } from "./app.ts";
import { checkBypasses } from "./bypasses.ts";
import { checkLanes } from "./lanes.ts";
import { checkPeople } from "./people.ts";
import { createReport, type Report } from "./report.ts";
import { checkConfigRepo, checkQuarantine, readConfig } from "./repos.ts";
import { checkJira, checkSecrets } from "./secrets.ts";

const TENANT_CHECKS = {
  quarantine: checkQuarantine,
  lanes: checkLanes,
  secrets: checkSecrets,
  trust: checkPeople,
  workflows: checkBypasses,
  jira: checkJira,
};

/** Looks as the App, with the server's own variables, so that it sees what the server sees. It writes nothing. */
export async function examine(env: Environment, org: string | undefined, vet: Vet) {
  /** `owner` is null for what concerns the App as a whole. */
  const findings: (Finding & { owner: string | null; check: string })[] = [];
  function run<T>(owner: string | null, check: string, look: (report: Report) => T) {
    const report = createReport((finding) => findings.push({ owner, check, ...finding }));
    return Promise.resolve(report)
      .then(look)
      .catch(report.couldNotCheck(`the ${check}`));
  }

  const app = await run(null, "credentials", (report) => signIn(env, report));
  if (!app) return findings;
  await run(null, "app", (report) => checkApp(app, report));
  await run(null, "webhook", (report) => checkWebhook(app, report));

  for (const owner of org ? [fold(org)] : app.served) {
    const installed = await run(owner, "installation", (report) => checkInstallation(app, owner, report));
    if (!installed) continue;
    const config = await run(owner, "config", (report) => readConfig(installed, vet, report));
    await run(owner, "protection", (report) => checkConfigRepo(installed, report));
    if (!config) continue;
    for (const [name, check] of Object.entries(TENANT_CHECKS))
      await run(owner, name, (report) => check({ ...installed, config }, report));
  }
  return findings;
}
