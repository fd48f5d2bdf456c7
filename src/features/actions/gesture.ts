import { clockOffset } from "../../browser/page/clock.ts";
import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import { sendGesture } from "../../browser/page/input.ts";
import { hideModifier } from "../../browser/page/plain-click.ts";
import type { Action } from "../../core/gate/action-context.ts";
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
import { confirm } from "./confirmation.ts";
import type { PageCheck } from "./page-check.ts";
import { route, sessionFor } from "./routing.ts";

/** One intent on one node, with all that must hold for it. */
export interface ActionRequest {
  document: PageDocument;
  /** Undefined for keys that go wherever the focus is. */
  node: NodeTarget | undefined;
  intent: AnyIntent;
  asSeen: boolean;
  conditions: Map<PageDocument, Condition[]>;
  pageCheck: PageCheck | undefined;
  /** How long the target may take to become ready. */
  readyMs: number;
  /** Asks for the page's changes along with the confirmation. */
  changesChars?: number | undefined;
}

/** For the later gestures of an action: its checks have passed, and it has since changed the page itself. */
export const CHECKED: Pick<ActionRequest, "asSeen" | "conditions" | "pageCheck"> = {
  asSeen: false,
  conditions: new Map(),
  pageCheck: undefined,
};

export interface Performed extends Pick<ActionResult, "reformatted" | "changes"> {
  node: NodeLabel;
  input: Gesture["input"];
}

/** How often a target that is not ready is looked at again when no mutation says that it might be. */
export const RECHECK_MS = 50;

let lastId = 0;

/** Target, conditions, readiness, dispatch and confirmation, repeating every check for as long as it waits. */
export async function perform_(action: Action, order: ActionRequest): Promise<Performed> {
  const { tab, page, deadline } = action;
  const { document } = order;
  const readyBy = performance.now() + order.readyMs;
  let { node } = order;
  let notReady: PillionError | undefined;
  try {
    for (;;) {
      action.admit();
      await action.letPersonScroll();
      const offset = await clockOffset(page, document, deadline);
      const id = ++lastId;
      const arming = await arm(action, { ...order, node }, id);
      // A selector is resolved once; from here on it means that node.
      node &&= { ref: arming.node.ref };
      const outcome =
        arming.state === "armed"
          ? await fire(action, order, id, arming, offset)
          : tab.renumbered(document, PillionError.deserialize(arming.fault));
      if (!(outcome instanceof PillionError)) return outcome;
      notReady = outcome.with({ target: tab.refs.name(document, arming.node.ref) });
      if (performance.now() >= readyBy || deadline.remainingMs < RECHECK_MS * 2) throw notReady;
      await document.call("nextChange", RECHECK_MS, deadline);
    }
  } catch (error) {
    document.callNoWait("disarm", undefined);
    if (!(error instanceof PillionError)) throw error;
    if (error.code === "USER_ACTIVE") tab.person.restoreFocus(document);
    // Under a long wait a revoked context explains more than the frame that went with it.
    if (isDocumentChange(error) && document.frame.parentId && !tab.person.actedIn.has(document.frame.id)) {
      action.admit();
      throw new PillionError("TARGET_MISSING", "The target's frame was replaced.", { reason: "document_gone" });
    }
    throw error;
  }
}

async function arm(
  action: Action,
  { document, node, intent, asSeen, conditions, pageCheck }: ActionRequest,
  id: number,
): Promise<ArmResult> {
  const { tab, deadline } = action;
  const request = {
    id,
    intent,
    target: node,
    asSeen,
    conditions: conditions.get(document) ?? [],
    observation: pageCheck?.partFor(document),
  };
  const arming = await tab.callKernel(document, "arm", { ...request, interventions: document.interventions }, deadline);
  const elsewhere = [...conditions].filter(([other]) => other !== document);
  if (pageCheck || elsewhere.length > 0) {
    await Promise.all([
      pageCheck?.verify(document),
      ...elsewhere.map(([other, theirs]) => tab.callKernel(other, "checkConditions", theirs, deadline)),
    ]);
  }
  return arming;
}

/** Sends an armed gesture. A target that turns out not to be ready is returned as an error, and the page has seen nothing. */
async function fire(
  action: Action,
  order: ActionRequest,
  id: number,
  armed: Extract<ArmResult, { state: "armed" }>,
  offset: number,
): Promise<Performed | PillionError> {
  const { tab, deadline, call } = action;
  const { document } = order;
  const { node, epoch } = armed;
  call.acted = node;
  const gesture = await route(action, document, armed).catch((error: unknown) => {
    if (error instanceof PillionError && error.code === "TARGET_NOT_READY") return error;
    throw error;
  });
  if (gesture instanceof PillionError) return gesture;
  if (gesture.input === "none") return { node, input: "none" };
  const send = async (input: typeof gesture): Promise<ActionResult> => {
    action.dispatching(document.frame.id);
    const acknowledged =
      input.input === "assign"
        ? assign(action, document, id)
        : document.whileResponsive(
            () => sendGesture(sessionFor(action, document, input), input, epoch - offset),
            deadline,
          );
    return confirm(action, { id, document, input: input.input, acknowledged, changesChars: order.changesChars });
  };
  const keyed = gesture.input === "click" && gesture.modifier !== undefined;
  const unhide = keyed ? await hideModifier(document, epoch, deadline) : undefined;
  const { receipt, fault, reformatted, changes } = await send(
    keyed && !unhide ? { ...gesture, modifier: undefined } : gesture,
  ).finally(unhide);
  if (receipt.delivered) {
    action.confirmed();
    if (receipt.pressOnly) call.warnings.push("The press disabled or replaced the target, so no click followed it.");
    if (fault) throw PillionError.deserialize(fault);
    return { node, input: gesture.input, reformatted, changes };
  }
  if (receipt.blocked && !receipt.exposed) action.swallowed();
  // Input that went to another frame was swallowed there, and a hover does nothing by itself.
  if (gesture.input === "move") action.swallowed();
  const refusal = receipt.blocked && tab.renumbered(document, PillionError.deserialize(receipt.blocked));
  if (refusal?.code === "TARGET_NOT_READY" && !receipt.exposed) return refusal;
  if (!refusal) tab.control.requireTurn();
  throw (
    refusal ??
    new PillionError("ACTION_FAILED", "The input was sent, but did not reach the target.", {
      reason: "input_not_delivered",
    })
  );
}

/** The kernel refuses an assignment before it touches anything. */
function assign(action: Action, document: PageDocument, id: number): Promise<unknown> {
  return action.tab.callKernel(document, "assign", id, action.deadline).catch((error: unknown) => {
    if (error instanceof PillionError && /^(?:TARGET_|PRECONDITION_|OBSERVATION_|USER_ACTIVE)/.test(error.code))
      action.swallowed();
    throw error;
  });
}
