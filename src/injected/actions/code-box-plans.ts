import { invalid } from "../../protocol/errors.ts";
import { REDACTED } from "../../scrubber/placeholder.ts";
import { focusedElement, parentOf } from "../dom/flat-tree.ts";
import { isTextField } from "../dom/roles.ts";
import { isRendered } from "../dom/visibility.ts";
import { isCodeBox, requireWritable } from "./fields.ts";
import type { Filling } from "./fill-plans.ts";
import { keyGesture, type Outcome, type Plan, type Stage } from "./plan.ts";
import { comesTrue, notKept } from "./read-back.ts";

/** A code is often asked for in a row of boxes, each of which takes one character or a few. */

export interface CodeBox {
  box: HTMLInputElement;
  text: string;
}

/** How far up the row's other boxes are looked for. */
const MAX_DEPTH = 4;
const MAX_BOX_LENGTH = 6;
const MIN_BOXES = 3;

/** The boxes from this one on, each with its part of the text. Undefined if the field is an ordinary one. */
export function codeBoxesFor(field: Element, text: string): CodeBox[] | undefined {
  if (!(field instanceof HTMLInputElement) || text.length < 2) return undefined;
  const isNarrow = field.offsetWidth < 3 * field.offsetHeight;
  const isShort = field.maxLength > 0 && field.maxLength <= MAX_BOX_LENGTH;
  if (!isNarrow && !isShort) return undefined;
  const size = isShort && text.length > field.maxLength ? field.maxLength : 1;
  const boxes = rowFrom(field);
  // A code is often written in groups.
  const code = [...(text.length > boxes.length * size ? text.replace(/[\s-]/g, "") : text)];
  if (boxes.length < MIN_BOXES) return undefined;
  if (code.length === boxes.length * size && (isNarrow || text.length > field.maxLength))
    return boxes.map((box, index) => ({ box, text: code.slice(index * size, (index + 1) * size).join("") }));
  if (field.maxLength !== 1) return undefined;
  throw invalid("value", `These boxes take ${boxes.length} characters, and the value has ${code.length}.`);
}

/** The unbroken run of like inputs that begins with this one. */
function rowFrom(first: HTMLInputElement): HTMLInputElement[] {
  let row = [first];
  let around = parentOf(first);
  for (let depth = 0; around && depth < MAX_DEPTH; depth++, around = parentOf(around)) {
    const inputs = [...around.querySelectorAll("input")].filter((input) => isTextField(input) && isRendered(input));
    const following = inputs.slice(Math.max(0, inputs.indexOf(first)));
    const isInRow = (input: HTMLInputElement): boolean =>
      Math.abs(input.offsetWidth - first.offsetWidth) <= 2 &&
      Math.abs(input.getBoundingClientRect().top - first.getBoundingClientRect().top) < first.offsetHeight &&
      (input.maxLength === first.maxLength || input.maxLength === 1 || isCodeBox(first));
    const end = following.findIndex((input) => !isInRow(input));
    if (following[0] === first) row = end < 0 ? following : following.slice(0, end);
    if (end >= 0) break;
  }
  return row;
}

/**
 * Narrow fields that do not state their length may be a row of quantities. They count as boxes only if the page moves the
 * focus on after one character. If it does not, the first is filled `asOrdinaryField`.
 */
export function* fillCodeBoxes(
  boxes: CodeBox[],
  { dom, actionability, secretFor, waitMs = 0 }: Filling,
  asOrdinaryField: () => Iterable<Stage>,
): Generator<Stage> {
  const holds = ({ box, text }: CodeBox): boolean => box.value.toLowerCase() === text.toLowerCase();
  // A page that has the whole code may send it at once, and clear or remove the boxes.
  const isSent = (): boolean => boxes.every(({ box }) => !box.isConnected || box.value === "");
  for (const [index, { box, text }] of boxes.entries()) {
    const isLast = index === boxes.length - 1;
    const isTrial = index === 0 && !isCodeBox(box) && box.maxLength !== text.length;
    const isKept = (): boolean => isTrial || (isLast ? boxes.every(holds) || isSent() : holds({ box, text }));
    const outcome = async (): Promise<Outcome> => {
      if (await comesTrue(dom, isKept, waitMs)) return {};
      const actual = dom.sensitive.has(box) ? REDACTED : boxes.map((each) => each.box.value).join("");
      return { error: notKept("The boxes did not keep the code.", actual) };
    };
    const plan = (): Plan => {
      requireWritable(dom, box, secretFor);
      if (!isTrial && text.length === 1) for (const each of boxes) dom.sensitive.add(each.box);
      actionability.focus(box);
      return {
        gesture: /^[ -~]$/.test(text) ? keyGesture(text) : { input: "text", text, keyUp: true },
        preliminary: !isLast,
        prepare: () => box.select(),
        outcome,
      };
    };
    yield { element: box, plan };
    if (isTrial && focusedElement() !== boxes[1]?.box) return yield* asOrdinaryField();
  }
}
