import { z } from "zod";
import { HOLD_REASONS } from "../gate/types/decision.ts";

const name = z.string().regex(/^\P{C}{1,255}$/u);

export const itemId = z
  .string()
  .regex(/^[\w-]{1,64}$/)
  .describe("The item's id.");

/** What the read API and the classifier can ask of a listing. */
export const itemFilter = z.object({
  reason: z.enum(HOLD_REASONS).optional().describe("Only items held for this reason."),
  source: name.optional().describe("Only items from this source, such as github."),
  author: name.optional().describe("Only items written by this account."),
  repo: name.optional().describe("Only items from this repository, without its owner."),
  cursor: z
    .string()
    .regex(/^\d{1,15}-\d{1,15}$/)
    .optional()
    .describe("`next` from the previous page."),
  limit: z.coerce.number().int().min(1).max(1000).default(50).describe("How many items a page."),
});
