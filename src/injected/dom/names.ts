import { computeAccessibleName } from "dom-accessibility-api";
import { squeeze } from "../../primitives/text.ts";
import { isText, shadowOf } from "./flat-tree.ts";
import { labelsOf } from "./labels.ts";
import { isLabelledByContent, isTextField } from "./roles.ts";
import { isSensitive } from "./sensitive.ts";
import { isRendered, seenText } from "./visibility.ts";

const MAX_CONTENT_NAME = 200;

let labelsReplaced = false;

/**
 * The browser's `labels` scans the whole document for each control, which makes a large form quadratic. Prototypes
 * belong to this world alone, so the page does not see the replacement. Touching them is too slow for every page load.
 */
function replaceLabels(): void {
  labelsReplaced = true;
  for (const { prototype } of [HTMLInputElement, HTMLButtonElement, HTMLSelectElement, HTMLTextAreaElement]) {
    Object.defineProperty(prototype, "labels", {
      configurable: true,
      get(this: Element): HTMLLabelElement[] {
        return labelsOf(this);
      },
    });
  }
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
  const name =
    plainLabel(element) ||
    accessibleName(element, role, false) ||
    (fromContent ? accessibleName(element, role, true) : "");
  if (name) return name;
  if (fromContent || role === "clickable") return seenText(element, MAX_CONTENT_NAME) || hiddenName(element);
  return (
    squeeze(element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder") ?? "") ||
    hiddenName(element)
  );
}

/** Most fields have one label of plain text, and an action asks for a field's name at every check. */
function plainLabel(element: Element): string {
  const [label, ...others] = isTextField(element) && !hasAriaName(element) ? labelsOf(element) : [];
  if (!label || others.length > 0 || label.childElementCount !== Number(element.parentNode === label)) return "";
  const plain = !hasAriaName(label) && !label.hasAttribute("aria-hidden") && isRendered(label) && isRendered(element);
  return plain
    ? spoken([...label.childNodes].map((node) => (isText(node) ? node.data : node === element ? " " : "")).join(""))
    : "";
}

/** An icon font's characters mean nothing outside it. */
function spoken(name: string): string {
  return squeeze(name.replace(/[\ue000-\uf8ff]/g, ""));
}

function notDisplayed(): CSSStyleDeclaration {
  const { style } = document.createElement("div");
  style.display = "none";
  return style;
}

/** Generated content costs two more styles for each node, so it is asked for only where nothing else names a control. */
function accessibleName(element: Element, role: string, generated: boolean): string {
  if (!labelsReplaced) replaceLabels();
  const isBranch = (node: Element): boolean =>
    role === "treeitem" && node !== element && node.matches("[role=group],ul");
  // A field inside a label lends it its value, and a card's security code is too short for the scrubber.
  const secrets = new Set<string>();
  const name = computeAccessibleName(element, {
    computedStyleSupportsPseudoElements: generated,
    getComputedStyle: (node, pseudo) => {
      if (node !== element && isTextField(node) && node.value && isSensitive(node)) secrets.add(node.value);
      return isBranch(node) ? notDisplayed() : getComputedStyle(node, pseudo);
    },
  });
  return spoken([...secrets].reduce((rest, secret) => rest.replaceAll(secret, ""), name));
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
