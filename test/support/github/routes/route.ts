import { authorize } from "../access.ts";
import { found, type Caller, type Repo, type User } from "../state.ts";
import type { World } from "../world.ts";
import type { Webhooks } from "../webhooks.ts";

export interface Call {
  world: World;
  webhooks: Webhooks;
  caller: Caller;
  /** Whom a change is put down to. */
  by: User;
  url: URL;
  params: Record<string, string>;
  query: Record<string, string | undefined>;
  accept: string;
  body: any;
}

export class Reply {
  status: number;
  /** JSON, unless it is a string. */
  body: unknown;
  headers: Record<string, string>;

  constructor(status: number, body?: unknown, headers = {}) {
    this.status = status;
    this.body = body;
    this.headers = headers;
  }
}

export interface Route {
  method: string;
  pattern: RegExp;
  /** Anything but a Reply is the body of a 200, or of a 201 to a POST. */
  handle: (call: Call) => unknown;
}

/** `:name` is one segment and `*name` the rest. A path that starts with `^` lies outside `/api/v3`. */
export function route(line: string, handle: Route["handle"]): Route {
  const [method, path] = line.split(" ") as [string, string];
  const source = path.replace(/:(\w+)/g, "(?<$1>[^/]+)").replace(/\/\*(\w+)/, "(?:/(?<$1>.*))?");
  return { method, pattern: new RegExp(`${path.startsWith("^") ? "" : "^/api/v3"}${source}$`), handle };
}

/** A route below `/repos/OWNER/REPO` that needs this App permission: to read for a GET, else to write. */
export function repoRoute(
  line: string,
  permission: string,
  handle: (repo: Repo, call: Call) => unknown,
): Route {
  const [method, path = ""] = line.split(" ");
  return route(`${method} /repos/:owner/:repo${path}`, (call) => {
    const repo = found(call.world.repos.get(`${call.params.owner}/${call.params.repo}`.toLowerCase()));
    authorize(call.caller, repo, permission, method === "GET" ? "read" : "write");
    return handle(repo, call);
  });
}

export const pageSize = ({ query }: Call) => Math.min(Number(query.per_page ?? 30), 100);

export function nextLink({ url }: Call, name: string, value: string | number) {
  const next = new URL(url);
  next.searchParams.set(name, String(value));
  return { link: `<${next.href}>; rel="next"` };
}

export function paged<T>(call: Call, all: T[], shape: (item: T) => unknown, wrapper?: string): Reply {
  const [size, page] = [pageSize(call), Number(call.query.page ?? 1)];
  const items = all.slice((page - 1) * size, page * size).map((item) => shape(item));
  const body = wrapper ? { total_count: all.length, [wrapper]: items } : items;
  return new Reply(200, body, all.length > page * size ? nextLink(call, "page", page + 1) : {});
}
