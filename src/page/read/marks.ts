import { clip, squeeze } from "../../contract/text.ts";
import { nameOf } from "../dom/names.ts";
import { refOf } from "../dom/refs.ts";
import { isLabelledByContent, isToggleInput, roleOf } from "../dom/roles.ts";
import { isSensitive, reportIfSensitive } from "../dom/sensitive.ts";
import { currentValue, statesOf } from "../dom/states.ts";
import { seenText } from "../dom/visibility.ts";

/** How an actionable node is written in a view: `[@e5 textbox Email; required; value="a@b.c"]`. */

const MAX_NAME = 200;
const MAX_VALUE = 200;
const MAX_OPTIONS = 12;

export interface Described {
  element: Element;
  role: string;
  name: string;
}

export function describe(element: Element, role: string = roleOf(element)): Described {
  return { element, role, name: nameOf(element, role) };
}

/** Makes page text safe to stand in a view: it cannot open a mark or a frame slot, nor hide characters. */
export function defuse(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what is being removed
  const visible = text.replace(/[\u0000-\u0008\u000e-\u001f\u200b\u2060\ufeff\u{e0000}-\u{e001f}]/gu, "");
  return visible.includes("@") ? visible.replace(/\[(?=[\s\p{Cf}\p{M}]*@)/gu, "(") : visible;
}

const PUNCTUATION: Record<string, string> = { "[": "(", "]": ")", ";": ",", "|": "/" };

function inMark(text: string, max: number, special = /[[\];]/g): string {
  return defuse(clip(text, max)).replace(special, (char) => PUNCTUATION[char] ?? char);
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

function valuePart(element: Element, role: string, max: number): string | undefined {
  if (isLabelledByContent(role) || isToggleInput(element)) return undefined;
  const value =
    element instanceof HTMLSelectElement
      ? [...element.selectedOptions].map((option) => option.label).join(", ")
      : currentValue(element);
  if (value === undefined) return undefined;
  if (isSensitive(element)) {
    reportIfSensitive(element);
    return value ? "filled" : "empty";
  }
  if (!value) return undefined;
  const rest = value.length > max ? " (cut: read it by target)" : "";
  return `value=${JSON.stringify(defuse(clip(value, max)))}${rest}`;
}

function optionsPart(select: HTMLSelectElement, max: number): string {
  const offered = [...select.options].filter((option) => !option.hidden && !option.disabled);
  const labels = offered.slice(0, max).map((option) => inMark(squeeze(option.label), 60, /[[\];|]/g));
  if (offered.length > max) labels.push(`(${offered.length - max} more: read it by target)`);
  return `options=${labels.join("|")}`;
}
