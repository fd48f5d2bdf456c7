import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import { holdsButton, releaseButton, sendGesture } from "../../browser/page/input.ts";
import type { Page } from "../../browser/page/page.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { target } from "../../core/gate/fields.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { DragMove } from "../../protocol/kernel.ts";
import { routeThroughFrames } from "./frame-routing.ts";
import { perform } from "./perform.ts";
import { defineAction } from "./steps.ts";

/** Browsers and libraries know a drag only from moves that are spread over time. */
const PACE_MS = 30;
const ABANDON_MS = 1_000;

/** The press is a gesture like any other. The kernel then says where to move, and access is checked for each move. */
export const drag = defineAction({
  action: "drag",
  summary: "Drag a node onto another",
  doing: "Dragging",
  fields: { target, to: target.describe("the node to drop on") },
  shell: { positional: ["<target>", "<to>"] },
  async run({ target, to }, step) {
    const source = { ...step.on(target), withChanges: false };
    const { action, document } = source;
    const destination = action.locate(step.main, to);
    if (destination.document !== document) throw invalid("to", "A drag stays within one frame.");
    try {
      const pressed = await perform(source, { kind: "drag", to: destination.node });
      await drop(action, document, await carry(action, document));
      return pressed;
    } catch (error) {
      if (holdsButton(action.page.root)) await abandon(action.page, document);
      throw error;
    }
  },
});

/** Moves until the kernel says to let go. */
async function carry(action: ActionContext, document: PageDocument): Promise<DragMove> {
  const { tab, deadline } = action;
  for (;;) {
    const began = performance.now();
    const move = await tab.callKernel(document, "nextDragMove", undefined, deadline);
    if (move.gesture.phase === "drop") return move;
    await send(action, document, move);
    await tab.notifier.waitFor(() => action.checkAccess(), deadline, Math.max(1, began + PACE_MS - performance.now()));
  }
}

async function send(action: ActionContext, document: PageDocument, move: DragMove): Promise<void> {
  const routed = await routeThroughFrames(action, document, move);
  if (routed.input !== "drag") return;
  action.dispatching(document.frame.id);
  await document.whileResponsive(
    () => sendGesture(action.page.root, routed, stampFor(document, move.epoch)),
    action.deadline,
  );
}

async function drop(action: ActionContext, document: PageDocument, release: DragMove): Promise<void> {
  const { tab, page, deadline } = action;
  const pressed = document.deliveryReport;
  const report = await send(action, document, release)
    .then(async () => (await tab.callKernel(document, "confirmDrag", undefined, deadline)).receipt)
    .catch((error: unknown) => {
      // A drop that opens a dialog or takes the page away was announced just before.
      if (document.deliveryReport !== pressed && (page.dialog || isDocumentChange(error)))
        return document.deliveryReport;
      throw error;
    });
  if (report?.blocked) throw tab.renumbered(document, PillionError.deserialize(report.blocked));
  action.confirmed();
  if (!report?.delivered)
    throw new PillionError("ACTION_FAILED", "The destination did not accept the drop.", {
      reason: "input_not_delivered",
    });
}

/** Lets go without dropping. It has a deadline of its own, as the call's may be what ended the drag. */
async function abandon({ root }: Page, document: PageDocument): Promise<void> {
  const release = await Deadline.within(ABANDON_MS, (brief) => document.call("abandonDrag", undefined, brief)).catch(
    ignore,
  );
  const stamp = release ? stampFor(document, release.epoch) : Date.now();
  const released = releaseButton(root, stamp).catch(ignore);
  await Deadline.within(ABANDON_MS, (brief) => document.whileResponsive(() => released, brief)).catch(ignore);
}

function stampFor({ clockOffset = 0 }: PageDocument, epoch: number): number {
  return epoch - clockOffset;
}
