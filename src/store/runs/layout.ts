import { basename, join } from "node:path";
import { eventSchema, type RunEvent } from "./events.ts";
import { filesIn, foldersIn, readBytes } from "./files.ts";
import { type KeyLine, keyLineSchema } from "./idempotency-store.ts";
import { ARTIFACT, GROUP, JOB_ID, RUN_ID } from "./names.ts";
import { NdjsonFile } from "./ndjson.ts";
import {
  JOB_SCHEMA,
  type JobEntry,
  type JobRecord,
  jobEntrySchema,
  jobSchema,
  RecordFile,
  RUN_SCHEMA,
  type RunEntry,
  type RunRecord,
  runEntrySchema,
  runSchema,
} from "./records.ts";

/** The files of one run. */
export class RunFolder {
  readonly path: string;
  readonly record: RecordFile<RunRecord>;
  readonly events: NdjsonFile<RunEvent>;
  readonly keys: NdjsonFile<KeyLine>;
  readonly usedKeysPath: string;

  constructor(path: string) {
    this.path = path;
    this.record = new RecordFile(join(path, "run.json"), runSchema, RUN_SCHEMA);
    this.events = new NdjsonFile(join(path, "events.ndjson"), eventSchema);
    this.keys = new NdjsonFile(join(path, "keys.ndjson"), keyLineSchema);
    this.usedKeysPath = join(path, "used-keys");
  }

  job(jobId: string): RecordFile<JobRecord> {
    return new RecordFile(join(this.path, "jobs", `${jobId}.json`), jobSchema, JOB_SCHEMA);
  }

  jobResultPath(jobId: string): string {
    return join(this.path, "jobs", `${jobId}.result.json`);
  }

  jobIds(): string[] {
    return filesIn(join(this.path, "jobs"))
      .map((name) => basename(name, ".json"))
      .filter((name) => JOB_ID.test(name));
  }

  artifactPath(name: string): string {
    return join(this.path, "artifacts", name);
  }

  artifactNames(): string[] {
    return filesIn(join(this.path, "artifacts")).filter((name) => ARTIFACT.test(name));
  }

  /** The name may come from an event, so anything but an artifact's name finds nothing. */
  readArtifact(name: string): Buffer | undefined {
    return ARTIFACT.test(name) ? readBytes(this.artifactPath(name)) : undefined;
  }
}

/** Where everything under `runtime/` is. Asking creates nothing. */
export class Layout {
  readonly root: string;
  readonly allJobs: NdjsonFile<JobEntry>;
  readonly unfinishedJobs: NdjsonFile<JobEntry>;

  constructor(root: string) {
    this.root = root;
    this.allJobs = new NdjsonFile(join(root, "jobs.ndjson"), jobEntrySchema);
    this.unfinishedJobs = new NdjsonFile(join(root, "unfinished-jobs.ndjson"), jobEntrySchema);
  }

  get stagingPath(): string {
    return join(this.root, "staging");
  }

  get lockPath(): string {
    return join(this.root, "writer");
  }

  groups(): string[] {
    return foldersIn(join(this.root, "runs")).filter((name) => GROUP.test(name));
  }

  groupPath(group: string): string {
    return join(this.root, "runs", group);
  }

  runIndex(group: string): NdjsonFile<RunEntry> {
    return new NdjsonFile(join(this.groupPath(group), "index.ndjson"), runEntrySchema);
  }

  /** The runs that a group really holds, oldest first, whatever its index says. */
  runsIn(group: string): RunEntry[] {
    return foldersIn(this.groupPath(group))
      .filter((name) => RUN_ID.test(name))
      .map((run_id) => ({ run_id, group }));
  }

  run({ group, run_id }: RunEntry): RunFolder {
    return new RunFolder(join(this.groupPath(group), run_id));
  }

  job(entry: JobEntry): RecordFile<JobRecord> {
    return this.run(entry).job(entry.job_id);
  }
}
