import * as z from "zod";
import type { Call } from "../core/gate/call-context.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Listing } from "../store/runs/reader.ts";

export const listLimit = z.int().min(1).max(LIMITS.listItems);

/** A listing from the store, with what is wrong there as warnings. */
export function listed<Item>(call: Call, { items, more, problems }: Listing<Item>): { items: Item[]; more?: string } {
  call.warnings.push(...problems.map(({ message }) => message));
  return { items, ...(more && { more: "There are older ones: raise limit." }) };
}
