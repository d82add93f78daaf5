import { randomBytes } from "node:crypto";
import { appendFileSync, chmodSync } from "node:fs";
import type { Command } from "commander";
import type { Environment } from "../config/operator.ts";
import { describeError, Failure } from "../gate/errors.ts";
import { GITHUB_PATH } from "../sources/github.ts";
import { registerApp } from "./setup/register-app.ts";
import { parseAccount, parseAddress, parsePort } from "./shared/arguments.ts";
import { readEnvironment } from "./shared/environment.ts";
import { readManifest } from "./shared/package-files.ts";
import { print, WrongCall } from "./shared/terminal.ts";

interface Options {
  org?: string;
  url?: URL;
  proxy?: URL;
  name?: string;
  port?: number;
}

const LONGEST_NAME = 34;
const SUFFIX = "-airlock";

export function define(command: Command): void {
  command
    .option("--org <name>", "the organisation that will own the App (default: your account)", parseAccount)
    .option("--url <address>", "where GitHub can reach `airlock serve`", parseAddress)
    .option(
      "--proxy <address>",
      "instead of --url, a smee.io channel, for a trial on your own machine",
      parseAddress,
    )
    .option(
      "--name <name>",
      "the App's name, unique on GitHub (default: ORG-airlock, or airlock- and six random characters)",
    )
    .option("--port <number>", "the local port of the registration page (default: any free one)", parsePort)
    .addHelpText("after", "\nExample:\n  airlock setup --org acme --url https://airlock.example.com")
    .action(setup);
}

async function setup({ org, url, proxy, name, port = 0 }: Options): Promise<void> {
  const env = readEnvironment();
  const address = url ?? proxy;
  if (!address || (url && proxy)) {
    throw new WrongCall(
      "say where webhooks go, with either --url https://YOUR-HOST or --proxy https://smee.io/CHANNEL",
    );
  }
  const taken = ["APP_ID", "PRIVATE_KEY", "PRIVATE_KEY_PATH"].find((variable) => env[variable]);
  if (taken)
    throw new WrongCall(
      `${taken} is already set, in .env or the environment. To register another App, unset it.`,
    );
  if (process.env.WEBHOOK_SECRET) {
    throw new WrongCall(
      "WEBHOOK_SECRET is set in the environment, where it would hide the new App's. Unset it.",
    );
  }
  // GitHub hands the key over once, so a file that cannot take it must be found out first.
  save({});

  const base = address.href.replace(/\/+$/, "");
  const manifest = {
    ...readManifest(),
    name: name ?? defaultName(org),
    url: address.origin,
    hook_attributes: { url: proxy || base.endsWith(GITHUB_PATH) ? base : base + GITHUB_PATH },
  };
  const app = await registerApp({
    env,
    org,
    manifest,
    port,
    ready: (page) => print(`Open this page and confirm on GitHub:\n\n  ${page}\n`),
    keep: ({ id, pem, secret }) =>
      save({
        APP_ID: String(id),
        // On one line and unquoted, every reader of env files takes it alike.
        PRIVATE_KEY: Buffer.from(pem).toString("base64"),
        WEBHOOK_SECRET: secret,
        // With a key of its own, signed records outlive a change of the webhook secret.
        AIRLOCK_KEY: env.AIRLOCK_KEY ? undefined : randomBytes(32).toString("hex"),
        WEBHOOK_PROXY_URL: proxy && base,
        // The App exists only on the host where it was registered.
        GHE_HOST: env.GHE_HOST,
        GHE_PROTOCOL: env.GHE_PROTOCOL,
      }),
  });
  print(`Registered the App, and wrote its credentials to .env. Keep that file secret.

Next:
  1. Install the App on all repositories: ${app.installUrl}
  2. export GITHUB_TOKEN=$(gh auth token)
  3. airlock init --org ${app.owner}
  4. airlock serve`);
}

/** An App cannot have the name of an account or of another App, and `airlock` is taken. */
function defaultName(org: string | undefined): string {
  return org
    ? org.slice(0, LONGEST_NAME - SUFFIX.length) + SUFFIX
    : `airlock-${randomBytes(3).toString("hex")}`;
}

/** Adds to .env, where the last line for a name wins. */
function save(values: Environment): void {
  const lines = Object.entries(values).flatMap(([name, value]) => (value ? [`${name}=${value}\n`] : []));
  try {
    appendFileSync(".env", lines.length > 0 ? `\n${lines.join("")}` : "", { mode: 0o600 });
    chmodSync(".env", 0o600);
  } catch (error) {
    throw new Failure(
      `cannot write .env in this folder (${describeError(error)}): run setup in one of your own`,
    );
  }
}
