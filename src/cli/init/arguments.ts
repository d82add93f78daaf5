import { InvalidArgumentError } from "commander";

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
