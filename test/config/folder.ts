import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { callCli } from "../support/call-cli.ts";

/** Runs the CLI in a fresh folder that holds these files. */
export async function runIn(files: Record<string, string>, args: string[]) {
  const cwd = mkdtempSync(join(tmpdir(), "airlock-config-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  return callCli(args, { cwd }).finally(() => rmSync(cwd, { recursive: true }));
}
