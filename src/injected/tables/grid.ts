import type { Dom } from "../dom/dom.ts";
import { isRendered } from "../dom/visibility.ts";
import { type Cell, type Row, type RowSet, readCell } from "./row-set.ts";

export const GRID = "table:not([role=presentation],[role=none]),[role=table],[role=grid],[role=treegrid]";
const ROW = "tr:not([role]),[role=row]";
const CELL = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";
const COLUMN_HEADER = "th:not([scope=row],[role]),[role=columnheader]";
const MAX_SPAN = 1_000;

/** A cell that spans into later rows, and how many of those are left. */
type Spanning = Map<number, { element: Element; rowsLeft: number }>;

function numberIn(element: Element, attribute: string): number | undefined {
  const value = Number.parseInt(element.getAttribute(attribute) ?? "", 10);
  return value >= 0 ? value : undefined;
}

/** An HTML table, or an ARIA table or grid. */
export class Grid implements RowSet {
  readonly root: Element;
  readonly #dom: Dom;
  /** By column. They are kept because a grid draws only the headers that are in sight. */
  readonly #names = new Map<number, string>();
  #headerRows: Row[] = [];

  constructor(dom: Dom, root: Element) {
    this.#dom = dom;
    this.root = root;
  }

  rows(): Row[] {
    const byIndex = new Map<number | Element, Row>();
    for (const element of this.root.querySelectorAll(ROW)) {
      if (element.parentElement?.closest(GRID) !== this.root || !isRendered(element)) continue;
      const index = numberIn(element, "aria-rowindex");
      const known = byIndex.get(index ?? element);
      if (known) known.elements.push(element);
      else byIndex.set(index ?? element, { elements: [element], index });
    }
    const all = [...byIndex.values()];
    if (all.every(({ index }) => index !== undefined)) all.sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
    const firstData = all.findIndex((row) => !isHeader(row));
    this.#headerRows = firstData < 0 ? all : all.slice(0, firstData);
    // A footer that repeats the headers is no row of data.
    return all
      .slice(this.#headerRows.length)
      .filter((row) => !(row.elements[0].closest("tfoot") && !hasDataCell(row, this.#headerRows)));
  }

  statedTotal(): number | undefined {
    const count = numberIn(this.root, "aria-rowcount");
    return count === undefined ? undefined : count - this.#headerRows.length;
  }

  lacksColumns(cells: Cell[]): boolean {
    return cells.length < (numberIn(this.root, "aria-colcount") ?? 0);
  }

  reader(rows: Row[], from: number): (row: Row) => Cell[] {
    this.#readHeaders();
    const spanning: Spanning = new Map();
    if (from > 0 && this.root.querySelector("[rowspan],[aria-rowspan]"))
      for (const row of rows.slice(0, from)) placeCells(row, spanning);
    return (row) =>
      [...placeCells(row, spanning)].flatMap(([position, element]) => {
        const column = { key: String(position), name: this.#names.get(position) ?? "" };
        const content = readCell(this.#dom, element);
        // A spreadsheet numbers its rows, and the numbers are not its data.
        const isRowNumber = !column.name && element.matches("[role=rowheader]") && /^\d+$/.test(content.text);
        return { column, ...(isRowNumber ? { text: "", links: [] } : content) };
      });
  }

  /** A column under several header rows is named by all of them, from the top. */
  #readHeaders(): void {
    const spanning: Spanning = new Map();
    const above = new Map<number, Set<Element>>();
    for (const row of this.#headerRows)
      for (const [position, element] of placeCells(row, spanning))
        above.set(position, (above.get(position) ?? new Set()).add(element));
    for (const [position, elements] of above) {
      const parts = [...elements].map((element) => readCell(this.#dom, element).text);
      this.#names.set(position, parts.filter(Boolean).join(" / "));
    }
  }
}

function cellsOf({ elements }: Row): Element[] {
  return elements.flatMap((row) => {
    const cells = row instanceof HTMLTableRowElement ? row.cells : row.querySelectorAll(CELL);
    return [...cells].filter((cell) => cell.closest(ROW) === row && isRendered(cell));
  });
}

function isHeader(row: Row): boolean {
  if (row.elements[0].parentElement?.localName === "thead") return true;
  const filled = cellsOf(row).filter((cell) => cell.matches(COLUMN_HEADER) || cell.textContent.trim());
  return filled.length > 0 && filled.every((cell) => cell.matches(COLUMN_HEADER));
}

function hasDataCell(row: Row, headers: Row[]): boolean {
  const textOf = (each: Row): string =>
    cellsOf(each)
      .map((cell) => cell.textContent.replace(/\s+/g, ""))
      .join();
  return !headers.some((header) => textOf(header) === textOf(row));
}

/** The cell in each column of a row. A cell that spans several columns or rows stands in each of them. */
function placeCells(row: Row, spanning: Spanning): Map<number, Element> {
  const placed = new Map<number, Element>();
  for (const [position, span] of spanning) {
    // A span ends with its group of rows.
    const inGroup = span.element.parentElement?.parentElement === row.elements[0].parentElement;
    if (inGroup) placed.set(position, span.element);
    if (!inGroup || --span.rowsLeft === 0) spanning.delete(position);
  }
  let position = 1;
  for (const element of cellsOf(row)) {
    while (placed.has(position)) position++;
    position = numberIn(element, "aria-colindex") ?? position;
    const across = Math.min(numberIn(element, "colspan") || numberIn(element, "aria-colspan") || 1, MAX_SPAN);
    // In HTML, a rowspan of 0 reaches to the end of the group.
    const down = (numberIn(element, "rowspan") ?? numberIn(element, "aria-rowspan") ?? 1) || Number.POSITIVE_INFINITY;
    for (const end = position + across; position < end; position++) {
      if (!placed.has(position)) placed.set(position, element);
      if (down > 1) spanning.set(position, { element, rowsLeft: down - 1 });
    }
  }
  return new Map([...placed].sort(([a], [b]) => a - b));
}
