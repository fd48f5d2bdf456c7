import { computeAccessibleName } from "dom-accessibility-api";
import { squeeze } from "../../primitives/text.ts";
import type { Dom } from "./dom.ts";
import { isText, parentOf } from "./flat-tree.ts";
import { controlRole, isLabelledByContent, isNamedByText, isTextField, roleOf } from "./roles.ts";
import { isRendered, seenText } from "./visibility.ts";

const MAX_CONTENT_NAME = 200;

/** The library that computes names recurses, so it is kept from going deeper than this into a control. */
const MAX_NAME_DEPTH = 100;

/** An element with its role and accessible name. */
export interface Described {
  element: Element;
  role: string;
  name: string;
}

/** An element's role as a view prints it. */
export function printedRole(dom: Dom, element: Element): string {
  return controlRole(element) ?? dom.impliedRoles.get(element) ?? roleOf(element);
}

export function describe(dom: Dom, element: Element, role: string = printedRole(dom, element)): Described {
  return { element, role, name: nameOf(dom, element, role) };
}

export function hasAriaName(element: Element): boolean {
  return element.hasAttribute("aria-labelledby") || Boolean(element.getAttribute("aria-label")?.trim());
}

export function nameOf(dom: Dom, element: Element, role: string): string {
  if (element instanceof HTMLAreaElement && !hasAriaName(element)) return squeeze(element.alt);
  // The Ace editor ends its label with where its caret is, which is no part of a name.
  if (role === "textbox" && element.classList.contains("ace_text-input"))
    return (element.ariaLabel ?? "").split(", ").slice(0, -1).join(", ");
  // What a person reads on such an element comes before its tooltip.
  if (isNamedByText(role) && !hasAriaName(element)) {
    const text = withoutIconGlyphs(seenText(element, MAX_CONTENT_NAME));
    if (text) return text;
  }
  const fromContent = isLabelledByContent(role);
  if (fromContent && isPlainText(dom, element)) {
    const text = withoutIconGlyphs(element.textContent);
    if (text) return text;
  }
  const name =
    plainLabel(dom, element) ||
    accessibleName(dom, element, role, false) ||
    (fromContent ? accessibleName(dom, element, role, true) : "");
  if (name) return withoutEcho(dom, element, name);
  if (fromContent || role === "clickable")
    return withoutIconGlyphs(seenText(element, MAX_CONTENT_NAME)) || hiddenName(dom, element);
  return (
    squeeze(element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder") ?? "") ||
    hiddenName(dom, element)
  );
}

/** An icon often repeats the words beside it, as in "Edit Edit", and a field may have two labels that say the same. */
function withoutEcho(dom: Dom, element: Element, name: string): string {
  const [doubled, words = ""] = (name.length <= MAX_CONTENT_NAME && /^(.+) \1(?= |$)/.exec(name)) || [];
  if (!doubled || hasAriaName(element)) return name;
  const shownTwice = [element, ...dom.labels.of(element)].some((each) =>
    seenText(each, MAX_CONTENT_NAME).includes(doubled),
  );
  return shownTwice ? name : words + name.slice(doubled.length);
}

/** Most fields have one label of plain text, and an action asks for a field's name at every check. */
function plainLabel(dom: Dom, element: Element): string {
  const [label, ...others] = isTextField(element) && !hasAriaName(element) ? dom.labels.of(element) : [];
  if (!label || others.length > 0 || label.childElementCount !== Number(element.parentNode === label)) return "";
  const plain = !hasAriaName(label) && !label.hasAttribute("aria-hidden") && isRendered(label) && isRendered(element);
  return plain
    ? withoutIconGlyphs(
        [...label.childNodes].map((node) => (isText(node) ? node.data : node === element ? " " : "")).join(""),
      )
    : "";
}

/** An icon font's characters mean nothing outside it. */
function withoutIconGlyphs(name: string): string {
  return squeeze(name.replace(/[\ue000-\uf8ff]/g, ""));
}

function notDisplayed(): CSSStyleDeclaration {
  const { style } = document.createElementNS("http://www.w3.org/1999/xhtml", "div");
  style.display = "none";
  return style;
}

/** Generated content costs two more styles for each node, so it is asked for only where nothing else names a control. */
function accessibleName(dom: Dom, element: Element, role: string, generated: boolean): string {
  dom.labels.replaceNativeGetter();
  const isBranch = (node: Element): boolean =>
    role === "treeitem" && node !== element && node.matches("[role=group],ul");
  const depths = new Map<Element | null, number>();
  const isTooDeep = (node: Element): boolean => {
    const depth = (depths.get(parentOf(node)) ?? 0) + 1;
    depths.set(node, depth);
    return depth > MAX_NAME_DEPTH;
  };
  // The value of a field inside a label becomes part of the name, and a card's security code is too short for the scrubber.
  const secrets = new Set<string>();
  const name = computeAccessibleName(element, {
    computedStyleSupportsPseudoElements: generated,
    getComputedStyle: (node, pseudo) => {
      if (node !== element && isTextField(node) && node.value && dom.sensitive.has(node)) secrets.add(node.value);
      return isBranch(node) || isTooDeep(node) ? notDisplayed() : getComputedStyle(node, pseudo);
    },
  });
  return withoutIconGlyphs([...secrets].reduce((rest, secret) => rest.replaceAll(secret, ""), name));
}

/** The real input of a styled checkbox is often hidden, and its label is its name all the same. */
function hiddenName(dom: Dom, element: Element): string {
  const label =
    element.getAttribute("aria-label") ??
    dom.labels
      .of(element)
      .map((each) => seenText(each, MAX_CONTENT_NAME))
      .join(" ");
  return squeeze(label);
}

function isPlainText(dom: Dom, element: Element): boolean {
  return (
    !element.firstElementChild && !hasAriaName(element) && !element.shadowRoot && dom.labels.of(element).length === 0
  );
}
