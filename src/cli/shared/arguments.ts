import { InvalidArgumentError } from "commander";
import { entry } from "../../gate/names.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../gate/time.ts";

export function parseAccount(text: string): string {
  const login = /^@?(\w[\w-]{0,38})$/.exec(text.trim())?.[1];
  if (!login) throw new InvalidArgumentError("Give the name as it stands in github.com/NAME.");
  return login;
}

/** For an option that may be repeated, or given a list with commas. */
export function parseAccounts(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map(parseAccount)];
}

export function parseAddress(text: string): URL {
  if (/^https?:\/\/[^\s?#]+$/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new InvalidArgumentError("Give an address that starts with https:// and has no query.");
}

export function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a number up to 65535.");
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

/** Milliseconds, from an option such as `90s`, `15m`, `12h` or `7d`. */
export function parseDuration(text: string): number {
  const [, amount, unit = ""] = /^(\d{1,6})([a-z])$/.exec(text.trim().toLowerCase()) ?? [];
  const size = entry({ s: SECOND, m: MINUTE, h: HOUR, d: DAY }, unit);
  if (!size) throw new InvalidArgumentError("Give a time such as 90s, 15m, 12h or 7d.");
  return Number(amount) * size;
}
