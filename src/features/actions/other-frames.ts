import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { advice, field } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ActionTarget } from "./perform.ts";

/** How long a frame may take to say that its amounts and values are as they were shown. */
const ANSWER_MS = 2_000;

/**
 * The `as_seen` check of the frames that an action is not in: those around its own, and any other in which the agent was
 * shown amounts or values. These are checked just before the input is sent, and not at each event.
 */
export async function checkOtherFrames({
  action,
  document,
  node,
  conditions,
  acceptChanges,
}: ActionTarget): Promise<void> {
  const { page, tab, deadline } = action;
  const childOf = new Map<PageDocument, string>();
  for await (const { child, parent } of page.frames.towardsMain(document, deadline))
    childOf.set(parent, child.frame.id);
  const others = page.frames.documents.filter(
    (other) => childOf.has(other) || (other !== document && other.hasShownFigures && action.mayRead(other.frame)),
  );
  const target = node && "words" in node ? node : undefined;
  const check = (other: PageDocument): Promise<void> =>
    Deadline.within(ANSWER_MS, (brief) => {
      const request = { frameId: childOf.get(other), target, conditions: conditions.get(other) ?? [], acceptChanges };
      return tab.callKernel(other, "checkAround", request, brief);
    }).catch((error: unknown) => {
      if (isDocumentChange(error) && !childOf.has(other)) return;
      if (!(error instanceof PillionError)) throw error;
      if (error.code === "TIMEOUT") throw silentFrame();
      throw error.with({ ref: undefined });
    });
  await deadline.race(Promise.all(others.map(check)));
}

function silentFrame(): PillionError {
  return new PillionError(
    "TARGET_CHANGED",
    "A frame that showed amounts or values does not answer, so they cannot be checked.",
    {
      reason: "content",
      recovery: advice`Try again in a moment. If that frame does not matter to the action, pass ${field("as_seen")} false.`,
    },
  );
}
