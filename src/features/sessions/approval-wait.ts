import type { Approval } from "../../core/control/approvals.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { advice, WAIT_USER } from "../../protocol/advice.ts";

export interface ApprovalOutcome {
  ready: boolean;
  reason?: "approval_pending";
  approval?: "allowed" | "declined";
  next: string;
}

/** The part of `wait_user` that waits for the answer to a card. Undefined if there is neither a card nor an unused answer. */
export async function waitForApproval(context: TabContext): Promise<ApprovalOutcome | undefined> {
  const { runtime, session, tab, response } = context;
  const { approvals } = runtime;
  const isOwn = (each: Approval): boolean => each.session === session.id && each.tabId === tab.id;
  let latest = approvals.current.findLast(isOwn);
  const isAnswered = (): boolean => {
    const pending = approvals.pending.findLast(isOwn);
    latest = pending ?? latest;
    return !pending;
  };
  if (!(await context.waitUpTo(Number.POSITIVE_INFINITY, isAnswered))) {
    const next = response.word(advice`The person has not answered the card: call ${WAIT_USER} again.`);
    return { ready: false, reason: "approval_pending", next };
  }
  if (!latest?.answer || tab.control.turn.obstacle()) return undefined;
  if (latest.answer === "decline")
    return {
      ready: true,
      approval: "declined",
      next: "Do not try it again, or in another way: report what was declined.",
    };
  const next =
    latest.kind === "action" ? "Send the action again unchanged." : "The page's request has been sent: go on.";
  return { ready: true, approval: "allowed", next };
}
