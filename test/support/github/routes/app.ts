import { randomBytes } from "node:crypto";
import { isInside } from "../access.ts";
import { installationJson, repoJson, stamp, userJson } from "../shapes.ts";
import { covers, found, Refusal, validate } from "../state.ts";
import type { World } from "../world.ts";
import { nextLink, paged, pageSize, Reply, route, type Call, type Route } from "./route.ts";

const LOG_MS = 3 * 24 * 3_600_000;

function appRoute(line: string, handle: Route["handle"]): Route {
  return route(line, (call) => {
    if (call.caller.kind !== "app") throw new Refusal(401, "A JSON web token could not be decoded");
    return handle(call);
  });
}

function appJson({ app, url }: World) {
  const { id, slug, owner, permissions, events } = app;
  return {
    id,
    slug,
    name: slug,
    owner: userJson(owner),
    permissions,
    events,
    html_url: `${url}/apps/${slug}`,
  };
}

const installed = (world: World) => [...world.orgs.values()].filter((org) => org.installation !== null);

const byId = ({ world, params }: Call) =>
  found(installed(world).find((org) => org.installation === Number(params.id)));

function byOwner({ world, params }: Call) {
  const org = world.orgs.get(params.owner!.toLowerCase());
  return installationJson(world, found(org?.installation ? org : null));
}

const recent = ({ webhooks, world }: Call) => webhooks.attempts.filter(({ at }) => at > world.now() - LOG_MS);

function listDeliveries(call: Call): Reply {
  const { cursor, status } = call.query;
  const rest = recent(call)
    .filter(({ id }) => !cursor || id <= BigInt(cursor.slice(3)))
    .filter(
      (attempt) => !status || (attempt.status >= 200 && attempt.status < 400) === (status === "success"),
    )
    .reverse();
  const rows = rest.slice(0, pageSize(call)).map(({ id, delivery, at, status, redelivery }) => ({
    id: String(id),
    guid: delivery.guid,
    delivered_at: stamp(at),
    redelivery,
    duration: 0.1,
    status:
      status === 0 ? "failed to connect to host" : status < 400 ? "OK" : `Invalid HTTP Response: ${status}`,
    status_code: status,
    event: delivery.event,
    action: delivery.action,
    installation_id: delivery.installationId,
    repository_id: delivery.repositoryId,
  }));
  const next = rest[rows.length];
  // The ids are JSON numbers that a double cannot hold.
  const body = JSON.stringify(rows).replace(/"id":"(\d+)"/g, '"id":$1');
  return new Reply(200, body, next ? nextLink(call, "cursor", `v1_${next.id}`) : {});
}

function createToken(call: Call) {
  const { world, body } = call;
  const org = byId(call);
  const granted = org.granted ?? world.app.permissions;
  const permissions: Record<string, string> = { metadata: "read", ...(body.permissions ?? granted) };
  for (const [name, level] of Object.entries(permissions)) {
    validate(granted[name] === "write" || granted[name] === level, "permissions");
  }
  for (const name of body.repositories ?? []) {
    const repo = world.repos.get(`${org.login}/${name}`.toLowerCase());
    validate(repo && covers(repo), "repositories");
  }
  const token = `ghs_${randomBytes(18).toString("hex")}`;
  const repos = body.repositories ?? null;
  world.tokens.set(token, { kind: "installation", org, id: org.installation!, permissions, repos });
  return { token, expires_at: stamp(Date.now() + 3_600_000), permissions, repository_selection: "all" };
}

/** The registration page, with the person pressing "Create GitHub App" at once. */
function register({ world, body, query }: Call): Reply {
  const manifest = JSON.parse(body.manifest);
  validate(manifest.url && manifest.hook_attributes?.url && manifest.redirect_url, "manifest");
  // `airlock` is an account on github.com, and an App cannot have an account's name.
  const name = manifest.name.toLowerCase();
  validate(name !== "airlock" && !world.users.has(name) && name.length <= 34, "name");
  const code = randomBytes(20).toString("hex");
  world.manifests.set(code, manifest);
  const back = new URL(manifest.redirect_url);
  back.search = new URLSearchParams({ code, state: query.state ?? "" }).toString();
  return new Reply(302, undefined, { location: back.href });
}

export const APP_ROUTES = [
  appRoute("GET /app", ({ world }) => appJson(world)),
  appRoute("GET /app/installations", (call) =>
    paged(call, installed(call.world), (org) => installationJson(call.world, org)),
  ),
  appRoute("GET /app/installations/:id", (call) => installationJson(call.world, byId(call))),
  appRoute("POST /app/installations/:id/access_tokens", createToken),
  appRoute("GET /orgs/:owner/installation", byOwner),
  appRoute("GET /users/:owner/installation", byOwner),
  appRoute("GET /repos/:owner/:repo/installation", (call) => {
    found(covers(found(call.world.repos.get(`${call.params.owner}/${call.params.repo}`.toLowerCase()))));
    return byOwner(call);
  }),
  appRoute("GET /app/hook/config", ({ webhooks }) => {
    return { content_type: "json", insecure_ssl: "0", secret: "********", url: webhooks.url ?? "" };
  }),
  appRoute("GET /app/hook/deliveries", listDeliveries),
  appRoute("POST /app/hook/deliveries/:id/attempts", (call) => {
    call.webhooks.redeliver(found(recent(call).find(({ id }) => String(id) === call.params.id)).delivery);
    return new Reply(202, {});
  }),
  route("GET /installation/repositories", (call) => {
    if (call.caller.kind !== "installation")
      throw new Refusal(403, "You must authenticate as an installation");
    const repos = [...new Set(call.world.repos.values())].filter((repo) => isInside(repo, call.caller));
    return paged(call, repos, repoJson, "repositories");
  }),
  route("POST ^/organizations/:owner/settings/apps/new", register),
  route("POST ^/settings/apps/new", register),
  route("POST /app-manifests/:code/conversions", ({ world, webhooks, params }) => {
    const manifest = found(world.manifests.get(params.code!));
    world.manifests.delete(params.code!);
    Object.assign(world.app, { permissions: manifest.default_permissions, events: manifest.default_events });
    webhooks.url = manifest.hook_attributes.url;
    return { ...appJson(world), pem: world.app.privateKey, webhook_secret: world.app.secret };
  }),
];
