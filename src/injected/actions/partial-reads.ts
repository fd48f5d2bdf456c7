import { advice, field as argument } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Dom } from "../dom/dom.ts";
import { editorBoxOf } from "../dom/editors.ts";

/** An agent that has read part of a text may take it for the whole, change a word and fill it back in. This refuses that. */

interface FieldText {
  /** Undefined where the editor does not give it up. */
  whole: string | undefined;
  /** What reads show of an editor whose model is out of reach. */
  drawn?: string | undefined;
}

/** A new text is an edit of the old if this share of its words come from there. */
const SHARED_WORDS = 0.5;
const ENDING_LENGTH = 60;
const SHORT_TEXT_LINES = 10;

export function requireNothingUnreadIsLost(dom: Dom, field: Element, text: FieldText, wanted: string): void {
  if (wanted === "" || !losesUnread(dom, field, text, wanted)) return;
  throw new PillionError(
    "PRECONDITION_FAILED",
    "You have read only part of this text, and the value would drop the rest.",
    {
      reason: "partial_read",
      ...(text.whole !== undefined && { lines: text.whole.split("\n").length, characters: text.whole.length }),
      recovery: advice`Change a part with ${argument("replace")}, or read the whole text first. To overwrite it all, fill with an empty value first.`,
    },
  );
}

function losesUnread(dom: Dom, field: Element, { whole, drawn }: FieldText, wanted: string): boolean {
  if (whole === undefined) return mayHoldMore(field, drawn ?? "");
  if (dom.knownValues.knowsWhole(field, whole)) return false;
  const isDrawnWhole = drawn !== undefined && bare(drawn) === bare(whole);
  const part = dom.knownValues.partRead(field, whole) ?? (isDrawnWhole ? undefined : drawn);
  if (part === undefined) return false;
  const keepsEnding = bare(wanted).includes(bare(whole.slice(-ENDING_LENGTH))) && wanted.length > whole.length / 2;
  const keepsLength = wanted.length >= whole.length - (whole.length - part.length) / 10;
  return !keepsEnding && !keepsLength && wanted.length >= part.length / 2 && isEditOf(whole, wanted);
}

/** An editor's box shows all of a short text, unless something in it is scrolled or cut off. */
function mayHoldMore(field: Element, drawn: string): boolean {
  const box = editorBoxOf(field);
  if (!box || drawn.split("\n").length > SHORT_TEXT_LINES) return true;
  const overflows = ({ clientHeight, scrollHeight }: Element): boolean =>
    clientHeight > 20 && scrollHeight > clientHeight + 20;
  return drawn.trim() !== "" && [box, ...box.querySelectorAll("div")].some(overflows);
}

function bare(text: string): string {
  return text.replace(/\s/g, "");
}

function isEditOf(old: string, text: string): boolean {
  const wordsOf = (each: string): string[] => each.match(/[\p{L}\p{N}]{1,12}/gu) ?? [];
  const known = new Set(wordsOf(old));
  const words = wordsOf(text);
  return words.filter((word) => known.has(word)).length >= words.length * SHARED_WORDS;
}
