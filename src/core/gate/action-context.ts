import type { Page } from "../../browser/page/page.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import type { Call } from "./call-context.ts";

/** The receipts from a sync, as a call presents them. */
export interface ContextArgs {
  context_id?: string | undefined;
  observation_id?: string | undefined;
  ignore_volatile?: boolean | undefined;
  depends_on?: string[] | undefined;
}

/**
 * What an action rests on. `context`: nothing that the page says. `node`: its target, and under strict the whole page.
 * `page`: the whole page, for want of a recipient node. `nothing`: the first navigation of a blank tab.
 * `dialog`: the answer to one, which waits behind no other action.
 */
export type Basis = "nothing" | "dialog" | "context" | "node" | "page";

/** One admitted call on one tab. It knows what has been sent, so that any failure can say so truly. */
export class Action {
  readonly call: Call;
  readonly tab: ManagedTab;
  readonly page: Page;
  readonly contextArgs: ContextArgs;
  readonly basis: Basis;
  /** Something has been sent whose result is not known yet. */
  #inFlight = false;
  /** Something has taken effect. */
  #committed = false;
  #spent = false;

  constructor(call: Call, tab: ManagedTab, page: Page, contextArgs: ContextArgs, basis: Basis) {
    this.call = call;
    this.tab = tab;
    this.page = page;
    this.contextArgs = contextArgs;
    this.basis = basis;
  }

  get deadline(): Deadline {
    return this.call.deadline;
  }

  get strict(): boolean {
    return this.call.session.policy === "strict";
  }

  /** Throws unless the agent may send input now. It is asked again after every wait. */
  admit(): void {
    const { control, adoption } = this.tab;
    this.deadline.signal.throwIfAborted();
    control.requireRunning();
    if (this.page.loss) throw this.page.blocker;
    adoption?.require();
    if (this.basis === "dialog" || (this.basis === "nothing" && !control.touched)) control.requireTurn();
    else control.admit(this.contextArgs.context_id);
    if (this.page.blocker && this.basis !== "dialog") throw this.page.blocker;
  }

  /** Returns once the person's scrolling has paused. */
  async letPersonScroll(): Promise<void> {
    const { notifier, control } = this.tab;
    while (control.turn.scrollPause() > 0)
      await notifier.waitFor(() => this.admit(), this.deadline, control.turn.scrollPause());
  }

  /** The last check, made in the same tick as the input that follows it. */
  dispatching(frameId: string = this.page.frames.main.id): void {
    this.admit();
    if (this.basis === "page") this.tab.control.contexts.spendObservation();
    if (this.tab.adoption) this.call.session.liveLink?.permit(this.tab.id, DURATIONS.permitMs);
    this.tab.person.agentActs(frameId);
    this.#inFlight = true;
  }

  /** What was sent took effect. */
  confirmed(): void {
    this.#inFlight = false;
    this.#committed = true;
  }

  /** What was sent was swallowed before the page saw it. */
  swallowed(): void {
    this.#inFlight = false;
  }

  /** Under strict, ends the context. It comes before the sync of a new document, whose context must live. */
  spend(): void {
    if (this.strict && this.basis !== "dialog" && !this.#spent && (this.#committed || this.#inFlight))
      this.tab.control.contexts.revoke("spent");
    this.#spent = true;
  }

  /** The error, saying what the page has received. */
  failed(thrown: unknown): PillionError {
    const error = PillionError.from(thrown);
    const stated = error.facts.effect_state;
    const effect =
      stated && stated !== "none" ? stated : this.#inFlight ? "unknown" : this.#committed ? "committed" : "none";
    if (effect === "unknown") this.tab.control.contexts.revoke("unknown_outcome");
    if (error.code === "INTERNAL" && thrown instanceof Error) this.call.runtime.log(thrown.stack ?? thrown.message);
    return error.with({ effect_state: effect });
  }
}

/** The pipeline that every action passes through: control, the tab's queue, control again, the work, and its effect. */
export async function act<Result>(
  call: Call,
  contextArgs: ContextArgs,
  basis: Basis,
  work: (action: Action) => Promise<Result>,
): Promise<Result> {
  const { session, deadline } = call;
  session.requireRunning();
  const tab = await call.task();
  if (contextArgs.depends_on && session.policy !== "strict")
    throw invalid("depends_on", "depends_on is for the strict policy; under target, use expect.");
  if (contextArgs.ignore_volatile && session.policy === "strict")
    throw invalid("ignore_volatile", "Under strict nothing is waived; narrow the check with depends_on.");
  const action = new Action(call, tab, await tab.usable(deadline), contextArgs, basis);
  try {
    action.admit();
    const release = basis === "dialog" ? () => undefined : await takeTurn(tab, deadline);
    try {
      action.admit();
      if (basis === "page" || (action.strict && contextArgs.observation_id !== undefined))
        tab.control.contexts.requireObservation(contextArgs.observation_id);
      if (basis !== "dialog")
        await deadline.race(Promise.all([action.page.foreground.wake(), tab.policies.enforceSites(action.page)]));
      return await work(action);
    } catch (thrown) {
      throw action.failed(thrown);
    } finally {
      action.spend();
      release();
    }
  } catch (thrown) {
    if (thrown instanceof PillionError && thrown.code === "USER_ACTIVE") tab.display.agentWaits();
    throw thrown;
  }
}

function takeTurn({ queue }: ManagedTab, deadline: Deadline): Promise<() => void> {
  const turn = queue.acquire();
  return deadline.race(turn).catch((error: unknown) => {
    void turn.then((release) => release());
    throw error;
  });
}
