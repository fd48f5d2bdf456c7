import { documentChanged, isDocumentChange } from "../../browser/page/document.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { trace } from "../../primitives/trace.ts";
import { advice, field } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { debuggerRefused } from "../../protocol/fallback.ts";
import { isWords } from "../../protocol/words.ts";
import { observeNetwork } from "../logs/index.ts";
import type { ActionEffects } from "./action-watcher.ts";
import { ActionWatcher } from "./action-watcher.ts";
import { beginStep } from "./record-step.ts";
import { describeRequest, notAccepted, Writes } from "./writes.ts";

/** Runs steps in order, across the pages that they lead to. An action that stands alone is a batch of one. */

export interface PreparedStep {
  action: string;
  /** The step's fields, as they were given. */
  args: Record<string, unknown>;
  /** Those of a step that only reads, which are for the record alone. */
  readArgs?: Record<string, unknown>;
  checksPage: boolean;
  /** It does not rest on what the agent has seen of the page. */
  needsNoView?: true;
  run(action: ActionContext, watcher: ActionWatcher, isLast: boolean): Promise<StepReport>;
}

export interface StepReport {
  node?: { ref: string; role: string; name: string } | undefined;
  /** Whether a navigation that follows can be the step's doing. That after a hover or a read cannot. */
  mayNavigate: boolean;
  data: object;
  /** `data` is what the agent wants of the page. After the last step, a view would only repeat it. */
  isAnswer?: boolean | undefined;
  /** From a step that has reported its own effects, with a sync of the page that it went to. */
  effects?: ActionEffects;
}

export interface StepOutcome {
  action: string;
  /** Left out where the step was done. `unknown` means that its input was sent, and its effect is not known. */
  status?: "failed" | "unknown" | "skipped";
  ref?: string;
  role?: string;
  name?: string;
  /** What the field holds, where the page rewrote the value. */
  reformatted?: string;
  /** The node was as asked already, and nothing was sent. */
  unchanged?: true;
  /** The control takes no real input, so its value was set and untrusted events were sent. */
  trusted?: false;
  /** Of a `read`. */
  view?: string;
  /** The messages on the page that this step led to. Those of the last page are in its sync. */
  alerts?: string;
  /** The writes of this step that failed, or that the server answered with an error. */
  rejected?: string[];
}

export type BatchResult = ActionEffects & { steps: StepOutcome[] };

interface BatchArgs {
  view?: boolean | undefined;
  network_observation?: boolean | undefined;
}

interface BatchOptions {
  /** The call is one action, and not a list of steps. */
  alone?: boolean;
  /** The agent has no view of the first page, so the reply ends with a sync in any case. */
  alwaysSync?: boolean;
}

/** A step is begun only with this much time left, and half as much again as the slowest so far took. */
const LEAST_STEP_MS = 300;

export function accessFor(steps: PreparedStep[]): "navigate" | "act_on_node" | "act_on_page" {
  if (steps[0]?.action === "goto") return "navigate";
  return steps.some(({ checksPage }) => checksPage) ? "act_on_page" : "act_on_node";
}

export function requireOneSync(steps: PreparedStep[], strict: boolean): void {
  if (!steps.slice(1).some(({ checksPage, needsNoView }) => checksPage || (strict && !needsNoView))) return;
  throw invalid(
    "steps",
    "These steps would need a second sync: under strict each action does, and so does a later step without a target.",
  );
}

export function runSteps(
  action: ActionContext,
  steps: PreparedStep[],
  { view, network_observation }: BatchArgs,
  options: BatchOptions = {},
): Promise<BatchResult> {
  requireOneSync(steps, action.strict);
  return observeNetwork(action, network_observation, () => new Batch(action, steps, view, options).run());
}

class Batch {
  readonly #action: ActionContext;
  readonly #steps: PreparedStep[];
  readonly #view: boolean | undefined;
  readonly #options: BatchOptions;
  readonly #outcomes: StepOutcome[] = [];
  /** Each document has a watcher of its own. */
  #watcher: ActionWatcher;
  /** A step has led to another page, which the agent has not seen. */
  #crossedPages = false;
  /** Whether a navigation at this moment would be the last step's doing. */
  #expectsNavigation = false;
  /** Values have been entered that no later step has sent. */
  #hasEntries = false;
  #wroteInDocument = false;
  #lastAlerts: string[] = [];
  #slowestMs = 0;
  #endsWithAnswer = false;
  /** The step after those in `#outcomes` has begun. */
  #inStep = false;

  constructor(action: ActionContext, steps: PreparedStep[], view: boolean | undefined, options: BatchOptions) {
    this.#action = action;
    this.#steps = steps;
    this.#view = view;
    this.#options = options;
    this.#watcher = new ActionWatcher(action);
  }

  async run(): Promise<BatchResult> {
    try {
      for (const step of this.#steps) {
        if (this.#outcomes.length > 0) await this.#prepareFor(step);
        await this.#runAndSettle(step);
      }
    } catch (thrown) {
      throw await (this.#options.alone ? this.#failed(thrown) : this.#stopped(thrown));
    }
    const view = this.#view ?? (this.#endsWithAnswer ? false : undefined);
    const effects = await this.#report(view);
    this.#action.consent.warnOfWrites();
    return { steps: this.#outcomes, ...effects };
  }

  async #prepareFor(step: PreparedStep): Promise<void> {
    const { page, deadline } = this.#action;
    if (page.navigation.isUnderWay() && !page.blocker) await this.#watcher.settle();
    if (deadline.waitBudgetMs < LEAST_STEP_MS + 1.5 * this.#slowestMs)
      throw this.#outOfTime("The call's time limit is near, so the batch has stopped between two steps.");
    if (this.#watcher.navigated) await this.#enterNewPage(step);
    if (this.#crossedPages && !worksUnseen(step)) throw needsWords();
  }

  async #enterNewPage(next: PreparedStep): Promise<void> {
    this.#action.requireUntouched();
    if (!this.#expectsNavigation && next.action !== "goto") throw documentChanged();
    if (!worksUnseen(next)) throw needsWords();
    this.#continueFrom(await this.#watcher.report({ view: false }));
  }

  /** Takes the context of the page that the last step has led to. What else that step brought about joins its outcome. */
  #continueFrom({ sync, changes: _changes, ...effects }: ActionEffects): void {
    const action = this.#action;
    Object.assign(this.#outcomes.at(-1) ?? {}, effects);
    const isLast = this.#outcomes.length === this.#steps.length;
    if (!isLast) this.#passOnAlerts(sync?.alerts);
    // The agent never gets this sync, so the next one must tell it what the person has done.
    for (const entry of sync?.activity ?? []) action.tab.control.activity.add(entry);
    this.#crossedPages = true;
    this.#watcher = new ActionWatcher(action);
    this.#hasEntries = this.#wroteInDocument = false;
    if (isLast) return;
    this.#action.requireUntouched();
    if (!sync?.context_id) throw action.page.blocker ?? documentChanged();
    action.continueWith(sync.context_id);
  }

  /** A site may turn a form down on a page that the agent never sees. A notice that stands on every page is no news. */
  #passOnAlerts(alerts = ""): void {
    // The page's refs will be gone before the agent can use them. A link's words may be the message itself.
    const words = alerts
      .replace(/^\[@e\d+ button [^\]]*\]$/gm, "")
      .replace(/\[@e\d+ (?:link ([^\]]*)\])?/g, (_mark, link?: string) => link ?? "[");
    const lines = words.split("\n").filter(Boolean);
    const news = lines.filter((line) => !this.#lastAlerts.includes(line));
    const outcome = this.#outcomes.at(-1);
    this.#lastAlerts = lines;
    if (outcome && news.length > 0) outcome.alerts = news.join("\n");
  }

  async #runAndSettle(step: PreparedStep): Promise<void> {
    const action = this.#action;
    const enters = step.args.value !== undefined || step.args.secret !== undefined;
    // The time that the person takes to answer says nothing about how long the next step will take.
    const now = (): number => performance.now() - action.consent.waitedMs;
    const began = now();
    action.consent.beginStep(step.args);
    this.#watcher.beginStep();
    const writes = new Writes(action.page.requests, this.#hasEntries && !enters);
    const record = this.#options.alone ? undefined : beginStep(action, step.action, step.readArgs ?? step.args);
    try {
      this.#inStep = true;
      action.session.emit("stepBegan", action.tab, step.action, step.args);
      const { node, mayNavigate, data, isAnswer = false, effects } = await this.#runStep(step);
      this.#inStep = false;
      this.#endsWithAnswer = isAnswer;
      const named = this.#options.alone || action.response.full;
      const outcome: StepOutcome = { action: step.action, ...(named && node), ...data };
      this.#outcomes.push(outcome);
      if (effects) this.#continueFrom(effects);
      await this.#watcher.settle();
      // A page may save, or fill the next list, from a timer, which the next step must not outrun.
      if (mayNavigate && (!enters || step.action === "select")) await this.#watcher.awaitLateWork();
      if (await action.consent.settleWrites()) await this.#watcher.settle();
      if (step.action !== "wait") this.#slowestMs = Math.max(this.#slowestMs, now() - began);
      if (!this.#options.alone) await this.#waitFor(writes);
      this.#noteWrites(writes, outcome);
      this.#requireSubmitted(writes);
      if (this.#hasEntries && /^(?:click|press)$/.test(step.action)) this.#requireVisibleWrites();
      // A page that leaves some time after it has saved may do so in the middle of the next entry, which is then lost.
      this.#expectsNavigation = mayNavigate && !(enters && this.#wroteInDocument);
      this.#wroteInDocument ||= !enters && writes.all.length > 0;
      this.#hasEntries = enters || (this.#hasEntries && writes.all.length === 0);
    } catch (thrown) {
      if (this.#inStep) record?.failed(thrown);
      throw thrown;
    } finally {
      writes.dispose();
      if (!this.#inStep) record?.done(this.#outcomes.at(-1) ?? {});
      if (!this.#inStep) action.session.emit("stepDone");
    }
  }

  /** A page may leave a while after the click that told it to. A step that has sent nothing yet then begins again. */
  async #runStep(step: PreparedStep): Promise<StepReport> {
    const action = this.#action;
    const hasSentNothing = action.watchForEffect();
    trace("call", () => `step ${step.action}`);
    for (;;) {
      try {
        action.checkAccess();
        return await step.run(action, this.#watcher, step === this.#steps.at(-1));
      } catch (thrown) {
        const mayBeginAgain = this.#outcomes.length > 0 && hasSentNothing();
        if (!(mayBeginAgain && isDocumentChange(thrown) && this.#watcher.navigated)) throw thrown;
        await this.#watcher.settle();
        await this.#enterNewPage(step);
      }
    }
  }

  async #waitFor(writes: Writes): Promise<void> {
    const action = this.#action;
    const { page } = action;
    const interrupted = (): unknown => page.blocker || action.touched;
    while (writes.unanswered.length > 0 && !interrupted()) {
      const answered = action.waitUpTo(Number.POSITIVE_INFINITY, () => writes.unanswered.length === 0 || interrupted());
      if (!(await action.waitingFor("the server", answered))) return;
      // The page handles the answer next, and may then clear its form, send more or leave.
      if (!this.#watcher.navigated && !interrupted()) await this.#watcher.collectChanges();
      await this.#watcher.settle();
    }
  }

  #noteWrites({ rejected, unanswered }: Writes, outcome: StepOutcome): void {
    const { page, response, deadline } = this.#action;
    if (rejected.length > 0) outcome.rejected = rejected.slice(0, 3).map(describeRequest);
    const [pending] = unanswered;
    if (!pending || page.blocker) return;
    if (this.#outcomes.length < this.#steps.length && deadline.waitBudgetMs < LEAST_STEP_MS) {
      throw this.#outOfTime(`The server has not answered what steps[${this.#outcomes.length - 1}] sent.`).with({
        unanswered: describeRequest(pending),
        recovery: advice`Do not repeat that step. Wait until the page shows its result, then send the ${field("steps")} from steps[${this.#outcomes.length}] on.`,
      });
    }
    response.warn("The server has not answered yet:", describeRequest(pending));
  }

  /** The steps that follow count on the values having been saved, and would meet a form that still holds them. */
  #requireSubmitted(writes: Writes): void {
    const failed = this.#outcomes.length < this.#steps.length && writes.failedSubmission(this.#action.page);
    if (!failed) return;
    throw notAccepted(failed).with({
      recovery: advice`steps[${this.#outcomes.length - 1}] reached the page, and what it sent failed. See what the page says, mend that, and then go on from steps[${this.#outcomes.length}].`,
    });
  }

  /** Without the debugger no request is seen, so only a new page or a `wait` step shows that the server has answered. */
  #requireVisibleWrites(): void {
    const next = this.#steps[this.#outcomes.length];
    if (!this.#action.page.fallback.active || this.#watcher.navigated || !next || /^(?:wait|read)$/.test(next.action))
      return;
    throw debuggerRefused().with({
      recovery: advice`The page's requests cannot be seen, so put a wait for its answer before steps[${this.#outcomes.length}], and go on from there.`,
    });
  }

  #outOfTime(message: string): PillionError {
    return new PillionError("TIMEOUT", message, {
      reason: "timeout_ms",
      recovery: advice`Send the ${field("steps")} from steps[${this.#outcomes.length}] on in a new call; those before it are done.`,
    });
  }

  async #report(view: boolean | undefined): Promise<ActionEffects> {
    const alwaysSync =
      this.#options.alwaysSync ||
      this.#crossedPages ||
      this.#outcomes.at(-1)?.action === "export_rows" ||
      this.#steps[this.#outcomes.length]?.action === "goto";
    return this.#watcher.report({ view, alwaysSync });
  }

  async #failed(thrown: unknown): Promise<unknown> {
    if (!(thrown instanceof PillionError)) return thrown;
    this.#action.response.partialData ??= await this.#watcher.reportFailure(this.#action.failed(thrown));
    return thrown;
  }

  /** The error, with the account of what was done, what is unknown and what was not run. */
  async #stopped(thrown: unknown): Promise<PillionError> {
    const action = this.#action;
    const error = action.failed(thrown);
    const done = this.#outcomes;
    const hasNews =
      (done.length > 0 || this.#options.alwaysSync) && error.effect !== "unknown" && !action.deadline.signal.aborted;
    const status = !this.#inStep ? "skipped" : error.effect === "unknown" ? "unknown" : "failed";
    const rest = this.#steps
      .slice(done.length)
      .map((step, index) => ({ action: step.action, status: index === 0 ? status : "skipped" }));
    const effects = await (hasNews ? this.#report(this.#view) : this.#watcher.reportFailure(error));
    if (done.length > 0)
      action.response.warn(`The steps before steps[${done.length}] are done: do not send them again.`);
    action.response.partialData = { steps: [...done, ...rest], ...effects };
    return error.with({
      step: done.length,
      ...(done.length > 0 && error.effect === "none" && { effect_state: "committed" }),
    });
  }
}

/** Whether a step can mean anything on a page of which the agent has no view. */
function worksUnseen({ needsNoView, args }: PreparedStep): boolean {
  const targets = [args.target, args.to, args.next].filter((each) => typeof each === "string");
  return needsNoView ?? (args.capture_id === undefined && targets.every(isWords));
}

function needsWords(): PillionError {
  return documentChanged().with({
    recovery: advice`Go on from this reply's sync. After a navigation, a step needs a target in words, such as button "Save".`,
  });
}
