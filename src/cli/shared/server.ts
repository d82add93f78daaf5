import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { type Environment, readOwners, readProxies } from "../../config/operator.ts";
import { describeError, Failure } from "../../gate/errors.ts";
import { fetchThrough, NO_PROXIES } from "../../net/proxy.ts";
import { readEnvironment } from "./environment.ts";
import { readToken } from "./github.ts";
import { WrongCall } from "./terminal.ts";

export interface ServerOptions {
  server?: string;
  owner?: string;
  json?: boolean;
}

export function withServer(command: Command, example: string): Command {
  return withReading(command, example).option(
    "--owner <name>",
    "the organisation (default: AIRLOCK_OWNER, or the one that the server's .env serves)",
  );
}

/** For a command whose arguments name the organisation. */
export function withReading(command: Command, example: string): Command {
  return command
    .option("--server <url>", "the Airlock server (default: AIRLOCK_URL, or this machine's)")
    .addHelpText(
      "after",
      `\nIt needs your GitHub token in GITHUB_TOKEN or GH_TOKEN.\n\nExample:\n  ${example}`,
    );
}

/** The server's read API, as the maintainer who runs the command. */
export async function connectServer(options: ServerOptions, fallbackOwner?: string): Promise<Server> {
  const env = readEnvironment();
  return connect(
    options,
    options.owner || env.AIRLOCK_OWNER || fallbackOwner || (await servedOwner(env)),
    env,
  );
}

function connect(options: ServerOptions, owner: string, env: Environment) {
  const base = options.server ?? env.AIRLOCK_URL ?? `http://localhost:${env.PORT || 3000}`;
  if (!/^(https:\/\/|http:\/\/(localhost|127(\.\d+){3}|\[::1\])([:/]|$))/.test(base) || !URL.canParse(base)) {
    throw new WrongCall(
      "the server's address must start with https://, unless it is this machine's: your GitHub token goes there",
    );
  }
  const headers = { authorization: `Bearer ${readToken(env)}` };

  // A plain address is this machine's, and a proxy could read the token.
  const fetch = fetchThrough(base.startsWith("https:") ? readProxies(env) : NO_PROXIES);
  const root = `${base.replace(/\/$/, "")}/api/tenants/${encodeURIComponent(owner)}`;

  async function open(path: string, query: object = {}): Promise<Response> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const url = `${root}/${path}?${new URLSearchParams(given).toString()}`;
    const response = await fetch(url, { headers, redirect: "error" }).catch((error: unknown) => {
      throw new Failure(
        `cannot reach Airlock at ${base} (${describeError(error)}): start it with \`airlock serve\`, or name the server with --server or AIRLOCK_URL`,
      );
    });
    if (response.ok) return response;
    const { error } = (await response.json().catch(() => ({}))) as { error?: string };
    throw new (response.status === 400 ? WrongCall : Failure)(error ?? `${base} answered ${response.status}`);
  }

  const get = async <T>(path: string, query?: object) => (await (await open(path, query)).json()) as T;
  return { env, owner, open, get };
}

/** An agent reads from within a checkout, where an outsider's `.env` could name a server to send the token to. */
export function connectToRead(options: ServerOptions, owner: string): Server {
  return connect(options, owner, process.env);
}

export type Server = ReturnType<typeof connect>;

/** The one account that a server with these variables serves. */
async function servedOwner(env: Environment): Promise<string> {
  const ask = "say which organisation, with --owner or AIRLOCK_OWNER";
  let served = readOwners(env);
  if (served.length === 0 && env.APP_ID) {
    // Probot is slow to load, and no other call needs it.
    const { actAsApp } = await import("./app.ts");
    ({ served } = await actAsApp(env).catch((error: unknown) => {
      throw new WrongCall(`${ask}: GitHub did not say whose App this is (${describeError(error)})`);
    }));
  }
  const [owner, ...others] = served;
  if (owner && others.length === 0) return owner;
  throw new WrongCall(owner ? `${ask}: this server serves ${served.join(", ")}` : ask);
}

/** Asks again for about ten seconds, until the answer is yes. */
export async function waitFor(isDone: (round: number) => Promise<boolean>): Promise<void> {
  for (let round = 0; round <= 60; round++) {
    await sleep(Math.min(20 * round, 200));
    if (await isDone(round)) return;
  }
}
