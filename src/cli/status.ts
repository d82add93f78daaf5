import type { Command } from "commander";
import type { Status } from "../gate/types/status.ts";
import { connectServer, type ServerOptions, withServer } from "./shared/server.ts";
import { printTable } from "./shared/table.ts";
import { print, printJson } from "./shared/terminal.ts";

export function define(command: Command): void {
  withServer(command, "airlock status --owner acme --server https://airlock.example.com")
    .option("--json", "print one JSON object")
    .action(async (options: ServerOptions) => {
      const status = await connectServer(options).get<Status>("status");
      const stuck = [...status.lanes, ...status.jobs].filter((queue) => queue.stuck > 0);
      if (stuck.length + status.notices.length > 0) process.exitCode = 1;
      if (options.json) return printJson(status);

      print(
        `${status.owner}: ${status.config_sha ? `config ${status.config_sha}` : "no config, so no one is trusted"}\n`,
      );
      printTable([
        ["SOURCE", "HELD", "OLDEST", "FAULTS IN 24H", "LAST POLL"],
        ...status.sources.map((each) => [
          each.source,
          each.held,
          each.oldest,
          each.faults_24h,
          each.last_poll ?? null,
        ]),
      ]);
      const lines = [
        status.paused && "warning: paused, so all that would be routed is held",
        ...status.sources.map(
          ({ source, allow_all }) => allow_all && `warning: allow_all is on for ${source}`,
        ),
        status.unshown > 0 && `waiting for an issue: ${status.unshown} (see \`airlock quarantine list\`)`,
        ...status.lanes.map(
          ({ queue, waiting, since }) => `lane ${queue}: ${waiting} waiting since ${since}`,
        ),
        ...stuck.map(
          ({ queue, stuck: count, error }) => `stuck: ${count} in ${queue}, being retried: ${error}`,
        ),
        ...status.notices.map((notice) => `\n${notice}`),
      ].filter(Boolean);
      print(["", ...(stuck.length === 0 ? ["Nothing is stuck."] : []), ...lines].join("\n"));
    });
}
