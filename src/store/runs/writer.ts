import { PillionError } from "../../protocol/errors.ts";
import type { Home } from "../home.ts";
import { onDisk, Staging } from "./files.ts";
import { Layout } from "./layout.ts";
import { WriterLock } from "./lock.ts";
import { IdClock } from "./names.ts";
import { type NdjsonFile, toLines } from "./ndjson.ts";

export interface StoreOptions {
  now?: () => number;
  /** Hears of a failure that no caller is there to catch, such as a full disk while jobs are marked interrupted. */
  warn?: (failure: PillionError) => void;
}

/** The sole right to change the store, with what every change needs. */
export class Writer {
  readonly layout: Layout;
  readonly clock: IdClock;
  readonly staging: Staging;
  readonly #lock: WriterLock;
  readonly #warn: StoreOptions["warn"];

  constructor(home: Home, { now = Date.now, warn }: StoreOptions = {}) {
    this.layout = new Layout(onDisk(home.root, () => home.dir("runtime")));
    this.clock = new IdClock(now);
    this.#warn = warn;
    this.#lock = new WriterLock(this.layout.lockPath);
    try {
      this.staging = new Staging(this.layout.stagingPath);
    } catch (thrown) {
      this.close();
      throw thrown;
    }
  }

  get open(): boolean {
    return this.#lock.held;
  }

  replaceIndex<Entry>(index: NdjsonFile<Entry>, entries: readonly Entry[]): void {
    this.staging.writeFile(index.path, toLines(entries));
  }

  /** For upkeep that follows a change already made, whose failure must not read as the change failing. */
  tryTo(work: () => void): void {
    try {
      work();
    } catch (thrown) {
      this.#warn?.(PillionError.from(thrown));
    }
  }

  close(): void {
    this.#lock.release();
  }
}
