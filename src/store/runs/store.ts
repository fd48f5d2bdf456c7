import type { Home } from "../home.ts";
import { checked } from "./events.ts";
import { makeFolder } from "./files.ts";
import { Jobs } from "./jobs.ts";
import { RunFolder } from "./layout.ts";
import { rebuildIndexes, type StoreMigration } from "./migrate.ts";
import { DEFAULT_WORKSPACE, groupOf } from "./names.ts";
import { type Listing, type RunQuery, RunReader } from "./reader.ts";
import { RUN_SCHEMA, type RunRecord, runSchema } from "./records.ts";
import { type PruneOptions, type PruneResult, prune } from "./retention.ts";
import { Run } from "./run.ts";
import { type StoreOptions, Writer } from "./writer.ts";

export type NewRun = Pick<RunRecord, "kind" | "task_id" | "session" | "agent" | "token_id" | "title"> & {
  workspace_key?: string;
};

/** The durable record of runs and jobs, open for writing in one process at a time. `RunReader` only reads. */
export class RunStore {
  readonly jobs: Jobs;
  readonly #writer: Writer;
  readonly #reader: RunReader;
  /** One object for each open run, so that there is one idempotency store for it. */
  readonly #openRuns = new Map<string, Run>();

  /** Takes the writer's lock and marks the jobs that the last writer left unfinished as interrupted. */
  constructor(home: Home, options?: StoreOptions) {
    this.#reader = new RunReader(home);
    this.#writer = new Writer(home, options);
    try {
      this.jobs = new Jobs(this.#writer);
    } catch (thrown) {
      this.close();
      throw thrown;
    }
  }

  prepare({ workspace_key = DEFAULT_WORKSPACE, ...details }: NewRun): Run {
    const { layout, clock, staging } = this.#writer;
    const entry = { run_id: clock.id("run"), group: groupOf(workspace_key) };
    const fields = { ...details, state: "open", workspace_key, created_at: clock.time() };
    const info = checked(runSchema, { schema: RUN_SCHEMA, ...entry, ...fields });
    makeFolder(layout.groupPath(entry.group));
    // The index comes first, so that no kill leaves a run that listings cannot see.
    layout.runIndex(entry.group).append(entry);
    staging.createFolder(layout.run(entry).path, (draft) => new RunFolder(draft).record.write(staging, info));
    return this.#track(info);
  }

  run(runId: string): Run {
    return this.#openRuns.get(runId) ?? this.#track(this.#reader.find(runId).run);
  }

  list(query?: RunQuery): Listing<RunRecord> {
    return this.#reader.list(query);
  }

  /** Spares a run with a job under way, and a session's run that this process has used and not finished. */
  prune(options: PruneOptions = {}): Promise<PruneResult> {
    const hasLiveJob = (runId: string): boolean =>
      this.jobs.list({ unfinished: true, limit: Infinity }).items.some((job) => job.run_id === runId);
    return prune(this.#writer, options, {
      has: (runId) => this.#openRuns.get(runId)?.info.kind === "automatic" || hasLiveJob(runId),
      onRemoved: (runId) => this.#openRuns.delete(runId),
    });
  }

  /** `migrateStore`, for the process that has the store open. */
  migrate(): StoreMigration {
    return rebuildIndexes(this.#writer);
  }

  /** Gives up the lock. Nothing is buffered, so a process that never gets here loses nothing. */
  close(): void {
    this.#writer.close();
  }

  #track(info: RunRecord): Run {
    const run = new Run(this.#writer, info, () => this.#openRuns.delete(info.run_id));
    if (info.state === "open") this.#openRuns.set(run.id, run);
    return run;
  }
}
