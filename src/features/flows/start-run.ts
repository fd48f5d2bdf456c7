import { existsSync } from "node:fs";
import { extname } from "node:path";
import QuickLRU from "quick-lru";
import type { Address, CallContext } from "../../core/gate/call-context.ts";
import { passGate } from "../../core/gate/gate.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { advice, field, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { alreadyExists } from "../../store/output-file.ts";
import type { StepKind } from "../actions/index.ts";
import { fileRoots } from "../files/index.ts";
import { requireOwner } from "../runs/index.ts";
import type { Sync } from "../views/index.ts";
import { pauseTrail } from "./agent-trail.ts";
import { mayCommit } from "./commits.ts";
import { type Flow, type FlowStep, naming, sampleValues } from "./format.ts";
import { HandedBackRow } from "./handed-back.ts";
import { Journal } from "./journal.ts";
import { findFlow, flowsHome, readRows } from "./library.ts";
import { planRow } from "./plan.ts";
import type { Summary } from "./report.ts";
import { type Row, rowFromParams } from "./rows.ts";
import { FlowRun } from "./run.ts";

/** Checks a run before anything of it happens, starts it, and answers the calls that wait for it. */

export interface Input {
  flow: string;
  params?: Record<string, string | number | boolean> | undefined;
  rows?: string | undefined;
}

export interface RunArgs extends Input, Address {
  output?: string | undefined;
  overwrite?: boolean | undefined;
  again?: boolean | undefined;
  parallel?: number | undefined;
  keep_going?: boolean | undefined;
}

export interface CheckedInput {
  flow: Flow;
  rows: Row[];
  /** The flow's file, and that of the rows. */
  paths: string[];
}

export type RunReply = Summary & {
  job_id: string;
  state: "running" | "completed" | "stopped";
  next?: string;
  remaining?: FlowStep[];
  sync?: Partial<Sync>;
};

const PROGRESS_EVERY_MS = 200;
const LAST_WORD_MS = 800;
const AWAITS_APPROVAL = "waiting for approval in Pillion's toolbar popup";

const recent = new QuickLRU<string, FlowRun>({ maxSize: 32 });
/** The unfinished run of each journal. Two at once could both take the same row. */
const running = new Map<string, FlowRun>();

export async function readInput(call: CallContext, input: Input, example = false): Promise<CheckedInput> {
  if (input.rows !== undefined && input.params) throw invalid("params", "Give params or rows, not both.");
  const { flow, path } = await findFlow(call, input.flow);
  if (input.rows === undefined) {
    const row = rowFromParams(
      { ...(example && { ...sampleValues(flow), ...flow.example }), ...input.params },
      flow.params,
    );
    return { flow, rows: [row], paths: [path] };
  }
  const file = await readRows(call, input.rows, flow);
  return { flow, rows: file.rows, paths: [path, file.path] };
}

/** Finds every mistake that can be found without a browser, in the flow first and then in each row. */
export async function checkRun(call: CallContext, args: RunArgs, kinds: readonly StepKind[]): Promise<CheckedInput> {
  const checked = await readInput(call, args);
  const { flow, rows, paths } = checked;
  naming(paths[0] ?? "", () => planRow(flow, sampleValues(flow), kinds, call));
  const roots = fileRoots(call);
  for (const { number, values } of rows) {
    const plan = (): ReturnType<typeof planRow> => planRow(flow, values, kinds, call);
    const steps = args.rows === undefined ? plan() : naming(`Row ${number}`, plan);
    // A file that an earlier step downloads is not there yet.
    const firstDownload = steps.findIndex(({ source }) => source.action === "download");
    const uploads = steps
      .slice(0, firstDownload < 0 ? undefined : firstDownload)
      .flatMap(({ source }) => source.files ?? []);
    for (const file of uploads) await roots.source(String(file), "files");
  }
  return checked;
}

export async function startRun(
  call: CallContext,
  args: RunArgs,
  { flow, rows, paths }: CheckedInput,
  kinds: readonly StepKind[],
): Promise<FlowRun> {
  const output = args.output === undefined ? undefined : await checkOutput(call, args.output, paths);
  return passGate(call, "find_tabs", args, async (context) => {
    if (context.session.policy === "strict")
      throw invalid(
        "session",
        "A flow needs a session with the target policy, as under strict each action needs a sync.",
      );
    await HandedBackRow.forget(context.session);
    const journal = new Journal(flowsHome(call), flow);
    const other = running.get(journal.path) ?? [...running.values()].find(({ session }) => session === context.session);
    if (other) {
      throw invalid("flow", "This flow, or another in this session, is running already.").with({
        job_id: other.id,
        recovery: advice`Wait for it with ${tool("browser_flow", "wait")}.`,
      });
    }
    if (output?.exists && !args.overwrite && !journal.wrote(output.path)) throw alreadyExists(output.path);
    const identities = journal.identify(rows);
    warnOfRisks(call, flow, journal, identities.filter(({ row }) => !row.endsWith("-1")).length);
    // A single run of a flow that only reads has nothing to protect, unless the last one ended in doubt.
    const onlyReads = args.rows === undefined && !flow.steps.some(savesSomething);
    for (const identity of identities)
      if (args.again || (onlyReads && journal.latest(identity).state === "done")) journal.mark(identity, "open");
    if (output) journal.noteOutput(output.path);
    const options = { output: output?.path, parallel: args.parallel ?? 1, keepGoing: args.keep_going ?? false };
    const run = new FlowRun(context, { flow, rows, journal, identities, kinds, ...options });
    recent.set(run.id, run);
    running.set(journal.path, run);
    pauseTrail(context.session, true);
    void run.ended.finally(() => {
      running.delete(journal.path);
      pauseTrail(context.session, false);
    });
    return run;
  });
}

function savesSomething(step: FlowStep): boolean {
  return step.commit ?? (mayCommit(step) && step.action !== "download");
}

async function checkOutput(
  call: CallContext,
  given: string,
  inputs: string[],
): Promise<{ path: string; exists: boolean }> {
  if (!/^\.(?:csv|json)$/i.test(extname(given)))
    throw invalid("output", "The report is written to a .csv or a .json file.");
  const { path } = await fileRoots(call).output(given, true);
  if (inputs.includes(path)) throw invalid("output", "output must not be the flow's file or that of its rows.");
  return { path, exists: existsSync(path) };
}

function warnOfRisks({ response }: CallContext, { steps }: Flow, journal: Journal, repeated: number): void {
  const lastCommit = steps.findLastIndex(savesSomething);
  if (lastCommit >= 0 && !steps.slice(lastCommit).some(({ action }) => action === "wait"))
    response.warn(`No wait follows steps[${lastCommit}], so done means only that neither page nor server objected.`);
  if (repeated > 0)
    response.warn(`${repeated} rows have the same values as an earlier row. Each counts as a row of its own.`);
  if (journal.damaged > 0) response.warn(`${journal.damaged} lines of ${journal.path} could not be read.`);
}

export function findRun(call: CallContext, args: Address & { job_id: string }): FlowRun {
  const run = [...running.values()].find(({ id }) => id === args.job_id) ?? recent.get(args.job_id);
  const job = call.runtime.store.jobs.get(args.job_id);
  const { state } = job;
  requireOwner(call, args, job, "job_id");
  if (run) return run;
  throw new PillionError("NOT_FOUND", `This daemon is not running that flow; its job is ${state}.`, {
    reason: state === "interrupted" ? "interrupted" : "job_id",
    recovery: "Run the flow again. It skips the rows that are done, and reports those that are unknown.",
  });
}

/** Waits as long as the call may, and says how the run stands. One that has ended with rows left over is a failure. */
export async function awaitRun(call: CallContext, run: FlowRun, waits = true): Promise<RunReply> {
  const { response } = call;
  if (waits) {
    await reportProgress(call, run).catch(async (error: unknown) => {
      // Stop ends this call and the run together, and the reply should still say what became of the rows.
      await Deadline.within(LAST_WORD_MS, () => run.ended).catch(() => Promise.reject(error));
    });
  }
  const reply = { job_id: run.id, ...run.summary };
  if (!run.isOver)
    return {
      ...reply,
      state: "running",
      next: response.word(
        advice`${run.awaitsApproval ? `It is ${AWAITS_APPROVAL}. ` : ""}Call ${tool("browser_flow", "wait")} with this ${field("job_id")}.`,
      ),
    };
  if (reply.done_earlier)
    response.warn(
      advice`${reply.done_earlier} rows were done by an earlier run, and skipped; ${field("again", true)} repeats them.`,
    );
  const { failure, stop } = run;
  if (!failure) return { ...reply, state: "completed" };
  // The run's further sessions have ended, and their contexts with them.
  const sync = stop?.session === run.session ? stop.sync : stop?.sync && { view: stop.sync.view };
  response.partialData = { ...reply, state: "stopped", ...(stop && { remaining: stop.remaining, sync }) };
  throw failure;
}

async function reportProgress({ deadline, client }: CallContext, run: FlowRun): Promise<void> {
  for (let reported = ""; !run.isOver && deadline.waitBudgetMs > 1; ) {
    const { rows: total, pending = 0 } = run.summary;
    const done = total - pending;
    const message = `${done} of ${total} rows${run.awaitsApproval ? `, ${AWAITS_APPROVAL}` : ""}`;
    if (message !== reported) client.progress({ message, done, total });
    reported = message;
    await run.notifier.waitFor(() => run.isOver, deadline, Math.min(PROGRESS_EVERY_MS, deadline.waitBudgetMs));
  }
}
