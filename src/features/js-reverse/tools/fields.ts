import * as z from "zod";
import { path } from "../../../core/gate/fields.ts";
import { REVERSE } from "../../../protocol/limits.ts";

export const text = z.string().min(1).max(REVERSE.queryLength);
export const position = { line: z.int().min(1).optional(), column: z.int().min(1).optional() };
export const maxChars = z.int().min(100).max(REVERSE.bodyChars);
export const destination = { output: path.optional(), overwrite: z.boolean().optional() };

/** Says so when a buffer has lost its oldest entries. */
export function dropped(count: number | undefined): { dropped?: number } {
  return count ? { dropped: count } : {};
}

/** Says so when a list has been cut. */
export function rest(total: number, limit: number, advice = "narrow query, or raise limit"): { more?: string } {
  return total > limit ? { more: `${total - limit} more: ${advice}.` } : {};
}
