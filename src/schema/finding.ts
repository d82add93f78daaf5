/** One line of `airlock doctor`. */
export interface Finding {
  /** A problem breaks Airlock or one of its promises. A warning is a risk that may be meant. */
  level: "ok" | "warning" | "problem";
  message: string;
  fix: string | null;
}

export const ok = (message: string): Finding => ({ level: "ok", message, fix: null });
export const warning = (message: string, fix: string): Finding => ({ level: "warning", message, fix });
export const problem = (message: string, fix: string): Finding => ({ level: "problem", message, fix });
