import type { Command } from "commander";
import { createSandbox } from "../sandbox/sandbox.ts";
import { count } from "../text/shorten.ts";
import { examine } from "./doctor/examine.ts";
import { parseAccount } from "./shared/arguments.ts";
import { readEnvironment } from "./shared/environment.ts";
import { print, printJson } from "./shared/terminal.ts";

export function define(command: Command): void {
  command
    .option("--org <name>", "look at one owner (default: all that this instance serves)", parseAccount)
    .option("--json", "print {ok, findings: [{owner, check, level, message, fix}]}")
    .addHelpText(
      "after",
      "\nRun it with the server's variables or its .env. It changes nothing.\n" +
        "A problem gives exit code 1; a warning does not.\n\nExample:\n  airlock doctor",
    )
    .action(async ({ org, json }: { org?: string; json?: true }) => {
      const sandbox = createSandbox();
      const findings = await examine(readEnvironment(), org, sandbox.vet).finally(sandbox.close);
      const total = (level: string) => findings.filter((each) => each.level === level).length;
      const ok = total("problem") === 0;
      if (!ok) process.exitCode = 1;
      if (json) return printJson({ ok, findings });

      for (const [index, { owner, level, message, fix }] of findings.entries()) {
        if (owner !== findings[index - 1]?.owner) print(owner ? `\n${owner}` : "The App");
        print(`  ${level.padEnd(8)} ${message}`);
        if (fix) print(`           Fix: ${fix}`);
      }
      print(`\n${count(total("problem"), "problem")}, ${count(total("warning"), "warning")}.`);
    });
}
