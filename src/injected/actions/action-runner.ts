import { PillionError } from "../../protocol/errors.ts";
import type { ActionResult, AnyIntent, ArmRequest, ArmResult, Gesture, Point } from "../../protocol/kernel.ts";
import type { Words } from "../../protocol/words.ts";
import { AsSeenCheck, type AsSeenOptions } from "../checks/as-seen.ts";
import type { Check } from "../checks/check.ts";
import { conditionCheck } from "../checks/conditions.ts";
import type { PageChecker } from "../checks/page-check.ts";
import { causeOf } from "../checks/stakes.ts";
import { WordsCheck } from "../checks/words-check.ts";
import { focusedElement, hasFocus } from "../dom/flat-tree.ts";
import { isToggleInput } from "../dom/roles.ts";
import { bridge } from "../runtime/bridge.ts";
import { swallow } from "../runtime/events.ts";
import { notifyDaemon, replyTo } from "../runtime/messages.ts";
import {
  afterPostedMessages,
  pageTime,
  type SchedulerIds,
  takeSchedulerIds,
  waitForScheduledWork,
} from "../runtime/timing.ts";
import type { Cause } from "../shown/ledger.ts";
import type { ChangeTracker } from "../views/changes.ts";
import { type Match, WordSearch } from "../words/word-search.ts";
import { focusLost } from "./actionability.ts";
import { ExpectedInput } from "./expected-input.ts";
import { Guard } from "./guard.ts";
import { HoverOnlyTargets } from "./hover-only.ts";
import { shouldLeaveFieldFor } from "./leave-field.ts";
import { nodeLabel, nodeLabelInContext } from "./node-label.ts";
import type { Plan } from "./plan.ts";
import { isCustomList, Planner, type PlannerParts, recipientOf } from "./planner.ts";
import type { PointerPlanner } from "./pointer-plans.ts";

export interface ActionRunnerParts extends PlannerParts {
  changes: ChangeTracker;
  pageChecker: PageChecker;
  injectedLate: boolean;
}

export interface ArmedAction {
  guard: Guard;
  plan: Plan;
  intent: AnyIntent;
  element: Element | undefined;
  recipient: Element | undefined;
  checks: Check[];
  cause: Cause;
  schedulerIds: SchedulerIds;
  result?: Promise<ActionResult>;
}

/** The kernel's half of an action. `arm` checks and prepares it, the daemon sends the input, and `confirm` reads back. */
export class ActionRunner {
  readonly #parts: ActionRunnerParts;
  readonly #planner: Planner;
  readonly #hoverOnly: HoverOnlyTargets;
  #armed: ArmedAction | undefined;
  /** Input that is meant for another frame, and must not act in this one. */
  #blockedInput: ExpectedInput | undefined;

  constructor(parts: ActionRunnerParts) {
    this.#parts = parts;
    this.#planner = new Planner(parts);
    this.#hoverOnly = new HoverOnlyTargets(parts.dom);
  }

  get pointer(): PointerPlanner {
    return this.#planner.pointer;
  }

  /** The latest gesture that has been armed. Its guard repeats whatever is in `checks`. */
  get armed(): Readonly<ArmedAction> | undefined {
    return this.#armed;
  }

  async arm(request: ArmRequest<AnyIntent>): Promise<ArmResult> {
    const { dom, presence, overlay, actionability, injectedLate } = this.#parts;
    const { id, intent } = request;
    const requireControl = (): void => presence.requireIdle(request.interventions);
    requireControl();
    const words = request.target && "words" in request.target ? request.target.words : undefined;
    const match = words && new WordSearch(dom, true).resolve(words);
    const element =
      match?.element ??
      (request.target ? dom.refs.resolve(request.target) : this.#planner.elementWithoutTarget(intent));
    const subject = element ?? focusedElement() ?? document.documentElement;
    const isSameField = continuesEntry(intent) && this.#armed?.element === element;
    const node = isSameField ? nodeLabel(dom, subject) : nodeLabelInContext(this.#parts, subject);
    // This comes ahead of the checks, as a row does not read as it was shown until the pointer is on it again.
    const needsHover = element && this.#hoverOnly.hoverFor(element, request);
    if (needsHover) return { state: "waiting", node, ...needsHover };
    this.#parts.shown.update();
    const cause = causeOf(element, intent);
    const checks = this.#checksFor(request, element, cause);
    if (words && match) checks.unshift(this.#wordsCheck(words, match, intent));
    for (const check of checks) check.verify();
    this.#armed?.guard.retire();
    const { shown } = this.#parts;
    if (
      intent.kind === "click" &&
      cause.commits &&
      !request.observation &&
      element &&
      shouldLeaveFieldFor(element, shown)
    ) {
      shown.beginAction(cause);
      element.focus({ preventScroll: true });
      for (let turn = 0; turn < 4; turn++) await undefined;
      for (const check of checks) check.verify();
    }
    dom.volatility.noteInput();
    const recipient = element && request.target ? recipientOf(element, intent) : element;
    let plan: Plan;
    let field: Point | undefined;
    try {
      plan = this.#planner.plan(element, request);
      if (element && "point" in plan.gesture) actionability.requireAtRest(element);
      else if (recipient && window !== top && plan.gesture.input !== "none" && request.target && beginsEntry(intent))
        field = actionability.findFieldPoint(recipient);
    } catch (error) {
      if (!(error instanceof PillionError) || error.code !== "TARGET_NOT_READY") throw error;
      return { state: "waiting", error: error.serialize(), node };
    }
    if (recipient && (plan.gesture.input === "key" || plan.gesture.input === "text")) {
      // What the page does about gaining the focus, at once or in a microtask, is the action's own doing.
      for (let turn = 0; turn < 4; turn++) await undefined;
      if (!hasFocus(recipient)) throw focusLost();
      plan.afterFocus?.();
      for (const check of checks) if (check !== checks.at(-1) || !request.observation) check.accept();
    }
    const { gesture, preliminary } = plan;
    // Nobody sees a mark in a tab that is behind another, and drawing it would slow the next action.
    if (gesture.input === "click" && !(intent.kind === "click" && intent.behind)) overlay.markClick(gesture.point);
    this.#parts.knownFocus.beforeAction();
    this.#parts.changes.noteAction(recipient ?? focusedElement() ?? undefined);
    if (gesture.input !== "move") this.#parts.clipboard.beginTurn(request.clipboard);
    const pageStamp = pageTime();
    if (gesture.input === "click" && gesture.behind && !bridge?.call("hideModifier", pageStamp))
      gesture.behind = undefined;
    plan.keepChecks?.(checks);
    const guard = new Guard(dom, {
      id,
      plan,
      pageStamp,
      recipient: plan.recipient ?? recipient,
      checks,
      requireControl,
      injectedLate,
      onHandled: (): void => void this.#confirmUnasked(guard, request.changesChars),
    });
    this.#armed = { guard, plan, intent, element, recipient, checks, cause, schedulerIds: takeSchedulerIds() };
    const restsOnPage = request.hasFrames && checks.some((check) => check instanceof AsSeenCheck && check.restsOnPage);
    const custom = intent.kind === "select" && isCustomList(recipient);
    const typedInto = "point" in gesture ? undefined : (recipient ?? focusedElement());
    const secret = typedInto ? dom.sensitive.has(typedInto) : false;
    return { state: "armed", gesture, pageStamp, field, secret, node: { ...node, custom, preliminary, restsOnPage } };
  }

  assign(id: number): void {
    this.#armedAction(id).guard.assign();
  }

  /** A repeated call gets the same result. */
  confirm(id: number, changesChars: number | undefined): Promise<ActionResult> {
    const action = this.#armedAction(id);
    action.result ??= this.#readResult(action, changesChars);
    return action.result;
  }

  /** This saves the daemon a round trip. If the guard is retired, the daemon has asked already or has given up. */
  async #confirmUnasked(guard: Guard, changesChars: number | undefined): Promise<void> {
    await afterPostedMessages();
    if (guard.retired || this.#armed?.result) return;
    const { dom } = this.#parts;
    const { id } = guard.report;
    dom.mutations.invalidate();
    notifyDaemon({ type: "confirmed", id, reply: await replyTo(dom.refs, () => this.confirm(id, changesChars)) });
  }

  /** Ends an action that has failed. */
  disarm(): void {
    this.#armed?.guard.retire();
  }

  blockInput(gesture: Gesture, pageStamp: number): void {
    this.#blockedInput = new ExpectedInput(gesture, pageStamp, false);
    // What this frame does in answer to the action is the agent's own doing.
    this.#parts.shown.update();
    this.#parts.shown.beginAction({ target: undefined, commits: gesture.input === "click" });
    // A button in one frame may have another do the copying.
    if (gesture.input !== "move") this.#parts.clipboard.beginTurn(undefined);
  }

  /** Whether an event is the agent's. If so, it has been let through or swallowed. */
  intercept(event: Event): boolean {
    if (this.pointer.latestDrag?.intercept(event) || this.#armed?.guard.intercept(event)) return true;
    if (!this.#blockedInput?.matches(event)) return false;
    if (!/over|move/.test(event.type)) swallow(event);
    return true;
  }

  /** Takes an event that may follow from the agent's input, such as a focus or a change. */
  noteFollowUp(event: Event): void {
    this.#armed?.guard.noteFollowUp(event);
  }

  #checksFor(request: ArmRequest<AnyIntent>, element: Element | undefined, cause: Cause): Check[] {
    const { intent, target, asSeen, conditions, observation } = request;
    const { dom, pageChecker } = this.#parts;
    const earlier = continuesEntry(intent) ? this.#armed : undefined;
    if (!element) return [];
    const isPressed = (): boolean => this.#armed?.cause === cause && this.#armed.guard.report.reachedPage;
    const seenCheck = (counts?: AsSeenOptions["counts"]): Check[] =>
      asSeen ? [new AsSeenCheck(this.#parts, element, { request, cause, isPressed, counts })] : [];
    // Where there is a whole-page check, that reports other text and values, and `depends_on` can leave them out.
    const checks = seenCheck(observation && (({ reason }) => reason !== "content" && reason !== "value"));
    // Each further gesture is held to the conditions as the entry so far has left them.
    if (earlier && earlier.recipient === element)
      return [...checks, ...earlier.checks.filter((check) => !(check instanceof AsSeenCheck))];
    // In the next field, what was stated about the page still holds. What was checked of the last field does not apply.
    if (earlier)
      return [
        ...checks,
        ...earlier.checks.filter((check) => !(check instanceof AsSeenCheck || check instanceof WordsCheck)),
      ];
    for (const condition of conditions) {
      const check = conditionCheck(dom, condition);
      const ownState =
        element &&
        (condition.field === "checked" || condition.field === "value") &&
        setsStateOf(element, check.subject);
      checks.push(ownState ? this.#untilPressed(check) : check);
    }
    if (observation)
      checks.push(
        pageChecker.createCheck(observation, isAtClientPoint(intent) ? undefined : target ? element : "focus"),
        ...(observation.regions ? [] : seenCheck()),
      );
    return checks;
  }

  #wordsCheck(words: Words, match: Match, { kind }: AnyIntent): Check {
    const check: Check = new WordsCheck(this.#parts.dom, words, match, {
      entersText: kind === "type" || kind === "fill",
      isPressed: () => this.#armed?.checks.includes(check) === true && this.#armed.guard.report.reachedPage,
    });
    return check;
  }

  /** For a condition on the very state that the action sets, which cannot hold once the page has seen the press. */
  #untilPressed(check: Check): Check {
    let pressed = false;
    const wrapped: Check = {
      verify: (): void => {
        pressed ||= this.#armed?.checks.includes(wrapped) === true && this.#armed.guard.report.reachedPage;
        if (!pressed) check.verify();
      },
      accept: () => check.accept(),
    };
    return wrapped;
  }

  #armedAction(id: number): ArmedAction {
    if (this.#armed?.guard.report.id !== id) throw new PillionError("CANCELLED", "The action was called off.");
    return this.#armed;
  }

  async #readResult(action: ArmedAction, changesChars?: number): Promise<ActionResult> {
    const { dom, shown, changes, knownFocus } = this.#parts;
    const { guard, plan, schedulerIds, recipient, cause } = action;
    const { report } = guard;
    guard.noteEndOfInput();
    if (report.delivered || report.reachedPage) shown.beginAction(cause);
    const timers = report.delivered ? await waitForScheduledWork(schedulerIds) : 0;
    guard.retire();
    dom.volatility.noteInput();
    const outcome = report.reachedPage ? await plan.outcome?.() : undefined;
    shown.update();
    if (!report.delivered) return { report };
    knownFocus.afterAction(recipient, action.intent);
    const secret = (cause.setsValue && recipient && dom.sensitive.has(recipient)) || undefined;
    if (outcome?.error) return { report, secret, error: outcome.error.serialize() };
    if (recipient?.isConnected && cause.setsValue) shown.recordEntry(recipient);
    const result = { report, secret, reformatted: outcome?.reformatted, warning: outcome?.warning };
    if (plan.preliminary || !(changesChars || cause.commits || action.intent.kind === "select")) return result;
    changes.lateWork.follow(action.element, timers);
    // The daemon asks for the changes once that work is done.
    if (!changesChars || changes.lateWork.done) return result;
    return { ...result, changes: knownFocus.noteShown(changes.take(changesChars)) };
  }
}

/** A node that the agent has seen in a screenshot need not have been in the page at the sync. */
function isAtClientPoint(intent: AnyIntent): boolean {
  return "position" in intent && intent.position !== undefined && "point" in intent.position;
}

function beginsEntry(intent: AnyIntent): boolean {
  return /^(?:fill|type|press|select|select_text|focus)$/.test(intent.kind);
}

function continuesEntry(intent: AnyIntent): boolean {
  return intent.kind === "type" ? !intent.first : intent.kind === "fill" && Boolean(intent.round);
}

/** Whether input to one node sets another's value or tick, which leaves no mutation record to tell by. */
function setsStateOf(element: Element, subject: Element | undefined): boolean {
  const control = element instanceof HTMLLabelElement ? element.control : element;
  if (!subject || !control) return false;
  return (
    subject === control ||
    (isToggleInput(control) && isToggleInput(subject) && control.name !== "" && control.name === subject.name)
  );
}
