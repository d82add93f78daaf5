import { createHmac, hash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Verified } from "./source.ts";

const WINDOW_SECONDS = 300;

export interface Unverified {
  secret: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
  now: number;
}

/** The account with the id `by` moved a branch from one commit to another. */
export interface Push {
  by: string;
  from: string;
  to: string;
}

/** How a source's requests arrive. A refusal is in our own words; null lets the request go on. */
export interface Hook {
  /** Runs before the body is parsed. */
  refuse(request: Unverified): string | null;
  /** For a source whose signed time is in the body. */
  refuseParsed?(request: Verified): string | null;
  /** For a source that names the event and the delivery in headers. */
  identify?(headers: IncomingHttpHeaders): { kind: string; id: string };
  /** The answer to a request that is no delivery. */
  reply?(request: Verified): object | null;
  /** For a source that tells which commit a push replaced only in a request of its own. */
  push?(request: Verified): Push | undefined;
}

export function header(headers: IncomingHttpHeaders, name: string): string {
  const value = headers[name];
  return typeof value === "string" ? value : "";
}

/** Compares digests, so that the time taken tells neither the content nor the length. */
export function sameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", expected, "buffer"));
}

/** Whether any of the signatures is the hex HMAC-SHA256 of the parts. */
export function signs(signatures: string[], secret: string, ...parts: (string | Buffer)[]): boolean {
  const mac = createHmac("sha256", secret);
  for (const part of parts) mac.update(part);
  const expected = mac.digest();
  return signatures.some(
    (each) => /^[\da-f]{64}$/i.test(each) && timingSafeEqual(Buffer.from(each, "hex"), expected),
  );
}

/** The values of one scheme in a header such as `t=1,v1=a,v1=b`. */
export function valuesOf(scheme: string, list: string): string[] {
  const members = list.split(",").map((member) => member.trim());
  return members
    .filter((member) => member.startsWith(`${scheme}=`))
    .map((member) => member.slice(scheme.length + 1));
}

/** A time in the future is refused too: it would keep a captured request good for longer. */
export function refuseStale(what: string, at: number | undefined, now: number): string | null {
  if (at !== undefined && Math.abs(now - at) <= WINDOW_SECONDS * 1000) return null;
  return `${what} is not within ${WINDOW_SECONDS} seconds of now: check both clocks`;
}
