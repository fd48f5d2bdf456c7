import type { Passed } from "../../contract/reading.ts";
import { type Deadline, ignore } from "../deadline.ts";
import type { PageDocument } from "./document.ts";

/** Closed roots inside closed roots come to light one level at a time. */
const MAX_DEPTH = 8;

export const UNOBSERVABLE_ROOT = "Closed shadow roots could not all be looked into.";

interface SerializedElement {
  value?: { shadowRoot?: { value?: { backendNodeId: number } } | null };
}

/** Repeats a read for as long as it turns out to have passed closed shadow roots that the kernel did not know. */
export async function withClosedRoots<Result extends Passed>(
  document: PageDocument,
  deadline: Deadline,
  read: () => Promise<Result>,
): Promise<Result> {
  for (let depth = 0; ; depth++) {
    const result = await read();
    if (!result.hasSuspects) return result;
    const found = await document.ask(() => reveal(document).catch(ignore), deadline);
    if (found === 0) return result;
    if (found === undefined || depth === MAX_DEPTH)
      return { ...result, limitations: [...result.limitations, UNOBSERVABLE_ROOT] };
  }
}

/** Deep serialization names the shadow root of every element in a list, closed or not, in one round trip. */
async function reveal(document: PageDocument): Promise<number> {
  const { session, world } = document;
  const { result } = await session.send("Runtime.callFunctionOn", {
    functionDeclaration: "function(){return pillion.takeSuspects()}",
    uniqueContextId: world.uniqueId,
    serializationOptions: {
      serialization: "deep",
      additionalParameters: { maxNodeDepth: 0, includeShadowTree: "none" },
    },
  });
  if (result.objectId) session.send("Runtime.releaseObject", { objectId: result.objectId }).catch(ignore);
  const suspects: SerializedElement[] = result.deepSerializedValue?.value;
  const roots = suspects.flatMap(({ value }) => value?.shadowRoot?.value?.backendNodeId ?? []);
  await Promise.all(roots.map((root) => document.handOver("revealRoot", root)));
  return roots.length;
}
