import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { Gesture, Intent } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { hasFocus } from "../dom/flat-tree.ts";
import { hasEditContext, isTextField, takesText } from "../dom/roles.ts";
import { currentValue, isReadOnly } from "../dom/states.ts";
import { type Actionability, focusLost } from "./actionability.ts";
import { targetReadOnly } from "./not-ready.ts";
import type { Outcome, Plan } from "./plan.ts";
import { readBack, readBackLastLine, readBackTyped, valueBeforeTyping } from "./read-back.ts";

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

const CLICK = tool("browser_interact", "click");
const CHECK = tool("browser_interact", "check");
const FILL = tool("browser_interact", "fill");
const SELECT = tool("browser_interact", "select");

/** Plans `fill` and `type`. */
export class TextPlanner {
  readonly #dom: Dom;
  readonly #actionability: Actionability;
  readonly #valuesBeforeTyping = new WeakMap<Element, string | undefined>();

  constructor(dom: Dom, actionability: Actionability) {
    this.#dom = dom;
    this.#actionability = actionability;
  }

  planFill(field: Element, { text, secretFor, cleared }: Omit<Extract<Intent, { kind: "fill" }>, "kind">): Plan {
    this.#requireWritable(field, secretFor);
    if (isPicked(field)) return this.#planPick(field, text);
    if (field instanceof HTMLInputElement && /[\r\n]/.test(text)) {
      throw invalid("value", "This field holds one line, and the value has a line break.");
    }
    if (field instanceof HTMLInputElement && field.type === "number" && acceptedAs(field, text) !== text) {
      throw invalid("value", "This field takes a plain number, such as 12.5.");
    }
    this.#actionability.focus(field);
    const gesture: Gesture = text === "" ? BACKSPACE : { input: "text", text };
    if (hasEditContext(field)) {
      if (!cleared) return { gesture: selectAllKey(), preliminary: true };
      return {
        ...(text === "" ? { gesture } : planPaste(field, text)),
        outcome: () => readBackLastLine(this.#dom, field, text),
      };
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
      outcome: (): Outcome => {
        // Editors misplace the caret after text of several lines.
        if (text.includes("\n") && !isTextField(field) && hasFocus(field)) caretToEnd(field);
        return readBack(this.#dom, field, text);
      },
    };
  }

  /** One character of `type`. It is a key where a keyboard has one, and inserted text otherwise. */
  planType(field: Element, { text, first, whole, secretFor }: Extract<Intent, { kind: "type" }>): Plan {
    this.#requireWritable(field, secretFor);
    if (isPicked(field))
      throw invalid("action", `A ${field.type} field cannot be typed into.`).with({ recovery: advice`Use ${FILL}.` });
    if (first) this.#valuesBeforeTyping.set(field, valueBeforeTyping(field));
    if (first) this.#focusAtEnd(field);
    else if (!hasFocus(field)) throw focusLost();
    const key = text === "\n" ? "Enter" : text;
    const outcome = (): Outcome =>
      whole === undefined ? {} : readBackTyped(this.#dom, field, whole, this.#valuesBeforeTyping.get(field));
    if (/^[ -~\n]$/.test(text)) return { gesture: { input: "key", stroke: { key, modifiers: [] } }, outcome };
    return hasEditContext(field)
      ? { ...planPaste(field, text), outcome }
      : { gesture: { input: "text", text }, outcome };
  }

  #requireWritable(field: Element, secretFor: string | undefined): void {
    if (secretFor !== undefined && secretFor !== origin) {
      throw new PillionError("FORBIDDEN", "This secret is bound to another origin than the field's.", {
        reason: "site_denied",
        expected: secretFor,
        actual: origin,
      });
    }
    if (isReadOnly(field) || field.getAttribute("contenteditable") === "false") throw targetReadOnly();
    if (!takesText(field) && !isPicked(field)) {
      throw invalid("target", "The target takes no text.").with({
        recovery: advice`Use ${SELECT} for a list of options, ${CHECK} for a box, and ${CLICK} for the rest.`,
      });
    }
    if (secretFor !== undefined) this.#dom.sensitive.add(field);
  }

  #planPick(input: HTMLInputElement, text: string): Plan {
    const value = acceptedAs(input, text);
    const fits =
      input.type === "range"
        ? Number(value) === Number(text)
        : input.type === "color"
          ? value === text.toLowerCase()
          : value !== "" || text === "";
    if (!fits) throw invalid("value", `A ${input.type} field takes its standard form: ${PICKED[input.type]}.`);
    this.#actionability.focus(input);
    return {
      gesture: { input: "assign" },
      prepare(): void {
        input.value = value;
        announceChange(input);
      },
      outcome: () => readBack(this.#dom, input, value),
    };
  }

  /** A field that has the focus keeps its caret. */
  #focusAtEnd(field: Element): void {
    const had = hasFocus(field);
    if (isTextField(field) && field.selectionStart !== null) {
      // The caret is placed first, so that a mask can move it to its first blank.
      this.#actionability.focus(field, () => field.setSelectionRange(field.value.length, field.value.length));
      return;
    }
    this.#actionability.focus(field);
    if (!had) caretToEnd(field);
  }
}

/** The field that takes the text: a custom element or a label stands for the one that it holds. */
export function fieldOf(element: Element): Element {
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  const inner = element.shadowRoot?.querySelectorAll("input:not([type=hidden]),textarea,select");
  return inner?.length === 1 && inner[0] ? inner[0] : element;
}

function isPicked(field: Element): field is HTMLInputElement {
  return field instanceof HTMLInputElement && field.type in PICKED;
}

function selectAllKey(): Gesture {
  const modifier = navigator.userAgent.includes("Macintosh") ? "Meta" : "Control";
  return { input: "key", stroke: { key: "a", modifiers: [modifier] } };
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

/** What a detached copy of the input makes of a value, which leaves the real one untouched. */
function acceptedAs(input: HTMLInputElement, text: string): string {
  const copy = document.createElement("input");
  for (const name of ["type", "min", "max", "step"]) copy.setAttribute(name, input.getAttribute(name) ?? "");
  copy.value = text;
  return copy.value;
}

export function announceChange(control: Element): void {
  control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new Event("change", { bubbles: true }));
}
