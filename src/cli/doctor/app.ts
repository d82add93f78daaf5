import type { Octokit } from "@octokit/rest";
import type { Environment } from "../../config/operator.ts";
import { GITHUB_PATH } from "../../server/webhooks.ts";
import { readManifest } from "../shared/package-files.ts";
import { ok, orOk, problem, warning, type Finding } from "./finding.ts";

type Permissions = Record<string, string | undefined>;

const SETTINGS = "the App's settings, under Permissions & events";
const LEVELS = ["read", "write", "admin"];

/** What `wanted` has beyond `granted`, such as `issues: write`. */
function beyond(wanted: Permissions, granted: Permissions): string {
  const rank = (level = "") => LEVELS.indexOf(level);
  const more = Object.entries(wanted).filter(([name, level]) => rank(level) > rank(granted[name]));
  return more.map(([name, level]) => `${name}: ${level}`).join(", ");
}

export function checkApp({ permissions, events }: { permissions: Permissions; events: string[] }): Finding[] {
  const manifest = readManifest();
  const lacking = beyond(manifest.default_permissions, permissions);
  const spare = beyond(permissions, manifest.default_permissions);
  const unheard = manifest.default_events.filter((event) => !events.includes(event)).join(", ");
  const findings = [
    lacking && problem(`the App lacks the permissions ${lacking}`, `Add them in ${SETTINGS}.`),
    unheard && problem(`the App is not subscribed to ${unheard}`, `Subscribe in ${SETTINGS}.`),
    spare &&
      warning(`the App has permissions that Airlock never uses: ${spare}`, `Remove them in ${SETTINGS}.`),
  ];
  return orOk(
    findings.filter((finding) => finding !== ""),
    "the App has the permissions and events of app.yml",
  );
}

/** A permission added to the App counts only once each installation's owner accepts it. */
export function checkAccepted(
  asked: Permissions,
  accepted: Permissions,
  personal: boolean,
  page: string,
): Finding[] {
  // An account that is no organisation has no members to grant.
  const pending = beyond(asked, personal ? { ...accepted, members: asked.members } : accepted);
  return pending
    ? [problem(`the installation has not accepted ${pending}`, `Review the request at ${page}`)]
    : [ok("the App is installed")];
}

export async function checkWebhook(client: Octokit, env: Environment): Promise<Finding[]> {
  const { url = "", content_type } = (await client.apps.getWebhookConfigForApp()).data;
  const proxy = env.WEBHOOK_PROXY_URL;
  const reaches = URL.canParse(url) && (proxy ? url === proxy : new URL(url).pathname.endsWith(GITHUB_PATH));
  if (!reaches || content_type !== "json") {
    const fix = `In the App's settings, set the webhook URL to ${proxy || `https://YOUR-HOST${GITHUB_PATH}`}, with JSON bodies.`;
    return [problem("the App's webhook does not lead to Airlock", fix)];
  }

  const [last] = (await client.apps.listWebhookDeliveries({ per_page: 1 })).data;
  if (!last) return [ok("the webhook is set; GitHub has sent nothing yet")];
  const { status_code: status, delivered_at: at } = last;
  if (status >= 200 && status < 300) return [ok(`the last delivery, at ${at}, was accepted`)];
  const fix =
    status === 401
      ? "Give WEBHOOK_SECRET and the App's settings the same secret, and restart the server."
      : `See that airlock serve runs and that GitHub can reach ${new URL(url).origin}. Airlock then asks for what it missed.`;
  return [problem(`the last delivery, at ${at}, got ${status ? `the answer ${status}` : "no answer"}`, fix)];
}
