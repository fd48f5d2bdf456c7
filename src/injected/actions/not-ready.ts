import { type ErrorFacts, PillionError } from "../../protocol/errors.ts";
import type { Dom } from "../dom/dom.ts";
import { closest } from "../dom/flat-tree.ts";
import { isRendered } from "../dom/visibility.ts";
import { markOf } from "../views/marks.ts";

/** The refusals for a target that cannot be used yet. In each, `found` says what was in the way. */

function notReady(message: string, reason: string, found: string, facts: ErrorFacts = {}): PillionError {
  return new PillionError("TARGET_NOT_READY", message, { reason, found, ...facts });
}

function subjectOf(element: Element, culprit: Element): string {
  return culprit === element ? "It" : "An element around it";
}

export function targetHidden(element: Element): PillionError {
  return notReady("The target is not visible.", "hidden", whyHidden(element));
}

function whyHidden(element: Element): string {
  const undisplayed = closest(element, (each) => getComputedStyle(each).display === "none");
  if (undisplayed) return `${subjectOf(element, undisplayed)} has display: none.`;
  if (getComputedStyle(element).visibility === "hidden") return "It has visibility: hidden.";
  if (!isRendered(element)) return "It is in the page, but the browser does not render it.";
  const { width, height } = element.getBoundingClientRect();
  if (width <= 1 || height <= 1) return "It is rendered, but has no area.";
  return "It is rendered, but no point of it could be scrolled to where it takes input.";
}

export function targetDisabled(element: Element): PillionError {
  const disabled = "The target is disabled.";
  for (const state of ["[inert]", "[aria-disabled=true]"]) {
    const culprit = closest(element, (each) => each.matches(state));
    if (culprit) return notReady(disabled, "disabled", `${subjectOf(element, culprit)} has ${state.slice(1, -1)}.`);
  }
  return notReady(disabled, "disabled", "It, or an element around it, has the disabled attribute.");
}

export function targetReadOnly(): PillionError {
  return notReady("The target is read-only.", "readonly", "It has readonly, aria-readonly or contenteditable=false.");
}

export function targetMoving(): PillionError {
  const found = "An animation that ends soon is moving it or an element around it.";
  return notReady("The target is still moving into its place.", "hidden", found);
}

export function targetCovered(dom: Dom, cover: Element | null, found: string): PillionError {
  return notReady("Something covers the target.", "covered", found, {
    covered_by: cover ? markOf(dom, cover) : undefined,
  });
}

export function focusTakesNoText(dom: Dom, focused: Element): PillionError {
  return notReady("The focus is on a control that takes no text.", "readonly", "No field has taken the focus.", {
    focus: markOf(dom, focused),
  });
}
