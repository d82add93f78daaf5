import type { Command } from "commander";
import { count } from "../text/shorten.ts";
import { preview } from "./jira/preview.ts";
import { resolve } from "./jira/resolve.ts";
import { verify } from "./jira/verify.ts";
import { parseDuration } from "./shared/arguments.ts";
import { readEnvironment } from "./shared/environment.ts";
import { print, printError, printJson } from "./shared/terminal.ts";

export function define(jira: Command): void {
  jira.addHelpText("after", "\nExample:\n  airlock jira preview --config my-config --since 1h");
  const add = (name: string, example: string) =>
    jira.command(name).addHelpText("after", `\nExample:\n  airlock jira ${name} ${example}`);
  const addWithSite = (name: string, example: string) =>
    add(name, `--config my-config ${example}`)
      .requiredOption("--config <dir>", "the config folder")
      .option("--driver <name>", "one driver of poll.input_drivers (default: all)");

  addWithSite("preview", "--since 1d")
    .description("show what would leave Jira and where it would go, one event a line; nothing is stored")
    .option("--since <time>", "how far back to look, such as 30m or 7d (default: 1h)", parseDuration)
    .option("--json", "print each NormalizedEvent")
    .action(preview);
  addWithSite("verify", "order.json")
    .description("check the source_hash of events against the live issues")
    .argument("[file]", "an event or a work order, or one a line; - is standard input", "-")
    .option("--json", "print {key, source_hash, result} for each")
    .action(verify);
  add("resolve", "JIRA-2718281828459045 --config my-config")
    .description("map a stand-in of opaque_ids back to the issue or account")
    .argument("<stand-in>", "an event's entity.url, entity.key, entity.id or actor.id")
    .option("--config <dir>", "also ask Jira for the present key and URL of an issue id")
    .option("--driver <name>", "the driver to ask, if several have opaque_ids")
    .option("--json", "print those of {id, key, url, account_id} that are known")
    .action(resolve);
  jira
    .command("poll")
    .description("poll every driver once, for cron; `airlock serve` polls by itself")
    .requiredOption("--once", "run one cycle and exit")
    .option("--json", "print {tenant, driver, events, error} for each driver")
    .addHelpText("after", "\nRun it with the server's variables or its .env.")
    .addHelpText("after", "\nExample:\n  airlock jira poll --once")
    .action(poll);
}

async function poll({ json }: { json?: true }): Promise<void> {
  const { wire } = await import("../wire.ts");
  const airlock = await wire(readEnvironment());
  const results = await airlock.pollOnce().finally(() => airlock.stop());
  if (results.length === 0) printError("No config has poll.input_drivers, so nothing was polled.");
  if (results.some(({ error }) => error !== null)) process.exitCode = 1;
  if (json) return results.forEach(printJson);
  for (const { tenant, driver, events, error } of results)
    print(`${tenant} ${driver}: ${error ?? count(events, "event")}`);
}
