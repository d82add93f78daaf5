// Who is calling, what they may reach, and how often.
import { createPublicKey, verify } from "node:crypto";
import { memo } from "../memo.ts";
import { covers, found, Refusal, type Caller, type Repo, type Role, type User } from "./state.ts";
import type { World } from "./world.ts";

export type Level = "read" | "write";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const publicKeyOf = memo((privateKey: string) => createPublicKey(privateKey));

export function identify(world: World, header: string | undefined): Caller {
  const token = header?.replace(/^(token|bearer) /i, "");
  if (!token) return { kind: "anonymous" };
  const caller = world.tokens.get(token);
  if (caller && (caller.kind !== "installation" || caller.org.installation === caller.id)) return caller;
  if (isAppToken(world, token)) return { kind: "app" };
  throw new Refusal(401, "Bad credentials");
}

/** By the real clock, which is the one that signs it. */
function isAppToken({ app }: World, token: string): boolean {
  const [header, claims = "", signature = ""] = token.split(".");
  const signed = Buffer.from(`${header}.${claims}`);
  if (!verify("sha256", signed, publicKeyOf(app.privateKey), Buffer.from(signature, "base64url")))
    return false;
  const { iss, exp } = JSON.parse(Buffer.from(claims, "base64url").toString());
  const left = exp * 1000 - Date.now();
  return Number(iss) === app.id && left > 0 && left <= 10 * MINUTE;
}

export function nameOf(caller: Caller): string {
  if (caller.kind === "user") return `user:${caller.user.login}`;
  return caller.kind === "installation" ? `installation:${caller.org.login}` : caller.kind;
}

export const ROLES: Role[] = ["read", "triage", "write", "maintain", "admin"];

/** A role given in the repo itself, or else the highest from the organisation and its teams. */
export function roleOf(repo: Repo, user: User): Role | undefined {
  const { members, teams, base = "write" } = repo.org;
  const given = [...teams.values()].map((team) => team.members.has(user) && team.repos?.get(repo));
  given.push(members.get(user) === "member" ? base : members.has(user) && "admin");
  return repo.collaborators.get(user) ?? ROLES.findLast((role) => given.includes(role));
}

export function roleIn(repo: Repo, caller: Caller): Role | undefined {
  return caller.kind === "user" ? roleOf(repo, caller.user) : undefined;
}

export function isInside(repo: Repo, caller: Caller): boolean {
  if (caller.kind !== "installation") return roleIn(repo, caller) !== undefined;
  return caller.org === repo.org && covers(repo) && (caller.repos?.includes(repo.name) ?? true);
}

/** A repo that the caller cannot see is a 404; one that it may not change is a 403. */
export function authorize(caller: Caller, repo: Repo, permission: string, level: Level): void {
  if (caller.kind === "app") throw new Refusal(401, "Bad credentials");
  if (repo.visibility === "public" && level === "read") return;
  found(repo.visibility === "public" || isInside(repo, caller));
  if (caller.kind === "anonymous") throw new Refusal(401, "Requires authentication");
  if (repo.archived && level === "write") throw new Refusal(403, "Repository was archived so is read-only.");
  if (caller.kind === "installation") {
    const granted = isInside(repo, caller) && caller.permissions[permission];
    if (granted !== "write" && granted !== level)
      throw new Refusal(403, "Resource not accessible by integration");
  } else if (level === "write" && ["read", "triage"].includes(roleIn(repo, caller) ?? "read")) {
    throw new Refusal(403, "Must have push access to the repository");
  }
}

export function rateLimited(seconds?: number, status = 403): Refusal {
  const message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
  return new Refusal(status, message, {}, seconds === undefined ? {} : { "retry-after": String(seconds) });
}

/** GraphQL refuses with status 200. */
export function graphqlLimited(headers: Record<string, string> = {}): Refusal {
  const message = "API rate limit exceeded";
  return new Refusal(200, message, { errors: [{ type: "RATE_LIMITED", message }] }, headers);
}

export interface Spending {
  api: "core" | "graphql";
  writes: boolean;
  /** It makes an issue, a comment or a pull request. */
  creates: boolean;
}

/**
 * GitHub does not say which writes count as content, so here every one does. Nor does it say what shares the
 * lower limit that was measured for issues, so here comments and pull requests do.
 */
export class Limits {
  refusals = 0;
  requestsAnHour = 5000;
  creationsAnHour = 150;
  #times = new Map<string, number[]>();

  /** Throws past a limit. Returns a way to give the request back, as for a 304. */
  spend(who: string, { api, writes, creates }: Spending, now: number): () => void {
    const [requests, written, created] = [api, "writes", "creations"].map((what) =>
      lastHour(this.#times, `${who} ${what}`, now),
    ) as [number[], number[], number[]];
    const wait = (times: number[], aMinute: number, anHour: number) =>
      Math.max((times.at(-aMinute) ?? -Infinity) + MINUTE, (times.at(-anHour) ?? -Infinity) + HOUR) - now;
    const refuse = (refusal: Refusal) => {
      this.refusals++;
      throw refusal;
    };
    if (requests.length >= this.requestsAnHour) {
      const headers = this.headers(who, api, now);
      const message = "API rate limit exceeded for installation";
      refuse(api === "graphql" ? graphqlLimited(headers) : new Refusal(403, message, {}, headers));
    }
    if (writes && wait(written, 80, 500) > 0) refuse(rateLimited(Math.ceil(wait(written, 80, 500) / 1000)));
    if (creates && wait(created, 20, this.creationsAnHour) > 0) refuse(rateLimited());
    if (writes) written.push(now);
    if (creates) created.push(now);
    requests.push(now);
    return () => void requests.pop();
  }

  headers(who: string, api: Spending["api"], now: number): Record<string, string> {
    const requests = lastHour(this.#times, `${who} ${api}`, now);
    return {
      "x-ratelimit-limit": String(this.requestsAnHour),
      "x-ratelimit-remaining": String(Math.max(0, this.requestsAnHour - requests.length)),
      "x-ratelimit-reset": String(Math.ceil(((requests[0] ?? now) + HOUR) / 1000)),
      "x-ratelimit-resource": api,
    };
  }
}

function lastHour(all: Map<string, number[]>, who: string, now: number): number[] {
  const times = all.get(who) ?? [];
  all.set(who, times);
  while (times.length > 0 && times[0]! <= now - HOUR) times.shift();
  return times;
}
