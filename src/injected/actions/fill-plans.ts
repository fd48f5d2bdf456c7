import { advice, field as argument, tool } from "../../protocol/advice.ts";
import type { TextRange } from "../../protocol/bridge.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { FillIntent } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { type EditorReading, readEditor } from "../dom/editors.ts";
import { hasFocus } from "../dom/flat-tree.ts";
import { isTextField, takesText } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import { type Actionability, focusLost } from "./actionability.ts";
import { fillCells } from "./cell-plans.ts";
import { paste } from "./clipboard.ts";
import { codeBoxesFor, fillCodeBoxes } from "./code-box-plans.ts";
import { announceChange, isCell, isPicked, PICKED, requireWritable, takesNoText } from "./fields.ts";
import { insertAtOnce } from "./long-text.ts";
import { requireNothingUnreadIsLost } from "./partial-reads.ts";
import { keyGesture, type Outcome, type Plan, type Stage } from "./plan.ts";
import { comesTrue, notKept, ReadBack } from "./read-back.ts";
import {
  askForWholeText,
  askToSelectAll,
  caretToEnd,
  findOnce,
  SELECT_ALL,
  selectAll,
  selectRange,
} from "./selection.ts";
import { fillSlider, isSlider } from "./slider-plans.ts";

/** What every way of filling needs. */
export interface Filling extends FillIntent {
  dom: Dom;
  actionability: Actionability;
  /** False where the agent has turned `as_seen` off. */
  asSeen: boolean;
}

const BACKSPACE = keyGesture("Backspace");

/** Plans `fill`. Most fields take one gesture. Where more are needed, the daemon asks again with the next `round`. */
export class FillPlanner {
  readonly #dom: Dom;
  readonly #actionability: Actionability;
  #stages: Iterator<Stage> | undefined;
  #present: { round: number; stage: Stage | undefined } | undefined;
  #readBack: ReadBack | undefined;

  constructor(dom: Dom, actionability: Actionability) {
    this.#dom = dom;
    this.#actionability = actionability;
  }

  /** The node that a later round acts on. Undefined if there is nothing left to do. */
  elementOfRound(round: number): Element | undefined {
    if (this.#present?.round !== round) this.#present = { round, stage: this.#stages?.next().value };
    return this.#present.stage?.element;
  }

  plan(field: Element, intent: FillIntent, asSeen: boolean): Plan {
    if (!intent.round) {
      requireWritable(this.#dom, field, intent.secretFor);
      this.#stages = this.#stagesFor(field, { ...intent, dom: this.#dom, actionability: this.#actionability, asSeen });
      this.#present = { round: 0, stage: this.#stages.next().value };
    }
    return this.#present?.stage?.plan() ?? { gesture: { input: "none" } };
  }

  #stagesFor(field: Element, filling: Filling): Iterator<Stage> {
    if (filling.replace !== undefined && (!takesText(field) || isPicked(field)))
      throw invalid("replace", "replace works only in a text field or an editor.");
    // Whether a secret holds some text is no less a secret.
    if (filling.replace !== undefined && this.#dom.sensitive.has(field))
      throw invalid("replace", "Text in a sensitive field cannot be searched.");
    const only = (plan: () => Plan): Iterator<Stage> => [{ element: field, plan }].values();
    if (isPicked(field)) return only(() => this.#planPick(field, filling));
    if (isSlider(field)) return fillSlider(field, filling);
    if (isCell(field)) return fillCells(field, filling);
    if (!takesText(field)) throw takesNoText();
    const boxes = filling.replace === undefined && codeBoxesFor(field, filling.text);
    if (boxes) return fillCodeBoxes(boxes, filling, () => this.#fillField(field, filling));
    const reading = readEditor(field);
    if (reading && reading.source !== "dom") return only(() => this.#planEditor(field, reading, filling));
    return this.#fillField(field, filling);
  }

  /** An input, a text area or a rich editor, whose text is all in the DOM. */
  *#fillField(field: Element, filling: Filling): Generator<Stage> {
    const before = currentValue(field) ?? "";
    const { range, wanted } = changeTo(before, filling);
    if (field instanceof HTMLInputElement) requireFits(field, wanted);
    if (!range && filling.asSeen) requireNothingUnreadIsLost(this.#dom, field, { whole: before }, wanted);
    // Some inputs, such as those for an address or a number, have no selection to set.
    const part = field instanceof HTMLInputElement && field.selectionStart === null ? undefined : range;
    const text = part ? filling.text : wanted;
    const select = (): void => {
      if (!part) selectAll(field);
      else if (!selectRange(field, part)) throw invalid("replace", "replace must hold more than line breaks.");
    };
    // A rich editor takes a change of nothing but line breaks for the Enter key, which may send the text.
    const clearsFirst = !part && !isTextField(field) && text.includes("\n") && before.trim() !== "";
    let isCleared = false;
    const stage = (plan: () => Plan): Stage => ({
      element: field,
      plan: (): Plan => {
        // An editor that has just been emptied may have no height.
        if (!isCleared || !hasFocus(field)) this.#actionability.focus(field);
        if (text === "" && before === "") return { gesture: { input: "none" } };
        return { ...plan(), afterFocus: select };
      },
    });

    // If lines were left, the browser could replace them in the DOM behind the editor's back, which would read as a success.
    const emptied = async (): Promise<Outcome> => {
      const isEmpty = await comesTrue(this.#dom, () => !currentValue(field)?.trim(), filling.waitMs ?? 0);
      return isEmpty ? {} : { error: notKept("The editor could not be emptied.", undefined) };
    };
    if (clearsFirst) yield stage(() => ({ gesture: BACKSPACE, preliminary: true, outcome: emptied }));
    isCleared = clearsFirst;
    yield stage(() => {
      const readBack = this.#startReadBack(field, filling);
      // A text area may only mirror an editor's model, whose selection follows the key and nothing else.
      const first = !part && before !== "" && field instanceof HTMLTextAreaElement ? SELECT_ALL : undefined;
      return {
        gesture: text === "" ? BACKSPACE : { input: "text", text, first, keyUp: true },
        ...(range && { verify: () => requireText(field, before) }),
        // A mask may have moved the caret since the field took the focus.
        prepare(event): void {
          if (isTextField(field)) select();
          if (event && !part) insertAtOnce(event, field, text);
        },
        outcome: (): Promise<Outcome> => {
          // Editors misplace the caret after text of several lines.
          if (!part && text.includes("\n") && !isTextField(field) && hasFocus(field)) caretToEnd(field);
          return readBack.filled(wanted);
        },
      };
    });
  }

  /** A code editor indents and closes brackets as text is typed. It takes a paste as it is. */
  #planEditor(field: Element, { source, text: shown }: EditorReading, filling: Filling): Plan {
    if (source === "terminal" && /[\r\n]/.test(filling.text)) {
      throw invalid("value", "A terminal runs each line, and fill never submits.").with({
        recovery: advice`Use ${tool("browser_interact", "type")}, in which a line break is Enter.`,
      });
    }
    this.#actionability.focus(field);
    const whole = source === "partial" ? askForWholeText(field) : shown;
    if (whole === undefined && filling.replace !== undefined) throw cannotReplace();
    const { range, wanted } = changeTo(whole ?? "", filling);
    if (!range && filling.asSeen && source !== "terminal")
      requireNothingUnreadIsLost(this.#dom, field, { whole, drawn: source === "partial" ? shown : undefined }, wanted);
    if (wanted === whole) return { gesture: { input: "none" } };

    // Without the model only the whole text can be selected, so the part is replaced in a copy of it.
    const text = source === "model" ? filling.text : wanted;
    const select = (): void => {
      if (source === "model") selectRange(field, range ?? { from: 0, to: shown.length });
      else if (source === "partial" && !askToSelectAll(field)) selectAll(field);
    };
    select();
    const readBack = this.#startReadBack(field, filling);
    const plan: Plan = {
      gesture: BACKSPACE,
      verify(): void {
        if (!hasFocus(field)) throw focusLost();
        if (range && source === "model") requireText(field, shown);
      },
      outcome: () => readBack.filled(wanted),
    };
    return text === ""
      ? plan
      : { ...plan, gesture: { input: "assign" }, prepare: () => paste(field, { "text/plain": text }) };
  }

  #planPick(input: HTMLInputElement, filling: Filling): Plan {
    const { text } = filling;
    const value = acceptedAs(input, text);
    const fits =
      input.type === "range"
        ? Number(value) === Number(text)
        : input.type === "color"
          ? value === text.toLowerCase()
          : value !== "" || text === "";
    if (!fits) throw invalid("value", `A ${input.type} field takes its standard form: ${PICKED[input.type]}.`);
    this.#actionability.focus(input);
    const readBack = this.#startReadBack(input, filling);
    return {
      gesture: { input: "assign" },
      prepare(): void {
        input.value = value;
        announceChange(input);
      },
      outcome: () => readBack.filled(value),
    };
  }

  #startReadBack(field: Element, { waitMs = 0 }: Filling): ReadBack {
    this.#readBack?.dispose();
    this.#readBack = new ReadBack(this.#dom, field, waitMs);
    return this.#readBack;
  }
}

/** The text that a field is to hold and, with `replace`, the stretch of the old text that gives way. */
function changeTo(before: string, { text, replace }: Filling): { wanted: string; range?: TextRange } {
  if (replace === undefined) return { wanted: text };
  const range = findOnce(before, replace, "replace");
  return { range, wanted: before.slice(0, range.from) + text + before.slice(range.to) };
}

/** Offsets into a text mean nothing once it has changed. */
function requireText(field: Element, text: string): void {
  if (currentValue(field) === text) return;
  throw new PillionError("TARGET_CHANGED", "The field's text changed as it was about to be edited.", {
    reason: "value",
  });
}

function requireFits(input: HTMLInputElement, text: string): void {
  if (/[\r\n]/.test(text)) throw invalid("value", "This field holds one line, and the value has a line break.");
  if (input.type === "number" && acceptedAs(input, text) !== text)
    throw invalid("value", "This field takes a plain number, such as 12.5.");
}

function cannotReplace(): PillionError {
  return invalid("replace", "This editor does not give up its whole text, so the occurrence cannot be found.").with({
    recovery: advice`Place the caret with a click or keys, and use ${tool("browser_interact", "type")} without ${argument("target")}.`,
  });
}

/** What a detached copy of the input makes of a value, which leaves the real one untouched. */
function acceptedAs(input: HTMLInputElement, text: string): string {
  const copy = document.createElement("input");
  for (const name of ["type", "min", "max", "step"]) copy.setAttribute(name, input.getAttribute(name) ?? "");
  copy.value = text;
  return copy.value;
}
