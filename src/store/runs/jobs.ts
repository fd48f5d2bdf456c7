import { toJson } from "../../primitives/text.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { checked, type Failure, type JobState } from "./events.ts";
import { readBytes } from "./files.ts";
import { parseJson } from "./ndjson.ts";
import { DEFAULT_LIMIT, entriesOf, type Listing, listRecords } from "./reader.ts";
import {
  isUnfinished,
  JOB_SCHEMA,
  type JobEntry,
  type JobRecord,
  jobSchema,
  type Problem,
  refusal,
} from "./records.ts";
import type { Run } from "./run.ts";
import type { Writer } from "./writer.ts";

export interface NewJob {
  /** Already scrubbed. Only its start is kept. */
  script: string;
  session?: string;
  tab_id?: string;
}

export type JobChange =
  | { state: "running" }
  | { state: "completed"; result: unknown }
  | { state: "failed" | "cancelled" | "interrupted"; error?: Failure };

export interface JobQuery {
  /** All runs if left out. */
  run?: Run;
  unfinished?: boolean;
  limit?: number;
}

const NEXT_STATES: Partial<Record<JobState, JobState[]>> = {
  pending: ["running", "failed", "cancelled", "interrupted"],
  running: ["completed", "failed", "cancelled", "interrupted"],
};

/** The records of background jobs. Each change of state is also an event in the job's run. */
export class Jobs {
  readonly #writer: Writer;
  /** The unfinished jobs that this process created. Any other unfinished job has lost its process. */
  readonly #live = new Map<string, JobEntry>();

  constructor(writer: Writer) {
    this.#writer = writer;
    const { entries, damaged } = writer.layout.unfinishedJobs.read();
    for (const entry of entries) writer.tryTo(() => this.#read(entry));
    if (entries.length + damaged === 0) return;
    const remaining = entries.filter((entry) => {
      const { record, problem } = writer.layout.job(entry).inspect();
      return record ? isUnfinished(record) : problem?.kind === "newer_record";
    });
    writer.tryTo(() => writer.replaceIndex(writer.layout.unfinishedJobs, remaining));
  }

  create(run: Run, { script, session, tab_id }: NewJob): JobRecord {
    const { layout, clock } = this.#writer;
    const entry = { job_id: clock.id("job"), run_id: run.id, group: run.info.group };
    const fields = { state: "pending", session, tab_id, script_preview: script, created_at: clock.time() };
    const job = checked(jobSchema, { schema: JOB_SCHEMA, ...entry, ...fields });
    // Indexes first: a kill may leave an entry without a record, which readers skip, but never a hidden record.
    layout.allJobs.append(entry);
    layout.unfinishedJobs.append(entry);
    this.#save(job);
    this.#live.set(job.job_id, entry);
    return job;
  }

  /** Send the script only after the change to `running` has returned. A job makes that change once at most. */
  transition(jobId: string, change: JobChange): JobRecord {
    const job = this.get(jobId);
    if (!NEXT_STATES[job.state]?.includes(change.state)) {
      throw invalid("job_id", `Job ${jobId} is ${job.state} and cannot become ${change.state}.`);
    }
    const { layout, clock, staging } = this.#writer;
    if (change.state === "running") return this.#save({ ...job, state: "running", started_at: clock.time() });

    // From here on the job is over: if its ending cannot be written, it reads as interrupted, not as running for ever.
    this.#live.delete(jobId);
    if (change.state === "completed") {
      staging.writeFile(layout.run(job).jobResultPath(jobId), toJson({ result: change.result }), { flush: true });
    }
    const error = "error" in change ? change.error : undefined;
    const ended = this.#save(checked(jobSchema, { ...job, state: change.state, error, finished_at: clock.time() }));
    const others = layout.unfinishedJobs.read().entries.filter((entry) => entry.job_id !== jobId);
    this.#writer.tryTo(() => this.#writer.replaceIndex(layout.unfinishedJobs, others));
    return ended;
  }

  get(jobId: string): JobRecord {
    const entry = this.#live.get(jobId) ?? this.#lookUp(jobId);
    const job = entry && this.#read(entry);
    if (job) return job;
    throw new PillionError("NOT_FOUND", `There is no job ${JSON.stringify(jobId)}.`, { reason: "job_id" });
  }

  /** The job, with its `result` if it completed. */
  result(jobId: string): { job: JobRecord; result?: unknown } {
    const job = this.get(jobId);
    if (job.state !== "completed") return { job };
    const path = this.#writer.layout.run(job).jobResultPath(jobId);
    const stored = parseJson(readBytes(path)?.toString() ?? "");
    if (typeof stored === "object" && stored !== null) return { ...stored, job };
    throw refusal({ kind: "damaged_record", path, message: `${path} is missing or damaged.` });
  }

  list({ run, unfinished = false, limit = DEFAULT_LIMIT }: JobQuery = {}): Listing<JobRecord> {
    const problems: Problem[] = [];
    const entries = this.#entries(run, unfinished, problems);
    const listing = listRecords(entries, (entry) => this.#writer.layout.job(entry), limit, problems);
    return { ...listing, items: listing.items.map((job) => this.#interruptIfOrphaned(job)) };
  }

  #entries(run: Run | undefined, unfinished: boolean, problems: Problem[]): Iterable<JobEntry> {
    const { layout } = this.#writer;
    if (unfinished) return [...this.#live.values()].filter(({ run_id }) => !run || run_id === run.id).reverse();
    if (!run) return entriesOf(layout.allJobs, problems);
    const ids = layout.run(run.info).jobIds().reverse();
    return ids.map((job_id) => ({ job_id, run_id: run.id, group: run.info.group }));
  }

  #lookUp(jobId: string): JobEntry | undefined {
    for (const entry of this.#writer.layout.allJobs.newestFirst()) if (entry?.job_id === jobId) return entry;
    return undefined;
  }

  #read(entry: JobEntry): JobRecord | undefined {
    const job = this.#writer.layout.job(entry).read();
    return job && this.#interruptIfOrphaned(job);
  }

  /** Applied to every read, so the answer is right even if the index of unfinished jobs was lost. */
  #interruptIfOrphaned(job: JobRecord): JobRecord {
    if (!isUnfinished(job) || this.#live.has(job.job_id)) return job;
    const interrupted: JobRecord = { ...job, state: "interrupted", finished_at: this.#writer.clock.time() };
    this.#writer.tryTo(() => {
      // This throws for a run from a newer release, whose files are not ours to change.
      this.#writer.layout.run(job).record.read();
      this.#save(interrupted);
    });
    return interrupted;
  }

  #save(job: JobRecord): JobRecord {
    const { layout, staging, clock } = this.#writer;
    const { job_id, state, tab_id, script_preview: script, error } = job;
    layout.job(job).write(staging, job);
    this.#writer.tryTo(() =>
      layout.run(job).events.append({ type: "job", at: clock.time(), tab_id, job_id, state, script, error }),
    );
    return job;
  }
}
