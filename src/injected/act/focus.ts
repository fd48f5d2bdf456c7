import { PillionError } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import { closest, contains, focusedElement } from "../dom/flat-tree.ts";
import { isEditingHost } from "../dom/roles.ts";
import { isRendered } from "../dom/visibility.ts";
import { aim, notReady, reaches, wrapperOf } from "./aim.ts";

export function hasFocus(element: Element): boolean {
  const focused = focusedElement();
  return contains(element, focused) || (focused !== null && isEditingHost(focused) && contains(focused, element));
}

/** A person cannot type into a field behind an overlay; its own floating label or placeholder is no such thing. */
export function exposedPoint(field: Element): Point {
  if (!isRendered(field)) throw notReady("hidden");
  const face = wrapperOf(field) ?? field;
  return aim(face, (hit) => reaches(face, hit) || contains(face, hit) || isDecorationOf(face, hit));
}

export function isDecorationOf(field: Element, hit: Element | null): boolean {
  const wrapper = hit && closest(field, (each) => contains(each, hit));
  if (!hit || !wrapper || wrapper === document.body || wrapper === document.documentElement) return false;
  return wrapper.getBoundingClientRect().height <= field.getBoundingClientRect().height + 48;
}

/** `beforehand` runs only if the focus has to move. */
export function focus(element: Element, beforehand?: () => void): void {
  exposedPoint(element);
  if (hasFocus(element)) return;
  beforehand?.();
  const focusable = closest(element, (each) => each === element || isEditingHost(each));
  const host =
    element instanceof HTMLElement && element.isContentEditable ? closest(element, isEditingHost) : focusable;
  if (host instanceof HTMLElement || host instanceof SVGElement) host.focus({ preventScroll: true });
}

/** Controls whose items take the focus on their behalf. */
const COMPOSITES = /^(?:combobox|grid|listbox|menu|menubar|radiogroup|tablist|tree|treegrid)$/;

/** Enter and Space operate whatever has the focus, which must not be another control inside the target. */
export function focusToOperate(element: Element): void {
  focus(element);
  const strays = (): boolean => {
    const focused = focusedElement();
    return focused !== element && contains(element, focused) && !reaches(element, focused);
  };
  if (!strays() || COMPOSITES.test(element.role ?? "")) return;
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
  if (strays()) throw focusLost();
}

export function focusLost(): PillionError {
  return new PillionError("ACTION_FAILED", "The target does not hold the keyboard focus, so no keys were sent to it.", {
    reason: "input_not_delivered",
    recovery: "Read the page and act on the field that has taken the focus, or on one that can take it.",
  });
}
