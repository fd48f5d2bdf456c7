import { hash } from "node:crypto";
import type { Frame } from "../../browser/page/frames.ts";
import { type Advice, advice, WAIT_USER } from "../../protocol/advice.ts";
import {
  approvalPending,
  approvalRequired,
  approvalUnavailable,
  isStricter,
  personDeclined,
  type Question,
  type SiteMode,
  siteReadOnly,
  strictest,
} from "../../protocol/approvals.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { Approval, ApprovalRequest, Control } from "../control/approvals.ts";
import type { CoveredEdits, Restricted } from "../tabs/unapproved-input.ts";
import { addressesAround, siteOf } from "../tabs/write-rules.ts";
import type { RefusedWrite, WriteWatcher } from "../tabs/write-watcher.ts";
import type { ActionContext } from "./action-context.ts";

/** A yes that comes later than this before the deadline would leave the action no time. The next call uses it. */
const TIME_TO_ACT_MS = 3_000;

/** A frame that an action can act in, or an address that it goes to. */
export type Place = Frame | string;

/** Something that an action is about to do, and that needs the person's yes on an `ask` site. */
export interface Intention {
  places: Place[];
  question: Question;
  control?: Control | undefined;
  /** The entries that go with this control, which is all that allowing it for the session covers. */
  ownEdits?: CoveredEdits;
  /** What else the yes is bound to, besides what the card shows. */
  boundTo?: unknown;
  /** The yes also covers the later gestures of this step that have the same key, such as the other keys of a text. */
  sameStepKey?: string | undefined;
  /** Called before any wait. */
  beforeWaiting?(): void;
  /** Ends the wait, if what was asked about has gone. */
  isOver?(): unknown;
}

/** How the site modes bear on some places. */
export interface Standing extends Restricted {
  mode: SiteMode;
}

/**
 * Applies the site modes and `confirm` to one call. An operation says what it is about to do, by `approve` or
 * `passUnapproved`. One that has done neither can send nothing to a site that is not open.
 */
export class Consent {
  /** How long the call has waited for the person. */
  waitedMs = 0;
  /** The present step's fields, as they were given. */
  step: Record<string, unknown> = {};
  readonly #action: ActionContext;
  /** The strictest mode that the present step has been judged under. */
  #judgedUnder: SiteMode = "open";
  /** The digests and keys that the person's yes to the present step covers. */
  readonly #covered = new Set<string>();
  /** Uses that yes up, when the first input is sent. */
  #onDispatch: (() => void) | undefined;

  constructor(action: ActionContext) {
    this.#action = action;
  }

  get writes(): WriteWatcher {
    return this.#action.tab.policies.writesOf(this.#action.page);
  }

  /** Whether the person has approved the present step. */
  get isApproved(): boolean {
    return this.#covered.size > 0;
  }

  /** `confirm` on a step asks whatever that step does. On a list, it asks for the steps that may commit. */
  get isConfirmed(): boolean {
    return this.step.confirm === true || this.#action.contextArgs.confirm === true;
  }

  beginStep(step: Record<string, unknown>): void {
    this.step = step;
    this.#judgedUnder = "open";
    this.#covered.clear();
    this.#onDispatch = undefined;
    this.#warnOf(this.writes.takeRefused());
  }

  /** A frame has the strictest mode of its own site and of those around it, as a shop's payment form is the shop's. */
  standingOf(places: Place[]): Standing {
    const { page, tab, session, client } = this.#action;
    const { modes } = tab.policies;
    const addresses = places.flatMap((place) => (typeof place === "string" ? place : addressesAround(page, place)));
    // A blank window has the origin of the page that opened it, and can reach into that.
    if (page.frames.main.url.startsWith("about:") && places.some((place) => typeof place !== "string"))
      addresses.push(...session.openTabs.flatMap((each) => each.page?.frames.all.map(({ url }) => url) ?? []));
    const restricted = addresses.filter((address) => modes.of(address) !== "open");
    return {
      mode: strictest(restricted.map((address) => modes.of(address))),
      addresses: restricted,
      sites: [...new Set((restricted.length > 0 ? restricted : addresses.slice(0, 1)).map(siteOf))],
      flow: client.flow,
    };
  }

  /** Whether a mode or `confirm` has a say in these places. On most calls neither has. */
  concerns(places: Place[]): boolean {
    return this.isConfirmed || (this.#action.tab.policies.modes.restricted && this.standingOf(places).mode !== "open");
  }

  /** Whether the person has approved the present step, or everything on the sites of these places. */
  isAllowedIn(places: Place[]): boolean {
    const { runtime, session } = this.#action;
    return this.isApproved || runtime.approvals.isGranted({ ...this.standingOf(places), session: session.id });
  }

  requireWritable(places: Place[]): void {
    const { mode, sites } = this.standingOf(places);
    if (mode === "read_only") throw siteReadOnly(sites.join(", "));
  }

  /** For input that is not expected to write. The caller tells `writes` of it, which holds back any that follows. */
  passUnapproved({ mode }: Standing): void {
    this.#judgedUnder = strictest([this.#judgedUnder, mode]);
  }

  /** Returns once the person has approved, or needs not be asked. `intend` is called again after each wait. */
  async require(
    places: Place[],
    intend: () => Omit<Intention, "places"> | Promise<Omit<Intention, "places">>,
  ): Promise<void> {
    while (this.concerns(places)) {
      this.requireWritable(places);
      const { question, ...rest } = await intend();
      // The yes lets the page save the entries so far, so the card lists them.
      const values = [...(question.values ?? []), ...this.writes.input.entries()];
      if (await this.approve({ ...rest, question: { ...question, values }, places })) return;
    }
  }

  /** The same for code of the agent's. On an open site too, what the page sends from then on may be that code's doing. */
  async requireForCode(...args: Parameters<Consent["require"]>): Promise<void> {
    await this.require(...args);
    this.writes.noteScript();
    if (this.isApproved)
      for (const document of this.#action.documents) document.callNoWait("approveNewWindows", undefined);
  }

  /** True if this may be done now. False after a wait: the caller must then read the facts anew, and ask again. */
  async approve(intention: Intention): Promise<boolean> {
    const { runtime, session, tab, client } = this.#action;
    const { approvals } = runtime;
    const { flow } = client;
    this.requireWritable(intention.places);
    const standing = this.standingOf(intention.places);
    const request = this.#requestFor(intention, standing);
    const keys = [request.digest, ...(intention.sameStepKey ? [intention.sameStepKey] : [])];
    if (keys.some((key) => this.#covered.has(key))) return true;
    if (this.writes.isHolding) {
      intention.beforeWaiting?.();
      await this.#settleEarlierWrites();
      return false;
    }
    const pass = (edits: CoveredEdits, use: () => void): true => {
      for (const key of keys) this.#covered.add(key);
      this.passUnapproved(standing);
      this.#onDispatch = (): void => {
        use();
        this.writes.input.noteApproved(edits);
      };
      return true;
    };
    const isOwn = (each: Approval): boolean =>
      each.session === session.id && each.tabId === tab.id && each.kind === "action";
    if (approvals.isGranted(request)) {
      const wasOnCard = approvals.current.some(
        (each) => isOwn(each) && each.digest === request.digest && each.answer && each.answer !== "decline",
      );
      return pass(wasOnCard ? "all" : intention.ownEdits, () => approvals.withdraw(isOwn));
    }
    if (flow?.endedBy) throw flow.endedBy;
    if (session.mode !== "extension") throw approvalUnavailable(standing.sites.join(", "));

    // The sessions of one run take turns to ask, as the first yes may be for all of them.
    const isBlocking = (each: Approval): boolean =>
      flow !== undefined && each.flow === flow && !isOwn(each) && (each.answer ?? "flow") === "flow";
    const approval = approvals.current.find(isBlocking) ?? approvals.ask(request);
    if (isOwn(approval) && approval.answer === "decline") throw personDeclined();
    if (isOwn(approval) && approval.answer) return pass("all", () => approvals.use(approval));
    intention.beforeWaiting?.();
    const isSettled = (): unknown =>
      !approvals.current.includes(approval) ||
      (isOwn(approval) ? approval.answer : !isBlocking(approval)) ||
      approvals.isGranted(request) ||
      this.standingOf(intention.places).mode !== standing.mode ||
      intention.isOver?.();
    const settled = await this.#waitForPerson(() => this.#action.checkAccess() ?? isSettled());
    if (!settled) throw approvalPending().with({ site: standing.sites.join(", "), asked: request.question.action });
    if (!approval.answer && isOwn(approval)) approvals.withdraw((each) => each === approval);
    return false;
  }

  /** Throws unless the present step has been judged under the mode that this frame has now. */
  requireJudged(frameId: string): void {
    const frame = this.#action.page.frames.get(frameId);
    if (!frame || !this.#action.tab.policies.modes.restricted) return;
    const { mode, sites } = this.standingOf([frame]);
    if (!isStricter(mode, this.#judgedUnder)) return;
    this.requireWritable([frame]);
    throw approvalRequired(sites.join(", "), "Send the action again.");
  }

  /** Call this just before anything is sent. */
  useApproval(): void {
    this.#onDispatch?.();
    this.#onDispatch = undefined;
  }

  /**
   * The browser sends a held request when it puts the debugger out, which any action can bring about: a field's focus
   * does, by a password manager's frame. So an action waits for the answer, and one that leaves the page gives them up.
   */
  async clearHeld(leavesPage: boolean): Promise<void> {
    if (leavesPage) await this.writes.refuseHeld();
    else await this.#settleEarlierWrites();
  }

  /** Waits for the answer about the writes that are held, and throws if they did not go out. Returns whether there were any. */
  settleWrites(): Promise<boolean> {
    return this.#settleWrites({
      held: "The page wants to send something, which is held back.",
      recovery: advice`Tell the person, and call ${WAIT_USER}. Do not repeat this step: its request is sent when they allow it.`,
    });
  }

  /** The same before a step. Its refusal has no `held`, which tells the agent that the step is done. */
  #settleEarlierWrites(): Promise<boolean> {
    return this.#settleWrites({
      recovery: advice`The page's earlier request waits for the person. Tell them, call ${WAIT_USER}, and send this action again.`,
    });
  }

  async #settleWrites(ifUnanswered: { held?: string; recovery: Advice }): Promise<boolean> {
    const { writes } = this;
    const { isHolding } = writes;
    const isAnswered = (): unknown => this.#action.requireTurn() ?? !writes.isHolding;
    if (isHolding && !(await this.#waitForPerson(isAnswered))) throw approvalPending().with(ifUnanswered);
    const refused = writes.takeRefused();
    if (refused?.failsAction && refused.isDocument) throw refused.error;
    if (refused?.failsAction)
      throw refused.error.with({
        held: "The page tried to send something, which was stopped. It may show it as saved.",
      });
    this.#warnOf(refused);
    return isHolding;
  }

  /** For the writes that a page has tried only after the step was over. */
  warnOfWrites(): void {
    this.#warnOf(this.writes.takeRefused());
    if (this.writes.isHolding)
      this.#action.response.warn(
        advice`The page wants to send something, which waits for the person: call ${WAIT_USER}.`,
      );
  }

  #warnOf(refused: RefusedWrite | undefined): void {
    if (refused?.isDocument) this.#action.response.warn(refused.error.message);
    else if (refused)
      this.#action.response.warn(`The page tried to send something, which was stopped. ${refused.error.message}`);
  }

  async #waitForPerson(condition: () => unknown): Promise<boolean> {
    const action = this.#action;
    const budget = action.deadline.waitBudgetMs;
    const began = performance.now();
    const ms = Math.min(DURATIONS.approvalWaitMs, Math.max(budget / 2, budget - TIME_TO_ACT_MS));
    try {
      return await action.waitingFor("the person's approval", action.waitUpTo(ms, condition));
    } finally {
      this.waitedMs += performance.now() - began;
    }
  }

  #requestFor({ question, control, boundTo }: Intention, { sites, flow }: Standing): ApprovalRequest {
    const { session, tab, page } = this.#action;
    const { url } = page.frames.main;
    const digest = hash("sha256", JSON.stringify([url, sites, question, boundTo]));
    return { session: session.id, tabId: tab.id, kind: "action", url, sites, control, flow, question, digest };
  }
}
