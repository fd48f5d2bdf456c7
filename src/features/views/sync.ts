import { diffArrays } from "diff";
import { isDocumentChange } from "../../browser/page/document.ts";
import type { Dialog } from "../../browser/page/page.ts";
import type { Activity } from "../../core/control/activity.ts";
import type { Policy } from "../../core/control/contexts.ts";
import type { Obstacle } from "../../core/control/turn.ts";
import type { ManagedTabContext } from "../../core/gate/call-context.ts";
import { checkTabAccess, enterPage } from "../../core/gate/gate.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import type { Session } from "../../core/sessions/session.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { NOTES } from "../../protocol/reading.ts";
import { isStarting, STILL_STARTING, waitForStartup } from "./startup.ts";
import { acrossDocuments, readView, type View } from "./view.ts";

export interface Sync {
  ready: boolean;
  /** Why the person still has control. */
  reason?: Obstacle["reason"];
  control_policy: Policy;
  context_id?: string;
  observation_id?: string;
  view?: string;
  /** In place of `view` when the document is the one of the last sync: lines added (+), gone (-) or of a changed meaning (~). */
  changes?: string;
  /** In place of `view` where that was declined: the messages, errors and modal dialog on show. */
  alerts?: string;
  cursor?: string;
  limitations?: string[];
  volatile?: string[];
  dialog?: Dialog;
  activity: Activity[];
  history_complete: boolean;
}

export interface SyncOptions {
  /** False leaves the view out; true gives it whole even where changes would do. */
  view?: boolean | undefined;
  policy?: Policy | "auto" | undefined;
  /** The sync follows a navigation, so what the last page also had is folded. */
  folds?: boolean;
  /** Waits for an application that is still starting. */
  awaitsStartup?: boolean;
  /** Gives a context, and does not read the page at all. */
  contextOnly?: boolean;
}

const MAX_GONE_LINES = 20;

function choosePolicy(session: Session, asked: SyncOptions["policy"]): Policy {
  if (session.policy && asked && asked !== "auto" && asked !== session.policy) {
    throw invalid(
      "policy",
      `This session's policy is ${session.policy}, and stays so. Start another session for ${asked}.`,
    );
  }
  if (!session.policy) {
    session.policy = asked === "strict" ? "strict" : "target";
    session.changed();
  }
  return session.policy;
}

/** Reads the page and, if it is the agent's turn, issues the ids that actions need. */
export async function sync(inTab: ManagedTabContext, options: SyncOptions): Promise<Sync> {
  const control_policy = choosePolicy(inTab.session, options.policy);
  const { control, display } = inTab.tab;
  for (;;) {
    const context = await enterPage(inTab, "sync");
    const { page } = context;
    const obstacle = control.turn.obstacle();
    if (obstacle) {
      display.agentWaits();
      return { ready: false, reason: obstacle.reason, control_policy, ...control.activity.peek() };
    }

    const { generation } = control.contexts;
    const observed =
      page.dialog || options.contextOnly
        ? undefined
        : await observeStarted(context, options).catch((error: unknown) =>
            page.dialog || page.frames.obstacle ? ignore(error) : Promise.reject(error),
          );
    checkTabAccess(context, "sync");
    const ids = control.issue(control_policy, generation);
    if (!ids) continue;
    // A page behind a dialog has not been read, so there is no observation of it.
    if (!observed) control.contexts.spendObservation();
    if (page.frames.obstacle) inTab.response.warnOf(page.frames.obstacle);
    const shown = observed
      ? { ...ids, ...report(context, observed, options.view) }
      : { context_id: ids.context_id, ...(page.dialog && { dialog: page.dialog }) };
    const history = control.activity.peek();
    control.activity.clear();
    return { ready: true, control_policy, ...shown, ...history };
  }
}

async function observeStarted(context: TabContext, options: SyncOptions): Promise<View> {
  const view = await observe(context, options);
  const [main] = view.documents;
  if (!main || !options.awaitsStartup || !isStarting(context, view.startup)) return view;
  await waitForStartup(context, main).catch((error: unknown) => isDocumentChange(error) || Promise.reject(error));
  return observe(context, options);
}

/** Has each document record itself for the whole-page check, and reads the view in the same instant if it is wanted. */
async function observe(context: TabContext, { view: wanted, folds }: SyncOptions): Promise<View> {
  const { refs, seen } = context.tab;
  const lastPage = folds && wanted !== false ? seen.lastPageLike(await context.mainDocument()) : undefined;
  const view: View =
    wanted !== false
      ? await readView(context, { maxChars: DEFAULTS.viewChars, observe: true, lastPage })
      : await acrossDocuments(context.deadline, async () => {
          const main = await context.mainDocument();
          // `observe` does most of its work after it has answered, which would hold up a call behind it.
          const [{ text, startup }, volatile] = await Promise.all([
            context.callKernel(main, "alerts", { refDigits: refs.digitsFor(0) }),
            context.callKernel(main, "observe", undefined),
          ]);
          return {
            text: refs.renumber(main, text),
            volatile: volatile.map((node) => refs.renumber(main, node)),
            documents: [main],
            startup,
            ...{ cursor: undefined, limitations: [], moved: [], folded: [] },
          };
        });
  // Frames beyond the view are observed too, without waiting for one that may never answer.
  const others = context.documents.filter((document) => !view.documents.includes(document));
  for (const document of others) document.callNoWait("observe", undefined);
  return { ...view, documents: [...view.documents, ...others] };
}

function report(context: TabContext, view: View, wanted: boolean | undefined): Partial<Sync> {
  const { tab, response } = context;
  const { text, cursor, limitations, volatile, moved, documents, folded } = view;
  const [main] = documents;
  const { lastSync } = tab.seen;
  const earlier = lastSync?.main === main ? lastSync : undefined;
  const lines = text.split("\n");
  const shown = wanted === false ? { lines: earlier?.lines, folded: earlier?.folded ?? [] } : { lines, folded };
  if (main && wanted !== false) response.onDelivered(tab.seen.showPage(main, [...lines, ...folded]));
  if (main) response.onDelivered(tab.seen.showSync({ main, documents, ...shown }));
  if (isStarting(context, view.startup)) response.warn(STILL_STARTING);
  const content = (): Partial<Sync> => {
    if (wanted === false) return text ? { alerts: text } : {};
    if (!earlier?.lines || wanted) return { view: text };
    // What was folded, and is as it was, stays so.
    const before = earlier.lines.filter((line) => !line.startsWith(NOTES.folded));
    return {
      changes: changedLines(
        before,
        lines.filter((line) => !earlier.folded.includes(line)),
        moved,
      ),
    };
  };
  return {
    ...content(),
    ...(cursor && { cursor }),
    ...(limitations.length > 0 && { limitations }),
    ...(volatile.length > 0 && { volatile }),
  };
}

/** A line whose text is the same is still listed if a node in it now means something else. */
function changedLines(before: string[], after: string[], moved: string[]): string {
  const marks = moved.map((ref) => `[${ref} `);
  let gone = 0;
  const lines = diffArrays(before, after).flatMap(({ added, removed, value }) => {
    if (added) return value.map((line) => `+ ${line}`);
    if (removed) return value.filter(() => ++gone <= MAX_GONE_LINES).map((line) => `- ${clip(line, 160)}`);
    return value.filter((line) => marks.some((mark) => line.includes(mark))).map((line) => `~ ${line}`);
  });
  if (gone > MAX_GONE_LINES) lines.push(`(${gone - MAX_GONE_LINES} more lines have left the view)`);
  return lines.join("\n");
}
