import * as z from "zod";
import { PillionError } from "../../protocol/errors.ts";
import { failureSchema, jobState, text, timestamp } from "./events.ts";
import { readBytes, type Staging } from "./files.ts";
import { GROUP, JOB_ID, RUN_ID } from "./names.ts";
import { parseJson } from "./ndjson.ts";

export const RUN_SCHEMA = "pillion.run.v1";
export const JOB_SCHEMA = "pillion.browser-job.v1";

const runId = z.string().regex(RUN_ID);
const jobId = z.string().regex(JOB_ID);
const group = z.string().regex(GROUP);

export const runSchema = z.object({
  schema: z.literal(RUN_SCHEMA),
  run_id: runId,
  group,
  kind: z.enum(["automatic", "prepared"]),
  state: z.enum(["open", "completed", "failed", "cancelled"]),
  workspace_key: text,
  task_id: text.optional(),
  session: text.optional(),
  /** The client that the agent works through, such as "Claude Code". */
  agent: text.optional(),
  /** The id of the token whose client made it, if it came over HTTP. */
  token_id: text.optional(),
  title: text.optional(),
  summary: text.optional(),
  created_at: timestamp,
  finished_at: timestamp.optional(),
});
export type RunRecord = z.output<typeof runSchema>;

export const jobSchema = z.object({
  schema: z.literal(JOB_SCHEMA),
  job_id: jobId,
  run_id: runId,
  group,
  state: jobState,
  session: text.optional(),
  tab_id: text.optional(),
  /** The start of the script, to tell jobs apart by. Nothing is ever run from here. */
  script_preview: text,
  error: failureSchema.optional(),
  created_at: timestamp,
  started_at: timestamp.optional(),
  finished_at: timestamp.optional(),
});
export type JobRecord = z.output<typeof jobSchema>;

// Index entries only say where a record is. They repeat nothing that changes, so they cannot contradict it.
export const runEntrySchema = z.object({ run_id: runId, group });
export type RunEntry = z.output<typeof runEntrySchema>;

export const jobEntrySchema = z.object({ job_id: jobId, run_id: runId, group });
export type JobEntry = z.output<typeof jobEntrySchema>;

export function isUnfinished({ state }: Pick<JobRecord, "state">): boolean {
  return state === "pending" || state === "running";
}

/** Something wrong with one file, which did not stop the rest from being read. */
export interface Problem {
  kind: "newer_record" | "damaged_record" | "damaged_lines" | "damaged_index";
  path: string;
  message: string;
}

export interface Reading<Value> {
  record?: Value;
  problem?: Problem;
  /** The `schema` that the file declares. */
  version?: string;
}

const versioned = z.object({ schema: z.string().regex(/^pillion\.[a-z-]+\.v\d+$/) });

function versionNumber(schema: string): number {
  return Number(schema.slice(schema.lastIndexOf("v") + 1));
}

/** One versioned JSON record on disk. */
export class RecordFile<Value> {
  readonly path: string;
  readonly #schema: z.ZodType<Value>;
  readonly #version: string;

  constructor(path: string, schema: z.ZodType<Value>, version: string) {
    this.path = path;
    this.#schema = schema;
    this.#version = version;
  }

  /** Has neither a record nor a problem when there is no such file. */
  inspect(): Reading<Value> {
    const bytes = readBytes(this.path);
    if (!bytes) return {};
    const json = parseJson(bytes.toString());
    const record = this.#schema.safeParse(json).data;
    if (record) return { record, version: this.#version };
    const { path } = this;
    const version = versioned.safeParse(json).data?.schema;
    if (version && versionNumber(version) > versionNumber(this.#version)) {
      const message = `${path} is ${version}, from a newer release of Pillion; this one reads ${this.#version}.`;
      return { version, problem: { kind: "newer_record", path, message } };
    }
    return { version, problem: { kind: "damaged_record", path, message: `${path} is not a valid ${this.#version}.` } };
  }

  read(): Value | undefined {
    const { record, problem } = this.inspect();
    if (problem) throw refusal(problem);
    return record;
  }

  write(staging: Staging, record: Value): void {
    staging.writeFile(this.path, `${JSON.stringify(record, null, 2)}\n`, { flush: true });
  }
}

export function refusal({ kind, path, message }: Problem): PillionError {
  const [code, recovery] =
    kind === "newer_record"
      ? (["VERSION_MISMATCH", "Upgrade Pillion: the record was left as it is."] as const)
      : (["INTERNAL", "Repair or delete the named file, then run `pillion runtime migrate --write`."] as const);
  return new PillionError(code, message, { reason: kind, path, recovery });
}

export function damagedLines(path: string, count: number): Problem[] {
  if (count === 0) return [];
  const lines = count === 1 ? "1 torn or damaged line was" : `${count} torn or damaged lines were`;
  return [{ kind: "damaged_lines", path, message: `${lines} skipped in ${path}.` }];
}
