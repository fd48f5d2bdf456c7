import { PillionError } from "../../protocol/errors.ts";
import type { NodeTarget } from "../../protocol/kernel.ts";
import type { ExportStep, ListPlace, ListSurroundings } from "../../protocol/tables.ts";
import type { Dom } from "../dom/dom.ts";
import { isSeeable } from "../dom/visibility.ts";
import { Axis, PAGE_FRACTION } from "../scrolling/scroll.ts";
import { findRowSet, inVisualOrder, isVirtualized, placeInPage, rowSetAt, scrollerOf } from "./find.ts";
import { surroundingsOf } from "./pager.ts";
import { type Cell, type Row, type RowSet, readRows, toBatch } from "./row-set.ts";

const BATCH_CHARS = 300_000;
const BUSY = "[aria-busy=true],progress:indeterminate,[role=progressbar]:not([aria-valuenow])";

/** The last row that was handed over. */
interface LastRow {
  row: Row;
  /** What it holds, to tell whether it is still the same row. */
  content: string;
  /** How far down the scrolled content it begins and ends. */
  top: number;
  bottom: number;
}

/**
 * Goes through one list from its first row to its last, a batch at a time. To give no row twice and skip none, it finds
 * the last row that it gave among those now drawn: by its number, or else by its place in a virtualized list, or else by
 * its element.
 */
export class Exporter {
  readonly #dom: Dom;
  #set: RowSet | undefined;
  #virtualized = false;
  #last: LastRow | undefined;
  /** The last row at the time that the end was scrolled to a second time. */
  #retriedAfter: LastRow | undefined;
  #count = 0;
  #wasCut = false;
  #wasGuessed = false;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  async begin(list: NodeTarget | ListPlace | undefined): Promise<ListPlace> {
    this.#dom.sensitive.reportAll();
    const set = list && "kind" in list ? rowSetAt(this.#dom, list) : findRowSet(this.#dom, list);
    this.#wasGuessed = list === undefined;
    const rows = set.rows();
    this.#set = set;
    this.#virtualized = isVirtualized(set, rows);
    this.#last = undefined;
    this.#count = 0;
    this.#wasCut = false;
    const up = this.#virtualized && rows[0] && new Axis(this.#dom, scrollerOf(rows[0]), "up");
    if (up && !up.atEnd) await up.advance(up.extent);
    return placeInPage(set.root);
  }

  async step(): Promise<ExportStep> {
    const set = this.#requireSet();
    const continues = this.#wasCut || (this.#virtualized && this.#last?.row.index !== undefined);
    const atEnd = this.#wasCut ? false : await this.#scrollOn();
    const rows = this.#rows();
    const { from, problem } = this.#position(rows);
    const read = await this.#readWholeWidth(rows, from);
    const newest = read.length > 0 ? rows[from + read.length - 1] : undefined;
    if (newest) this.#last = { row: newest, content: contentOf(newest), ...placeOf(newest) };
    this.#count += read.length;
    this.#wasCut = from + read.length < rows.length;
    return {
      ...toBatch(read),
      mayBeNewlyLoaded: !continues,
      atEnd: atEnd && read.length === 0,
      busy: [...document.querySelectorAll(BUSY)].some(isSeeable),
      statedTotal: set.statedTotal(),
      problem,
    };
  }

  progress(): "same" | "grown" | "replaced" {
    const last = this.#last;
    if (!this.#set?.root.isConnected) return "replaced";
    const rows = this.#rows();
    if (!last) return rows.length > 0 ? "replaced" : "same";
    const at = this.#indexOfLast(rows, last);
    const row = rows[at];
    if (!row || contentOf(row) !== last.content) return "replaced";
    return at < rows.length - 1 ? "grown" : "same";
  }

  surroundings(): ListSurroundings {
    const { root } = this.#requireSet();
    return {
      ...surroundingsOf(this.#dom, root),
      isOutgrown: this.#wasGuessed && findRowSet(this.#dom, undefined).root !== root,
    };
  }

  #requireSet(): RowSet {
    if (this.#set?.root.isConnected) return this.#set;
    throw new PillionError("TARGET_MISSING", "The list has left the page.", { reason: "no_rows" });
  }

  #rows(): Row[] {
    const set = this.#requireSet();
    const rows = set.rows();
    return this.#virtualized ? inVisualOrder(rows) : rows;
  }

  /** Scrolls the last row to the top, so that it is still drawn beside the new ones. Returns true if it cannot go on. */
  async #scrollOn(): Promise<boolean> {
    const last = this.#last;
    const anchor = this.#rows().at(-1);
    if (!last || !anchor) return !anchor;
    const down = new Axis(this.#dom, scrollerOf(anchor), "down");
    if (down.atEnd && (this.#virtualized || down.extent < 1 || this.#retriedAfter === last)) return true;
    if (down.atEnd) {
      // A list that loads more when its end comes into sight misses that if the end was never out of sight for a frame.
      this.#retriedAfter = last;
      await down.advance(-down.screen);
      await down.advance(0);
      await down.advance(down.extent);
      return false;
    }
    const toLast = last.top - down.position - down.screen * (1 - PAGE_FRACTION);
    // A virtualized list that has not drawn the rows for the last scroll yet must not be outrun.
    if (this.#virtualized && toLast < 1 && last.bottom + down.screen < down.extent) return false;
    await down.advance(this.#virtualized && toLast >= 1 ? toLast : down.extent);
    return false;
  }

  #indexOfLast(rows: Row[], last: LastRow): number {
    if (last.row.index !== undefined) return rows.findIndex(({ index }) => index === last.row.index);
    const byElement = rows.findLastIndex(({ elements }) => elements[0] === last.row.elements[0]);
    const same = rows[byElement];
    if (same && !this.#virtualized) return byElement;
    // An endless list that is drawn anew keeps its rows in their order.
    if (!this.#virtualized) return rows.length >= this.#count ? this.#count - 1 : -1;
    return rows.findLastIndex((row) => Math.abs(placeOf(row).top - last.top) < (last.bottom - last.top) / 2);
  }

  /** Where the new rows begin. */
  #position(rows: Row[]): { from: number; problem?: ExportStep["problem"] } {
    const last = this.#last;
    if (!last) return { from: 0 };
    const at = this.#indexOfLast(rows, last);
    const row = rows[at];
    if (row) {
      const moved = contentOf(row) !== last.content || (!this.#virtualized && at !== this.#count - 1);
      const skipped = row.index !== undefined && (rows[at + 1]?.index ?? row.index + 1) !== row.index + 1;
      return { from: at + 1, problem: moved ? "shifted" : skipped && this.#virtualized ? "gap" : undefined };
    }
    if (!this.#virtualized) return { from: rows.length, problem: "shifted" };
    const isLater = (each: Row): boolean =>
      each.index !== undefined ? each.index > (last.row.index ?? 0) : placeOf(each).top > last.top;
    const from = rows.findIndex(isLater);
    const first = rows[from];
    if (!first) return { from: rows.length };
    const adjoins =
      first.index !== undefined
        ? first.index === (last.row.index ?? 0) + 1
        : placeOf(first).top - last.bottom < last.bottom - last.top;
    return { from, problem: adjoins ? undefined : "gap" };
  }

  /** A wide grid draws only the columns in sight, so each of its screens is read in turn. */
  async #readWholeWidth(rows: Row[], from: number): Promise<Cell[][]> {
    const set = this.#requireSet();
    const read = readRows(set, rows, from, BATCH_CHARS);
    const [first] = read;
    const anchor = rows[from];
    if (!first || anchor?.index === undefined || !set.lacksColumns(first)) return read;

    const byIndex = new Map(
      read.map((cells, at) => [rows[from + at]?.index, new Map(cells.map((cell) => [cell.column.key, cell]))]),
    );
    const right = anchor.elements
      .map((element) => new Axis(this.#dom, element, "right"))
      .find(({ extent }) => extent > 1);
    const start = right?.position ?? 0;
    if (right && start > 0) await right.advance(-start);
    for (let more = right !== undefined; right && more; ) {
      const drawn = this.#rows();
      for (const [at, cells] of readRows(set, drawn, 0, Number.POSITIVE_INFINITY).entries())
        for (const cell of cells) byIndex.get(drawn[at]?.index)?.set(cell.column.key, cell);
      more = !right.atEnd;
      await right.advance(more ? right.screen * PAGE_FRACTION : start - right.position);
    }
    return [...byIndex.values()].map((cells) =>
      [...cells.values()].sort((a, b) => Number(a.column.key) - Number(b.column.key)),
    );
  }
}

function contentOf({ elements }: Row): string {
  return elements.map(({ textContent }) => textContent).join();
}

function placeOf(row: Row): { top: number; bottom: number } {
  const scroller = scrollerOf(row);
  const origin = scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  const { top, bottom } = row.elements[0].getBoundingClientRect();
  return { top: top - origin + scroller.scrollTop, bottom: bottom - origin + scroller.scrollTop };
}
