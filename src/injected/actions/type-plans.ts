import { advice, tool } from "../../protocol/advice.ts";
import { invalid } from "../../protocol/errors.ts";
import type { Gesture, TypeIntent } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { EditableText } from "../dom/editable-text.ts";
import { editorBoxOf, readEditor } from "../dom/editors.ts";
import { hasFocus } from "../dom/flat-tree.ts";
import { controlRole, hasEditContext, isTextField, takesText } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import { type Actionability, focusLost } from "./actionability.ts";
import { isChosenCell, planChoosingCell } from "./cell-plans.ts";
import { paste } from "./clipboard.ts";
import { isCell, isPicked, requireWritable, takesNoText } from "./fields.ts";
import { type KnownFocus, keyRecipient } from "./known-focus.ts";
import { focusTakesNoText } from "./not-ready.ts";
import { keyGesture, type Outcome, type Plan } from "./plan.ts";
import { comesTrue, notKept, ReadBack } from "./read-back.ts";
import { caretToEnd, findOnce, selectRange } from "./selection.ts";

const KEYS: Record<string, string> = { "\n": "Enter", "\t": "Tab" };
/** Letters that are typed at one of these are lost, or taken for shortcuts. */
const TAKES_NO_LETTERS = /^(?:button|link|checkbox|radio|switch|tab|file)$/;

/** Rich editors such as Slate look at the selection only this often, and show no sign of having done so. */
const SELECTION_THROTTLE_MS = 110;

/** The text that has gone into one node since the focus came to it. */
interface Run {
  element: Element;
  text: string;
  readBack: ReadBack | undefined;
  /** The latest key, if it was Enter or Tab. */
  movingKey?: string | undefined;
}

/** Plans `type`, one character at a time, and `focus` and `select_text`, which say where typing goes. */
export class TypePlanner {
  readonly #dom: Dom;
  readonly #actionability: Actionability;
  readonly #knownFocus: KnownFocus;
  #run: Run | undefined;
  /** The target is a text area or an editor, in which a tab is text. */
  #tabIsText = false;

  constructor(dom: Dom, actionability: Actionability, knownFocus: KnownFocus) {
    this.#dom = dom;
    this.#actionability = actionability;
    this.#knownFocus = knownFocus;
  }

  /** Where a further character goes. Typing follows a focus that its own keys have moved, and stops at any other. */
  nextRecipient(): Element {
    const focused = keyRecipient();
    if (!this.#run) throw focusLost();
    const { element, movingKey } = this.#run;
    if (focused === element || movingKey === "Tab") return focused;
    const mayMove = movingKey !== undefined || !element.isConnected || !takesText(element) || isFull(element);
    if ((mayMove || this.#knownFocus.followedInput) && (takesText(focused) || isCell(focused))) return focused;
    throw focusLost();
  }

  planType(element: Element, intent: TypeIntent, isTarget: boolean): Plan {
    const { text, first, secretFor } = intent;
    const isLetter = !/^[\t\n ]$/.test(text);
    if (isLetter || takesText(element) || secretFor !== undefined) requireWritable(this.#dom, element, secretFor);
    if (isTarget && isCell(element) && !isChosenCell(element)) return planChoosingCell(element, this.#actionability);
    if (isTarget) this.#focusTarget(element);
    else if (isLetter && TAKES_NO_LETTERS.test(controlRole(element) ?? "")) throw focusTakesNoText(this.#dom, element);
    if (first) this.#tabIsText = isTarget && holdsLines(element);

    const run = first || this.#run?.element !== element ? this.#startRun(element, intent) : this.#run;
    const key =
      text === "\t" && this.#tabIsText ? undefined : (KEYS[text] ?? (/^[ -~]$/.test(text) ? text : undefined));
    // Inserted text reaches an EditContext without any event that the guard could check, so it is pasted instead.
    const isPasted = !key && hasEditContext(element);
    const inserted: Gesture = isPasted ? { input: "assign" } : { input: "text", text, keyUp: true };
    return {
      gesture: key || !takesText(element) ? keyGesture(key ?? text) : inserted,
      verify(): void {
        if (!isTarget && keyRecipient() !== element) throw focusLost();
      },
      prepare(): void {
        run.movingKey = key === "Enter" || key === "Tab" ? key : undefined;
        run.text = key === "Tab" ? "" : run.text + text;
        if (isPasted) paste(element, { "text/plain": text });
      },
      outcome: () => this.#readBack(run, intent),
    };
  }

  planFocus(element: Element): Plan {
    const canTakeFocus = element instanceof HTMLElement && (element.tabIndex >= 0 || element.hasAttribute("tabindex"));
    if (!canTakeFocus && !takesText(element) && !element.hasAttribute("tabindex"))
      throw invalid("target", "The target cannot take the focus.");
    this.#actionability.findFieldPoint(element);
    return {
      gesture: { input: "assign" },
      prepare: () => this.#focusAtEnd(element),
      outcome: () => (hasFocus(element) ? {} : { error: focusLost() }),
    };
  }

  planSelectText(element: Element, sought: string): Plan {
    if (editorBoxOf(element) && readEditor(element)?.source !== "model") {
      throw invalid("target", "Text in this editor can be selected only with the pointer or keys.").with({
        recovery: advice`To change the text, use ${tool("browser_interact", "fill")} with replace.`,
      });
    }
    // Whether a secret holds some text is no less a secret.
    if (this.#dom.sensitive.has(element)) throw invalid("target", "Text in a sensitive field cannot be searched.");
    const textNow = (): string =>
      (takesText(element) || readEditor(element) ? currentValue(element) : undefined) ??
      String(new EditableText(element));
    findOnce(textNow(), sought, "value");
    const focused = keyRecipient();
    this.#actionability.focus(element);
    // Keys would go on to a field that kept the focus, and a copy would take its selection.
    if (!hasFocus(element) && takesText(focused) && focused instanceof HTMLElement) focused.blur();
    let isSelected = false;
    return {
      gesture: { input: "assign" },
      verify: () => findOnce(textNow(), sought, "value"),
      prepare(): void {
        isSelected = selectRange(element, findOnce(textNow(), sought, "value"));
      },
      async outcome(): Promise<Outcome> {
        if (!isSelected) return { error: notKept("The text could not be selected.", undefined) };
        if (readEditor(element)?.source === "dom")
          await new Promise((resolve) => setTimeout(resolve, SELECTION_THROTTLE_MS));
        return {};
      },
    };
  }

  #focusTarget(element: Element): void {
    if (isPicked(element)) {
      throw invalid("action", `A ${element.type} field cannot be typed into.`).with({
        recovery: advice`Use ${tool("browser_interact", "fill")}.`,
      });
    }
    // A canvas or an application that takes the focus handles keys itself.
    const handlesKeys = isCell(element) || (element.hasAttribute("tabindex") && !controlRole(element));
    if (!takesText(element) && !handlesKeys) throw takesNoText();
    this.#focusAtEnd(element);
  }

  /** A field that has the focus keeps its caret. */
  #focusAtEnd(field: Element): void {
    const had = hasFocus(field);
    if (isTextField(field) && field.selectionStart !== null && !editorBoxOf(field)) {
      // The caret is placed first, so that a mask can move it to its first blank.
      this.#actionability.focus(field, () => field.setSelectionRange(field.value.length, field.value.length));
      return;
    }
    this.#actionability.focus(field);
    if (!had && takesText(field)) caretToEnd(field);
  }

  #startRun(element: Element, { waitMs = 0 }: TypeIntent): Run {
    this.#run?.readBack?.dispose();
    const isRead = takesText(element) && !isPicked(element);
    this.#run = { element, text: "", readBack: isRead ? new ReadBack(this.#dom, element, waitMs) : undefined };
    return this.#run;
  }

  /** A run is read back ahead of an Enter or a Tab, so that mangled text is not sent, and at the end. */
  async #readBack(run: Run, { endsRun, waitMs = 0 }: TypeIntent): Promise<Outcome> {
    const { element, text, readBack, movingKey } = run;
    if (movingKey) {
      // Enter may have sent the text and emptied the field. What follows is then a new run.
      const madeLine = (currentValue(element) ?? "").includes(text.slice(0, -1)) && holdsLines(element);
      if (movingKey === "Tab" || !madeLine) Object.assign(run, { text: "", readBack: this.#renewed(run, waitMs) });
      return {};
    }
    if (!endsRun) return {};
    // An editor may replace its block as it is typed into, as for a heading.
    if (readBack) return element.isConnected || isTextField(element) ? readBack.typed(text) : {};
    if (!isCell(element)) return text.trim() && element === document.body ? { warning: NO_FIELD } : {};
    const isTaken = (): boolean => element.textContent.includes(text.trim()) || takesText(keyRecipient());
    if (await comesTrue(this.#dom, isTaken, waitMs)) return {};
    return { error: notKept("The cell did not take the text.", element.textContent.slice(0, 100)) };
  }

  #renewed({ element, readBack }: Run, waitMs: number): ReadBack | undefined {
    readBack?.dispose();
    return readBack && new ReadBack(this.#dom, element, waitMs);
  }
}

const NO_FIELD = "No field has the focus, so the keys went to the page itself.";

function isFull(field: Element): boolean {
  return isTextField(field) && field.value.length === Math.max(1, field.maxLength);
}

function holdsLines(field: Element): boolean {
  return takesText(field) && !(field instanceof HTMLInputElement) && readEditor(field)?.source !== "terminal";
}
