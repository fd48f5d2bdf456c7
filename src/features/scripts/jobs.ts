import type { PageDocument } from "../../browser/page/document.ts";
import type { Action } from "../../core/gate/action-context.ts";
import { Call } from "../../core/gate/call-context.ts";
import type { Session } from "../../core/sessions/session.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { messageOf, PillionError } from "../../protocol/errors.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import { failureOf } from "../../store/runs/events.ts";
import type { JobChange } from "../../store/runs/jobs.ts";
import type { JobRecord } from "../../store/runs/records.ts";
import type { Run } from "../../store/runs/run.ts";
import { type ExecuteOptions, scriptOptions, scrubbed } from "./execute.ts";
import type { Execution, ScriptResult } from "./execution.ts";
import { type Prepared, prepare } from "./prepare.ts";
import { actOnPage, send, supervise } from "./running.ts";

/** What cancelling did to a job's script. */
export type Fate = "prevented" | "stopped" | "may_be_running" | "had_ended";

const PREVIEW_LENGTH = 300;
const QUOTED = /(["'`])(?:\\.|(?!\1)[^\\])*(?:\1|\\?$)/gs;

const live = new Map<string, LiveJob>();

/** A script may quote a password that the scrubber has never seen, so the record keeps none of its strings. */
function previewOf(script: string): string {
  return clip(script.slice(0, PREVIEW_LENGTH + 1).replace(QUOTED, "$1…$1"), PREVIEW_LENGTH);
}

/** A job of this daemon that has not ended. Its call is its own, and outlives the one that started it. */
class LiveJob {
  /** Resolves once the script has been sent, and rejects with the refusal if it never is. */
  readonly sent: Promise<unknown>;
  /** Resolves once the ending is in the record. */
  readonly ended: Promise<Fate>;
  readonly #id: string;
  readonly #call: Call;

  constructor(id: string, call: Call, script: Prepared, options: ExecuteOptions) {
    this.#id = id;
    this.#call = call;
    // The tab's queue is left as soon as the script is sent, so that a long job holds up no action.
    const sent = actOnPage(call, options, async (action, main) => {
      const onSend = (): unknown => call.runtime.store.jobs.transition(id, { state: "running" });
      return { action, main, execution: send(action, main, script, scriptOptions(options), onSend) };
    });
    this.sent = sent;
    this.ended = sent
      .then(({ action, main, execution }) => this.#await(action, main, execution))
      .then(
        (result) => this.#end({ state: "completed", result: scrubbed(call, result) }, "had_ended"),
        (thrown: unknown) => this.#fail(PillionError.from(thrown)),
      );
  }

  get session(): Session {
    return this.#call.session;
  }

  cancel(): void {
    this.#call.deadline.abort(new PillionError("CANCELLED", "The job was cancelled.", { reason: "job_cancelled" }));
  }

  async #await(action: Action, main: PageDocument, execution: Execution): Promise<ScriptResult> {
    try {
      return (await supervise(action, main, execution)) ?? {};
    } catch (thrown) {
      throw action.failed(thrown);
    }
  }

  #fail(error: PillionError): Fate {
    const { sessions, session, runtime } = this.#call;
    const { reason, script, thrown } = error.facts;
    // Only the daemon's own end cancels the work of a session that goes on.
    const suspended = reason === "session_stopped" && sessions.all.includes(session);
    const cancelled = error.code === "CANCELLED" || error.code === "USER_ABORTED";
    const state = suspended ? "interrupted" : cancelled ? "cancelled" : "failed";
    const failure = failureOf(runtime.scrubber.json(error.with(thrown ? { actual: thrown } : {}).toBody()));
    const halted = script === "stopped" || script === "may_be_running" ? script : "had_ended";
    return this.#end({ state, error: failure }, error.effect === "none" ? "prevented" : halted);
  }

  #end(change: JobChange, fate: Fate): Fate {
    const { runtime } = this.#call;
    live.delete(this.#id);
    this.#call.end();
    try {
      runtime.store.jobs.transition(this.#id, change);
    } catch (error) {
      runtime.log(`The end of job ${this.#id} could not be recorded: ${messageOf(error)}`);
    }
    return fate;
  }
}

/** Returns once the script is running, or at once if it must wait for an action. A refusal is thrown. */
export async function startJob(call: Call, run: Run, text: string, options: ExecuteOptions): Promise<JobRecord> {
  const { session, sessions, client, runtime } = call;
  const script = { ...prepare(text, false), lingers: true };
  const tab = await call.task();
  tab.control.requireRunning();
  tab.adoption?.require();
  tab.control.admit(options.context_id);
  tab.control.contexts.requireObservation(options.observation_id);
  if ([...live.values()].filter((job) => job.session === session).length >= LIMITS.jobs) {
    throw new PillionError("LIMIT_EXCEEDED", `A session may have ${LIMITS.jobs} unfinished jobs.`, {
      reason: "jobs",
      recovery: "Wait for a job to end, or cancel one.",
    });
  }
  const address = { session: session.id, tab_id: tab.id };
  const { job_id } = runtime.store.jobs.create(run, { ...address, script: runtime.scrubber.text(previewOf(text)) });
  const own = new Call(sessions, client, new Deadline(options.timeout_ms ?? DURATIONS.jobMs), address, false);
  own.bind(session);
  const queued = tab.queue.isLocked();
  const job = new LiveJob(job_id, own, script, options);
  live.set(job_id, job);
  if (!queued) {
    const refused = job.sent.then(ignore, (thrown: unknown) => PillionError.from(thrown).with({ job_id }));
    // A caller that gives up now leaves the job as it is.
    const refusal = await call.deadline.race(refused).catch(ignore);
    if (refusal) throw refusal;
  }
  return runtime.store.jobs.get(job_id);
}

export async function cancelJob({ job_id, state, started_at }: JobRecord): Promise<Fate> {
  const job = live.get(job_id);
  job?.cancel();
  if (job) return job.ended;
  if (!started_at) return "prevented";
  // Whether such a script was halted is not in the record.
  return state === "completed" ? "had_ended" : "may_be_running";
}

/** Returns when the job has ended, or shortly before the deadline. */
export async function awaitJob({ job_id }: JobRecord, deadline: Deadline): Promise<void> {
  const ended = live.get(job_id)?.ended;
  if (ended) await deadline.race(Deadline.within(deadline.remainingMs * 0.98 - 20, () => ended).catch(ignore));
}
