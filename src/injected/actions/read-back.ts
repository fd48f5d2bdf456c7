import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import { REDACTED } from "../../scrubber/placeholder.ts";
import type { Dom } from "../dom/dom.ts";
import { editorBoxOf, readEditor } from "../dom/editors.ts";
import { closest, contains, hasFocus, isElement } from "../dom/flat-tree.ts";
import { hasEditContext, isTextField } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import type { Outcome } from "./plan.ts";
import { askForWholeText, plain } from "./selection.ts";

const RECHECK_MS = 30;
const MAX_REPORTED = 300;
/** A page that changes more nodes than this for one entry is not showing just that entry. */
const MAX_CHANGED_NODES = 5_000;

const PASSED_ON = "The page took the text out of the field, and shows it elsewhere.";
const READ_IN_PART = "The editor shows the text, but gives no way to read it back exactly.";

/** Judges whether text that was entered has been kept. Make one just before the entry. */
export class ReadBack {
  readonly #dom: Dom;
  readonly #field: Element;
  readonly #waitMs: number;
  readonly #before: string | undefined;
  /** Some of the old text was selected, to be typed over. */
  readonly #overwrites: boolean;
  readonly #changedNodes = new Set<Node>();
  readonly #stopWatching: () => void;

  /** `waitMs` is how long a page may take to show the text. */
  constructor(dom: Dom, field: Element, waitMs: number) {
    this.#dom = dom;
    this.#field = field;
    this.#waitMs = waitMs;
    this.#before = currentValue(field);
    this.#overwrites = hasSelection(field);
    this.#stopWatching = dom.mutations.subscribe((records) => {
      for (const { type, target, addedNodes } of records) {
        for (const node of type === "characterData" ? [target] : addedNodes) this.#changedNodes.add(node);
      }
      if (this.#changedNodes.size > MAX_CHANGED_NODES) this.#stopWatching();
    });
  }

  /** For an entry that will not be read back. */
  dispose(): void {
    this.#stopWatching();
  }

  /** After a `fill`: the field must hold `wanted` and nothing else. */
  filled(wanted: string): Promise<Outcome> {
    return this.#whenSettled(() => {
      const reading = readEditor(this.#field);
      if (reading?.source === "terminal") return {};
      const actual = reading?.source === "partial" ? askForWholeText(this.#field) : this.#valueNow();
      if (actual === undefined) return reading ? this.#judgeDrawn(reading.text, wanted) : {};
      // With nothing selected, an editor copies its present line and a line break.
      const isEmptied = reading?.source === "partial" && wanted === "" && actual === "\n";
      // A final line break in an editable element's text draws no line, and so is not read.
      const hidesBreak =
        reading?.source === "dom" && wanted === `${actual}\n` && this.#field.textContent.endsWith("\n");
      if (!isEmptied && !hidesBreak && plain(actual) !== plain(wanted)) return this.#judgeDifference(actual, wanted);
      this.#dom.knownValues.noteWhole(this.#field, actual);
      return {};
    });
  }

  /** After `type`: the field must hold `text` somewhere, as the caret may have been anywhere. */
  typed(text: string): Promise<Outcome> {
    return this.#whenSettled(() => {
      const reading = readEditor(this.#field);
      const actual = this.#valueNow();
      if (actual === undefined || reading?.source === "terminal") return {};
      // What an editor draws may be wrapped or scrolled away, so it only has to differ.
      if (reading?.source === "partial")
        return actual !== this.#before || actual === "" || actual.includes(text.trim())
          ? {}
          : this.#notKept(actual, text);
      const changed = this.#overwrites || actual !== this.#before;
      if (changed && plain(actual).includes(plain(text))) return {};
      if (text.includes("\n")) return this.#judgeLines(actual, text);
      // Only in a field that was empty is the typed text the whole of the value.
      const isMasked =
        this.#before === "" ? isReformatting(text, actual) : lettersAndDigits(actual).includes(lettersAndDigits(text));
      if (changed && isMasked) return { reformatted: this.#reportable(actual, "") };
      return this.#wasPassedOn(actual, text) ? { warning: PASSED_ON } : this.#notKept(actual, text);
    });
  }

  /** An editor may commit a moment after the input. A native field that has changed has given its answer. */
  async #whenSettled(judge: () => Outcome): Promise<Outcome> {
    const field = this.#field;
    const giveUpAt = performance.now() + this.#waitMs;
    const mayBeLate = (): boolean =>
      !isTextField(field) || editorBoxOf(field) !== null || field.value === "" || field.value === this.#before;
    this.#dom.sensitive.report(field);
    this.#dom.mutations.flush();
    let outcome = judge();
    while (outcome.error && field.isConnected && mayBeLate() && performance.now() < giveUpAt) {
      await new Promise((resolve) => setTimeout(resolve, RECHECK_MS));
      outcome = judge();
    }
    this.dispose();
    return outcome;
  }

  /** A page that redraws its form puts another node in the field's place, and that one must hold the text. */
  #valueNow(): string | undefined {
    const field = this.#field;
    return currentValue((!field.isConnected && document.getElementById(field.id)) || field);
  }

  /** Only a mask on one line may change case, spacing and punctuation. In code and between lines they are meaning. */
  #judgeDifference(actual: string, wanted: string): Outcome {
    const mayBeMask = !/\n/.test(actual + wanted) && (readEditor(this.#field)?.source ?? "dom") === "dom";
    if (mayBeMask && isReformatting(wanted, actual)) return { reformatted: this.#reportable(actual, "") };
    return this.#wasPassedOn(actual, wanted) ? { warning: PASSED_ON } : this.#notKept(actual, wanted);
  }

  /** Enter may have sent the text, or done nothing. Where it has made lines, they must be those that were typed. */
  #judgeLines(actual: string, text: string): Outcome {
    const count = (lines: string): number => lines.split("\n").length;
    const [opening = ""] = text.trim().split("\n");
    const madeLines = count(actual) > count(this.#before ?? "") && actual.includes(opening);
    return madeLines && !text.endsWith("\n") ? this.#notKept(actual, text) : {};
  }

  /** For an editor that does not give up its text. The caret is at the end, so the last lines are drawn. */
  #judgeDrawn(drawn: string, wanted: string): Outcome {
    const field = this.#field;
    const shared: string = hasEditContext(field) ? Reflect.get(field, "editContext").text : "";
    if (plain(drawn).trimEnd() === plain(wanted).trimEnd() || (shared !== "" && shared === wanted)) return {};
    const bare = (text: string): string => text.replace(/\s/g, "");
    const shows = (line: string | undefined): boolean => bare(`${drawn}${shared}`).includes(bare(line ?? ""));
    const lines = wanted.trim().split("\n");
    const isOldLine = (line: string): boolean => /\p{L}/u.test(line) && !bare(wanted).includes(bare(line));
    const keepsOldText = (this.#before ?? "").split("\n").filter(isOldLine).some(shows);
    const showsNewText = drawn !== this.#before && (shows(lines.at(-1)) || shows(lines[0]));
    return showsNewText && !keepsOldText ? { warning: READ_IN_PART } : this.#notKept(drawn, wanted);
  }

  /** Whether the field has been emptied into the page, as by a terminal that echoes or by a list of tags. */
  #wasPassedOn(actual: string, text: string): boolean {
    const field = this.#field;
    if (!text.endsWith(actual) || field.ariaInvalid === "true") return false;
    const taken = text.slice(0, text.length - actual.length).split(/[,;]/);
    const shown = [...this.#changedNodes]
      .filter((node) => node.isConnected && !contains(field, node) && !closest(node, isAlert))
      .flatMap((node) => (isElement(node) ? [node, node.firstChild] : [node, node.parentNode]))
      .map((node) => plain(node?.textContent ?? "").trim());
    const pieces = taken.map((piece) => piece.trim()).filter(Boolean);
    return pieces.length > 0 && pieces.every((piece) => shown.some((each) => each.endsWith(piece)));
  }

  #notKept(actual: string, wanted: string): Outcome {
    return { error: notKept("The field did not keep the text.", this.#reportable(actual, wanted)) };
  }

  /** Of a long text, the lines around its first difference from what was wanted. */
  #reportable(actual: string, wanted: string): string {
    if (this.#dom.sensitive.has(this.#field)) return REDACTED;
    let same = 0;
    while (same < actual.length && actual[same] === wanted[same]) same++;
    const from = same < MAX_REPORTED ? 0 : actual.lastIndexOf("\n", same - MAX_REPORTED / 2) + 1;
    return (from > 0 ? "…" : "") + clip(actual.slice(from), MAX_REPORTED);
  }
}

export function notKept(message: string, actual: unknown): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason: "value_not_kept", effect_state: "committed", actual });
}

/** Waits up to `ms` for the page to bring something about, and says whether it has. */
export async function comesTrue(dom: Dom, condition: () => boolean, ms: number): Promise<boolean> {
  const giveUpAt = performance.now() + ms;
  while (!condition()) {
    if (performance.now() >= giveUpAt) return false;
    await dom.mutations.nextChange(RECHECK_MS);
  }
  return true;
}

function isAlert(element: Element): boolean {
  return element.role === "alert" || element.role === "status";
}

function hasSelection(field: Element): boolean {
  if (!hasFocus(field)) return false;
  return isTextField(field) ? field.selectionEnd !== field.selectionStart : getSelection()?.isCollapsed === false;
}

function lettersAndDigits(text: string): string {
  return text.toLowerCase().replace(/[\s\p{P}\p{Sm}\p{Sc}]/gu, "");
}

/** Whether a value differs only in case, spacing and punctuation, or has gained a dialling code. */
export function isReformatting(wanted: string, actual: string): boolean {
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
