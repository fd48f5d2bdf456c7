import type { KernelApi } from "../protocol/kernel.ts";
import { arm, assign, disarm, fence, settle, showActedLabels } from "./act/arming.ts";
import { listOptions } from "./act/custom-lists.ts";
import { currentDrag } from "./act/dragging.ts";
import { toParentFrame } from "./act/lift.ts";
import { scroll } from "./act/scroll.ts";
import { sweep } from "./act/sweep.ts";
import { conditionCheck } from "./check/conditions.ts";
import { observationCheck, observe } from "./check/observation.ts";
import { focusedElement } from "./dom/flat-tree.ts";
import { frameIdOf } from "./dom/frame-owners.ts";
import { nextChange } from "./dom/mutations.ts";
import { resolve } from "./dom/refs.ts";
import { markFieldsHolding, reportSensitiveFields } from "./dom/sensitive.ts";
import { drift } from "./events.ts";
import { uploadApi } from "./files/staged.ts";
import { showStatus } from "./person/badge.ts";
import { highlight } from "./person/highlights.ts";
import { endOngoingInput, presence } from "./person/presence.ts";
import { hasUnsubmittedEdits } from "./person/unsubmitted.ts";
import { pictureApi } from "./picture/api.ts";
import { readingApi } from "./read/api.ts";
import { setMarkers } from "./read/markers.ts";
import { withdraw } from "./signal.ts";
import { awaitQuiet } from "./wait/quiet.ts";
import { sees } from "./wait/sight.ts";

export const api: KernelApi = {
  ...readingApi,
  observe,
  checkObservation: (check) => observationCheck(check).verify(),
  checkConditions(conditions) {
    for (const condition of conditions) conditionCheck(condition).verify();
  },
  focusedFrame() {
    const focused = focusedElement();
    return focused && frameIdOf(focused);
  },
  arm,
  blockInput: ({ gesture, epoch }) => fence(gesture, epoch),
  toParentFrame: ({ frameId, point, forKeys }) => toParentFrame(frameId, point, forKeys),
  assign,
  confirm: ({ id, changesChars }) => settle(id, changesChars),
  showActedLabels,
  disarm,
  listOptions: ({ owner, option, options }) => listOptions(resolve({ ref: owner }), option, options),
  nextDragMove: () => currentDrag().next(),
  abandonDrag: () => currentDrag().abandon(),
  confirmDrag: () => currentDrag().settle(),
  scrollAndCollect: sweep,
  scroll,
  nextChange,
  sees,
  awaitQuiet,
  reportSensitiveFields: () => reportSensitiveFields(Number.POSITIVE_INFINITY),
  markFieldsHolding,
  drift,
  takeFocus: () => window.focus(),
  restoreFocus() {
    if (presence.focus instanceof HTMLElement && !document.hasFocus()) presence.focus.focus({ preventScroll: true });
  },
  showStatus,
  highlight,
  endOngoingInput,
  hasUnsubmittedEdits,
  ...uploadApi,
  ...pictureApi,
  boxOf(target) {
    const { x, y, width, height } = resolve(target).getBoundingClientRect();
    return { x, y, width, height };
  },
  setMarkers,
  dispose: withdraw,
};
