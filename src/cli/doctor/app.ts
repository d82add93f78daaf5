import type { Environment } from "../../config/operator.ts";
import { describeError } from "../../gate/errors.ts";
import { entry, fold } from "../../gate/names.ts";
import { hasStatus } from "../../github/client.ts";
import { GITHUB_PATH } from "../../sources/github.ts";
import { actAsApp } from "../shared/app.ts";
import { createClient, ifFound } from "../shared/github.ts";
import { readManifest } from "../shared/package-files.ts";
import type { Report } from "./report.ts";

type App = NonNullable<Awaited<ReturnType<typeof signIn>>>;
type Permissions = Record<string, string | undefined>;

const SETTINGS = "the App's settings, under Permissions & events";
const LEVELS = ["read", "write", "admin"];

/** What is lost without the events and permissions that Airlock can do without. One to write still needs `read`. */
const OPTIONAL: Record<string, string> = {
  member: "`permission` in trust.yml takes 15 minutes or more to trust a new collaborator",
  workflow_run: "receipts tell late how a run went",
  "discussions: write": "a discussion gets no receipt and no answer",
};

/** What `wanted` has beyond `granted`, such as `issues: write`. */
function beyond(wanted: Permissions, granted: Permissions): string[] {
  const rank = (level = "") => LEVELS.indexOf(level);
  const more = Object.entries(wanted).filter(([name, level]) => rank(level) > rank(granted[name]));
  return more.map(([name, level]) => `${name}: ${level}`);
}

/** One problem for all that Airlock needs, and a warning for each thing that it can do without. */
function reportMissing(report: Report, missing: string[], what: string, fix: string, granted?: Permissions) {
  const lossOf = (each: string) => (!granted || granted[each.replace(/:.*/, "")]) && entry(OPTIONAL, each);
  const needed = missing.filter((each) => !lossOf(each));
  if (needed.length > 0) report.problem(`${what} ${needed.join(", ")}`, fix);
  for (const each of missing.filter(lossOf)) report.warning(`${what} ${each}, so ${lossOf(each)}`, fix);
}

export async function signIn(env: Environment, { problem }: Report) {
  try {
    return await actAsApp(env);
  } catch (error) {
    if (hasStatus(error, 401, 404))
      return problem(
        "GitHub does not accept the App's credentials",
        "Compare APP_ID and the private key with the App's settings page, and check this machine's clock.",
      );
    const [message, advice] = describeError(error).split("\n");
    const fix =
      "Run doctor where the server runs, with its variables, and see that GitHub can be reached from there.";
    return problem(`cannot act as the App: ${message}`, advice ?? fix);
  }
}

export function checkApp({ permissions, events }: App, report: Report) {
  const { warning, okIfEmpty } = report;
  const manifest = readManifest();
  const lacking = beyond(manifest.default_permissions, permissions);
  const spare = beyond(permissions, manifest.default_permissions).join(", ");
  const unheard = manifest.default_events.filter((event) => !events.includes(event));
  const add = `Add them in ${SETTINGS}. Then accept the request on each installation's page.`;
  reportMissing(report, lacking, "the App lacks the permissions", add, permissions);
  reportMissing(report, unheard, "the App is not subscribed to", `Subscribe in ${SETTINGS}.`);
  if (spare)
    warning(`the App has permissions that Airlock never uses: ${spare}`, `Remove them in ${SETTINGS}.`);
  okIfEmpty("the App has the permissions and events of app.yml");
}

/** Also returns the installation, if the server could work in it. */
export async function checkInstallation(app: App, owner: string, report: Report) {
  const { problem } = report;
  const { env, served, permissions: asked, html_url } = app;
  if (!served.includes(owner))
    return problem(`this instance does not serve ${owner}`, "Add it to AIRLOCK_OWNERS.");
  const found = await ifFound(app.client.apps.getUserInstallation({ username: owner }));
  if (!found)
    return problem(
      `the App is not installed on ${owner}`,
      `If the account was renamed, write its new name in AIRLOCK_OWNERS. Otherwise install it: ${html_url}/installations/new`,
    );
  const { id, permissions: accepted, html_url: page } = found;
  if (found.suspended_at) return problem("the installation is suspended", `Unsuspend it at ${page}`);
  const { data } = await app.client.apps.createInstallationAccessToken({ installation_id: id });
  const client = createClient(env, data.token);
  const repos = await client.paginate("GET /installation/repositories", { per_page: 100 });

  // A permission added to the App counts only once each installation's owner accepts it.
  // An account that is no organisation has no members to grant.
  const personal = found.target_type === "User";
  const pending = beyond(asked, personal ? { ...accepted, members: asked.members } : accepted);
  reportMissing(
    report,
    pending,
    "the installation has not accepted",
    `Review the request at ${page}`,
    accepted,
  );
  report.okIfEmpty("the App is installed");
  return { env, client, owner, personal, repos: new Map(repos.map((repo) => [fold(repo.name), repo])) };
}

export async function checkWebhook({ client, env }: App, { ok, problem }: Report) {
  const { url = "", content_type } = (await client.apps.getWebhookConfigForApp()).data;
  const proxy = env.WEBHOOK_PROXY_URL;
  const reaches = URL.canParse(url) && (proxy ? url === proxy : new URL(url).pathname.endsWith(GITHUB_PATH));
  if (!reaches || content_type !== "json") {
    const fix = `In the App's settings, set the webhook URL to ${proxy || `https://YOUR-HOST${GITHUB_PATH}`}, with JSON bodies.`;
    return problem("the App's webhook does not lead to Airlock", fix);
  }

  const [last] = (await client.apps.listWebhookDeliveries({ per_page: 1 })).data;
  if (!last) return ok("the webhook is set; GitHub has sent nothing yet");
  const { status_code: status, delivered_at: at } = last;
  if (status >= 200 && status < 300) return ok(`the last delivery, at ${at}, was accepted`);
  const fix =
    status === 401
      ? "Give WEBHOOK_SECRET and the App's settings the same secret, and restart the server."
      : `See that airlock serve runs and that GitHub can reach ${new URL(url).origin}. Airlock then asks for what it missed.`;
  return problem(`the last delivery, at ${at}, got ${status ? `the answer ${status}` : "no answer"}`, fix);
}
