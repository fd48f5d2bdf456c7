import { clockOffset } from "../../browser/page/clock.ts";
import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import { sendGesture } from "../../browser/page/input.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import type { Review } from "../../protocol/approvals.ts";
import { PillionError } from "../../protocol/errors.ts";
import type {
  ActionResult,
  AnyIntent,
  ArmResult,
  Condition,
  Gesture,
  NodeLabel,
  NodeTarget,
} from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { GestureReview } from "./approval.ts";
import { clipboardFor } from "./clipboard.ts";
import { confirm } from "./confirmation.ts";
import { removeShields, routeThroughFrames, sessionFor } from "./frame-routing.ts";
import { prepareInput } from "./input-route.ts";
import { checkOtherFrames } from "./other-frames.ts";
import type { PageCheck } from "./page-check.ts";

/** The node that an action is for, with all that must hold for it. `Step.on` makes one. */
export interface ActionTarget {
  /** For a text that Tab spreads over several fields, the part that goes into this one. The next may be a password. */
  typing?: (() => { text: string; isAfterTab: boolean }) | undefined;
  action: ActionContext;
  document: PageDocument;
  /** Undefined for keys that go wherever the focus is. */
  node: NodeTarget | undefined;
  asSeen: boolean;
  acceptChanges: string | undefined;
  conditions: Map<PageDocument, Condition[]>;
  pageCheck: PageCheck | undefined;
  /** How long the node may take to become ready. */
  readyMs: number;
  /** Asks for the page's changes along with the confirmation, which saves a round trip. */
  withChanges: boolean;
  /** The click only serves to read, so a plain link may be followed even on a read-only site. */
  purpose?: "download" | "paging";
}

/** The target of a later gesture of the same action. The checks have passed, and the action has since changed the page. */
export function followUp(target: ActionTarget, ref: number | undefined): ActionTarget {
  const node = ref === undefined ? undefined : { ref };
  return { ...target, node, asSeen: false, conditions: new Map(), pageCheck: undefined };
}

/** A selector is resolved once, and then means that node. Words are looked up anew, as they must stay true of it. */
export function pinned(node: NodeTarget | undefined, ref: number): NodeTarget {
  return node && "words" in node ? node : { ref };
}

export interface Performed extends Pick<ActionResult, "reformatted" | "changes"> {
  document: PageDocument;
  node: NodeLabel;
  input: Gesture["input"];
}

/** How often a node that is not ready is checked again when the page does not change. */
export const RECHECK_MS = 50;

/** How many menus within menus are hovered to bring out a target. */
const MAX_HOVERS = 4;

let lastId = 0;

/**
 * Carries out one intent on one node. Every action is made of calls to this.
 * 1. The kernel finds the node, runs the checks and arms its guard. It returns the gesture to send.
 * 2. If the node is not ready, this hovers what may bring it out or waits for the page to change. It then starts again, with
 *    every check.
 * 3. Where a site mode or `confirm` calls for it, the person is asked. After their yes, it starts again as well.
 * 4. The gesture is sent as real input. The guard repeats the checks at each event.
 * 5. The kernel confirms what reached the node.
 */
export async function perform(target: ActionTarget, intent: AnyIntent): Promise<Performed> {
  const { action, document } = target;
  const { tab, page, deadline } = action;
  const readyByNow = (): number => performance.now() + Math.min(target.readyMs, deadline.waitBudgetMs);
  let readyBy = readyByNow();
  let review: GestureReview | undefined;
  let { node } = target;
  let hovers = 0;
  let notReady: PillionError | undefined;
  const hasSentNothing = action.watchForEffect();
  try {
    for (;;) {
      action.checkAccess();
      await action.waitForScrollPause();
      await prepareInput(action, document, intent);
      const offset = await clockOffset(page, document, deadline);
      const id = ++lastId;
      const mayHover = hovers < MAX_HOVERS && !(intent.kind === "hover" && intent.reveals);
      review ??= GestureReview.of(target, intent);
      const armed = await arm({ ...target, node }, intent, id, mayHover, review && (await review.prepare()));
      action.response.record.noteTarget(tab.recordedPage, document, intent, armed.node);
      node &&= pinned(node, armed.node.ref);
      if (review && !(await review.allows(armed))) {
        readyBy = readyByNow();
        continue;
      }
      if (armed.state === "waiting" && armed.hover !== undefined) {
        hovers = (await hoverToReveal(target, armed.hover)) ? hovers + 1 : MAX_HOVERS;
        continue;
      }
      const outcome =
        armed.state === "armed"
          ? await dispatch(target, intent, id, armed, offset)
          : tab.renumbered(document, PillionError.deserialize(armed.error));
      if (!(outcome instanceof PillionError)) return outcome;
      notReady = outcome.with({ target: tab.refs.name(document, armed.node.ref) });
      if (performance.now() >= readyBy) throw notReady;
      await action.waitingFor("the target to be ready", document.call("nextChange", RECHECK_MS, deadline));
    }
  } catch (error) {
    document.callNoWait("disarm", undefined);
    // On a busy machine the time can run out during one more look, and the last look still says why.
    if (notReady && error instanceof PillionError && error.code === "TIMEOUT" && hasSentNothing()) throw notReady;
    if (error instanceof PillionError && error.code === "USER_ACTIVE") tab.person.restoreFocus(document);
    // A frame that the agent has not acted in can be replaced without revoking the context.
    if (isDocumentChange(error) && document.frame.parentId && !tab.person.actedIn.has(document.frame.id)) {
      action.checkAccess();
      throw new PillionError("TARGET_MISSING", "The target's frame was replaced.", { reason: "document_gone" });
    }
    throw error;
  }
}

function changesCharsFor({ withChanges }: ActionTarget): number | undefined {
  return withChanges ? DEFAULTS.changesChars : undefined;
}

/** Returns false if the node takes no hover, which leaves the real target to say why it is not ready. */
async function hoverToReveal(target: ActionTarget, ref: number): Promise<boolean> {
  try {
    await perform({ ...followUp(target, ref), readyMs: 0, withChanges: false }, { kind: "hover", reveals: true });
    return true;
  } catch (error) {
    if (error instanceof PillionError && /^(?:TARGET_|ACTION_FAILED)/.test(error.code)) return false;
    throw error;
  }
}

async function arm(
  target: ActionTarget,
  intent: AnyIntent,
  id: number,
  mayHover: boolean,
  review: Review | undefined,
): Promise<ArmResult> {
  const { action, document, node, asSeen, conditions, pageCheck } = target;
  const armed = await action.callKernel(document, "arm", {
    id,
    intent,
    target: node,
    asSeen,
    acceptChanges: target.acceptChanges,
    hasFrames: action.page.frames.documents.length > 1,
    conditions: conditions.get(document) ?? [],
    observation: pageCheck?.partFor(document),
    unnoted: action.isUnattended,
    mayHover,
    review,
    modes: action.tab.policies.modeSettings,
    isAllowed: review && action.consent.isAllowedIn([document.frame]),
    changesChars: changesCharsFor(target),
    clipboard: clipboardFor(action, document, intent),
    interventions: document.interventions,
  });
  if (armed.state === "waiting" && armed.hover !== undefined) return armed;
  const elsewhere = [...conditions].filter(([other]) => other !== document);
  if (pageCheck || elsewhere.length > 0) {
    await Promise.all([
      pageCheck?.verify(document),
      ...elsewhere.map(([other, theirs]) => action.callKernel(other, "checkConditions", theirs)),
    ]);
  }
  if (armed.node.restsOnPage) await checkOtherFrames(target);
  const checks = { target: node, as_seen: node && asSeen, expect: conditions.size > 0, whole_page: pageCheck };
  action.passed(...Object.entries(checks).flatMap(([name, applies]) => (applies ? [name] : [])));
  return armed;
}

/** Sends an armed gesture. If the node turns out not to be ready, the page has seen nothing and the error is returned. */
async function dispatch(
  target: ActionTarget,
  intent: AnyIntent,
  id: number,
  armed: Extract<ArmResult, { state: "armed" }>,
  offset: number,
): Promise<Performed | PillionError> {
  const { action, document } = target;
  const { tab, deadline, response } = action;
  const { node, pageStamp } = armed;
  response.actedOn = node;
  const gesture = await routeThroughFrames(action, document, armed).catch((error: unknown) => {
    if (error instanceof PillionError && error.code === "TARGET_NOT_READY") return error;
    throw error;
  });
  if (gesture instanceof PillionError) return gesture;
  const noteDelivered = (isSecretNow = false): void =>
    response.record.noteDelivered(document, intent, node, armed.secret === true || isSecretNow);
  if (gesture.input === "none") {
    noteDelivered();
    return { document, node, input: "none" };
  }

  const send = async (input: typeof gesture): Promise<ActionResult> => {
    action.dispatching(document.frame.id);
    const acknowledged =
      input.input === "assign"
        ? assign(action, document, id)
        : document.whileResponsive(
            () => sendGesture(sessionFor(action, document, input), input, pageStamp - offset, action.session.onMac),
            deadline,
          );
    const changesChars = changesCharsFor(target);
    return action.waitingFor(
      "the page to confirm",
      confirm(action, { id, document, gesture: input, acknowledged, changesChars }),
    );
  };
  const { report, error, reformatted, warning, changes, secret } = await send(gesture);
  removeShields(action);

  if (report.delivered) {
    noteDelivered(secret);
    // The person's own click in another frame also keeps a click from following.
    if (report.pressOnly) action.requireTurn();
    if (intent.kind === "hover" && intent.reveals) action.hadNoEffect();
    else {
      action.confirmed();
      action.passed("readiness", "delivery");
    }
    if (report.pressOnly) response.warn("The press disabled, moved or replaced the target, so no click followed it.");
    if (warning) response.warn(warning);
    if (error) throw PillionError.deserialize(error);
    return { document, node, input: gesture.input, reformatted, changes };
  }
  // A hover does nothing by itself, and one that went to another frame was blocked there.
  if ((report.blocked && !report.reachedPage) || gesture.input === "move") action.hadNoEffect();
  const refusal = report.blocked && tab.renumbered(document, PillionError.deserialize(report.blocked));
  if (refusal?.code === "TARGET_NOT_READY" && !report.reachedPage) return refusal;
  // A page that has just loaded may put the focus in a field of its choice. No text has arrived, so `fill` begins again.
  const lostFocus = refusal?.facts.reason === "input_not_delivered" && !report.reachedPage;
  if (lostFocus && intent.kind === "fill" && target.node) return refusal;
  if (refusal) throw refusal;
  action.requireTurn();
  throw new PillionError("ACTION_FAILED", "The input was sent, but did not reach the target.", {
    reason: "input_not_delivered",
  });
}

/** The kernel refuses an assignment before it touches anything. */
function assign(action: ActionContext, document: PageDocument, id: number): Promise<unknown> {
  return action.callKernel(document, "assign", id).catch((error: unknown) => {
    if (error instanceof PillionError && /^(?:TARGET_|PRECONDITION_|OBSERVATION_|USER_ACTIVE)/.test(error.code))
      action.hadNoEffect();
    throw error;
  });
}
