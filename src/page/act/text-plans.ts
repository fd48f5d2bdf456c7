import { invalid, PillionError } from "../../contract/errors.ts";
import type { Gesture, Intent } from "../../contract/kernel.ts";
import { REDACTED } from "../../contract/scrubber.ts";
import { clip } from "../../contract/text.ts";
import { shadowOf } from "../dom/flat-tree.ts";
import { hasEditContext, isTextField, takesText } from "../dom/roles.ts";
import { isSensitive, markSensitive, reportIfSensitive } from "../dom/sensitive.ts";
import { currentValue, isReadOnly } from "../dom/states.ts";
import { notReady } from "./aim.ts";
import { focus, focusLost, hasFocus } from "./focus.ts";
import type { Outcome, Plan } from "./plan.ts";

/** Inputs that a person sets through a picker, and the form of their value. */
const PICKED: Record<string, string> = {
  date: "2026-12-31",
  time: "23:59",
  "datetime-local": "2026-12-31T23:59",
  month: "2026-12",
  week: "2026-W52",
  color: "#ff8800",
  range: "a number between its min and max, on its step",
};

const BACKSPACE: Gesture = { input: "key", stroke: { key: "Backspace", modifiers: [] } };
const SELECT_ALL: Gesture = {
  input: "key",
  stroke: { key: "a", modifiers: [navigator.userAgent.includes("Macintosh") ? "Meta" : "Control"] },
};

/** The field that takes the text: a custom element or a label stands for the one that it holds. */
export function fieldOf(element: Element): Element {
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  const inner = shadowOf(element)?.querySelectorAll("input:not([type=hidden]),textarea,select");
  return inner?.length === 1 && inner[0] ? inner[0] : element;
}

function requireWritable(field: Element, secretFor: string | undefined): void {
  if (secretFor !== undefined && secretFor !== origin) {
    throw new PillionError("FORBIDDEN", "This secret is bound to another origin than the field's.", {
      reason: "site_denied",
      expected: secretFor,
      actual: origin,
    });
  }
  if (isReadOnly(field) || field.getAttribute("contenteditable") === "false") throw notReady("readonly");
  if (!takesText(field) && !isPicked(field)) {
    throw invalid(
      "target",
      "The target takes no text. Use select for a list of options, check for a box, click for the rest.",
    );
  }
  if (secretFor !== undefined) markSensitive(field);
}

function isPicked(field: Element): field is HTMLInputElement {
  return field instanceof HTMLInputElement && field.type in PICKED;
}

export function planFill(
  field: Element,
  { text, secretFor, cleared }: Omit<Extract<Intent, { kind: "fill" }>, "kind">,
): Plan {
  requireWritable(field, secretFor);
  if (isPicked(field)) return planPick(field, text);
  if (field instanceof HTMLInputElement && /[\r\n]/.test(text)) {
    throw invalid("value", "This field holds one line, and the value has a line break.");
  }
  if (field instanceof HTMLInputElement && field.type === "number" && acceptedAs(field, text) !== text) {
    throw invalid("value", "This field takes a plain number, such as 12.5.");
  }
  focus(field);
  const gesture: Gesture = text === "" ? BACKSPACE : { input: "text", text };
  if (hasEditContext(field))
    return cleared
      ? { gesture, outcome: () => readBackLastLine(field, text) }
      : { gesture: SELECT_ALL, preliminary: true };
  const before = currentValue(field);
  if (text === "" && before === "") return { gesture: { input: "none" } };
  selectAll(field);
  // A rich editor takes a change of nothing but line breaks for the Enter key, which may send the text.
  if (!cleared && !isTextField(field) && text.includes("\n") && before?.trim())
    return { gesture: BACKSPACE, preliminary: true };
  return {
    gesture,
    // A mask may have moved the caret since the field took the focus.
    prepare: () => (isTextField(field) ? field.select() : undefined),
    outcome(): Outcome {
      // Editors misplace the caret after text of several lines.
      if (text.includes("\n") && !isTextField(field) && hasFocus(field)) caretToEnd(field);
      return readBack(field, text);
    },
  };
}

/** An editor with an EditContext shares only the text around its caret. */
function readBackLastLine(field: Element, wanted: string): Outcome {
  const actual = String(Reflect.get(field, "editContext")?.text ?? "");
  const lastLine = (text: string): string | undefined => text.split("\n").at(-1)?.trim();
  if (lastLine(actual) === lastLine(wanted)) return {};
  return { fault: notKept("The editor did not keep the text.", isSensitive(field) ? REDACTED : clip(actual, 300)) };
}

function caretToEnd(field: Element): void {
  if (hasEditContext(field)) return;
  selectAll(field);
  getSelection()?.modify("move", "forward", "documentboundary");
}

function selectAll(field: Element): void {
  if (isTextField(field)) field.select();
  else getSelection()?.selectAllChildren(field);
}

/** What a detached twin of the input makes of a value, which leaves the real one untouched. */
function acceptedAs(input: HTMLInputElement, text: string): string {
  const twin = document.createElement("input");
  for (const name of ["type", "min", "max", "step"]) twin.setAttribute(name, input.getAttribute(name) ?? "");
  twin.value = text;
  return twin.value;
}

function planPick(input: HTMLInputElement, text: string): Plan {
  const value = acceptedAs(input, text);
  const fits =
    input.type === "range"
      ? Number(value) === Number(text)
      : input.type === "color"
        ? value === text.toLowerCase()
        : value !== "" || text === "";
  if (!fits) throw invalid("value", `A ${input.type} field takes its standard form: ${PICKED[input.type]}.`);
  focus(input);
  return {
    gesture: { input: "assign" },
    prepare(): void {
      input.value = value;
      announceChange(input);
    },
    outcome: () => readBack(input, value),
  };
}

export function announceChange(control: Element): void {
  control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new Event("change", { bubbles: true }));
}

/** A value that differs only in case, spacing and punctuation, or has gained a prefix or suffix, was reformatted. */
function readBack(field: Element, wanted: string): Outcome {
  reportIfSensitive(field);
  const actual = currentValue(field);
  const lines = (text: string): string => text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  const paragraphs = (text: string): string =>
    isTextField(field) ? lines(text) : lines(text).replace(/\n+/g, "\n").trim();
  if (actual === undefined || paragraphs(actual) === paragraphs(wanted)) return {};
  const told = isSensitive(field) ? REDACTED : clip(actual, 300);
  if (isReformatting(wanted, actual)) return { reformatted: told };
  return { fault: notKept("The field did not keep the value.", told) };
}

function isReformatting(wanted: string, actual: string): boolean {
  const number = (text: string): number => Number(text.replace(/[^\d.-]/g, ""));
  // Between digits a point or a sign is meaning, not format: 1.5 is not 15.
  if (/^-?\d+\.\d+$|^-\d+$/.test(wanted))
    return number(actual) === Number(wanted) || actual.replace(",", ".").includes(wanted);
  if (/^\d+$/.test(wanted) && /^\D*[\d,]+\.\d\d\D*$/.test(actual)) return number(actual) === Number(wanted);
  const essence = (text: string): string => text.toLowerCase().replace(/[\s\p{P}\p{Sm}\p{Sc}]/gu, "");
  return (
    essence(actual.replace(/^\+\d{1,3}(?=\D)/, wanted.startsWith("+") ? "$&" : "")) === essence(wanted) ||
    essence(actual) === essence(wanted)
  );
}

export function notKept(message: string, actual: unknown): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason: "value_not_kept", effect_state: "committed", actual });
}

/** What a field held before the typing began, unless some of that was selected to be typed over. */
const untyped = new WeakMap<Element, string | undefined>();

function selectedLength(field: Element): number {
  if (!hasFocus(field)) return 0;
  return isTextField(field) ? (field.selectionEnd ?? 0) - (field.selectionStart ?? 0) : String(getSelection()).length;
}

/** One character of `type`. It is a key where a keyboard has one, and inserted text otherwise. */
export function planType(field: Element, text: string, first: boolean, secretFor: string | undefined): Plan {
  requireWritable(field, secretFor);
  if (isPicked(field)) throw invalid("action", `Use fill for a ${field.type} field.`);
  if (first) untyped.set(field, selectedLength(field) > 0 ? undefined : currentValue(field));
  if (first) focusAtEnd(field);
  else if (!hasFocus(field)) throw focusLost();
  const key = text === "\n" ? "Enter" : text;
  const gesture: Gesture = /^[ -~\n]$/.test(text)
    ? { input: "key", stroke: { key, modifiers: [] } }
    : { input: "text", text };
  return { gesture };
}

/** A field that has the focus keeps its caret. */
function focusAtEnd(field: Element): void {
  const had = hasFocus(field);
  if (isTextField(field) && field.selectionStart !== null) {
    // The caret is placed first, so that a mask can move it to its first blank.
    focus(field, () => field.setSelectionRange(field.value.length, field.value.length));
    return;
  }
  focus(field);
  if (!had) caretToEnd(field);
}

/** After the last character: whether the field holds what was typed, wherever the caret was. */
export function typedOutcome(field: Element, text: string): Outcome {
  reportIfSensitive(field);
  const actual = hasEditContext(field) ? undefined : currentValue(field);
  // Enter may have sent the text and emptied the field.
  if (actual === undefined || text.includes("\n")) return {};
  const changed = actual !== untyped.get(field);
  if (changed && actual.replaceAll("\u00a0", " ").includes(text)) return {};
  const told = isSensitive(field) ? REDACTED : clip(actual, 300);
  const essence = (value: string): string => value.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return changed && essence(actual).includes(essence(text))
    ? { reformatted: told }
    : { fault: notKept("The field did not keep the text.", told) };
}
