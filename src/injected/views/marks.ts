import { clip, squeeze } from "../../primitives/text.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { NOTES } from "../../protocol/reading.ts";
import { withoutMarkSyntax } from "../../scrubber/escapes.ts";
import type { Dom } from "../dom/dom.ts";
import { readEditor } from "../dom/editors.ts";
import { hintFor, tooltipOf } from "../dom/hints.ts";
import { type Described, describe } from "../dom/names.ts";
import { isCellRole, isLabelledByContent, isTextField, isToggleInput } from "../dom/roles.ts";
import { currentValue, statesOf } from "../dom/states.ts";
import { seenText } from "../dom/visibility.ts";

/** How an actionable node is written in a view: `[@e5 textbox Email; required; value="a@b.c"]`. */

export const MAX_NAME = 200;
export const MAX_VALUE = 200;
const MAX_OPTIONS = 12;
const MAX_HINT = 60;
const MIN_SURFACE = 250;
const MAX_SELECTION = 80;
const MAX_ADDRESS = 2_000;
/** About the most that a mark needs for its name, its states and a note. */
const MARK_WITHOUT_VALUE = 400;
const PARTIAL = "partial: only drawn lines; select all and copy to get the whole text";

// biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what is being removed
const INVISIBLE = /[\u0000-\u0008\u000e-\u001f\u007f\u200b\u202d\u202e\u2060-\u2064\ufeff]/g;
/** Tag characters and runs of variation selectors can spell out text that nobody sees. Three flags use tags honestly. */
const HIDDEN_MESSAGE =
  /(\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f})|[\u{e0000}-\u{e007f}]|\p{Variation_Selector}{2,}/gu;
/** The bracket that would make page text look like one of Pillion's own notes. */
const NOTE_OPENING = new RegExp(
  `\\((?=${Object.values(NOTES)
    .map((note) => `${note.slice(1, -1)}\\)`)
    .join("|")})`,
  "g",
);

/** Makes page text safe to stand in a view: it cannot open a mark, a note or a frame slot, nor hide characters. */
export function escapePageText(text: string): string {
  const visible = text.replace(INVISIBLE, "").replace(HIDDEN_MESSAGE, "$1").replace(NOTE_OPENING, "( ");
  return /[@＠]/.test(visible) ? visible.replace(/[[［](?=[\s\p{Cf}\p{M}]*[@＠])/gu, "(") : visible;
}

function escapeForMark(text: string, max: number): string {
  return escapePageText(withoutMarkSyntax(clip(text, max)));
}

/** What follows the ref in a mark. Given `room`, options are not shortened, and a value only to fit that. */
export function markBody(dom: Dom, { element, role, name }: Described, room?: number): string {
  const parts = [name ? `${role} ${escapeForMark(name, MAX_NAME)}` : role, ...statesOf(element)];
  const hint = hintOf({ element, role, name });
  if (hint) parts.push(`hint=${escapeForMark(hint, MAX_HINT)}`);
  const value = valuePart(dom, element, role, room);
  if (value) parts.push(value);
  if (element instanceof HTMLSelectElement)
    parts.push(optionsPart(element, room !== undefined ? element.length : MAX_OPTIONS));
  return parts.join("; ");
}

/** A hint is Pillion's guess at what a control is for, where the page gives it no name that says so. */
export function hintOf({ element, role, name }: Described): string {
  if (role === "iframe" || role === "heading" || role === "listbox") return "";
  // Every combobox has an arrow.
  if (!name && role === "combobox") return hintFor(element).replace(/^\S*(?:caret|chevron|triangle|arrow)\S* ?/, "");
  // The text of a nameless container follows its mark, and says what it is unless it is a map or a drawing.
  if (!name && role === "clickable") return isLarge(element) || !seenText(element, 1) ? hintFor(element) : "";
  if (!name) return isCellRole(role) || role === "scrollable" ? "" : hintFor(element);
  // Pictures often share a name, as a map's markers do, and differ in their tooltips.
  const tooltip = element instanceof HTMLImageElement || !/[\p{L}\p{N}]/u.test(name) ? tooltipOf(element) : undefined;
  return tooltip && tooltip !== name ? tooltip : "";
}

function isLarge(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return Math.min(width, height) >= MIN_SURFACE;
}

/** What a mark says of the focus. It is no part of the body, as a control is the same with or without it. */
export function focusParts(dom: Dom, element: Element, focused: Element | null): string {
  if (element !== focused) return element === focused?.ariaActiveDescendantElement ? "; highlighted" : "";
  const selected = dom.sensitive.has(element) ? "" : selectedIn(element);
  return selected ? `; focused; selection=${escapeForMark(selected, MAX_SELECTION)}` : "; focused";
}

function selectedIn(element: Element): string {
  if (!isTextField(element)) return element instanceof HTMLElement && element.isContentEditable ? selectedText() : "";
  const selected = element.value.slice(element.selectionStart ?? 0, element.selectionEnd ?? 0);
  return selected && selected === element.value ? "(all)" : squeeze(selected);
}

/** The text that is selected in the document, outside its fields. */
export function selectedText(): string {
  const selection = getSelection();
  return selection?.type === "Range" && !selection.isCollapsed ? clip(squeeze(String(selection)), MAX_SELECTION) : "";
}

export function addressPart({ element, role }: Described): string {
  const href = role === "link" || role === "button" ? element.closest("a,area")?.getAttribute("href") : undefined;
  const address =
    href && href !== "#" && URL.canParse(href, element.baseURI) ? new URL(href, element.baseURI).href : undefined;
  if (!address || !/^(?:https?|mailto|tel|ftp):/.test(address)) return "";
  return `; href=${clip(address.replace(/[[\] ]/g, encodeURIComponent), MAX_ADDRESS)}`;
}

/** A mark for any node, as an error names it. If it has no name, its text stands in. */
export function markOf(dom: Dom, element: Element): string {
  const described = describe(dom, element);
  const name = described.name || (dom.sensitive.has(element) ? "" : clip(seenText(element, 60), 60));
  return `[@e${dom.refs.refOf(element)} ${markBody(dom, { ...described, name })}]`;
}

/** A control's value as any read may give it: of a sensitive one, only whether there is any. */
export function shownValue(
  dom: Dom,
  element: Element,
  role: string,
): { value: string } | { state: "filled" | "empty" } | undefined {
  if (isLabelledByContent(role) || isToggleInput(element)) return undefined;
  const value =
    element instanceof HTMLSelectElement
      ? [...element.selectedOptions].map((option) => option.label).join(", ")
      : currentValue(element);
  if (value === undefined) return undefined;
  if (!dom.sensitive.has(element)) return { value };
  dom.sensitive.report(element);
  return { state: value ? "filled" : "empty" };
}

/** What a person reads in a field. */
export function fieldText(dom: Dom, { element, role, name }: Described): string {
  if (isToggleInput(element)) return element.checked ? "☑" : "☐";
  const shown = role === "button" ? { value: name } : shownValue(dom, element, role);
  if (!shown || "state" in shown) return shown ? `(${shown.state})` : "";
  if (isPartial(element)) return `${shown.value}\n(${PARTIAL})`;
  // A scan is cut into pages later, and the first is taken to be read.
  dom.knownValues.noteRead(element, shown.value, DEFAULTS.viewChars);
  return shown.value;
}

function valuePart(dom: Dom, element: Element, role: string, room: number | undefined): string | undefined {
  const shown = shownValue(dom, element, role);
  if (!shown || "state" in shown) return shown?.state;
  if (!shown.value) return undefined;
  const max = room === undefined ? MAX_VALUE : lengthThatFits(shown.value, room - MARK_WITHOUT_VALUE);
  const printed = `value=${JSON.stringify(escapePageText(clip(shown.value, max)))}`;
  if (isPartial(element)) return `${printed} (${PARTIAL})`;
  dom.knownValues.noteRead(element, shown.value, max);
  if (shown.value.length <= max) return printed;
  return `${printed} (cut: ${room === undefined ? "read it by target" : "raise max_chars, or scan it"})`;
}

/** How much of a text fits once its line breaks and quotes have been escaped. */
function lengthThatFits(text: string, room: number): number {
  const opening = text.slice(0, Math.max(0, room));
  return Math.max(MAX_VALUE, room - (JSON.stringify(opening).length - opening.length));
}

function isPartial(field: Element): boolean {
  return !(field instanceof HTMLInputElement) && readEditor(field)?.source === "partial";
}

function optionsPart(select: HTMLSelectElement, max: number): string {
  const offered = [...select.options].filter((option) => !option.hidden && !option.disabled);
  const labels = offered.slice(0, max).map((option) => escapeForMark(squeeze(option.label), 60).replaceAll("|", "/"));
  if (offered.length > max) labels.push(`(${offered.length - max} more: read it by target)`);
  return `options=${labels.join("|")}`;
}
