import { invalid, PillionError } from "../../protocol/errors.ts";
import type { Gesture, Intent } from "../../protocol/kernel.ts";
import { shadowOf } from "../dom/flat-tree.ts";
import { hasEditContext, isTextField, takesText } from "../dom/roles.ts";
import { markSensitive } from "../dom/sensitive.ts";
import { currentValue, isReadOnly } from "../dom/states.ts";
import { notReady } from "./aim.ts";
import { focus, focusLost, hasFocus } from "./focus.ts";
import type { Outcome, Plan } from "./plan.ts";
import { noteUntyped, readBack, readBackLastLine } from "./read-back.ts";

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
  if (hasEditContext(field)) {
    if (!cleared) return { gesture: SELECT_ALL, preliminary: true };
    return { ...(text === "" ? { gesture } : planPaste(field, text)), outcome: () => readBackLastLine(field, text) };
  }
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

/** Inserted text reaches an EditContext without any event that the guard could check, so it is pasted instead. */
function planPaste(field: Element, text: string): Plan {
  return {
    gesture: { input: "assign" },
    prepare(): void {
      if (!hasFocus(field)) throw focusLost();
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      field.dispatchEvent(
        new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true }),
      );
    },
  };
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

/** One character of `type`. It is a key where a keyboard has one, and inserted text otherwise. */
export function planType(field: Element, text: string, first: boolean, secretFor: string | undefined): Plan {
  requireWritable(field, secretFor);
  if (isPicked(field)) throw invalid("action", `Use fill for a ${field.type} field.`);
  if (first) noteUntyped(field);
  if (first) focusAtEnd(field);
  else if (!hasFocus(field)) throw focusLost();
  const key = text === "\n" ? "Enter" : text;
  if (/^[ -~\n]$/.test(text)) return { gesture: { input: "key", stroke: { key, modifiers: [] } } };
  return hasEditContext(field) ? planPaste(field, text) : { gesture: { input: "text", text } };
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
