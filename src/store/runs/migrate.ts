import { existsSync } from "node:fs";
import type { Home } from "../home.ts";
import { Layout } from "./layout.ts";
import type { NdjsonFile } from "./ndjson.ts";
import {
  damagedLines,
  isUnfinished,
  type JobEntry,
  type Problem,
  type RecordFile,
  type RunEntry,
  refusal,
} from "./records.ts";
import { Writer } from "./writer.ts";

export interface IndexDrift {
  path: string;
  /** Records that the index should list and does not. */
  missing: number;
  /** Entries that should not be there, repeats included. */
  stale: number;
  damaged_lines: number;
  out_of_order: boolean;
}

export interface StoreCheck {
  root: string;
  /** No index has drifted and every record can be read. A torn event line is reported but does not count. */
  ok: boolean;
  /** How many records there are of each `schema`. */
  versions: Record<string, number>;
  drift: IndexDrift[];
  problems: Problem[];
}

export interface StoreMigration extends StoreCheck {
  /** The drift that there was before. */
  repaired: IndexDrift[];
}

type IndexEntry = RunEntry | JobEntry;

interface DerivedIndex {
  file: NdjsonFile<IndexEntry>;
  entries: IndexEntry[];
}

/** What the records say, without a look at any index. */
class StoreScan {
  readonly versions: Record<string, number> = {};
  readonly problems: Problem[] = [];
  readonly indexes: DerivedIndex[] = [];
  readonly #layout: Layout;
  readonly #jobs: { entry: JobEntry; unfinished: boolean }[] = [];

  constructor(layout: Layout) {
    this.#layout = layout;
    for (const group of layout.groups()) {
      // Unreadable records are indexed too, so that listings go on reporting them.
      const entries = layout.runsIn(group);
      for (const entry of entries) this.#scanRun(entry);
      this.indexes.push({ file: layout.runIndex(group), entries });
    }
    const jobs = this.#jobs.sort((a, b) => (a.entry.job_id < b.entry.job_id ? -1 : 1));
    this.indexes.push(
      { file: layout.allJobs, entries: jobs.map((job) => job.entry) },
      { file: layout.unfinishedJobs, entries: jobs.filter((job) => job.unfinished).map((job) => job.entry) },
    );
  }

  check(): StoreCheck {
    const { versions, problems } = this;
    const drift = this.indexes.flatMap(driftOf);
    const ok = drift.length === 0 && problems.every(({ kind }) => kind === "damaged_lines");
    return { root: this.#layout.root, ok, versions, drift, problems };
  }

  #scanRun(entry: RunEntry): void {
    const folder = this.#layout.run(entry);
    const { path } = folder.record;
    if (this.#scanRecord(folder.record)) {
      for (const log of [folder.events, folder.keys]) this.problems.push(...damagedLines(log.path, log.read().damaged));
    } else if (!existsSync(path)) {
      this.problems.push({ kind: "damaged_record", path, message: `${path} is missing.` });
    }
    for (const job_id of folder.jobIds()) {
      const job = this.#scanRecord(folder.job(job_id));
      this.#jobs.push({ entry: { job_id, ...entry }, unfinished: job !== undefined && isUnfinished(job) });
    }
  }

  #scanRecord<Value>(file: RecordFile<Value>): Value | undefined {
    const { record, version, problem } = file.inspect();
    if (version) this.versions[version] = (this.versions[version] ?? 0) + 1;
    if (problem) this.problems.push(problem);
    return record;
  }
}

function keyOf(entry: IndexEntry): string {
  return `${entry.group}/${entry.run_id}/${"job_id" in entry ? entry.job_id : ""}`;
}

function driftOf({ file, entries }: DerivedIndex): IndexDrift[] {
  const stored = file.read();
  const wanted = entries.map(keyOf);
  const listed = stored.entries.map(keyOf);
  if (stored.damaged === 0 && listed.join() === wanted.join()) return [];
  const present = new Set(listed);
  const missing = wanted.filter((key) => !present.has(key)).length;
  const stale = listed.length - (wanted.length - missing);
  const out_of_order = missing + stale === 0 && listed.join() !== wanted.join();
  return [{ path: file.path, missing, stale, damaged_lines: stored.damaged, out_of_order }];
}

/** Compares every index with the records. It takes no lock and writes nothing. */
export function checkStore(home: Home): StoreCheck {
  return new StoreScan(new Layout(home.path("runtime"))).check();
}

/** There is one format so far, so no record needs upgrading. A newer one stops this before it writes anything. */
export function rebuildIndexes(writer: Writer): StoreMigration {
  const scan = new StoreScan(writer.layout);
  const newer = scan.problems.find(({ kind }) => kind === "newer_record");
  if (newer) throw refusal(newer);
  const repaired = scan.check().drift;
  for (const { file, entries } of scan.indexes) writer.replaceIndex(file, entries);
  return { ...scan.check(), repaired };
}

/** Rebuilds every index. It is refused with `store_in_use` while a daemon has the store open. */
export function migrateStore(home: Home): StoreMigration {
  const writer = new Writer(home);
  try {
    return rebuildIndexes(writer);
  } finally {
    writer.close();
  }
}
