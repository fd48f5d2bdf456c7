/** `unknown` means that the text is not where these rows came from. */
export type Comparison = "same" | "shifted" | "unknown";

/** A column with more cells missing than this is taken to be written another way in the source. */
const MAX_MISSING = 100;

/** The rows of one page of a list, kept to see whether the text that they were drawn from still has them all. */
export class PageRows {
  /** The words of each column's cells, in pieces of many lines, which take far less memory than the cells. */
  readonly #columns: string[][] = [];

  add(rows: string[][]): void {
    for (const index of rows[0]?.keys() ?? []) {
      this.#columns[index] ??= [];
      this.#columns[index].push(rows.map((row) => wordsOf(row[index] ?? "")).join("\n"));
    }
  }

  /**
   * A page formats some of its data, so only the columns that the text has count. Of those, the ones that tell the rows
   * apart best decide, and words before numbers, which may be positions or turn up by chance. A page may also
   * shorten a few cells, so a column of ids that are all there outweighs one with gaps.
   */
  compare(text: string): Comparison {
    const source = ` ${wordsOf(text)} `;
    let best: { rank: number; isWhole: boolean } | undefined;
    for (const pieces of this.#columns) {
      const cells = pieces.join("\n").split("\n");
      const distinct = new Set(cells.filter(Boolean));
      if (distinct.size === cells.length && areIds(cells) && areInOrder(cells, source)) return "same";
      const rank = distinct.size + (cells.some((cell) => /\p{L}/u.test(cell)) ? 0.5 : 0);
      const canImprove = !best || rank > best.rank || (rank === best.rank && !best.isWhole);
      if (!canImprove || distinct.size * 2 <= cells.length) continue;
      const missing = countMissing(distinct, source);
      if (missing !== undefined) best = { rank, isWhole: missing === 0 };
    }
    return best ? (best.isWhole ? "same" : "shifted") : "unknown";
  }
}

/** Numbers in even steps may be positions, which are the same after a row has gone. */
function areIds(cells: string[]): boolean {
  const numbers = cells.map((cell) => Number(cell.replace(/\D/g, "")));
  return new Set(numbers.slice(1).map((number, at) => number - (numbers[at] ?? 0))).size > 1;
}

function areInOrder(cells: string[], source: string): boolean {
  let from = 0;
  for (const cell of cells) {
    from = source.indexOf(` ${cell} `, from) + 1;
    if (from === 0) return false;
  }
  return true;
}

/** Undefined if too many are. */
function countMissing(cells: Set<string>, source: string): number | undefined {
  let [missing, from] = [0, 0];
  for (const cell of cells) {
    // The source mostly has the rows in order, and searching on from the last keeps a long page quick.
    const next = source.indexOf(` ${cell} `, from);
    if (next >= 0) from = next;
    else if (!source.includes(` ${cell} `) && ++missing > Math.min(cells.size / 2, MAX_MISSING)) return undefined;
  }
  return missing;
}

function wordsOf(text: string): string {
  return text.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
}
