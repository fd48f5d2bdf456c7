import { diffArrays } from "diff";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Dialog, Page } from "../../browser/page/page.ts";
import type { Activity } from "../../core/control/activity.ts";
import type { Policy } from "../../core/control/contexts.ts";
import type { Obstacle } from "../../core/control/turn.ts";
import type { Session } from "../../core/sessions/session.ts";
import { isReadable, mainDocument } from "../../core/tabs/documents.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { invalid } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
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
}

/** What a tab's last sync saw. */
export interface Sighting {
  main: PageDocument;
  lines: string[] | undefined;
  /** The documents that the whole-page check covers. */
  documents: PageDocument[];
}

const MAX_GONE_LINES = 20;

const sightings = new WeakMap<ManagedTab, Sighting>();

export function lastSighting(tab: ManagedTab): Sighting | undefined {
  return sightings.get(tab);
}

function settlePolicy(session: Session, asked: SyncOptions["policy"]): Policy {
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

/** Looks at the page and, if it is the agent's turn, issues the receipts that actions need. */
export async function sync(session: Session, tab: ManagedTab, options: SyncOptions, deadline: Deadline): Promise<Sync> {
  const control_policy = settlePolicy(session, options.policy);
  const { control } = tab;
  for (;;) {
    control.requireRunning();
    const page = await tab.usable(deadline);
    const obstacle = control.turn.obstacle();
    if (obstacle) {
      tab.display.agentWaits();
      return { ready: false, reason: obstacle.reason, control_policy, ...control.activity.peek() };
    }
    const { generation } = control.contexts;
    const seen = page.dialog
      ? undefined
      : await look(tab, page, options.view !== false, deadline).catch((error: unknown) =>
          page.dialog ? undefined : Promise.reject(error),
        );
    tab.adoption?.require();
    const receipts = control.issue(control_policy, generation);
    if (!receipts) continue;
    // A page behind a dialog has not been looked at, so there is no observation of it.
    if (!seen) control.contexts.spendObservation();
    const shown = seen
      ? { ...receipts, ...report(tab, seen, options.view) }
      : { context_id: receipts.context_id, ...(page.dialog && { dialog: page.dialog }) };
    const history = control.activity.peek();
    control.activity.clear();
    return { ready: true, control_policy, ...shown, ...history };
  }
}

async function look(
  tab: ManagedTab,
  page: Page,
  withView: boolean,
  deadline: Deadline,
): Promise<View & { shown: boolean }> {
  const view: View = withView
    ? await readView(tab, page, { maxChars: DEFAULTS.viewChars, observe: true }, deadline)
    : await acrossDocuments(deadline, async () => {
        const main = await mainDocument(tab, page, deadline);
        const marks = await tab.callKernel(main, "observe", undefined, deadline);
        return {
          text: "",
          cursor: undefined,
          limitations: [],
          moved: [],
          volatile: marks.map((mark) => tab.refs.renumber(main, mark)),
          documents: [main],
        };
      });
  // Frames beyond the view are observed too; nobody waits for one that may never answer.
  const others = page.frames.documents.filter(
    (document) => !view.documents.includes(document) && isReadable(tab, document.frame),
  );
  for (const document of others) document.callNoWait("observe", undefined);
  return { ...view, documents: [...view.documents, ...others], shown: withView };
}

function report(tab: ManagedTab, seen: View & { shown: boolean }, wanted: boolean | undefined): Partial<Sync> {
  const { text, cursor, limitations, volatile, moved, documents, shown } = seen;
  const [main] = documents;
  const before = sightings.get(tab);
  const earlier = before?.main === main ? before?.lines : undefined;
  const lines = shown ? text.split("\n") : earlier;
  if (main) sightings.set(tab, { main, lines, documents });
  return {
    ...(shown && (earlier && lines && !wanted ? { changes: changedLines(earlier, lines, moved) } : { view: text })),
    ...(cursor && { cursor }),
    ...(limitations.length > 0 && { limitations }),
    ...(volatile.length > 0 && { volatile }),
  };
}

/** A line whose text is the same is still told if a node in it now means something else. */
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
