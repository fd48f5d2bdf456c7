import type { RefRun } from "../../protocol/kernel.ts";
import { MARKER, nodesWithRefs } from "../dom/refs.ts";
import { onWithdraw } from "../signal.ts";

/** The `marker` policy: each node with a ref carries it in an attribute. `numbers` maps this document's refs to the session's. */
export function setMarkers(numbers: RefRun[] | null): void {
  for (const [ref, element] of nodesWithRefs()) {
    const run = numbers?.find(([local, , count]) => ref >= local && ref < local + count);
    if (run) element.setAttribute(MARKER, `e${run[1] + ref - run[0]}`);
    else element.removeAttribute(MARKER);
  }
}

onWithdraw(() => setMarkers(null));
