import type { Command } from "commander";
import { definePoll } from "./jira/poll.ts";
import { definePreview } from "./jira/preview.ts";
import { defineResolve } from "./jira/resolve.ts";
import { defineVerify } from "./jira/verify.ts";

export function define(command: Command): void {
  command.addHelpText("after", "\nExample:\n  airlock jira preview --config my-config --since 1h");
  definePreview(command.command("preview"));
  defineVerify(command.command("verify"));
  defineResolve(command.command("resolve"));
  definePoll(command.command("poll"));
}
