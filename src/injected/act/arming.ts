import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type {
  ActionResult,
  AnyIntent,
  ArmRequest,
  ArmResult,
  Gesture,
  NodeLabel,
  Point,
} from "../../protocol/kernel.ts";
import type { Check } from "../check/check.ts";
import { conditionCheck } from "../check/conditions.ts";
import { observationCheck } from "../check/observation.ts";
import { asSeen, showLabel } from "../check/shown.ts";
import { closest, focusedElement } from "../dom/flat-tree.ts";
import { refOf, resolve } from "../dom/refs.ts";
import { controlRole, isToggleInput } from "../dom/roles.ts";
import { noteCause } from "../dom/volatility.ts";
import { planUpload } from "../files/upload-plan.ts";
import { markClick } from "../person/overlay.ts";
import { requireNoPerson } from "../person/presence.ts";
import { planClickAt } from "../picture/captures.ts";
import { takeChanges } from "../read/changes.ts";
import { type Described, describe } from "../read/marks.ts";
import { interceptDrag } from "./dragging.ts";
import { ExpectedInput } from "./expected-input.ts";
import { exposedPoint, focusLost, hasFocus } from "./focus.ts";
import { Guard, swallow } from "./guard.ts";
import { requireAtRest } from "./motion.ts";
import type { Plan } from "./plan.ts";
import { isCustomList, plan, recipientOf } from "./plans.ts";
import { markPending, type Pending, rendered } from "./rendering.ts";

/** The kernel's half of an action: check, make ready and arm; then, after the input, confirm. */

interface Armed {
  guard: Guard;
  plan: Plan;
  element: Element | undefined;
  checks: Check[];
  pending: Pending;
  settlement?: Promise<ActionResult>;
}

export const injectedLate = document.readyState !== "loading" || document.documentElement !== null;

let armed: Armed | undefined;
/** The nodes acted on, as they were afterwards. Until a reply tells that, a later step is held to their old labels. */
const untoldLabels = new Map<Element, Described>();
let fenced: ExpectedInput | undefined;

export async function arm(request: ArmRequest<AnyIntent>): Promise<ArmResult> {
  const { intent } = request;
  const control = (): void => requireNoPerson(request.interventions);
  control();
  const element = request.target && resolve(request.target);
  const node = labelOf(element ?? focusedElement() ?? document.documentElement);
  const checks = checksFor(request, element);
  for (const check of checks) check.verify();
  armed?.guard.retire();
  noteCause();
  const recipient =
    intent.kind === "upload" || intent.kind === "click_at" ? element : element && recipientOf(element, intent);
  let planned: Plan;
  let field: Point | undefined;
  try {
    planned = element ? planOn(element, request) : planForFocus(intent);
    if (element && "point" in planned.gesture) requireAtRest(element);
    else if (recipient && window !== top && planned.gesture.input !== "none" && beginsEntry(intent))
      field = exposedPoint(recipient);
  } catch (error) {
    if (!(error instanceof PillionError) || error.code !== "TARGET_NOT_READY") throw error;
    return { state: "waiting", fault: error.serialize(), node };
  }
  if (recipient && (planned.gesture.input === "key" || planned.gesture.input === "text")) {
    // What the page does about gaining the focus, at once or in a microtask, is the action's own doing.
    for (let turn = 0; turn < 4; turn++) await undefined;
    if (!hasFocus(recipient)) throw focusLost();
    for (const check of checks) if (check !== checks.at(-1) || !request.observation) check.accept();
  }
  if (planned.gesture.input === "click") markClick(planned.gesture.point);
  const epoch = performance.timeOrigin + performance.now();
  const guard = new Guard({ id: request.id, plan: planned, epoch, recipient, checks, control, late: injectedLate });
  armed = { guard, plan: planned, element, checks, pending: markPending() };
  const custom = intent.kind === "select" && isCustomList(recipient);
  return {
    state: "armed",
    gesture: planned.gesture,
    epoch,
    field,
    node: { ...node, custom, preliminary: planned.preliminary },
  };
}

function beginsEntry(intent: AnyIntent): boolean {
  return intent.kind === "type" ? intent.first : /^(?:fill|press|select)$/.test(intent.kind);
}

function checksFor(
  { intent, asSeen: seen, conditions, observation }: ArmRequest<AnyIntent>,
  element: Element | undefined,
): Check[] {
  const previous = armed;
  // Each further character is held to the facts as the typing so far has left them.
  if (intent.kind === "type" && !intent.first && previous && previous.element === element) return previous.checks;
  const checks: Check[] = [];
  if (element && seen)
    checks.push(asSeen(element, { spends: spends(element, intent), typing: intent.kind === "type", conditions }));
  for (const condition of conditions) {
    const check = conditionCheck(condition);
    const ownState =
      element && (condition.field === "checked" || condition.field === "value") && isMovedBy(element, check.subject);
    checks.push(ownState ? untilPressed(check) : check);
  }
  if (observation)
    checks.push(observationCheck(observation, intent.kind === "click_at" ? undefined : (element ?? "focus")));
  return checks;
}

function spends(element: Element, intent: AnyIntent): boolean {
  if (intent.kind === "type") return intent.spends;
  if (intent.kind === "press" && intent.stroke.key === "Enter") return true;
  if (intent.kind !== "click" && !(intent.kind === "press" && intent.stroke.key === " ")) return false;
  const control = closest(element, (each) => controlRole(each) !== undefined);
  return !control || /^(?:button|link|menuitem)$/.test(controlRole(control) ?? "");
}

/** Whether input to one node sets another's value or tick, which leaves no mutation record to tell by. */
function isMovedBy(element: Element, subject: Element | undefined): boolean {
  const control = element instanceof HTMLLabelElement ? element.control : element;
  if (!subject || !control) return false;
  return (
    subject === control ||
    (isToggleInput(control) && isToggleInput(subject) && control.name !== "" && control.name === subject.name)
  );
}

function untilPressed(check: Check): Check {
  let pressed = false;
  return {
    verify(): void {
      pressed ||= armed?.checks.includes(this) === true && armed.guard.receipt.exposed;
      if (!pressed) check.verify();
    },
    accept: () => check.accept(),
  };
}

function planOn(element: Element, request: ArmRequest<AnyIntent>): Plan {
  const { intent } = request;
  if (intent.kind === "upload") return planUpload(element, intent);
  return intent.kind === "click_at" ? planClickAt(element, intent) : plan(element, { ...request, intent });
}

function planForFocus(intent: AnyIntent): Plan {
  if (intent.kind !== "press") throw new PillionError("INTERNAL", `${intent.kind} needs a target.`);
  return { gesture: { input: "key", stroke: intent.stroke } };
}

function labelOf(element: Element): NodeLabel {
  const { role, name } = describe(element);
  return { ref: refOf(element), role, name: clip(name, 100) };
}

function armedFor(id: number): Armed {
  if (armed?.guard.receipt.id !== id) throw new PillionError("CANCELLED", "The action was called off.");
  return armed;
}

export function assign(id: number): void {
  armedFor(id).guard.assign();
}

export function settle(id: number, changesChars: number | undefined): Promise<ActionResult> {
  const action = armedFor(id);
  action.settlement ??= confirm(action, changesChars);
  return action.settlement;
}

async function confirm(
  { guard, plan: planned, pending, element }: Armed,
  changesChars?: number,
): Promise<ActionResult> {
  const { receipt } = guard;
  if (receipt.delivered) await rendered(pending);
  guard.retire();
  noteCause();
  const outcome = receipt.exposed ? planned.outcome?.() : undefined;
  if (!receipt.delivered) return { receipt };
  if (outcome?.fault) return { receipt, fault: outcome.fault.serialize() };
  if (element?.isConnected) untoldLabels.set(element, describe(element));
  if (!changesChars) return { receipt, reformatted: outcome?.reformatted };
  showActedLabels();
  return { receipt, reformatted: outcome?.reformatted, changes: takeChanges(changesChars) };
}

export function showActedLabels(): void {
  for (const described of untoldLabels.values()) showLabel(described);
  untoldLabels.clear();
}

/** The action has failed, and its reply tells no labels. */
export function disarm(): void {
  armed?.guard.retire();
  untoldLabels.clear();
}

export function fence(gesture: Gesture, epoch: number): void {
  fenced = new ExpectedInput(gesture, epoch, false);
}

/** Whether an event is the agent's; if so, it has been dealt with. */
export function interceptAgent(event: Event): boolean {
  if (interceptDrag(event) || armed?.guard.intercept(event)) return true;
  if (!fenced?.claims(event)) return false;
  if (!/over|move/.test(event.type)) swallow(event);
  return true;
}

export function followAgent(event: Event): void {
  armed?.guard.follow(event);
}
