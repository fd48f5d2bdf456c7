import { existsSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { invalid } from "../../protocol/errors.ts";
import { foldersIn } from "./files.ts";
import type { Layout, RunFolder } from "./layout.ts";
import { groupOf, idFloor } from "./names.ts";
import type { NdjsonFile } from "./ndjson.ts";
import type { Problem, RunEntry, RunRecord } from "./records.ts";
import type { Writer } from "./writer.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
export const RETENTION_DAYS = 30;

export interface PruneOptions {
  /** Counted from the last thing that happened in a run. Default 30. */
  older_than_days?: number;
  /** Both kinds if left out. */
  kind?: RunRecord["kind"];
  workspace_key?: string;
  dry_run?: boolean;
}

export interface PruneResult {
  dry_run: boolean;
  /** The runs that went or, in a dry run, would go. */
  removed: RunRecord[];
  /** Records that could not be read. Their runs were left alone. */
  problems: Problem[];
}

export interface RunsInUse {
  has(runId: string): boolean;
  onRemoved(runId: string): void;
}

function lastActive(run: RunRecord, folder: RunFolder): number {
  const recorded = Date.parse(run.finished_at ?? run.created_at);
  for (const event of folder.events.newestFirst()) if (event) return Math.max(recorded, Date.parse(event.at));
  return recorded;
}

function dueRun(folder: RunFolder, cutoff: number, { kind }: PruneOptions, problems: Problem[]): RunRecord | undefined {
  const { record, problem } = folder.record.inspect();
  if (problem) problems.push(problem);
  if (!record || (kind && record.kind !== kind) || lastActive(record, folder) > cutoff) return undefined;
  const jobProblems = folder.jobIds().flatMap((id) => folder.job(id).inspect().problem ?? []);
  problems.push(...jobProblems);
  return jobProblems.length === 0 ? record : undefined;
}

function dropRemovedRuns<Entry extends RunEntry>(writer: Writer, index: NdjsonFile<Entry>): void {
  const { entries } = index.read();
  const kept = entries.filter((entry) => existsSync(writer.layout.run(entry).path));
  if (kept.length < entries.length) writer.replaceIndex(index, kept);
}

/** A run's id tells its age, so only those old enough to be due have a file opened. */
function runsCreatedBy(layout: Layout, group: string, cutoff: number): RunEntry[] {
  // Ids made in a burst run ahead of the clock by a little.
  const floor = idFloor("run", cutoff + DAY_MS);
  return layout.runsIn(group).filter(({ run_id }) => run_id < floor);
}

/** Removes old runs one at a time, giving way to other work in between. */
export async function prune(writer: Writer, options: PruneOptions, inUse: RunsInUse): Promise<PruneResult> {
  const { older_than_days = RETENTION_DAYS, workspace_key, dry_run = false } = options;
  if (!(older_than_days >= 0)) throw invalid("older_than_days", "older_than_days must be a number, 0 or more.");
  const { layout, staging, clock } = writer;
  const cutoff = Math.max(0, clock.now() - older_than_days * DAY_MS);
  const result: PruneResult = { dry_run, removed: [], problems: [] };

  for (const group of workspace_key === undefined ? layout.groups() : [groupOf(workspace_key)]) {
    let changed = false;
    for (const entry of runsCreatedBy(layout, group, cutoff)) {
      await nextTurn();
      if (!writer.open) return result;
      const folder = layout.run(entry);
      const run = inUse.has(entry.run_id) ? undefined : dueRun(folder, cutoff, options, result.problems);
      if (run) result.removed.push(run);
      if (!run || dry_run) continue;
      staging.remove(folder.path);
      inUse.onRemoved(run.run_id);
      changed = true;
    }
    if (!changed) continue;
    if (foldersIn(layout.groupPath(group)).length === 0) staging.remove(layout.groupPath(group));
    else dropRemovedRuns(writer, layout.runIndex(group));
  }
  if (!dry_run && result.removed.length > 0) {
    dropRemovedRuns(writer, layout.allJobs);
    dropRemovedRuns(writer, layout.unfinishedJobs);
  }
  return result;
}
