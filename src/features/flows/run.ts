import type { FlowApproval } from "../../core/control/approvals.ts";
import type { CallContext, SessionContext } from "../../core/gate/call-context.ts";
import type { Session } from "../../core/sessions/session.ts";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { messageOf, PillionError } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { failureOf } from "../../store/runs/events.ts";
import type { StepKind } from "../actions/index.ts";
import { type CancelOutcome, trackJob } from "../scripts/index.ts";
import { flowApproval } from "./approval.ts";
import type { Flow } from "./format.ts";
import { HandedBackRow } from "./handed-back.ts";
import type { Journal, RowIdentity } from "./journal.ts";
import { type PlannedStep, planRow } from "./plan.ts";
import { type RowReport, type Summary, summarize, writeReport } from "./report.ts";
import type { Row } from "./rows.ts";
import { type RowFailure, Worker } from "./worker.ts";

/** With `keep_going`, this many failures in a row mean that the flow is at fault, and not the rows. */
const MAX_FAILURES_IN_A_ROW = 3;

export interface RunRequest {
  flow: Flow;
  rows: Row[];
  journal: Journal;
  identities: RowIdentity[];
  kinds: readonly StepKind[];
  output: string | undefined;
  parallel: number;
  keepGoing: boolean;
}

export interface Stop extends RowFailure {
  row: number;
  session: Session;
}

type Task = RowReport & { identity: RowIdentity };

/** One run of a flow over its rows. It is a job, and outlives the call that starts it. */
export class FlowRun {
  readonly id: string;
  readonly session: Session;
  readonly notifier = new ChangeNotifier();
  readonly ended: Promise<CancelOutcome>;
  isOver = false;
  /** The row that ended the run, with the page as it left it. */
  stop: Stop | undefined;
  /** What ended the run between two rows. */
  error: PillionError | undefined;
  readonly #request: RunRequest;
  readonly #call: CallContext;
  readonly #approval: FlowApproval;
  readonly #tasks: Task[];
  readonly #queue: Task[];
  readonly #workers: Worker[];
  #failuresInARow = 0;
  #reportPath: string | undefined;

  constructor(context: SessionContext, request: RunRequest) {
    const { session, runtime, client } = context;
    const { flow, rows, identities, journal } = request;
    this.session = session;
    this.#request = request;
    this.#tasks = rows.map((row, index) => taskFor(row, identities[index] as RowIdentity, journal));
    this.#queue = this.#tasks.filter(({ state }) => state === "pending");
    this.#approval = flowApproval(flow, this.#queue);
    this.#call = { ...context, client: { ...client, flow: this.#approval, progress: () => undefined } };
    const { jobs } = runtime.store;
    this.id = jobs.create(session.run, { session: session.id, script: `flow ${flow.name}` }).job_id;
    jobs.transition(this.id, { state: "running" });
    this.#workers = [new Worker(this.#call, session)];
    this.ended = this.#run();
    trackJob(this.id, this);
  }

  /** Marks the run's further sessions, which the caller's own calls must not take for theirs. */
  get #starter(): string {
    return `${this.session.starter} (flow in ${this.session.id})`;
  }

  get awaitsApproval(): boolean {
    return this.#call.runtime.approvals.pending.some(({ flow }) => flow === this.#approval);
  }

  get summary(): Summary {
    return summarize(this.#tasks, this.#reportPath);
  }

  /** Why not every row is done, if one is not. */
  get failure(): PillionError | undefined {
    const { done, rows, unknown = 0 } = this.summary;
    if (done === rows && !this.error) return undefined;
    const incomplete = new PillionError("ACTION_FAILED", `${rows - done} of ${rows} rows are not done.`, {
      reason: "rows_not_done",
      recovery: "Correct the rows that failed and run the flow again; those that are done are skipped.",
    });
    const sentAny = this.#tasks.some(({ state, earlier }) => state === "done" && !earlier);
    const effect_state = (this.stop ? this.stop.mayBeSaved : unknown > 0) ? "unknown" : sentAny ? "committed" : "none";
    if (!this.stop) return (this.error ?? incomplete).with({ effect_state });
    const { error, row, step } = this.stop;
    const recovery = "Mend the flow or the row and run it again; rows that are done are skipped.";
    return error.with({
      row,
      step,
      effect_state,
      ...(!/^(?:USER_ABORTED|FORBIDDEN)$/.test(error.code) && { recovery }),
    });
  }

  cancel(): void {
    this.#end(new PillionError("CANCELLED", "The run was cancelled.", { reason: "job_cancelled" }));
  }

  #end(error: PillionError): void {
    this.error ??= error;
    for (const worker of this.#workers) worker.cancel(error);
    this.#approval.endedBy ??= error;
    this.#withdrawCards();
  }

  #withdrawCards(): void {
    this.#call.runtime.approvals.withdraw(({ flow, kind }) => flow === this.#approval && kind === "action");
  }

  async #run(): Promise<CancelOutcome> {
    const { sessions } = this.#call;
    const stopFurtherSessions = (): Promise<unknown> =>
      Promise.allSettled(
        sessions.all.filter(({ starter }) => starter === this.#starter).map((each) => sessions.stop(each)),
      );
    // A run that a kill cut off has left its own.
    await stopFurtherSessions();
    const count = Math.min(this.#request.parallel, this.#queue.length);
    const working = Array.from({ length: count }, async (_unused, index) =>
      this.#work(this.#workers[index] ?? (await this.#addWorker(index))),
    );
    await Promise.all(working.map((work) => work.catch((thrown: unknown) => this.#end(PillionError.from(thrown)))));
    await stopFurtherSessions();
    this.#withdrawCards();
    await this.#record();
    for (const worker of this.#workers) worker.end();
    this.isOver = true;
    this.notifier.notify();
    return this.error?.code === "CANCELLED" ? "stopped" : "had_ended";
  }

  /** On an endpoint, each session has a connection of its own, for which the endpoint may hand out another browser. */
  async #addWorker(index: number): Promise<Worker> {
    const { sessions } = this.#call;
    const { browser, workspace, taskId: task } = this.session;
    const own = browser.mode === "cdp" ? { ...browser, connection: index } : browser;
    const request = {
      browser: own,
      starter: this.#starter,
      agent: this.#call.client.name,
      policy: "target",
      workspace,
      task,
      helps: this.session,
    } as const;
    const session = await Deadline.within(DEFAULTS.timeoutMs, (deadline) => sessions.start(request, deadline));
    const worker = new Worker(this.#call, session);
    this.#workers.push(worker);
    return worker;
  }

  async #work(worker: Worker): Promise<void> {
    const { flow, kinds, journal } = this.#request;
    while (!this.stop && !this.error) {
      const task = this.#queue.shift();
      if (!task) return;
      const steps = planRow(flow, task.values, kinds, this.#call);
      const { read, failure } = await worker.runRow(steps, (state) => {
        journal.mark(task.identity, state);
      });
      task.read = read;
      if (failure) await this.#noteFailure(task, failure, worker);
      else {
        task.state = "done";
        this.#failuresInARow = 0;
        journal.mark(task.identity, "done", read);
      }
      if (failure) this.#handBack(task, steps, worker);
      const error = failure && failureOf(failure.error.toBody());
      worker.session.record({
        type: "call",
        tool: "browser_flow",
        action: `row ${task.number}`,
        error,
        duration_ms: 0,
      });
      this.notifier.notify();
      // Stop in any of the run's tabs ends all of it.
      for (const { endedBy } of this.#workers) if (endedBy) this.#end(endedBy);
    }
  }

  async #noteFailure(task: Task, failure: RowFailure, worker: Worker): Promise<void> {
    const { error, mayBeSaved, wasInterrupted, step } = failure;
    task.state = mayBeSaved ? "unknown" : worker.endedBy ? "pending" : "failed";
    task.note = `steps[${step}]: ${error.code}: ${error.message}`;
    if (wasInterrupted || worker.endedBy) return;
    const isRefused = /^(?:person_declined|site_read_only|approval_unavailable)$/.test(error.facts.reason ?? "");
    const mayBeTheRow = error.code !== "TAB_LOST" && !isRefused && ++this.#failuresInARow < MAX_FAILURES_IN_A_ROW;
    if (this.#request.keepGoing && mayBeTheRow) await worker.leaveTab();
    else this.stop ??= { ...failure, row: task.number, session: worker.session };
  }

  #handBack(task: Task, planned: PlannedStep[], { session }: Worker): void {
    if (this.stop?.row !== task.number || session !== this.session) return;
    const mark = (state: "sending" | "done"): void => this.#request.journal.mark(task.identity, state);
    HandedBackRow.follow(this.#call, session, {
      steps: planned.map(({ source }) => source),
      stoppedAt: this.stop.step,
      mark,
    });
  }

  async #record(): Promise<void> {
    const { runtime, sessions } = this.#call;
    const { output, flow } = this.#request;
    if (output !== undefined) {
      this.#reportPath = await writeReport(this.#call, output, flow, this.#tasks).catch((thrown: unknown) => {
        this.error ??= PillionError.from(thrown);
        return ignore(thrown);
      });
    }
    const { failure } = this;
    const daemonEnds = failure?.facts.reason === "session_stopped" && sessions.all.includes(this.session);
    const isCancelled = failure?.code === "CANCELLED" || failure?.code === "USER_ABORTED";
    const state = daemonEnds ? "interrupted" : isCancelled ? "cancelled" : "failed";
    const error = failure && failureOf(runtime.scrubber.json(failure.toBody()));
    try {
      const result = runtime.scrubber.json(this.summary);
      runtime.store.jobs.transition(this.id, error ? { state, error } : { state: "completed", result });
    } catch (thrown) {
      runtime.log(`The end of job ${this.id} could not be recorded: ${messageOf(thrown)}`);
    }
  }
}

function taskFor(row: Row, identity: RowIdentity, journal: Journal): Task {
  const { state, read = [] } = journal.latest(identity);
  if (state === "open") return { ...row, identity, state: "pending", read };
  if (state === "done") return { ...row, identity, state, read, earlier: true };
  return { ...row, identity, state: "unknown", read, earlier: true, note: "An earlier run may have saved it." };
}
