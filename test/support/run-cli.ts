import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export interface Options {
  /** Added to `PATH` alone, so that no test sees the developer's own tokens. */
  env?: Record<string, string | undefined>;
  /** Default: the temporary folder, away from any `.env` in the checkout. */
  cwd?: string;
  input?: string | Buffer;
}

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Starts the built CLI, for a test that talks to it while it runs. */
export function startCli(args: string[], { env, cwd = tmpdir() }: Options = {}) {
  return spawn(process.execPath, [MAIN, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
}

/** Runs the built CLI to its end. */
export async function runCli(args: string[], options: Options = {}) {
  const child = startCli(args, options);
  // A command may exit without reading its input.
  child.stdin.on("error", () => {}).end(options.input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code: code as number, stdout, stderr };
}
