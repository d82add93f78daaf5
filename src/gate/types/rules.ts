import type { Routing } from "./config.ts";

export interface Fault {
  rule: string;
  cause: "error" | "timeout" | "compile" | "budget";
  /** Can quote the payload, so it is outside text. */
  message: string;
}

/** The id of the first rule that matched (null if none did), or the fault that stopped evaluation. */
export type Evaluation = { matched: string | null } | { fault: Fault };

/** Runs the rules in order on one envelope. Rejects only when the sandbox cannot run at all. */
export type Evaluate = (routing: Routing, envelope: object) => Promise<Evaluation>;

/** For each expression, why it may not be a rule (it does not compile, or uses a refused builtin), or null. */
export type Vet = (expressions: string[]) => Promise<(string | null)[]>;
