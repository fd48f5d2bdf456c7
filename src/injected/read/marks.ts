import { clip, squeeze } from "../../primitives/text.ts";
import { NOTES } from "../../protocol/reading.ts";
import { withoutMarkSyntax } from "../../scrubber/escapes.ts";
import { nameOf } from "../dom/names.ts";
import { refOf } from "../dom/refs.ts";
import { isLabelledByContent, isToggleInput, roleOf } from "../dom/roles.ts";
import { isSensitive, reportIfSensitive } from "../dom/sensitive.ts";
import { currentValue, statesOf } from "../dom/states.ts";
import { seenText } from "../dom/visibility.ts";

/** How an actionable node is written in a view: `[@e5 textbox Email; required; value="a@b.c"]`. */

export const MAX_NAME = 200;
export const MAX_VALUE = 200;
const MAX_OPTIONS = 12;

export interface Described {
  element: Element;
  role: string;
  name: string;
}

export function describe(element: Element, role: string = roleOf(element)): Described {
  return { element, role, name: nameOf(element, role) };
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what is being removed
const UNSEEN = /[\u0000-\u0008\u000e-\u001f\u007f\u200b\u202d\u202e\u2060-\u2064\ufeff]/g;
/** Tag characters and runs of variation selectors can spell out text that nobody sees. Three flags use tags honestly. */
const SMUGGLED =
  /(\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f})|[\u{e0000}-\u{e007f}]|\p{Variation_Selector}{2,}/gu;
const NOTE_OPENING = new RegExp(
  `\\((?=${Object.values(NOTES)
    .map((note) => `${note.slice(1, -1)}\\)`)
    .join("|")})`,
  "g",
);

/** Makes page text safe to stand in a view: it cannot open a mark, a note or a frame slot, nor hide characters. */
export function defuse(text: string): string {
  const visible = text.replace(UNSEEN, "").replace(SMUGGLED, "$1").replace(NOTE_OPENING, "( ");
  return /[@＠]/.test(visible) ? visible.replace(/[[［](?=[\s\p{Cf}\p{M}]*[@＠])/gu, "(") : visible;
}

function inMark(text: string, max: number): string {
  return defuse(withoutMarkSyntax(clip(text, max)));
}

/** What follows the ref in a mark. With `whole`, values and options are not shortened. */
export function markBody({ element, role, name }: Described, whole = false): string {
  const parts = [name ? `${role} ${inMark(name, MAX_NAME)}` : role, ...statesOf(element)];
  const value = valuePart(element, role, whole ? Number.POSITIVE_INFINITY : MAX_VALUE);
  if (value) parts.push(value);
  if (element instanceof HTMLSelectElement) parts.push(optionsPart(element, whole ? element.length : MAX_OPTIONS));
  return parts.join("; ");
}

export function mark(described: Described): string {
  return `[@e${refOf(described.element)} ${markBody(described)}]`;
}

/** A mark for any node, named by its text if nothing else names it. */
export function pointOut(element: Element): string {
  const described = describe(element);
  return mark({ ...described, name: described.name || (isSensitive(element) ? "" : clip(seenText(element, 60), 60)) });
}

/** A control's value as any read may give it: of a sensitive one, only whether there is any. */
export function shownValue(
  element: Element,
  role: string,
): { value: string } | { state: "filled" | "empty" } | undefined {
  if (isLabelledByContent(role) || isToggleInput(element)) return undefined;
  const value =
    element instanceof HTMLSelectElement
      ? [...element.selectedOptions].map((option) => option.label).join(", ")
      : currentValue(element);
  if (value === undefined) return undefined;
  if (!isSensitive(element)) return { value };
  reportIfSensitive(element);
  return { state: value ? "filled" : "empty" };
}

/** What a person reads in a field. */
export function fieldText({ element, role, name }: Described): string {
  if (isToggleInput(element)) return element.checked ? "☑" : "☐";
  const shown = role === "button" ? { value: name } : shownValue(element, role);
  return !shown ? "" : "state" in shown ? `(${shown.state})` : shown.value;
}

function valuePart(element: Element, role: string, max: number): string | undefined {
  const shown = shownValue(element, role);
  if (!shown || "state" in shown) return shown?.state;
  if (!shown.value) return undefined;
  const rest = shown.value.length > max ? " (cut: read it by target)" : "";
  return `value=${JSON.stringify(defuse(clip(shown.value, max)))}${rest}`;
}

function optionsPart(select: HTMLSelectElement, max: number): string {
  const offered = [...select.options].filter((option) => !option.hidden && !option.disabled);
  const labels = offered.slice(0, max).map((option) => inMark(squeeze(option.label), 60).replaceAll("|", "/"));
  if (offered.length > max) labels.push(`(${offered.length - max} more: read it by target)`);
  return `options=${labels.join("|")}`;
}
