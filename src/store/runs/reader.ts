import { existsSync } from "node:fs";
import { PillionError } from "../../protocol/errors.ts";
import type { Home } from "../home.ts";
import type { RunEvent } from "./events.ts";
import { Layout, type RunFolder } from "./layout.ts";
import { groupOf, RUN_ID } from "./names.ts";
import type { NdjsonFile } from "./ndjson.ts";
import { damagedLines, type Problem, type RecordFile, type RunEntry, type RunRecord } from "./records.ts";

export const DEFAULT_LIMIT = 20;

export interface Listing<Item> {
  /** Newest first. */
  items: Item[];
  /** Whether a higher limit would list more. */
  more: boolean;
  problems: Problem[];
}

export interface RunQuery {
  /** All workspaces if left out. */
  workspace_key?: string;
  /** Only the runs of this token's client. */
  token_id?: string | undefined;
  limit?: number;
}

export interface RunHistory {
  run: RunRecord;
  /** In the order they were recorded. */
  events: RunEvent[];
  artifacts: string[];
  problems: Problem[];
  readArtifact(name: string): Buffer | undefined;
}

function indexProblem(path: string): Problem {
  const message = `${path} is missing or damaged, so this list may be short: run \`pillion runtime migrate --write\`.`;
  return { kind: "damaged_index", path, message };
}

/** An index's entries, newest first. Damage met on the way is added to `problems`. */
export function* entriesOf<Entry>(index: NdjsonFile<Entry>, problems: Problem[]): Generator<Entry, undefined> {
  let intact = true;
  for (const entry of index.newestFirst()) {
    if (entry) yield entry;
    else if (intact) problems.push(indexProblem(index.path));
    intact &&= entry !== undefined;
  }
}

/** Reads records until `limit` is reached. An entry with no record is a creation that was never acknowledged. */
export function listRecords<Entry, Item>(
  entries: Iterable<Entry>,
  fileOf: (entry: Entry) => RecordFile<Item>,
  limit: number,
  problems: Problem[],
  isListed: (item: Item) => boolean = () => true,
): Listing<Item> {
  const items: Item[] = [];
  for (const entry of entries) {
    const { record, problem } = fileOf(entry).inspect();
    if (record && !isListed(record)) continue;
    if (record && items.length >= limit) return { items, more: true, problems };
    if (record) items.push(record);
    if (problem) problems.push(problem);
  }
  return { items, more: false, problems };
}

/** Reads runs without the lock and without writing, so it is safe beside a running daemon. */
export class RunReader {
  readonly #layout: Layout;

  constructor(home: Home) {
    this.#layout = new Layout(home.path("runtime"));
  }

  /** Its cost follows the limit and the number of workspaces, not the number of runs. */
  list({ workspace_key, token_id, limit = DEFAULT_LIMIT }: RunQuery = {}): Listing<RunRecord> {
    const groups = workspace_key === undefined ? this.#layout.groups() : [groupOf(workspace_key)];
    const problems: Problem[] = [];
    const entries = this.#newestFirst(groups, problems);
    const isListed = (run: RunRecord): boolean => token_id === undefined || run.token_id === token_id;
    return listRecords(entries, (entry) => this.#layout.run(entry).record, limit, problems, isListed);
  }

  /** Needs no index. */
  find(runId: string): { run: RunRecord; folder: RunFolder } {
    for (const group of RUN_ID.test(runId) ? this.#layout.groups() : []) {
      const folder = this.#layout.run({ run_id: runId, group });
      const run = folder.record.read();
      if (run) return { run, folder };
    }
    throw new PillionError("NOT_FOUND", `There is no run ${JSON.stringify(runId)}.`, { reason: "run_id" });
  }

  history(runId: string): RunHistory {
    const { run, folder } = this.find(runId);
    const { entries, damaged } = folder.events.read();
    return {
      run,
      events: entries,
      artifacts: folder.artifactNames(),
      problems: damagedLines(folder.events.path, damaged),
      readArtifact: (name) => folder.readArtifact(name),
    };
  }

  /** Merges the groups' indexes, reading each only as far back as the caller goes. */
  *#newestFirst(groups: string[], problems: Problem[]): Generator<RunEntry> {
    const heads = groups.map((group) => {
      const index = this.#layout.runIndex(group);
      const rest = entriesOf(index, problems);
      const entry = rest.next().value;
      if (!entry && !existsSync(index.path) && this.#layout.runsIn(group).length > 0) {
        problems.push(indexProblem(index.path));
      }
      return { entry, rest };
    });
    while (heads.length > 0) {
      const newest = heads.reduce((a, b) => ((a.entry?.run_id ?? "") > (b.entry?.run_id ?? "") ? a : b));
      if (!newest.entry) return;
      yield newest.entry;
      newest.entry = newest.rest.next().value;
    }
  }
}
