import { hash } from "node:crypto";
import type { ExportStep } from "../../protocol/tables.ts";

/** Why an export cannot be called complete. */
export const DOUBTS = {
  shifted: "The list changed while it was read, so a row may be missing or there twice.",
  unchecked:
    "The last page was reached, but the list states no total and its earlier pages could not be asked for again. If a row was removed meanwhile, another is missing.",
  gap: "Some rows were not drawn while the list was scrolled past them.",
  looped: "The list came back to rows that had been read already.",
  load_failed: "More rows were asked for, and failed to load.",
  no_progress: "The control for the next page brought no new rows.",
  still_loading: "The list was still loading when the wait for it ended.",
  out_of_time: "The call's time ran out before the end of the list.",
  pages_left: "The call's time ran out between two pages. Another export goes on from the page that is now open.",
  outgrown: "A larger list appeared while this one was read, so it may not be the one that was meant.",
  began_later: "The export began after the list's first page.",
  more_pages: "The list seems to have more pages, and next names no control that turns them.",
  next_missing: "The control that next names is not in the page.",
} as const;

/** How the end of a list showed. */
export const ENDINGS = {
  scrolled: "The end of the list was reached, and no more rows came.",
  next_disabled: "The control for the next page is disabled.",
  next_gone: "The control for the next page is gone.",
} as const;

export type Ending = keyof typeof DOUBTS | keyof typeof ENDINGS;

export interface Verdict {
  complete: boolean;
  /** Why it is complete, or why that cannot be known. */
  evidence: string;
}

/** A number on the page that is this close to the count of rows is taken for their total. */
const NEAR_ROWS = 5;

/** Decides whether an export has every row once. It sees only the rows and what the page says about them. */
export class ExportAudit {
  #count = 0;
  #firstPageRows: number | undefined;
  #doubt: keyof typeof DOUBTS | undefined;
  readonly #statedTotals = new Set<number>();
  #firstNumbers: number[] | undefined;
  readonly #rowHashes = new Set<number>();
  /** No two rows so far are alike, so that a row's content identifies it. */
  #rowsAreDistinct = true;
  /** Some rows are alike, and a page began with the like of the last one before it. */
  #mayOverlap = false;
  #lastHash: number | undefined;
  readonly #loadHashes = new Set<number>();

  /** The list has started again, and reading on would never end. */
  get looped(): boolean {
    return this.#doubt === "looped";
  }

  /** Returns the rows to keep. When a list gains a row at the top, the next page begins with the last of the one before. */
  accept({ rows, mayBeNewlyLoaded, statedTotal, problem }: ExportStep): string[][] {
    if (statedTotal !== undefined) this.#statedTotals.add(statedTotal);
    this.#doubt ??= problem;
    const hashes = rows.map((row) => hashOf(row.filter(Boolean)));
    let repeated = 0;
    if (mayBeNewlyLoaded && rows.length > 0) {
      const load = hashOf(hashes);
      if (this.#loadHashes.has(load)) repeated = rows.length;
      else if (this.#rowsAreDistinct)
        while (repeated < rows.length && this.#rowHashes.has(hashes[repeated] ?? 0)) repeated++;
      else this.#mayOverlap ||= hashes[0] === this.#lastHash;
      this.#loadHashes.add(load);
      if (repeated === rows.length) this.#doubt = "looped";
      else if (repeated > 0) this.#doubt ??= "shifted";
    }
    for (const each of hashes.slice(repeated)) {
      if (this.#rowHashes.has(each)) this.#rowsAreDistinct = false;
      this.#rowHashes.add(each);
    }
    this.#lastHash = hashes.at(-1) ?? this.#lastHash;
    this.#count += rows.length - repeated;
    return rows.slice(repeated);
  }

  noteLaterStart(): void {
    this.#doubt ??= "began_later";
  }

  /** Call it once the first rows have been read, with the numbers that the page shows around the list. */
  noteFirstPage(numbers: number[]): void {
    this.#firstNumbers ??= numbers;
    this.#firstPageRows ??= this.#count;
  }

  /** Whether the page has given the count of the rows as their total, which shows that none has slipped past. */
  get hasReachedTotal(): boolean {
    const count = this.#count;
    const isInText = count > (this.#firstPageRows ?? count) && this.#firstNumbers?.includes(count) === true;
    return this.#statedTotals.has(count) || isInText;
  }

  verdict(ending: Ending, lastNumbers: number[]): Verdict {
    const count = this.#count;
    const incomplete = (evidence: string): Verdict => ({ complete: false, evidence });
    const doubt = this.#doubt ?? (this.#statedTotals.size > 1 && ending === "scrolled" ? "shifted" : undefined);
    if (doubt) return incomplete(DOUBTS[doubt]);

    const stated = this.#statedTotals.has(count);
    // A control that is missing or does nothing is how some lists end, but only a stated total can show that.
    const endsOnTotal = stated && (ending === "next_missing" || ending === "no_progress");
    if (isDoubt(ending) && !endsOnTotal) return incomplete(DOUBTS[ending]);
    // A paged grid may state the rows of one page. A total above what was read is never that.
    const above = [...this.#statedTotals].find((total) => total > count);
    if (above !== undefined) return incomplete(`The list states ${above} rows, and ${count} were read.`);

    // Numbers up to the size of the first page are more likely its range or its page numbers.
    const isNear = (number: number): boolean =>
      number > (this.#firstPageRows ?? count) && Math.abs(number - count) <= NEAR_ROWS;
    const [before, after] = [(this.#firstNumbers ?? []).filter(isNear), lastNumbers.filter(isNear)];
    const other = [before, after].find((numbers) => numbers.length > 0 && !numbers.includes(count))?.[0];
    if (other !== undefined && !stated)
      return incomplete(`The page seems to state ${other} rows, and ${count} were read.`);

    const reached = this.hasReachedTotal ? `The stated total of ${count} was reached.` : "";
    if (this.#mayOverlap && !reached) return incomplete(DOUBTS.shifted);
    return { complete: true, evidence: isDoubt(ending) ? reached : `${reached} ${ENDINGS[ending]}`.trim() };
  }
}

function isDoubt(ending: Ending): ending is keyof typeof DOUBTS {
  return ending in DOUBTS;
}

function hashOf(value: unknown): number {
  return hash("sha1", JSON.stringify(value), "buffer").readUIntBE(0, 6);
}
