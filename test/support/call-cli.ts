import { tmpdir } from "node:os";
import { Readable } from "node:stream";
import { runProgram } from "../../src/cli/program.ts";
import type { Options, runCli } from "./run-cli.ts";

let last: Promise<unknown> = Promise.resolve();

/**
 * `runCli` in this process, which spares the half second in which a new one loads its modules. A call has the
 * process's variables, folder and streams to itself, so calls take turns. Whether a command ends by itself, and
 * what it does with signals and pipes, only `runCli` shows.
 */
export const callCli: typeof runCli = (args, options = {}) => {
  const result = last.then(() => call(args, options));
  last = result.catch(() => {});
  return result;
};

async function call(args: string[], { env, cwd = tmpdir(), input = "" }: Options) {
  const printed = { stdout: "", stderr: "" };
  const given = Object.entries({ PATH: process.env.PATH, ...env }).filter(([, value]) => value !== undefined);
  const own = { env: process.env, cwd: process.cwd(), exitCode: process.exitCode };
  process.chdir(cwd);
  process.env = Object.fromEntries(given);
  process.exitCode = 0;
  const stdin = Readable.from([Buffer.from(input)], { objectMode: false });
  const spies = [
    vi.spyOn(process, "stdin", "get").mockReturnValue(stdin as typeof process.stdin),
    ...(["stdout", "stderr"] as const).map((name) =>
      vi.spyOn(process[name], "write").mockImplementation((text) => ((printed[name] += String(text)), true)),
    ),
  ];
  try {
    await runProgram(args);
    return { code: process.exitCode, ...printed };
  } finally {
    for (const spy of spies) spy.mockRestore();
    process.env = own.env;
    process.exitCode = own.exitCode;
    process.chdir(own.cwd);
  }
}
