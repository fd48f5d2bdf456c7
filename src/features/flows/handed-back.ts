import type { PageDocument } from "../../browser/page/document.ts";
import { isWrite, type TrackedRequest } from "../../browser/page/requests.ts";
import type { CallContext } from "../../core/gate/call-context.ts";
import { passGate } from "../../core/gate/gate.ts";
import type { ArgsOf, Fields, Tool } from "../../core/gate/operation.ts";
import { parseVariant } from "../../core/gate/parse.ts";
import { Response } from "../../core/gate/response.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline, timedOut } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { KernelSignal } from "../../protocol/kernel.ts";
import { isRejected } from "../actions/index.ts";
import { waitTool } from "../waits/index.ts";
import { canCommit, isEntry, isPersonsInput, mayCommit } from "./commits.ts";
import type { FlowStep } from "./format.ts";
import { WAIT_MS } from "./plan.ts";
import { eventsOf } from "./session-events.ts";

export interface StoppedRow {
  /** All its steps, with its values filled in, and the index of the one that failed. */
  steps: FlowStep[];
  stoppedAt: number;
  mark(state: "sending" | "done"): void;
}

const LAST_LOOK_MS = 2_000;

const bySession = new WeakMap<Session, HandedBackRow>();

/**
 * A row that a run has stopped at is left on the page, where the agent or the person may finish it by hand. The next run
 * must not send it again. So the row is marked as soon as either may have sent it, and is done if its waits then hold.
 */
export class HandedBackRow {
  readonly #call: CallContext;
  readonly #session: Session;
  readonly #row: StoppedRow;
  /** Whether what is sent now could be the row. Signing in again, before any of its values are entered, is not. */
  #isOnThePage: boolean;
  #confirming: Deadline | undefined;
  #confirmed: Promise<unknown> = Promise.resolve();
  #commits = false;
  /** The writes since the agent's last step that could have sent the row. */
  #writes: TrackedRequest[] = [];

  /** Stops following the session's row, since another run begins. A commit that has just been made is still confirmed. */
  static async forget(session: Session): Promise<void> {
    const row = bySession.get(session);
    if (!row) return;
    await Deadline.within(LAST_LOOK_MS, () => row.#confirmed).catch(ignore);
    row.end();
  }

  static follow(call: CallContext, session: Session, row: StoppedRow): void {
    bySession.set(session, new HandedBackRow(call, session, row));
  }

  private constructor(call: CallContext, session: Session, row: StoppedRow) {
    this.#call = call;
    this.#session = session;
    this.#row = row;
    this.#isOnThePage = row.steps.slice(0, row.stoppedAt).some(isEntry) || !row.steps.some(isEntry);
    session.on("stepBegan", this.#onStep, this).on("stepDone", this.#onStepDone, this);
    eventsOf(session)
      .on("signal", this.#onSignal, this)
      .on("navigating", this.#onNavigation, this)
      .on("requested", this.#onRequest, this);
  }

  end(): void {
    bySession.delete(this.#session);
    this.#session.off("stepBegan", this.#onStep, this).off("stepDone", this.#onStepDone, this);
    eventsOf(this.#session)
      .off("signal", this.#onSignal, this)
      .off("navigating", this.#onNavigation, this)
      .off("requested", this.#onRequest, this);
    this.#confirming?.abort(timedOut(0));
  }

  #onStep(_tab: ManagedTab, action: string, args: Record<string, unknown>): void {
    const step = { ...args, action };
    const isRowsValue = (each: FlowStep): boolean => isEntry(each) && each.value !== "" && each.value === args.value;
    this.#isOnThePage ||= isEntry(step) && args.value !== undefined && this.#row.steps.some(isRowsValue);
    this.#commits = this.#isOnThePage && canCommit(step);
    if (!this.#commits) return;
    this.#row.mark("sending");
    this.#writes = [];
  }

  #onRequest(_tab: ManagedTab, request: TrackedRequest): void {
    if (isWrite(request)) this.#writes.push(request);
  }

  #onStepDone(): void {
    if (this.#commits) this.#confirm();
  }

  #onSignal(_tab: ManagedTab, document: PageDocument, signal: KernelSignal): void {
    if (this.#isOnThePage && isPersonsInput(signal)) this.#row.mark("sending");
    else if (signal.type === "intervention" && /^(?:edit|paste)$/.test(signal.kind)) void this.#onEdit(document);
  }

  /** What the person types is not known, so anything but signing in may be the row. */
  async #onEdit(document: PageDocument): Promise<void> {
    await Deadline.within(LAST_LOOK_MS, async (deadline) => {
      if (!(await document.call("isSigningIn", undefined, deadline))) this.#row.mark("sending");
    }).catch(ignore);
  }

  /** The form is gone, until the row's values are entered again. */
  #onNavigation(): void {
    this.#isOnThePage = !this.#row.steps.some(isEntry);
    this.#confirming?.abort(timedOut(0));
  }

  #confirm(): void {
    const { steps, mark } = this.#row;
    const after = steps.slice(steps.findLastIndex(mayCommit) + 1);
    const waits = after.filter(({ action }) => action === "wait");
    // That something has gone proves nothing here, as any link would see to that.
    if (waits.every(({ gone }) => gone) || after.some(({ action }) => action !== "wait" && action !== "read")) return;
    this.#confirming?.abort(timedOut(0));
    const deadline = new Deadline(WAIT_MS);
    this.#confirming = deadline;
    this.#confirmed = this.#waitFor(waits, deadline)
      .then(() => {
        deadline.signal.throwIfAborted();
        // The page behind Cancel may have the same words.
        if (this.#writes.length === 0 || this.#writes.some(isRejected)) return;
        mark("done");
        this.end();
      })
      .catch(ignore)
      .finally(() => {
        deadline.end();
        this.#session.endWork(deadline);
      });
  }

  async #waitFor(waits: FlowStep[], deadline: Deadline): Promise<void> {
    const call = { ...this.#call, deadline, response: new Response(this.#call.runtime) };
    const tool: Tool = waitTool;
    for (const { action: _action, commit: _commit, ...fields } of waits) {
      const { operation, args } = parseVariant(tool, fields);
      const prepared = operation.prepare ? await operation.prepare(args as ArgsOf<Fields>, call) : args;
      const access = typeof operation.access === "function" ? operation.access(prepared) : operation.access;
      await passGate(call, access, { session: this.#session.id }, (context) => operation.run(prepared, context));
    }
  }
}
