import { squeeze } from "../../primitives/text.ts";
import { contentsOf } from "../dom/clickables.ts";
import type { Dom } from "../dom/dom.ts";
import { holdsCode } from "../dom/editors.ts";
import { parentOf } from "../dom/flat-tree.ts";
import { type Described, hasAriaName } from "../dom/names.ts";
import {
  CONTROL_SELECTOR,
  controlRole,
  hasEditContext,
  isField,
  isLabelledByContent,
  isNamedByText,
  isToggleInput,
} from "../dom/roles.ts";
import { statesOf } from "../dom/states.ts";
import { isRendered, seenText } from "../dom/visibility.ts";

/** How the walker classifies an element: its structure, its role, and whether it needs entering. */

export type Structure = "block" | "bar" | "gap" | "item" | "row" | "cell" | "break" | `h${number}`;

/** Longer content is written out beside its control rather than as its name. */
export const MAX_NAME_AS_CONTENT = 150;

const MAX_SKIP_LINK = 30;
/** Room for two lines of text, as a row of a list often has. */
const MAX_BAR_HEIGHT = 72;

export function isPreformatted(style: CSSStyleDeclaration): boolean {
  return style.whiteSpaceCollapse !== "collapse";
}

const TAG_STRUCTURES = new Map<string, Structure>([
  ["br", "break"],
  ["td", "cell"],
  ["th", "cell"],
  ["tr", "row"],
  ["li", "item"],
  ...[1, 2, 3, 4, 5, 6].map((rank) => [`h${rank}`, `h${rank}`] as const),
]);
const ROLE_STRUCTURES = new Map<string | null, Structure>([
  ...["cell", "gridcell", "columnheader", "rowheader"].map((role) => [role, "cell"] as const),
  ["row", "row"],
  ["listitem", "item"],
]);

export function structureOf(element: Element, display: string, tag: string = element.localName): Structure | undefined {
  const role = element.getAttribute("role");
  const stated = ROLE_STRUCTURES.get(role) ?? TAG_STRUCTURES.get(tag);
  if (stated) return stated;
  if (role === "heading") return `h${Math.min(6, Number(element.getAttribute("aria-level")) || 2)}`;
  if (display === "inline" || display === "contents") return undefined;
  return display.startsWith("inline") || tag === "label" ? "gap" : "block";
}

/** How deep an item lies in its tree, from 1. A tree whose markup is flat has to state that. */
export function treeLevelOf(item: Element): number {
  const stated = Number(item.ariaLevel);
  if (stated >= 1) return stated;
  let [groups, items] = [0, 0];
  for (let each = parentOf(item); each && each.role !== "tree"; each = parentOf(each)) {
    if (each.role === "group" || (each.localName === "ul" && !each.role)) groups++;
    else if (each.role === "treeitem") items++;
  }
  return 1 + (items || groups);
}

/** Whether a block lays its children out side by side, so that a person reads them as one line. */
export function isBar(element: Element, style: CSSStyleDeclaration, display: string, tag: string): boolean {
  // A shape of a diagram, with its label and its handles.
  if (tag === "g")
    return element.matches(":has(> rect, > circle, > ellipse, > polygon):has(text):not(:has(> :nth-child(16)))");
  if (display !== "flex" || element.childNodes.length < 2 || style.flexDirection !== "row") return false;
  return element.getBoundingClientRect().height <= MAX_BAR_HEIGHT;
}

/** How far a progress bar or meter has got, which it shows without a word. */
export function gaugeOf(element: Element, tag: string, role: string | null): string | undefined {
  if (tag !== "progress" && tag !== "meter" && role !== "progressbar" && role !== "meter") return undefined;
  const native = element instanceof HTMLProgressElement || element instanceof HTMLMeterElement;
  const now = element.getAttribute(native ? "value" : "aria-valuenow");
  const most = native ? element.max : (element.getAttribute("aria-valuemax") ?? 100);
  return `${role ?? tag}: ${element.getAttribute("aria-valuetext") ?? (now === null ? "busy" : `${now} of ${most}`)}`;
}

/** Whether a control's mark says all there is, so that nothing inside it needs walking. */
export function isLeafControl(element: Element, role: string): boolean {
  if (element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement || role === "canvas") return true;
  if (role === "textbox" && element instanceof HTMLElement && element.isContentEditable) return true;
  if (role === "textbox" && holdsCode(element)) return true;
  if (role === "listbox") return false;
  if (element.firstElementChild && element.querySelector(CONTROL_SELECTOR)) return false;
  if (role === "clickable" && (element.shadowRoot || structureOf(element, "inline") === "row")) return false;
  return hasShortText(element);
}

export function hasShortText(element: Element): boolean {
  return (
    element.textContent.length <= MAX_NAME_AS_CONTENT ||
    seenText(element, MAX_NAME_AS_CONTENT).length <= MAX_NAME_AS_CONTENT
  );
}

/** A control named by `aria-label` may show words of its own, such as a price. */
export function showsMoreThanName(element: Element, role: string, name: string): boolean {
  if (!(isLabelledByContent(role) || isNamedByText(role)) || !hasAriaName(element)) return false;
  const text = seenText(element, MAX_NAME_AS_CONTENT);
  return /[\p{L}\p{N}]/u.test(text) && !name.toLowerCase().includes(text.toLowerCase());
}

/** The real input of a styled checkbox, file button or combobox: hidden itself, operated through what is drawn for it. */
export function isHiddenRealInput(dom: Dom, element: Element): boolean {
  if (hasEditContext(element) || element.matches("input[role=combobox]:not([aria-hidden=true])"))
    return isRendered(element);
  if (!isField(element)) return false;
  if (element.type === "file") return true;
  if (isToggleInput(element) && dom.labels.of(element).some(isRendered)) return true;
  const box = element.getBoundingClientRect();
  const inPlace = isRendered(element) && box.right > 0 && element.getAttribute("aria-hidden") !== "true";
  return inPlace && (box.width > 1 || element.hasAttribute("role"));
}

/** An editor or terminal takes keys through a text area that it keeps out of sight, often in a box without an area. */
export function editorInputIn(hidden: Element): Element | undefined {
  const input = hidden.childElementCount === 1 ? hidden.firstElementChild : hidden;
  if (!(input instanceof HTMLTextAreaElement) || input.tabIndex < 0 || input.ariaHidden === "true") return undefined;
  if (!isRendered(input) || getComputedStyle(input).position !== "absolute") return undefined;
  // A trap for robots is parked off the page too, but nobody has turned its spelling check off.
  const { right, bottom } = hidden.getBoundingClientRect();
  return !input.spellcheck || (right + scrollX > 0 && bottom + scrollY > 0) ? input : undefined;
}

/** Whether a link or menu item only wraps another control, which takes its clicks and has its name. */
export function onlyWrapsControl(dom: Dom, element: Element, role: string, cursor: string): boolean {
  if (!isLabelledByContent(role) || hasAriaName(element) || statesOf(element).length > 0) return false;
  const { controls, hasOwnText, isLarge } = contentsOf(dom, element, cursor);
  return controls.length === 1 && !hasOwnText && !isLarge && controls[0]?.matches("a[href],button") === true;
}

/** A link to a place on the page that is kept out of sight until the keyboard reaches it. */
export function skipLinkIn(hidden: Element, { position }: CSSStyleDeclaration): Described | undefined {
  if (position !== "absolute" || squeeze(hidden.textContent).length > MAX_SKIP_LINK) return undefined;
  const element = hidden.matches("a") ? hidden : hidden.querySelector("a");
  if (!element?.matches("[href^='#']:not([href='#'])") || !isRendered(element)) return undefined;
  return { element, role: "link", name: squeeze(element.textContent) };
}

/** Whether a label's text is printed as the name of its control, and so need not be printed again. */
export function namesListedControl(dom: Dom, { control, textContent }: HTMLLabelElement): boolean {
  if (!control || hasAriaName(control) || squeeze(textContent).length > MAX_NAME_AS_CONTENT) return false;
  return controlRole(control) !== undefined && (isRendered(control) || isHiddenRealInput(dom, control));
}

export function scrolls(element: Element, style: CSSStyleDeclaration, display: string): boolean {
  if (display === "inline" || display.startsWith("table-")) return false;
  const { overflowY } = style;
  if ((overflowY !== "auto" && overflowY !== "scroll") || element === document.documentElement) return false;
  return element.scrollHeight > element.clientHeight + 8 && element.clientHeight > 0;
}
