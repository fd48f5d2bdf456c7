import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { ReadResult } from "../../protocol/reading.ts";
import type { PageDocument } from "./document.ts";

/** Closed roots inside closed roots come to light one level at a time. */
const MAX_DEPTH = 8;

export const UNOBSERVABLE_ROOT = "Closed shadow roots could not all be looked into.";

/** Repeats a read for as long as it turns out to have passed closed shadow roots that the kernel did not know. */
export async function withClosedRoots<Result extends Pick<ReadResult, "closedRoots" | "limitations">>(
  document: PageDocument,
  deadline: Deadline,
  read: () => Promise<Result>,
): Promise<Result> {
  for (let depth = 0; ; depth++) {
    const result = await read();
    const { closedRoots = [] } = result;
    if (closedRoots.length === 0) return result;
    const reveal = (): Promise<unknown> =>
      Promise.all(closedRoots.map((root) => document.passNode("revealRoot", root)));
    const revealed = await document.whileResponsive(() => reveal().catch(ignore), deadline);
    if (!revealed || depth === MAX_DEPTH) return { ...result, limitations: [...result.limitations, UNOBSERVABLE_ROOT] };
  }
}
