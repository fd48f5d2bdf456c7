/** A wider cell is a banner across its table, not a value among columns. */
const MAX_SPAN = 30;

/** Counts the places that merged cells take up, so that the cells after them stand in their own columns. */
export class Columns {
  /** For a row, the columns that cells of earlier rows reach down into. */
  readonly #taken = new Map<Element, Set<number>>();

  /** How many empty places go in front of a cell and after it. */
  around(cell: Element): { before: number; after: number } | undefined {
    if (this.#taken.size === 0 && !cell.hasAttributes()) return undefined;
    if (!(cell instanceof HTMLTableCellElement) || !cell.parentElement) return undefined;
    const { parentElement: row, rowSpan, colSpan } = cell;
    const after = Math.min(colSpan, MAX_SPAN) - 1;
    if (rowSpan <= 1 && !this.#taken.has(row)) return { before: 0, after };
    const { column, before } = this.#place(cell, row);
    let below = row.nextElementSibling;
    for (let left = rowSpan - 1; left > 0 && below; left--, below = below.nextElementSibling) {
      const taken = this.#taken.get(below) ?? new Set();
      for (let offset = 0; offset <= after; offset++) taken.add(column + offset);
      this.#taken.set(below, taken);
    }
    return { before, after };
  }

  #place(cell: Element, row: Element): { column: number; before: number } {
    const taken = this.#taken.get(row);
    let column = 0;
    for (const each of row.children) {
      const from = column;
      while (taken?.has(column)) column++;
      if (each === cell) return { column, before: column - from };
      if (each instanceof HTMLTableCellElement) column += Math.min(each.colSpan, MAX_SPAN);
    }
    return { column, before: 0 };
  }
}
