import { invalid } from "../../protocol/errors.ts";
import { checked, type NewEvent, type RunEvent, toEvent } from "./events.ts";
import { IdempotencyStore } from "./idempotency-store.ts";
import type { RunFolder } from "./layout.ts";
import { artifactName } from "./names.ts";
import { damagedLines, type Problem, type RunRecord, runSchema } from "./records.ts";
import type { Writer } from "./writer.ts";

export interface RunStatus {
  run: RunRecord;
  event_count: number;
  /** The last few events, oldest first. */
  recent_events: RunEvent[];
  jobs: string[];
  artifacts: string[];
  problems: Problem[];
}

export interface Artifact {
  /** What events call it by. */
  name: string;
  path: string;
  bytes: number;
}

export interface RunEnding {
  state?: Exclude<RunRecord["state"], "open">;
  summary?: string;
}

/** One run, open for writing. */
export class Run {
  readonly #writer: Writer;
  readonly #folder: RunFolder;
  readonly #onFinish: () => void;
  #info: RunRecord;
  #idempotency?: IdempotencyStore;
  #lastArtifact?: number;

  constructor(writer: Writer, info: RunRecord, onFinish: () => void) {
    this.#writer = writer;
    this.#folder = writer.layout.run(info);
    this.#info = info;
    this.#onFinish = onFinish;
  }

  get id(): string {
    return this.#info.run_id;
  }

  get info(): RunRecord {
    return this.#info;
  }

  get idempotency(): IdempotencyStore {
    this.#idempotency ??= new IdempotencyStore(this.#folder);
    return this.#idempotency;
  }

  /** Once this returns, the event survives a kill. */
  record(input: NewEvent): RunEvent {
    // Only notes are refused after the end: a call or job that was under way then still belongs in the record.
    if (input.type === "note") this.#requireOpen();
    const event = toEvent(input, this.#writer.clock.time());
    this.#folder.events.append(event);
    return event;
  }

  /** Stores a file under a safe name that resembles the wanted one and replaces no other. */
  saveArtifact(wantedName: string, data: Uint8Array | string): Artifact {
    this.#lastArtifact ??= this.#folder
      .artifactNames()
      .reduce((last, name) => Math.max(last, Number.parseInt(name, 10)), 0);
    const name = artifactName(++this.#lastArtifact, wantedName);
    const path = this.#folder.artifactPath(name);
    this.#writer.staging.writeFile(path, data);
    return { name, path, bytes: Buffer.byteLength(data) };
  }

  status(recent = 20): RunStatus {
    const { entries, damaged } = this.#folder.events.read();
    return {
      run: this.#info,
      event_count: entries.length,
      recent_events: entries.slice(Math.max(0, entries.length - recent)),
      jobs: this.#folder.jobIds(),
      artifacts: this.#folder.artifactNames(),
      problems: damagedLines(this.#folder.events.path, damaged),
    };
  }

  finish({ state = "completed", summary }: RunEnding = {}): RunRecord {
    this.#requireOpen();
    const finished = checked(runSchema, { ...this.#info, state, summary, finished_at: this.#writer.clock.time() });
    this.#folder.record.write(this.#writer.staging, finished);
    this.#info = finished;
    this.#onFinish();
    return finished;
  }

  #requireOpen(): void {
    if (this.#info.state !== "open") throw invalid("run_id", `Run ${this.id} has finished: prepare a new one.`);
  }
}
