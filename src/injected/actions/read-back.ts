import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import { REDACTED } from "../../scrubber/credential-fields.ts";
import type { Dom } from "../dom/dom.ts";
import { hasFocus } from "../dom/flat-tree.ts";
import { hasEditContext, isTextField } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import type { Outcome } from "./plan.ts";

/** Whether a field holds the text that it was given. */

/** A value that differs only in case, spacing and punctuation, or has gained a prefix or suffix, was reformatted. */
export function readBack(dom: Dom, field: Element, wanted: string): Outcome {
  dom.sensitive.report(field);
  const actual = valueNow(field);
  const lines = (text: string): string => text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  const paragraphs = (text: string): string =>
    isTextField(field) ? lines(text) : lines(text).replace(/\n+/g, "\n").trim();
  if (actual === undefined || paragraphs(actual) === paragraphs(wanted)) return {};
  const reported = reportable(dom, field, actual);
  if (isReformatting(wanted, actual)) return { reformatted: reported };
  return { fault: notKept("The field did not keep the value.", reported) };
}

/** A page that redraws its form puts another node in the field's place, and that one must hold the text. */
function valueNow(field: Element): string | undefined {
  return currentValue((!field.isConnected && document.getElementById(field.id)) || field);
}

function reportable(dom: Dom, field: Element, actual: string): string {
  return dom.sensitive.has(field) ? REDACTED : clip(actual, 300);
}

function lettersAndDigits(text: string): string {
  return text.toLowerCase().replace(/[\s\p{P}\p{Sm}\p{Sc}]/gu, "");
}

function isReformatting(wanted: string, actual: string): boolean {
  // Between digits a point or a sign is meaning, not format: 1.5 is not 15, and 100 is not 1,00.
  const showsCents = /^\D*(?:[\d\s,]+\.|[\d\s.]+,)\d\d\D*$/.test(actual);
  if (/^-?\d+\.\d+$|^-\d+$/.test(wanted) || (/^\d+$/.test(wanted) && showsCents)) {
    const withPoint = actual.replace(/[^\d.-]/g, "");
    const withComma = actual.replace(/[^\d,-]/g, "").replace(",", ".");
    const readings = showsCents ? [/,\d\d\D*$/.test(actual) ? withComma : withPoint] : [withPoint, withComma];
    return readings.some((reading) => Number.parseFloat(reading) === Number(wanted));
  }
  if (actual === "") return wanted.trim() === "";
  const dialled = actual.replace(/^\+\d{1,3}(?=\D)/, "");
  return [actual, dialled].map(lettersAndDigits).includes(lettersAndDigits(wanted));
}

export function notKept(message: string, actual: unknown): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason: "value_not_kept", effect_state: "committed", actual });
}

/** An editor with an EditContext shares only the text that leads up to its caret. */
export function readBackLastLine(dom: Dom, field: Element, wanted: string): Outcome {
  const context: { text: string; selectionEnd: number } = Reflect.get(field, "editContext");
  const actual = context.text.slice(0, context.selectionEnd);
  const lastLine = (text: string): string | undefined => text.split("\n").at(-1)?.trim();
  if (lastLine(actual) === lastLine(wanted)) return {};
  return { fault: notKept("The editor did not keep the text.", reportable(dom, field, actual)) };
}

/** What a field holds before the typing begins. Undefined if some of that is selected, to be typed over. */
export function valueBeforeTyping(field: Element): string | undefined {
  return selectedLength(field) > 0 ? undefined : currentValue(field);
}

function selectedLength(field: Element): number {
  if (!hasFocus(field)) return 0;
  return isTextField(field) ? (field.selectionEnd ?? 0) - (field.selectionStart ?? 0) : String(getSelection()).length;
}

/** After the last character: whether the field holds what was typed, wherever the caret was. */
export function readBackTyped(dom: Dom, field: Element, text: string, before: string | undefined): Outcome {
  dom.sensitive.report(field);
  const actual = hasEditContext(field) ? undefined : valueNow(field);
  // Enter may have sent the text and emptied the field.
  if (actual === undefined || text.includes("\n")) return {};
  const changed = actual !== before;
  if (changed && actual.replaceAll("\u00a0", " ").includes(text)) return {};
  const reported = reportable(dom, field, actual);
  // Only in a field that was empty is the typed text the whole of the value.
  const kept = before === "" ? isReformatting(text, actual) : lettersAndDigits(actual).includes(lettersAndDigits(text));
  return changed && kept ? { reformatted: reported } : { fault: notKept("The field did not keep the text.", reported) };
}
