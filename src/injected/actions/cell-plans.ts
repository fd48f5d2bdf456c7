import { clip, squeeze } from "../../primitives/text.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { hasFocus } from "../dom/flat-tree.ts";
import { isTextField, takesText } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import { type Actionability, focusLost } from "./actionability.ts";
import { offerPaste } from "./clipboard.ts";
import type { Filling } from "./fill-plans.ts";
import { keyRecipient } from "./known-focus.ts";
import { keyGesture, type Outcome, type Plan, type Stage } from "./plan.ts";
import { comesTrue, isReformatting, notKept } from "./read-back.ts";
import { plain } from "./selection.ts";

/** A cell of a spreadsheet is chosen with a click. It then takes a paste, which may be a whole block, or else keys. */

const GRIDS = "[role=grid],[role=treegrid],table";
const ROWS = "tr,[role=row]";
const CELLS = "td,th,[role=gridcell],[role=rowheader]";

/** A grid keeps its own idea of the present cell, which only a click moves. */
export function planChoosingCell(cell: Element, actionability: Actionability): Plan {
  const point = actionability.findClickPoint(cell);
  return { gesture: { input: "click", point, clicks: 1, button: "left" }, preliminary: true };
}

/** Whether the cell alone is chosen already. Another click might open its editor. */
export function isChosenCell(cell: Element): boolean {
  return (
    hasFocus(cell) &&
    (cell.closest(GRIDS)?.querySelectorAll("[aria-selected=true]:is(td,[role=gridcell])").length ?? 0) <= 1
  );
}

export function* fillCells(cell: Element, filling: Filling): Generator<Stage> {
  const { dom, actionability, waitMs = 0 } = filling;
  const text = plain(filling.text).replace(/\n$/, "");
  const block = new Block(cell, text);
  const readBack = async (): Promise<Outcome> => {
    await comesTrue(dom, () => !block.judge().error, waitMs);
    return block.judge();
  };
  const atFocus = (plan: Plan): Stage => ({ element: keyRecipient(), plan: () => plan });

  if (!isChosenCell(cell)) yield { element: cell, plan: () => planChoosingCell(cell, actionability) };
  const focused = keyRecipient();
  // A click that has focused a control, as in a dialog, has not chosen a cell.
  if (!takesText(focused) && focused.matches("a,button,input,select")) throw focusLost();
  if (text === "") {
    yield atFocus({ gesture: keyGesture("Delete"), outcome: readBack });
    return;
  }

  let tookPaste = false;
  yield atFocus({
    gesture: { input: "assign" },
    preliminary: true,
    prepare: (): void => {
      tookPaste = offerPaste(focused, { "text/plain": text });
    },
    outcome: () => (tookPaste ? readBack() : {}),
  });
  if (tookPaste) return;
  if (/[\t\n]/.test(text)) {
    throw notKept("This grid takes no pasted block.", undefined).with({
      recovery: advice`Use ${tool("browser_interact", "type")}, in which a tab and a line break move from cell to cell.`,
    });
  }
  const characters = [...text];
  for (const [index, character] of characters.entries()) {
    const editor = keyRecipient();
    yield atFocus({
      gesture: keyGesture(character),
      ...(index === 0 && isTextField(editor) && { prepare: () => editor.select() }),
      ...(index === characters.length - 1 ? { outcome: readBack } : { preliminary: true }),
    });
  }
}

/** The values that are to stand in a cell, and in those to its right and below it. */
class Block {
  readonly #values: string[][];
  readonly #grid: Element | null;
  readonly #top: number;
  readonly #left: number;

  constructor(corner: Element, text: string) {
    this.#values = text.split("\n").map((line) => line.split("\t"));
    this.#grid = corner.closest(GRIDS);
    const row = corner.closest(ROWS);
    this.#top = row ? numberOf(row, "aria-rowindex", this.#rows()) : Number.NaN;
    this.#left = numberOf(corner, "aria-colindex", cellsOf(row));
  }

  judge(): Outcome {
    const rows = this.#rows();
    let undrawn = 0;
    for (const [down, values] of this.#values.entries()) {
      const cells = rows.filter((row) => numberOf(row, "aria-rowindex", rows) === this.#top + down).flatMap(cellsOf);
      for (const [across, wanted] of values.entries()) {
        const cell = cells.find((each) => numberOf(each, "aria-colindex", cells) === this.#left + across);
        if (!cell) undrawn++;
        else if (!holds(cell, wanted)) {
          const where = `row ${down + 1}, column ${across + 1} of the value`;
          return { error: notKept(`The cell for ${where} did not keep it.`, clip(squeeze(cell.textContent), 100)) };
        }
      }
    }
    return undrawn === 0 ? {} : { warning: `${undrawn} of the cells are not drawn, so they could not be read back.` };
  }

  #rows(): Element[] {
    return [...(this.#grid?.querySelectorAll(ROWS) ?? [])];
  }
}

function cellsOf(row: Element | null): Element[] {
  return [...(row?.querySelectorAll(CELLS) ?? [])];
}

/** A grid that draws only some of its rows or columns states their numbers. */
function numberOf(element: Element, attribute: string, all: Element[]): number {
  return Number(element.getAttribute(attribute) ?? all.indexOf(element) + 1);
}

/** The text may still be in the cell's open editor. A formula shows as its result. */
function holds(cell: Element, wanted: string): boolean {
  const editor = keyRecipient();
  const shown = squeeze(cell.textContent);
  if (shown === squeeze(wanted) || isReformatting(wanted, shown)) return true;
  return wanted.startsWith("=") ? shown !== "" : wanted !== "" && takesText(editor) && currentValue(editor) === wanted;
}
