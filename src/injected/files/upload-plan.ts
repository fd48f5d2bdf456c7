import type { UploadIntent } from "../../protocol/files.ts";
import type { Point } from "../../protocol/kernel.ts";
import { aim, notReady } from "../act/aim.ts";
import type { Plan } from "../act/plan.ts";
import { notKept } from "../act/read-back.ts";
import { contains, elementAt } from "../dom/flat-tree.ts";
import { refusesInput } from "../dom/states.ts";
import { isRendered } from "../dom/visibility.ts";
import { openModal } from "../read/viewport.ts";
import { isFileInput, requireRoom, setFiles, stagedTransfer } from "./staged.ts";

export function planUpload(element: Element, { mode, count, staged }: UploadIntent): Plan {
  const control = element instanceof HTMLLabelElement && mode === "input" ? element.control : element;
  const planned = isFileInput(control)
    ? planInput(control, count)
    : mode === "drop"
      ? planDrop(element)
      : ({ gesture: { input: "click", point: aim(element), clicks: 1, button: "left" } } as const);
  return staged ? planned : { gesture: { input: "none" } };
}

/** Sites hide these inputs in every way there is, so one need not be in sight. */
function planInput(input: HTMLInputElement, count: number): Plan {
  if (refusesInput(input)) throw notReady("disabled");
  const modal = openModal();
  if (modal && isRendered(input) && !contains(modal, input)) throw notReady("covered", modal);
  requireRoom(input, count);
  return { gesture: { input: "assign" }, prepare: () => setFiles(input) };
}

function planDrop(zone: Element): Plan {
  const point = aim(zone, (hit) => contains(zone, hit));
  let taken = false;
  return {
    gesture: { input: "assign" },
    prepare() {
      taken = drop(zone, point);
    },
    outcome: () => (taken ? {} : { fault: notKept("The target does not take dropped files.", undefined) }),
  };
}

function drop(zone: Element, { x, y }: Point): boolean {
  const init = {
    bubbles: true,
    cancelable: true,
    composed: true,
    clientX: x,
    clientY: y,
    dataTransfer: stagedTransfer(),
  };
  const cancels = (receiver: Element, type: string): boolean => !receiver.dispatchEvent(new DragEvent(type, init));
  const under = elementAt(x, y);
  const first = under && contains(zone, under) ? under : zone;
  cancels(first, "dragenter");
  // A zone may answer by laying a sheet over itself, which is then what takes the drop.
  const receiver = elementAt(x, y) ?? first;
  if (receiver !== first) cancels(receiver, "dragenter");
  const welcome = cancels(receiver, "dragover");
  const takesIt = welcome || isFileInput(receiver);
  const handled = cancels(receiver, takesIt ? "drop" : "dragleave");
  // What the browser does itself when a see-through input covers the zone.
  if (!handled && isFileInput(receiver)) setFiles(receiver);
  return takesIt;
}
