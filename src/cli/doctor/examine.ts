import type { Octokit } from "@octokit/rest";
import { ProbotOctokit } from "probot";
import { type Environment, type Operator, readOperator } from "../../config/operator.ts";
import { describeError } from "../../gate/errors.ts";
import { fold } from "../../gate/names.ts";
import { hasStatus } from "../../github/client.ts";
import { createClient, ifFound } from "../shared/github.ts";
import { checkAccepted, checkApp, checkWebhook } from "./app.ts";
import { checkBypasses } from "./bypasses.ts";
import { attempt, problem, type Finding, type Installed, type Tenant } from "./finding.ts";
import { checkLanes } from "./lanes.ts";
import { checkPeople } from "./people.ts";
import { checkConfigRepo, checkQuarantine, readConfig } from "./repos.ts";
import { checkJira, checkSecrets } from "./secrets.ts";

/** `owner` is null for what concerns the App as a whole. */
export type Report = Finding & { owner: string | null; check: string };

type App = NonNullable<Awaited<ReturnType<Octokit["apps"]["getAuthenticated"]>>["data"]>;

const TENANT_CHECKS: Record<string, (tenant: Tenant) => Finding[] | Promise<Finding[]>> = {
  quarantine: checkQuarantine,
  lanes: checkLanes,
  secrets: checkSecrets,
  trust: checkPeople,
  workflows: checkBypasses,
  jira: checkJira,
};

/** Looks as the App, with the server's own variables, so that it sees what the server sees. It writes nothing. */
export async function examine(env: Environment, org: string | undefined): Promise<Report[]> {
  const reports: Report[] = [];
  const run = async (owner: string | null, check: string, look: () => Finding[] | Promise<Finding[]>) => {
    reports.push(...(await attempt(`the ${check}`, look)).map((finding) => ({ owner, check, ...finding })));
  };

  let operator: Operator, client: Octokit, app: App;
  try {
    operator = readOperator(env);
    client = await appClient(env, operator);
    app = (await client.request("GET /app")).data as App;
  } catch (error) {
    return [{ owner: null, check: "credentials", ...cannotSignIn(error) }];
  }
  await run(null, "app", () => checkApp(app));
  await run(null, "webhook", () => checkWebhook(client, env));

  const served =
    operator.owners.length > 0 ? operator.owners : "login" in app.owner ? [fold(app.owner.login)] : [];
  for (const owner of org ? [fold(org)] : served) {
    let installed: Installed | undefined;
    let tenant: Tenant | undefined;
    await run(owner, "installation", async () => {
      if (!served.includes(owner))
        return [problem(`this instance does not serve ${owner}`, "Add it to AIRLOCK_OWNERS.")];
      const found = await ifFound(client.apps.getUserInstallation({ username: owner }));
      if (!found)
        return [
          problem(`the App is not installed on ${owner}`, `Install it: ${app.html_url}/installations/new`),
        ];
      if (found.suspended_at)
        return [problem("the installation is suspended", `Unsuspend it at ${found.html_url}`)];
      const personal = found.target_type === "User";
      installed = { env, owner, personal, ...(await enter(env, client, found.id)) };
      return checkAccepted(app.permissions, found.permissions, personal, found.html_url);
    });
    const inside = installed;
    if (!inside) continue;

    await run(owner, "config", async () => {
      const [findings, config] = await readConfig(inside);
      if (config) tenant = { ...inside, config };
      return findings;
    });
    await run(owner, "protection", () => checkConfigRepo(inside));
    const configured = tenant;
    if (!configured) continue;
    for (const [name, check] of Object.entries(TENANT_CHECKS))
      await run(owner, name, () => check(configured));
  }
  return reports;
}

async function appClient(env: Environment, { appId, privateKey }: Operator): Promise<Octokit> {
  const signed = await new ProbotOctokit({ auth: { appId, privateKey } }).auth({ type: "app" });
  return createClient(env, Reflect.get(Object(signed), "token"));
}

async function enter(env: Environment, app: Octokit, installation_id: number) {
  const client = createClient(
    env,
    (await app.apps.createInstallationAccessToken({ installation_id })).data.token,
  );
  const repos = await client.paginate("GET /installation/repositories", { per_page: 100 });
  return { client, repos: new Map(repos.map((repo) => [fold(repo.name), repo])) };
}

function cannotSignIn(error: unknown): Finding {
  if (hasStatus(error, 401, 404)) {
    const fix =
      "Compare APP_ID and the private key with the App's settings page, and check this machine's clock.";
    return problem("GitHub does not accept the App's credentials", fix);
  }
  const [message, advice] = describeError(error).split("\n");
  const fix =
    advice ??
    "Run doctor where the server runs, with its variables, and see that GitHub can be reached from there.";
  return problem(`cannot act as the App: ${message}`, fix);
}
