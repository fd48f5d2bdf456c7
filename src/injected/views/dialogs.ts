import type { Dom } from "../dom/dom.ts";
import { closest, contains, elementAt, focusedElement, parentOf } from "../dom/flat-tree.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";

export interface OpenDialog {
  element: Element;
  /** The rest of the page takes no input. */
  modal: boolean;
}

const DIALOGS = ["dialog[open]", "[aria-modal=true]", "[role=dialog]", "[role=alertdialog]"];
const TRANSLUCENT = /(?:^rgba\(.*,|\/) 0\.\d+\)$/;

/** The dialogs that a person has in front of them, a modal one first. */
export function openDialogs(dom: Dom): OpenDialog[] {
  const declared = dom.mutations.selectAll(DIALOGS).filter(isSeeable);
  const onTop = declared.filter(isOnTop);
  const isModal = (element: Element): boolean => element.matches("dialog:modal,[aria-modal=true]");
  // The focus tells which of several is on top, and finds one in a shadow root.
  const modal =
    closest(focusedElement(), (element) => isModal(element) && isSeeable(element)) ??
    onTop.findLast(isModal) ??
    declared.findLast(isModal) ??
    dialogOverBackdrop(onTop);
  const others = onTop.filter(
    (element) =>
      !(modal && (contains(modal, element) || contains(element, modal))) &&
      !onTop.some((other) => other !== element && contains(other, element)),
  );
  return [...(modal ? [{ element: modal, modal: true }] : []), ...others.map((element) => ({ element, modal: false }))];
}

export function openModal(dom: Dom): Element | undefined {
  return openDialogs(dom).find(({ modal }) => modal)?.element;
}

/** A drawer that has slid away, or a dialog under another, is not. */
function isOnTop(element: Element): boolean {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const x = (Math.max(left, 0) + Math.min(right, innerWidth)) / 2;
  const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
  return contains(element, elementAt(x, y));
}

/** Whatever its markup says, what lies over a shade that covers the window is a modal dialog. */
function dialogOverBackdrop(declared: Element[]): Element | undefined {
  const backdrop = elementAt(2, innerHeight / 2);
  if (!backdrop || !isBackdrop(backdrop)) return undefined;
  if (declared.length > 0) return declared.at(-1);
  const middle = elementAt(innerWidth / 2, innerHeight / 2);
  const dialog = closest(middle, (each) => each === backdrop || contains(parentOf(each) ?? each, backdrop));
  return dialog && seenText(dialog, 1) ? dialog : undefined;
}

function isBackdrop(element: Element): boolean {
  const style = getComputedStyle(element);
  if (style.position !== "fixed" && style.position !== "absolute") return false;
  const { width, height } = element.getBoundingClientRect();
  if (width < innerWidth * 0.95 || height < innerHeight * 0.95) return false;
  return TRANSLUCENT.test(style.backgroundColor) || Number(style.opacity) < 1 || style.backdropFilter !== "none";
}
