import { InvalidArgumentError } from "commander";
import { entry } from "../../gate/names.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../gate/time.ts";

/** Milliseconds, from an option such as `90s`, `15m`, `12h` or `7d`. */
export function parseDuration(text: string): number {
  const [, amount, unit = ""] = /^(\d{1,6})([a-z])$/.exec(text.trim().toLowerCase()) ?? [];
  const size = entry({ s: SECOND, m: MINUTE, h: HOUR, d: DAY }, unit);
  if (!size) throw new InvalidArgumentError("Give a time such as 90s, 15m, 12h or 7d.");
  return Number(amount) * size;
}
