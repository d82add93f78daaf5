import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { startCli } from "./run-cli.ts";

export type ServerProcess = Awaited<ReturnType<typeof startServerProcess>>;

/** `airlock serve` as a process of its own. */
export function startServerProcess(env: Record<string, string | undefined>) {
  return watchServer(startCli(["serve"], { env }));
}

/** For a test file: each test's servers are killed after it. Call it before `useWorlds`, so that they go first. */
export function useServerProcesses(): typeof startServerProcess {
  const servers: Promise<ServerProcess>[] = [];
  afterEach(() =>
    Promise.allSettled(servers.splice(0).map(async (server) => (await server).stop("SIGKILL"))),
  );
  return (env) => {
    servers.push(startServerProcess(env));
    return servers.at(-1)!;
  };
}

/** Resolves once a server that was just spawned is listening. */
export async function watchServer(child: ChildProcessWithoutNullStreams) {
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
