import * as z from "zod";
import type { CallContext } from "../../../core/gate/call-context.ts";
import { listLimit } from "../../../core/gate/fields.ts";
import type { Tool } from "../../../core/gate/operation.ts";
import type { Advice } from "../../../protocol/advice.ts";
import { advice, field } from "../../../protocol/advice.ts";
import { REVERSE } from "../../../protocol/limits.ts";

export const text = z.string().min(1).max(REVERSE.queryLength);
export const scriptId = text.describe("a script's id, such as s3 or s3:pretty");
export const requestId = text.describe("from the list of requests");
export const line = z.int().min(1).describe("counted from 1");
export const column = z.int().min(1).describe("counted from 1");
export const bodyChars = z.int().min(100).max(REVERSE.bodyChars).describe("cut each text at this many characters");
export const limit = listLimit.default(REVERSE.listed);

/** What every js-reverse tool has in common. */
export const TOOL = { servers: ["js-reverse"], helpGroup: "A page's JavaScript" } satisfies Partial<Tool>;
export const READS = { access: "read_debugger", effect: "reads" } as const;
export const MANAGES = { access: "read_debugger", effect: "manages" } as const;

/** Says so when a buffer has lost its oldest entries. */
export function dropped(count: number | undefined): { dropped?: number } {
  return count ? { dropped: count } : {};
}

const NARROW = advice`Narrow ${field("query")}, or raise ${field("limit")}.`;

/** Says so when a list has been cut. */
export function rest(
  { response }: CallContext,
  total: number,
  shown: number,
  next: Advice = NARROW,
): { more?: string } {
  return total > shown ? { more: `${total - shown} more. ${response.word(next)}` } : {};
}
