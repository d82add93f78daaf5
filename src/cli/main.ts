#!/usr/bin/env node
import { runProgram } from "./program.ts";

// A reader such as `head` may leave before we are done.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

await runProgram(process.argv.slice(2));
