import { Command, CommanderError } from "commander";
import { describeError } from "../gate/errors.ts";
import { printError, WrongCall } from "./shared/terminal.ts";

type Load = () => Promise<{ define: (command: Command) => void }>;

// Only the command that was called is loaded, so that the offline ones start without the server's libraries.
const COMMANDS: [name: string, summary: string, load: Load][] = [
  ["setup", "register the GitHub App and write .env", () => import("./setup.ts")],
  ["init", "write a working config, to a folder or into new repos", () => import("./init.ts")],
  ["serve", "run the server", () => import("./serve.ts")],
  ["doctor", "find what is wrong with an installation", () => import("./doctor.ts")],
  ["check", "validate a config folder and run its test cases", () => import("./check.ts")],
  ["route", "decide saved webhook bodies offline", () => import("./route.ts")],
  ["read", "print an issue or pull request as an agent may have it", () => import("./read.ts")],
  ["mcp", "give an agent read tools that pass the gate (MCP over stdio)", () => import("./mcp.ts")],
  ["status", "show what is held, faulted or stuck", () => import("./status.ts")],
  ["explain", "show what Airlock did about a thread, and why", () => import("./explain.ts")],
  ["quarantine", "list, show, release and discard held items", () => import("./quarantine.ts")],
  ["pause", "stop sending anything to agents", () => import("./pause.ts")],
  ["resume", "end a pause; with --release, also send what it held", () => import("./resume.ts")],
  ["audit", "export who let what through, as JSON Lines", () => import("./audit.ts")],
  ["jira", "poll Jira, preview what would leave it, verify a hash", () => import("./jira.ts")],
  ["redact", "remove credentials and personal data from standard input", () => import("./redact.ts")],
];

/** Runs the command that these words call, and sets the exit code. */
export async function runProgram(words: string[]): Promise<void> {
  const program = new Command("airlock")
    .description("Lets only trusted or reviewed text reach your AI agents.")
    .addHelpText(
      "after",
      "\nTo install, run setup, init, serve and doctor, in that order: see docs/install.md.\n\nExample:\n  airlock init my-config && airlock check my-config",
    )
    .exitOverride();
  const called = words.find((word) => word !== "help");
  for (const [name, summary, load] of COMMANDS) {
    const command = program.command(name).description(summary);
    if (name === called) (await load()).define(command);
  }

  try {
    await program.parseAsync(words, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
    } else {
      printError(`airlock: ${describeError(error)}`);
      process.exitCode = error instanceof WrongCall ? 2 : 1;
    }
  }
}
