import { once } from "node:events";
import { createInterface } from "node:readline";
import { startCli } from "./run-cli.ts";

/** `airlock serve` as a process of its own. */
export async function startServerProcess(env: Record<string, string | undefined>) {
  const child = startCli(["serve"], { env });
  const logs: string[] = [];
  const exited = once(child, "exit");
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      logs.push(line);
      if (line.includes('"listening"')) resolve(JSON.parse(line).address);
    });
    void exited.then(() => reject(new Error(`the server ended: ${logs.join("\n")}`)));
  });
  return {
    url,
    logs,
    pid: child.pid!,
    /** Resolves to the exit code. */
    async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
