import type { PreparedScript } from "../../browser/page/script-execution.ts";
import type { ContextArgs } from "../../core/gate/action-context.ts";
import type { ManagedTabContext } from "../../core/gate/call-context.ts";
import { joinSession } from "../../core/gate/call-context.ts";
import { act } from "../../core/gate/gate.ts";
import { Response } from "../../core/gate/response.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import type { Session } from "../../core/sessions/session.ts";
import { previewOf } from "../../core/sessions/step-record.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { messageOf, PillionError } from "../../protocol/errors.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import { failureOf } from "../../store/runs/events.ts";
import type { JobChange } from "../../store/runs/jobs.ts";
import type { JobRecord } from "../../store/runs/records.ts";
import type { Run } from "../../store/runs/run.ts";
import type { ResultArgs } from "./running.ts";
import { approveScript, awaitScript, checkPageForScript, scriptOptions, scrubResult, sendScript } from "./running.ts";

/** What cancelling did to a job's script. */
export type CancelOutcome = "prevented" | "stopped" | "may_be_running" | "had_ended";

/** A job of this daemon that has not ended: a script, or the run of a flow. */
interface Job {
  readonly session: Session;
  /** Resolves once the job's end is in the record. */
  readonly ended: Promise<CancelOutcome>;
  cancel(): void;
}

const live = new Map<string, Job>();

/** Lets `browser_job_ops` wait for and cancel a job of another feature. */
export function trackJob(id: string, job: Job): void {
  live.set(id, job);
  void job.ended.finally(() => live.delete(id));
}

export type JobArgs = ContextArgs & ResultArgs & { script: string; timeout_ms?: number | undefined };

/** A script that runs as a job. It has a context of its own, which outlives the call that started it. */
class LiveJob implements Job {
  /** Resolves once the script has been sent, and rejects with the refusal if it never is. */
  readonly sent: Promise<unknown>;
  readonly ended: Promise<CancelOutcome>;
  readonly #id: string;
  readonly #context: ManagedTabContext;

  constructor(id: string, context: ManagedTabContext, prepared: PreparedScript, args: JobArgs) {
    this.#id = id;
    this.#context = context;
    // The tab's turn ends as soon as the script is sent, so that a long job holds up no action.
    const sent = act(context, "act_on_page", args, async (action) => {
      await approveScript(action, args.script);
      const main = await checkPageForScript(action);
      const onSend = (): unknown => context.runtime.store.jobs.transition(id, { state: "running" });
      return { action, main, execution: sendScript(action, main, prepared, scriptOptions(args), onSend) };
    });
    this.sent = sent;
    this.ended = sent
      .then(({ action, main, execution }) =>
        awaitScript(action, main, execution).catch((thrown: unknown) => Promise.reject(action.failed(thrown))),
      )
      .then(
        (result) => this.#end({ state: "completed", result: scrubResult(context, result ?? {}) }, "had_ended"),
        (thrown: unknown) => this.#fail(PillionError.from(thrown)),
      );
  }

  get session(): Session {
    return this.#context.session;
  }

  cancel(): void {
    this.#context.deadline.abort(new PillionError("CANCELLED", "The job was cancelled.", { reason: "job_cancelled" }));
  }

  #fail(error: PillionError): CancelOutcome {
    const { sessions, session, runtime } = this.#context;
    const { reason, script, thrown } = error.facts;
    // Only the daemon's own end cancels the work of a session that goes on.
    const daemonEnds = reason === "session_stopped" && sessions.all.includes(session);
    const cancelled = error.code === "CANCELLED" || error.code === "USER_ABORTED";
    const state = daemonEnds ? "interrupted" : cancelled ? "cancelled" : "failed";
    const failure = failureOf(runtime.scrubber.forStore.json(error.with(thrown ? { actual: thrown } : {}).toBody()));
    const halted = script === "stopped" || script === "may_be_running" ? script : "had_ended";
    return this.#end({ state, error: failure }, error.effect === "none" ? "prevented" : halted);
  }

  #end(change: JobChange, outcome: CancelOutcome): CancelOutcome {
    const { runtime, session, deadline } = this.#context;
    live.delete(this.#id);
    deadline.end();
    session.endWork(deadline);
    try {
      runtime.store.jobs.transition(this.#id, change);
    } catch (error) {
      runtime.log(`The end of job ${this.#id} could not be recorded: ${messageOf(error)}`);
    }
    return outcome;
  }
}

/** Returns once the script is running, or at once if it must wait for an action. A refusal is thrown. */
export async function startJob(
  context: TabContext,
  run: Run,
  prepared: PreparedScript,
  args: JobArgs,
): Promise<JobRecord> {
  const { session, sessions, client, runtime, tab } = context;
  tab.control.contexts.requireObservation(args.observation_id);
  if ([...live.values()].filter((job) => job.session === session).length >= LIMITS.jobs) {
    throw new PillionError("LIMIT_EXCEEDED", `A session may have ${LIMITS.jobs} unfinished jobs.`, {
      reason: "jobs",
      recovery: "Wait for a job to end, or cancel one.",
    });
  }

  // The person is asked within this call, which can say how they answered. The job then finds their yes.
  if (!tab.acting && (args.confirm || tab.policies.modes.restricted))
    await act(context, "act_on_page", args, (action) => approveScript(action, args.script));

  const preview = runtime.scrubber.text(previewOf(args.script));
  const { job_id } = runtime.store.jobs.create(run, { session: session.id, tab_id: tab.id, script: preview });
  const deadline = new Deadline(args.timeout_ms ?? DURATIONS.jobMs);
  const own = joinSession({ runtime, sessions, client, deadline, response: new Response(runtime) }, session);
  const queued = tab.acting;
  const job = new LiveJob(job_id, { ...own, tab }, { ...prepared, mayRunLong: true }, args);
  live.set(job_id, job);
  if (!queued) {
    const refused = job.sent.then(
      () => undefined,
      (thrown: unknown) => PillionError.from(thrown).with({ job_id }),
    );
    // A caller that gives up now leaves the job as it is.
    const refusal = await context.deadline.race(refused).catch(ignore);
    if (refusal) throw refusal;
  }
  return runtime.store.jobs.get(job_id);
}

export async function cancelJob({ job_id, state, started_at }: JobRecord): Promise<CancelOutcome> {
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
  if (ended) await deadline.race(Deadline.within(deadline.waitBudgetMs, () => ended).catch(ignore));
}
