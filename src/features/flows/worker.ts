import { setTimeout as sleep } from "node:timers/promises";
import type { Link } from "../../browser/links/link.ts";
import { type CallContext, joinSession, type SessionContext } from "../../core/gate/call-context.ts";
import { Response } from "../../core/gate/response.ts";
import { closeTab, releaseTab } from "../../core/sessions/close-tabs.ts";
import { createTab } from "../../core/sessions/open-tabs.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import { type Sync, sync } from "../views/index.ts";
import { Attempt, type InTab } from "./attempt.ts";
import type { FlowStep } from "./format.ts";
import type { PlannedStep } from "./plan.ts";

export interface RowFailure {
  error: PillionError;
  /** Whether the site may have saved the row, or a part of it. */
  mayBeSaved: boolean;
  /** The person or a lost browser got in the way, and nothing is wrong with the flow. */
  wasInterrupted: boolean;
  step: number;
  remaining: FlowStep[];
  sync?: Sync | undefined;
}

export type RowOutcome = { read: string[]; failure?: RowFailure };

/** How the worker tells the journal that a row may be saved from now on, or cannot have been after all. */
export type MarkRow = (state: "sending" | "open") => void;

const TAB_MS = 30_000;
const RECONNECT_EVERY_MS = 250;
/** A row under which the browser goes this often may be the cause. */
const MAX_LOSSES = 5;

/** Runs rows one after another in one session, and gets a tab again when the person takes its own or the browser goes. */
export class Worker {
  readonly session: Session;
  /** Lasts as long as the run. Stop and the end of the session abort it. */
  readonly #context: SessionContext;
  #tab: ManagedTab | undefined;
  /** How often the person had stepped into the tab when it was last found free of their edits. */
  #checkedAt = -1;
  #attempt: Attempt | undefined;

  constructor(call: CallContext, session: Session) {
    this.session = session;
    this.#context = joinSession({ ...call, deadline: new Deadline(DURATIONS.flowMs) }, session);
    const pinned = session.tabs.get(session.pinned ?? "");
    this.#tab = pinned?.origin === "agent_created" ? pinned : undefined;
  }

  /** Why it can run no more rows, if it cannot. */
  get endedBy(): PillionError | undefined {
    return this.#context.deadline.signal.reason;
  }

  /** A row that may be half saved is left to finish, as stopping would make it unknown. */
  cancel(reason: PillionError): void {
    if (!this.#attempt?.effects.mayBeSaved(true)) this.#context.deadline.abort(reason);
  }

  end(): void {
    this.#context.deadline.end();
    this.session.endWork(this.#context.deadline);
  }

  /** It throws only if it can get no tab, and then nothing of the row has been sent. */
  async runRow(steps: PlannedStep[], mark: MarkRow): Promise<RowOutcome> {
    for (let losses = 0; ; ) {
      const tab = await this.#readyTab();
      const [link, before] = [this.session.liveLink, new Set(this.session.tabs.values())];
      const attempt = new Attempt(this.session, tab, steps, this.#inTab, () => mark("sending"));
      this.#attempt = attempt;
      const error = await this.#finish(attempt).finally(() => attempt.effects.dispose());
      this.#attempt = undefined;
      if (!error) {
        await this.#close(this.session.openTabs.filter((each) => !before.has(each)));
        return { read: attempt.read };
      }
      const lostBrowser = await this.#hasLostBrowser(error, tab, link);
      if (error.code === "USER_ABORTED" && !tab.loss) attempt.effects.leaveToPerson();
      const mayBeSaved = attempt.effects.mayBeSaved(
        !lostBrowser && tab.page?.tracksNetwork === true && !tab.page.fallback.active,
      );
      if (!mayBeSaved) mark("open");
      // The page that was there before the row may ask whether it is to be left.
      const isHeldBack = attempt.index <= 1 && tab.page?.dialog?.type === "beforeunload";
      const byPerson = isPersons(error) || (attempt.effects.personActed && mayBeSaved && !tab.loss);
      const wasInterrupted = !this.endedBy && (lostBrowser || isHeldBack || byPerson);
      if (wasInterrupted && !byPerson) await this.leaveTab();
      if (wasInterrupted && !mayBeSaved && (byPerson || ++losses < MAX_LOSSES)) continue;
      const failure = { error, mayBeSaved, wasInterrupted: wasInterrupted && mayBeSaved, step: attempt.index };
      const remaining = attempt.remaining.map(({ source: { commit: _commit, ...step } }) => step);
      const view = wasInterrupted ? undefined : await this.#look(attempt.tab);
      return { read: attempt.read, failure: { ...failure, remaining, sync: view } };
    }
  }

  /** Runs an attempt to its end or its failure. It goes on after the person where they cannot have changed the row. */
  async #finish(attempt: Attempt): Promise<PillionError | undefined> {
    for (;;) {
      const error = await attempt.run().then(() => undefined, PillionError.from);
      if (!error || !isPersons(error)) return error;
      const stopped = await this.#waitForPerson().then(() => undefined, PillionError.from);
      if (stopped) return stopped;
      const onlyLooks = attempt.remaining.every(({ source }) => source.action === "wait" || source.action === "read");
      const onlyHeld = !attempt.effects.personActed && !attempt.effects.wasCutShort && error.effect !== "unknown";
      if (!onlyLooks && !onlyHeld) return error;
    }
  }

  async #waitForPerson(): Promise<void> {
    const { deadline, runtime } = this.#context;
    const inUse = (tab: ManagedTab): unknown => !tab.loss && tab.control.turn.obstacle();
    await this.session.waitForHandBack(deadline);
    const tabs = this.#attempt?.tabs ?? (this.#tab ? [this.#tab] : []);
    for (let tab = tabs.find(inUse); tab; tab = tabs.find(inUse)) {
      const { turn } = tab.control;
      const { reason, until = Number.POSITIVE_INFINITY } = turn.obstacle() ?? { until: 0 };
      const isOver = (): unknown => !inUse(tab) || turn.obstacle()?.reason !== reason;
      tab.display.agentWaits();
      await tab.notifier.waitFor(isOver, deadline, until - runtime.now());
    }
  }

  /** A tab that was closed while its browser stays was closed by the person, who then wants the run to end. */
  async #hasLostBrowser({ code, facts }: PillionError, tab: ManagedTab, link: Link | undefined): Promise<boolean> {
    if (tab.loss === "closed") {
      const answers = link && (await Deadline.within(TAB_MS, () => link.listTabs()).catch(ignore));
      return !answers || !link.connected;
    }
    return code === "BROWSER_UNAVAILABLE" || facts.reason === "reconnected" || !tab.page || !link?.connected;
  }

  async #readyTab(): Promise<ManagedTab> {
    const giveUpAt = performance.now() + DURATIONS.flowReconnectMs;
    for (;;) {
      await this.#waitForPerson();
      try {
        this.#tab = await this.#within(TAB_MS, ({ deadline }) => this.#usableTab(deadline));
        return this.#tab;
      } catch (thrown) {
        const { code } = PillionError.from(thrown);
        const mayReturn = /^(?:BROWSER_UNAVAILABLE|TAB_LOST|TIMEOUT)$/.test(code) && performance.now() <= giveUpAt;
        if (!mayReturn && code !== "USER_ACTIVE") throw thrown;
        await this.#context.deadline.race(sleep(RECONNECT_EVERY_MS));
      }
    }
  }

  /** A tab in which the person has unsent work is left to them. */
  async #usableTab(deadline: Deadline): Promise<ManagedTab> {
    const tab = this.#tab;
    const page = await tab?.attached(deadline).catch(ignore);
    if (tab && page && !page.blocker) {
      const mayHaveEdits = tab.control.touched && tab.control.interventions !== this.#checkedAt;
      this.#checkedAt = tab.control.interventions;
      const asked = mayHaveEdits ? page.frames.documents : [];
      const edits = await Promise.all(
        asked.map((each) => each.call("hasUnsubmittedEdits", undefined, deadline).catch(ignore)),
      );
      if (!edits.includes(true)) return tab;
    }
    const fresh = await createTab(this.session, false, deadline);
    this.#checkedAt = -1;
    if (tab) await this.#close([tab]);
    return fresh;
  }

  /** The next row gets a new tab, so that nothing of this one is left in its way. */
  async leaveTab(): Promise<void> {
    const old = this.#tab;
    this.#tab = undefined;
    if (old && !old.loss)
      this.#tab = await this.#within(TAB_MS, ({ deadline }) => createTab(this.session, false, deadline)).catch(ignore);
    if (old) await this.#close([old]);
  }

  /** A tab that the person has used stays open, as an ordinary one. */
  async #close(tabs: ManagedTab[]): Promise<void> {
    const link = this.session.liveLink;
    if (!link) return;
    for (const tab of tabs.filter(({ keep, origin }) => origin === "agent_created" && !keep)) {
      if (tab.control.touched) await releaseTab(this.session, tab, link);
      else await Deadline.within(TAB_MS, (deadline) => closeTab(this.session, tab, link, deadline)).catch(ignore);
    }
  }

  /** The page as the row has left it, with a context for whoever goes on by hand. */
  #look(tab: ManagedTab): Promise<Sync | undefined> {
    return this.#inTab(tab, TAB_MS, async (context) => {
      this.session.pin(tab);
      const view = await sync(context, { view: true });
      context.response.delivered();
      return context.response.scrub(view);
    }).catch(ignore);
  }

  readonly #inTab: InTab = (tab, limitMs, work) =>
    this.#within(limitMs, (context) => work({ ...context, tab: context.response.about(tab) }));

  /** Unlike `Deadline.part`, this waits for aborted work to say what it had sent. */
  async #within<Result>(limitMs: number, work: (context: SessionContext) => Promise<Result>): Promise<Result> {
    const { signal } = this.#context.deadline;
    signal.throwIfAborted();
    const deadline = new Deadline(limitMs);
    const abort = (): void => deadline.abort(signal.reason);
    signal.addEventListener("abort", abort);
    try {
      return await work({ ...this.#context, deadline, response: new Response(this.#context.runtime) });
    } finally {
      signal.removeEventListener("abort", abort);
      deadline.end();
      this.session.endWork(deadline);
    }
  }
}

function isPersons({ code, facts }: PillionError): boolean {
  return code === "USER_ACTIVE" || facts.reason === "human_intervention";
}
