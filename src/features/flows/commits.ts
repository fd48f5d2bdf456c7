import type { TrackedRequest } from "../../browser/page/requests.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { KernelSignal } from "../../protocol/kernel.ts";
import type { FlowStep } from "./format.ts";

/** Which steps and requests may save something on a site. */

/** Doing one of these twice leaves the same state as doing it once. */
const ENTRIES = new Set(["fill", "type", "select", "check"]);
const NEVER_SAVE = new Set(["goto", "wait", "read", "tab", "hover", "scroll", "focus", "select_text", "export_rows"]);
const MOVING_KEYS = /^(?:Shift\+)?(?:Tab|Escape|Arrow\w+|Home|End|Page\w+)$/i;

export function isEntry({ action }: FlowStep): boolean {
  return ENTRIES.has(action);
}

/** A list or a tick box, which some pages save as soon as it is changed. */
export function isChoice({ action }: FlowStep): boolean {
  return action === "select" || action === "check";
}

/** What a step may do by its kind alone. An action that is not known here may commit. */
export function canCommit(step: FlowStep): boolean {
  if (step.action === "type") return /[\r\n]/.test(String(step.value));
  if (step.action === "press") return !MOVING_KEYS.test(String(step.key));
  if (step.action === "dialog") return step.accept === true;
  return !isEntry(step) && !NEVER_SAVE.has(step.action);
}

export function mayCommit(step: FlowStep): boolean {
  return step.commit ?? canCommit(step);
}

/** Whether a request asks for a page or for data, and is not one that the page repeats by itself. */
export function isDeliberate(tab: ManagedTab, request: TrackedRequest): boolean {
  return /^(?:Document|XHR|Fetch)$/.test(request.type) && !tab.page?.requests.polls.includes(request);
}

/** Whether the person has done something that could send or change a form. A click on no control does neither. */
export function isPersonsInput(signal: KernelSignal): boolean {
  return signal.type === "intervention" && !(signal.kind === "click" && signal.name === "");
}
