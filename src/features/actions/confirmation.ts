import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { ignore } from "../../primitives/trace.ts";
import type { ActionResult, DeliveryReport, Gesture } from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";

/** A gesture that is on its way. */
export interface SentGesture {
  id: number;
  document: PageDocument;
  gesture: Gesture;
  acknowledged: Promise<unknown>;
  changesChars: number | undefined;
}

/** The guard's report and the input's acknowledgement take different routes, so the report may come a moment later. */
const REPORT_LAG_MS = 100;
/** A wheel is acknowledged before the page has seen it. */
const WHEEL_LAG_MS = 1_000;

/** The gesture whose confirmation a dialog has cut off. */
const interrupted = new WeakMap<Page, SentGesture>();

/**
 * Learns from the kernel what became of a gesture. A page that is leaving, has opened a dialog or has hit a breakpoint
 * cannot answer, and then the report that the guard sent at the event has to do.
 */
export async function confirm({ page, deadline }: ActionContext, sent: SentGesture): Promise<ActionResult> {
  const { id, document, gesture, acknowledged, changesChars } = sent;
  const reported = (): DeliveryReport | undefined =>
    document.deliveryReport?.id === id ? document.deliveryReport : undefined;
  const delivered = (): boolean => reported()?.delivered === true;
  const leaving = (): boolean =>
    delivered() && (page.navigation.isUnderWay() || page.navigation.isUnderWay(document.frame.id));
  const unasked = (): ActionResult | undefined => {
    const { confirmation } = document;
    return confirmation?.id === id && "value" in confirmation.reply
      ? (confirmation.reply.value as ActionResult)
      : undefined;
  };
  const isOver = (): unknown => unasked() || leaving();
  // A click ends with the event that acts, and the guard's report of it comes ahead of the acknowledgement.
  const endsOnDelivery = gesture.input === "click" && !gesture.modifiers;
  let failure: unknown;
  try {
    await page.notifier.resultUnless(acknowledged, endsOnDelivery ? delivered : isOver, deadline);
    if (gesture.input === "wheel") await page.notifier.waitFor(reported, deadline, WHEEL_LAG_MS);
    const result = isOver()
      ? unasked()
      : await page.notifier.resultUnless(document.call("confirm", { id, changesChars }, deadline), leaving, deadline);
    if (result) return result;
  } catch (error) {
    failure = error;
  }
  if (page.dialog) interrupted.set(page, sent);
  if (!reported() && !deadline.signal.aborted) await page.notifier.waitFor(reported, deadline, REPORT_LAG_MS);
  // The guard reports before the page's handlers run, and a crash may have come between.
  const report = page.loss === "crashed" ? undefined : reported();
  // A press that itself opens a dialog or takes the page away has done what a person's would.
  const byPress =
    report?.reachedPage &&
    !report.blocked &&
    (page.dialog || (page.blocker && !page.loss) || isDocumentChange(failure));
  if (report && (report.delivered || report.blocked || byPress))
    return { report: { ...report, delivered: !report.blocked } };
  throw failure;
}

/** Once a dialog has closed, a confirmation that waited behind it runs and takes the page's changes. This fetches them. */
export async function changesBehindDialog({
  page,
  deadline,
}: ActionContext): Promise<{ document: PageDocument; changes: string | undefined } | undefined> {
  const sent = interrupted.get(page);
  if (!sent) return undefined;
  const { id, document } = sent;
  const asked = document.call("confirm", { id, changesChars: DEFAULTS.changesChars }, deadline);
  const result = await page.notifier.resultUnless(asked, () => page.navigation.isUnderWay(), deadline).catch(ignore);
  if (!page.dialog) interrupted.delete(page);
  return result && { document, changes: result.changes };
}
