import type { Page } from "../../browser/page/page.ts";
import { trace } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import { EffectTracker } from "../control/effect-tracker.ts";
import type { AccessWithScope } from "./access.ts";
import { requireAccess } from "./access.ts";
import type { ManagedTabContext } from "./call-context.ts";
import { Consent } from "./consent.ts";
import { TabContext } from "./tab-context.ts";

/** The fields by which a call ties itself to a sync. */
export interface ContextArgs {
  context_id?: string | undefined;
  observation_id?: string | undefined;
  ignore_volatile?: boolean | undefined;
  depends_on?: string[] | undefined;
  accept_changes?: string | undefined;
  confirm?: boolean | undefined;
}

/** The context of an operation that sends something to the page. It knows what was sent, so that a failure can say. */
export class ActionContext extends TabContext {
  readonly contextArgs: ContextArgs;
  readonly consent: Consent = new Consent(this);
  /** Nobody reads the reply, and each step waits for its own target, so a new page need not be read or waited for. */
  isUnattended = false;
  readonly #effect = new EffectTracker();
  readonly #passedChecks = new Set<string>();
  readonly #waitedMs = new Map<string, number>();
  readonly #interventions = this.tab.control.interventions;
  #contextSpent = false;
  #usesObservation = false;

  constructor(context: ManagedTabContext, page: Page, access: AccessWithScope<"action">, args: ContextArgs) {
    super(context, page, access, args.context_id);
    this.contextArgs = args;
    this.response.record.page ??= this.tab.recordedPage;
    // The first navigation of a blank tab needs no context, unless the person got there first.
    if (access === "navigate" && this.tab.blank && args.context_id === undefined) {
      const { stale_context: refusal } = this.probes;
      this.probes.stale_context = () => (this.tab.control.touched ? refusal?.() : undefined);
    }
  }

  get strict(): boolean {
    return this.session.policy === "strict";
  }

  /** Whether this action frees a page that a dialog or a breakpoint holds up. */
  get freesPage(): boolean {
    return this.access === "answer_dialog" || this.access === "step_debugger";
  }

  /** Goes on to act on the nodes of a document that this call has led to, under that document's context. */
  continueWith(contextId: string): void {
    this.access = "act_on_node";
    this.probes.stale_context = () => this.tab.control.contexts.refusal(contextId);
  }

  /** Takes a context for a document that this call has led to and that the reply will not show. */
  followOwnNavigation(): void {
    const { control } = this.tab;
    this.requireUntouched();
    const ids = control.issue(this.session.policy ?? "target", control.contexts.generation);
    if (ids) this.continueWith(ids.context_id);
  }

  /** Whether the person has stepped in since the call began, even if they are done again. */
  get touched(): boolean {
    return this.tab.control.interventions !== this.#interventions;
  }

  requireUntouched(): void {
    this.requireTurn();
    if (this.touched)
      throw new PillionError("CONTEXT_REVOKED", "The person has used the tab.", { reason: "human_intervention" });
  }

  /** For work that is past the point where the page or the context matters: only the person can still end it. */
  requireTurn(): void {
    const { stopped, suspended, help, held, person_active } = this.probes;
    requireAccess(this.access, { stopped, suspended, help, held, person_active });
  }

  /** Whether the call has given an observation for an action without a target, which can only be its first. */
  get offersObservation(): boolean {
    return this.contextArgs.observation_id !== undefined && this.#effect.state === "none";
  }

  /** For an action that finds out as it runs that it rests on the whole page. */
  useObservation(): void {
    this.tab.control.contexts.requireObservation(this.contextArgs.observation_id);
    this.#usesObservation = true;
  }

  /** Notes checks that have passed. A failure lists them as `checked`. */
  passed(...checks: string[]): void {
    trace("call", () => `passed ${checks.join(", ")}`);
    for (const check of checks) this.#passedChecks.add(check);
  }

  /** Times a wait. A failure lists each as `waited`. */
  async waitingFor<Result>(what: string, wait: Promise<Result>): Promise<Result> {
    const began = performance.now();
    try {
      return await wait;
    } finally {
      const ms = performance.now() - began;
      trace("call", () => `waited ${ms.toFixed(1)} ms for ${what}`);
      this.#waitedMs.set(what, (this.#waitedMs.get(what) ?? 0) + ms);
    }
  }

  /** Returns once the person's scrolling has paused. */
  async waitForScrollPause(): Promise<void> {
    const { notifier, control } = this.tab;
    while (control.turn.scrollPause() > 0) {
      const pause = notifier.waitFor(() => this.checkAccess(), this.deadline, control.turn.scrollPause());
      await this.waitingFor("the person's scrolling to pause", pause);
    }
  }

  /** Call this in the same tick as the command that acts. It makes the last check. */
  dispatching(frameId: string = this.page.frames.main.id): void {
    this.checkAccess();
    this.consent.requireJudged(frameId);
    this.#noteSent(frameId);
  }

  /** The same for navigating, scrolling and fetching a file, which count as reading under any site mode. */
  dispatchingRead(frameId: string = this.page.frames.main.id): void {
    this.checkAccess();
    this.#noteSent(frameId);
  }

  #noteSent(frameId: string): void {
    this.consent.useApproval();
    trace("call", () => "dispatching");
    if (this.access === "act_on_page" || this.#usesObservation) this.tab.control.contexts.spendObservation();
    if (this.tab.adoption) this.session.liveLink?.permit(this.tab.id, DURATIONS.permitMs);
    this.tab.person.agentActs(frameId);
    this.page.requests.polls.noteInput(performance.now());
    this.#effect.sent();
  }

  /** The action itself has replaced the page, so the context that it was given no longer has to be live. */
  leftPage(): void {
    delete this.probes.stale_context;
  }

  /** What was sent took effect. */
  confirmed(): void {
    trace("call", () => "confirmed");
    this.#effect.confirmed();
  }

  /** What was sent did not act on the page. */
  hadNoEffect(): void {
    trace("call", () => "had no effect");
    this.#effect.hadNoEffect();
  }

  /** Returns a test of whether the page has received nothing that acts from this moment on. */
  watchForEffect(): () => boolean {
    const before = this.#effect.confirmations;
    return () => this.#effect.confirmations === before && this.#effect.state !== "unknown";
  }

  /** Under strict, ends the context. This comes before the sync of a new document, whose context must stay alive. */
  spendContext(): void {
    if (this.strict && !this.freesPage && !this.#contextSpent && this.#effect.state !== "none")
      this.tab.control.contexts.revoke("spent");
    this.#contextSpent = true;
  }

  /** The error, with what the page has received, what was checked and what was waited for. */
  failed(thrown: unknown): PillionError {
    const error = PillionError.from(thrown);
    const effect = error.effect === "none" ? this.#effect.state : error.effect;
    if (effect === "unknown") this.tab.control.contexts.revoke("unknown_outcome");
    if (!(thrown instanceof PillionError)) this.runtime.logUnexpected(thrown);
    const waited = [...this.#waitedMs]
      .filter(([, ms]) => ms >= 20)
      .map(([what, ms]) => `${Math.round(ms)} ms for ${what}`);
    return error.with({
      effect_state: effect,
      ...(this.#passedChecks.size > 0 && { checked: [...this.#passedChecks] }),
      ...(waited.length > 0 && { waited }),
    });
  }
}
