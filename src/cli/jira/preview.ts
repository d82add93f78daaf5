import { randomUUID } from "node:crypto";
import type { Command } from "commander";
import { readKey } from "../../config/operator.ts";
import { HOUR, isoTime } from "../../gate/time.ts";
import type { Delivery } from "../../gate/types/delivery.ts";
import { pollJira } from "../../jira/poll.ts";
import { startState, writeState } from "../../jira/state.ts";
import { parseDuration } from "../shared/arguments.ts";
import { readEnvironment } from "../shared/environment.ts";
import { print, printError, printJson } from "../shared/terminal.ts";
import { addSiteOptions, loadDrivers, siteFor, type SiteOptions } from "./sites.ts";

export function definePreview(command: Command): void {
  addSiteOptions(command)
    .description("show what would leave Jira, one event a line; nothing is stored")
    .option("--since <time>", "how far back to look, such as 30m or 7d (default: 1h)", parseDuration)
    .option("--json", "print each NormalizedEvent")
    .addHelpText("after", "\nExample:\n  airlock jira preview --config my-config --since 1d")
    .action(async (options: SiteOptions & { since?: number; json?: true }) => {
      const env = readEnvironment();
      const key = readKey(env);
      let total = 0;
      for (const driver of await loadDrivers(options)) {
        const { events } = await pollJira({
          ...siteFor(env, driver),
          key: key ?? randomUUID(),
          now: Date.now,
          settleSeconds: 0,
          state: writeState(startState(driver, Math.max(0, Date.now() - (options.since ?? HOUR)))),
          accept: async (deliveries) => {
            for (const delivery of deliveries) {
              if (options.json) printJson(delivery.event);
              else print(describe(delivery));
            }
          },
          save: async () => {},
        });
        total += events;
      }
      if (options.json) return;
      if (total === 0) printError("No changes in that time: try a longer --since.");
      else if (!key) printError("AIRLOCK_KEY is not set, so any stand-ins differ from the server's.");
    });
}

function describe({ at, subject, kind, sender, texts }: Delivery): string {
  const what = [kind, subject.label && `${subject.action} ${subject.label}`, subject.command].filter(Boolean);
  const who = sender ? `${sender.login} (${sender.roles?.at(-1)})` : "nobody";
  return `${isoTime(at)} ${subject.key} ${what.join(" ")} by ${who}: ${JSON.stringify(texts.at(-1)?.body)}`;
}
