import type { IncomingHttpHeaders } from "node:http";
import { z } from "zod";
import { Malformed } from "../gate/errors.ts";
import { fold, sha256 } from "../gate/names.ts";
import type { Facts, SourceType } from "../gate/types/delivery.ts";

// What every source is given and gives back, and the checks on fields that are shown outside a fence.

/** A request whose signature is good, or a saved body that is taken as such. */
export interface Verified {
  type: Exclude<SourceType, "jira">;
  /** The source's name in the config. */
  source: string;
  /** The event name. Sources that name the event in the body ignore it. */
  kind: string;
  /** The sender's id for the delivery, or empty. */
  id: string;
  /** As Node gives them; empty for a saved body. */
  headers: IncomingHttpHeaders;
  body: Buffer;
  payload: unknown;
  now: number;
}

/** A source gives an `id` if its body has one, and a `payload` if rules must not see all of the body. */
export type Reading = Omit<Facts, "source" | "type" | "id"> & { id?: string; payload?: object };

const WORD = /^\w[\w.-]{0,127}$/;

/** An event name, an action or an id. */
export const word = z.string().regex(WORD);

/** An id of any form as a word. Hashed rather than trimmed, so that two ids stay two. */
export function toWord(id: string): string {
  return WORD.test(id) ? id : sha256(id);
}

/** An address that cannot break out of Markdown or a shell word, or else null. */
export const link = z
  .string()
  .regex(/^https?:\/\/[a-z\d.-]{1,253}(?::\d{1,5})?(?:\/[\w./~%+-]{0,500})?$/i)
  .nullable()
  .default(null)
  .catch(null);

/** Refused rather than cleaned: `ada` with a control character in it must not become `ada`. */
export const login = z
  .string()
  .regex(/^\P{C}{1,255}$/u)
  .refine((name) => fold(name) !== "ghost");

export const prose = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

/** Epoch milliseconds, from a date or from epoch seconds. Gitea writes the year 1 for a time that it lacks. */
export function readTime(value: unknown): number | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const at = new Date(typeof value === "number" ? value * 1000 : value).getTime();
  return at > 0 ? at : undefined;
}

/** The refusal names a path of our schema, and so quotes nothing from the body. */
export function readFields<T>(schema: z.ZodType<T>, payload: unknown): T {
  const result = schema.safeParse(payload);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join(".") || "the body";
  throw new Malformed(`the body does not fit its event: ${field} is missing or not valid`);
}
