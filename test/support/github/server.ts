import { hash } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { readBody } from "../read-body.ts";
import { graphqlLimited, identify, nameOf, rateLimited, type Limits } from "./access.ts";
import type { Faults } from "./faults.ts";
import { ACCOUNT_ROUTES } from "./routes/accounts.ts";
import { ACTIVITY_ROUTE } from "./routes/activity.ts";
import { APP_ROUTES } from "./routes/app.ts";
import { ARTIFACT_ROUTES } from "./routes/artifacts.ts";
import { CONTENT_ROUTES } from "./routes/contents.ts";
import { DISPATCH_ROUTES } from "./routes/dispatches.ts";
import { GRAPHQL_ROUTE } from "./routes/graphql.ts";
import { ISSUE_ROUTES } from "./routes/issues.ts";
import { PULL_ROUTES } from "./routes/pulls.ts";
import { Reply } from "./routes/route.ts";
import { found, Refusal } from "./state.ts";
import type { World } from "./world.ts";
import type { Webhooks } from "./webhooks.ts";

export interface LoggedRequest {
  method: string;
  /** Decoded, without `/api/v3` and the query. */
  path: string;
  query: Record<string, string>;
  /** 0 where no answer was given. */
  status: number;
  /** `app`, `installation:ORG`, `user:LOGIN` or `anonymous`. */
  who: string;
  at: number;
}

interface Parts {
  world: World;
  webhooks: Webhooks;
  faults: Faults;
  limits: Limits | undefined;
  requests: LoggedRequest[];
}

const ROUTES = [
  GRAPHQL_ROUTE,
  ACTIVITY_ROUTE,
  ...APP_ROUTES,
  ...ACCOUNT_ROUTES,
  ...ISSUE_ROUTES,
  ...PULL_ROUTES,
  ...DISPATCH_ROUTES,
  ...CONTENT_ROUTES,
  ...ARTIFACT_ROUTES,
];

const refuse = ({ status, message, extra, headers }: Refusal) =>
  new Reply(status, JSON.stringify({ message, ...extra, status: String(status) }), headers);

const apiOf = ({ path }: LoggedRequest) => (path === "/graphql" ? ("graphql" as const) : ("core" as const));

function parseBody(request: IncomingMessage, raw: string) {
  if (request.headers["content-type"]?.includes("form-urlencoded") && !raw.startsWith("{")) {
    return Object.fromEntries(new URLSearchParams(raw));
  }
  try {
    return JSON.parse(raw || "{}");
  } catch {
    throw new Refusal(400, "Problems parsing JSON");
  }
}

function perform(parts: Parts, request: IncomingMessage, url: URL, raw: string, log: LoggedRequest): Reply {
  const { world, webhooks, limits } = parts;
  const { method, query } = log;
  const caller = identify(world, request.headers.authorization);
  log.who = nameOf(caller);
  const { pathname } = url;
  const route = found(ROUTES.find((route) => route.method === method && route.pattern.test(pathname)));
  const given = parseBody(request, raw);
  const mutation = route === GRAPHQL_ROUTE && /^\s*mutation/.test(given.query ?? "");
  const writes = route === GRAPHQL_ROUTE ? mutation : method !== "GET";
  const creates = mutation
    ? raw.includes("addDiscussionComment")
    : method === "POST" && /\/(issues|comments|pulls)$/.test(log.path);
  const spending = { api: apiOf(log), writes, creates };
  const refund = caller.kind === "installation" ? limits?.spend(log.who, spending, world.now()) : undefined;

  const groups = Object.entries(route.pattern.exec(pathname)!.groups ?? {});
  const params = Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value ?? "")]));
  const by = caller.kind === "user" ? caller.user : world.app.bot;
  const accept = request.headers.accept ?? "";
  const result = route.handle({ world, webhooks, caller, by, url, params, query, accept, body: given });

  const reply = result instanceof Reply ? result : new Reply(method === "POST" ? 201 : 200, result);
  if (reply.status === 302 || Buffer.isBuffer(reply.body)) return reply;
  const body = typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body);
  if (method !== "GET") return new Reply(reply.status, body, reply.headers);
  const etag = `W/"${hash("sha1", body)}"`;
  if (request.headers["if-none-match"] !== etag)
    return new Reply(reply.status, body, { ...reply.headers, etag });
  refund?.();
  return new Reply(304, undefined, { etag });
}

async function serve(parts: Parts, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const raw = await readBody(request);
  const url = new URL(request.url!, parts.world.url);
  const log: LoggedRequest = {
    method: request.method!,
    path: decodeURIComponent(url.pathname).replace(/^\/api(\/v3)?/, ""),
    query: Object.fromEntries(url.searchParams),
    status: 0,
    who: "anonymous",
    at: parts.world.now(),
  };
  parts.requests.push(log);

  const fault = parts.faults.take(log.method, log.path, raw, () => response.destroy());
  let reply!: Reply;
  try {
    if (!fault || fault.after) reply = perform(parts, request, url, raw, log);
    else log.who = nameOf(identify(parts.world, request.headers.authorization));
  } catch (error) {
    reply = refuse(
      error instanceof Refusal ? error : new Refusal(500, `the stand-in failed: ${String(error)}`),
    );
  }
  if (fault?.hang) return;
  if (fault?.drop) return void response.destroy();
  if (fault?.retryAfter !== undefined) reply = refuse(rateLimited(fault.retryAfter, fault.status));
  else if (fault?.graphqlLimit) reply = refuse(graphqlLimited());
  else if (fault) reply = refuse(new Refusal(fault.status ?? 502, "Server Error"));

  log.status = reply.status;
  if (!request.headers["x-github-api-version"]) parts.world.unversioned++;
  if (parts.world.deprecated) response.setHeader("deprecation", "Tue, 10 Mar 2026 00:00:00 GMT");
  response.setHeader("date", new Date(parts.world.now()).toUTCString());
  if (log.who.startsWith("installation") && parts.limits)
    response.setHeaders(
      new Map(Object.entries(parts.limits.headers(log.who, apiOf(log), parts.world.now()))),
    );
  response.writeHead(reply.status, { "content-type": "application/json; charset=utf-8", ...reply.headers });
  response.end(reply.body);
}

export function createApi(parts: Parts) {
  // A long keep-alive, so that the only dropped sockets are the ones that a test asks for.
  return createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    serve(parts, request, response).catch(() => response.destroy());
  });
}
