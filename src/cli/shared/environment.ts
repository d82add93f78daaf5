import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import type { Environment } from "../../config/operator.ts";

/** The process's variables over those of `.env` in the working folder. */
export function readEnvironment(): Environment {
  const saved = existsSync(".env") ? parseEnv(new TextDecoder().decode(readFileSync(".env"))) : {};
  return { ...saved, ...process.env };
}
