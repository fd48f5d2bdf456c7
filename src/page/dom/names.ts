import { computeAccessibleName } from "dom-accessibility-api";
import { squeeze } from "../../contract/text.ts";
import { shadowOf } from "./flat-tree.ts";
import { perRevision } from "./mutations.ts";
import { isLabelledByContent } from "./roles.ts";
import { seenText } from "./visibility.ts";

const MAX_CONTENT_NAME = 200;

const labelsByControl = perRevision((root: Node): Map<Element, HTMLLabelElement[]> => {
  const index = new Map<Element, HTMLLabelElement[]>();
  if (!(root instanceof Document || root instanceof ShadowRoot)) return index;
  for (const label of root.querySelectorAll<HTMLLabelElement>("label[for]")) {
    if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
  }
  return index;
});

export function labelsOf(element: Element): HTMLLabelElement[] {
  const pointing = (element.id && labelsByControl(element.getRootNode()).get(element)) || [];
  const wrapping = element.closest("label");
  return wrapping && !wrapping.htmlFor && wrapping.control === element ? [wrapping, ...pointing] : pointing;
}

// The browser's `labels` scans the whole document for each control, which makes a large form quadratic.
// Prototypes belong to this world alone, so the page does not see the replacement.
for (const { prototype } of [HTMLInputElement, HTMLButtonElement, HTMLSelectElement, HTMLTextAreaElement]) {
  Object.defineProperty(prototype, "labels", {
    configurable: true,
    get(this: Element): HTMLLabelElement[] {
      return labelsOf(this);
    },
  });
}

export function hasAriaName(element: Element): boolean {
  return element.hasAttribute("aria-labelledby") || Boolean(element.getAttribute("aria-label")?.trim());
}

export function nameOf(element: Element, role: string): string {
  const fromContent = isLabelledByContent(role);
  if (fromContent && isPlainText(element)) {
    const text = squeeze(element.textContent);
    if (text) return text;
  }
  const name = accessibleName(element, role, false) || (fromContent ? accessibleName(element, role, true) : "");
  if (name) return name;
  if (fromContent || role === "clickable") return seenText(element, MAX_CONTENT_NAME) || hiddenName(element);
  return (
    squeeze(element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder") ?? "") ||
    hiddenName(element)
  );
}

function notDisplayed(): CSSStyleDeclaration {
  const { style } = document.createElement("div");
  style.display = "none";
  return style;
}

/** Generated content costs two more styles for each node, so it is asked for only where nothing else names a control. */
function accessibleName(element: Element, role: string, generated: boolean): string {
  const isBranch = (node: Element): boolean =>
    role === "treeitem" && node !== element && node.matches("[role=group],ul");
  const name = computeAccessibleName(element, {
    computedStyleSupportsPseudoElements: generated,
    getComputedStyle: (node, pseudo) => (isBranch(node) ? notDisplayed() : getComputedStyle(node, pseudo)),
  });
  // An icon font's characters mean nothing outside it.
  return squeeze(name.replace(/[\ue000-\uf8ff]/g, ""));
}

/** The real input of a styled checkbox is often hidden, and its label is its name all the same. */
function hiddenName(element: Element): string {
  const label =
    element.getAttribute("aria-label") ??
    labelsOf(element)
      .map((each) => seenText(each, MAX_CONTENT_NAME))
      .join(" ");
  return squeeze(label);
}

function isPlainText(element: Element): boolean {
  return !element.firstElementChild && !hasAriaName(element) && !shadowOf(element) && labelsOf(element).length === 0;
}
