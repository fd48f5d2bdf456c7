import { PillionError } from "../../protocol/errors.ts";
import type { RefRun } from "../../protocol/kernel.ts";

/** What the map needs to know of a document. */
export interface RefSource {
  readonly issued: number;
  readonly gone: boolean;
}

/** Numbers are reserved on disk this many at a time, so that a restarted daemon reuses none. */
const RESERVE = 1_000;
const REF_IN_VIEW = /\[@e(\d+)/g;

/** Gives the refs that each document issues their numbers in the session, which never reuses one. */
export class RefMap<Source extends RefSource> {
  /** No number at or above this has been issued. */
  ceiling: number;
  #next: number;
  readonly #runs = new Map<RefSource, RefRun[]>();
  readonly #onReserve: () => void;

  constructor(first: number, onReserve: () => void) {
    this.#next = first;
    this.ceiling = first;
    this.#onReserve = onReserve;
  }

  /** How many digits the refs of a view of this size can have. */
  digitsFor(maxChars: number): number {
    return String(this.#next + Math.ceil(maxChars / 12)).length;
  }

  /** The document's refs so far, numbering any that are new. */
  runsOf(source: RefSource): RefRun[] {
    const runs = this.#runs.get(source) ?? this.#open(source);
    const last = runs.at(-1);
    const known = last ? last[0] + last[2] - 1 : 0;
    const fresh = source.issued - known;
    if (fresh <= 0) return runs;
    if (last && last[1] + last[2] === this.#next) last[2] += fresh;
    else runs.push([known + 1, this.#next, fresh]);
    this.#next += fresh;
    if (this.#next + RESERVE / 2 > this.ceiling) {
      this.ceiling = this.#next + RESERVE;
      this.#onReserve();
    }
    return runs;
  }

  #open(source: RefSource): RefRun[] {
    for (const known of this.#runs.keys()) if (known.gone) this.#runs.delete(known);
    const runs: RefRun[] = [];
    this.#runs.set(source, runs);
    return runs;
  }

  name(source: Source, local: number): string {
    return `@e${numberIn(this.runsOf(source), local)}`;
  }

  /** Rewrites the refs in a kernel's text. Page text cannot imitate one, so nothing else is touched. */
  renumber(source: RefSource, text: string): string {
    const runs = this.runsOf(source);
    return text.replace(REF_IN_VIEW, (_match, local: string) => `[@e${numberIn(runs, Number(local))}`);
  }

  /** Undefined if the ref's document has gone. */
  locate(ref: number): { source: Source; local: number } | undefined {
    if (ref < 1 || ref >= this.#next) {
      throw new PillionError("TARGET_MISSING", `This session has never issued @e${ref}.`, { reason: "unknown_ref" });
    }
    for (const [source, runs] of this.#runs) {
      const run = runs.find(([, first, count]) => ref >= first && ref < first + count);
      // Only a one-off read passes anything but a `Source`, and that is gone from the start.
      if (run) return source.gone ? undefined : { source: source as Source, local: run[0] + ref - run[1] };
    }
    return undefined;
  }
}

function numberIn(runs: RefRun[], local: number): number {
  const [from, first] = runs.findLast(([start]) => start <= local) ?? [0, 0];
  return first + local - from;
}
