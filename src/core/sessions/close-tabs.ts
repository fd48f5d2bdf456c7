import type { Link } from "../../browser/links/link.ts";
import type { Dialog } from "../../browser/page/page.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import type { Session } from "./session.ts";

const CLEANUP_MS = 3_000;

export interface TabCleanup {
  closed: string[];
  /** The agent's tabs that stay open: touched by the person, marked `keep`, or holding unsubmitted edits. */
  kept: string[];
  released: string[];
}

/** Gives a tab back as an ordinary one, and leaves it open. One with entries that nobody has approved is watched on. */
export async function releaseTab(session: Session, tab: ManagedTab, link: Link | undefined): Promise<void> {
  const { page } = tab;
  const writes = page && tab.policies.writesOf(page);
  const release = async (): Promise<void> => {
    if (!page?.loss) await writes?.input.outwaitLeftPages();
    await tab.dispose();
    if (link) await Deadline.within(CLEANUP_MS, () => link.release(tab.id)).catch(ignore);
  };
  const refused = writes?.refuseFromNowOn();
  session.forget(tab);
  tab.notifier.notify();
  if (page && link && leavesEntries(tab)) {
    const close = tab.origin === "agent_created" && !tab.control.touched ? () => closeInBrowser(tab, link) : undefined;
    session.leftTabs.watch(tab, page, link, { release, close });
    await refused;
  } else {
    await refused;
    await release();
  }
}

/** Whether the tab has entries that the person has neither approved nor taken over. */
function leavesEntries({ page, policies }: ManagedTab): boolean {
  const input = page && policies.writesOf(page).input;
  input?.forgetGranted();
  return input?.awaitsPerson === true;
}

export interface Closing {
  closed: string[];
  /** The page's `beforeunload` dialog. The tab closes if that is accepted. */
  dialog?: Dialog | undefined;
  next?: string;
}

/** Closes a tab as the person would, so that a page with unsaved work can object. One that cannot answer is not asked. */
export async function askToClose(session: Session, tab: ManagedTab, deadline: Deadline): Promise<Closing> {
  const link = await session.link(deadline);
  const { page } = tab;
  if (
    page &&
    !page.blocker &&
    !page.frames.obstacle &&
    !(await deadline
      .race(page.requestClose(() => closeInBrowser(tab, link), tab.policies.writesOf(page).mayStillWrite))
      .catch(failAsUnknown))
  ) {
    return { closed: [], dialog: page.dialog, next: "The page has unsaved work: accepting its dialog closes the tab." };
  }
  await closeTab(session, tab, link, deadline);
  return { closed: [tab.id] };
}

async function closeInBrowser({ id, page, policies }: ManagedTab, link: Link): Promise<void> {
  if (page) await policies.writesOf(page).prepareToClose();
  await link.closeTab(id);
}

function failAsUnknown(error: unknown): never {
  throw PillionError.from(error).with({ effect_state: "unknown" });
}

/** Closes a tab whatever its page says. */
export async function closeTab(session: Session, tab: ManagedTab, link: Link, deadline: Deadline): Promise<void> {
  await deadline.race(closeInBrowser(tab, link));
  tab.page?.lose("closed");
  tab.loss = "closed";
  if (session.pinned !== tab.id) session.forget(tab);
}

/** Closes the agent's untouched tabs and releases the rest. */
export async function cleanUpTabs(session: Session, { spareEdits }: { spareEdits: boolean }): Promise<TabCleanup> {
  const cleanup: TabCleanup = { closed: [], kept: [], released: [] };
  const open = session.openTabs;
  const reconnect = (): Promise<Link | undefined> =>
    Deadline.within(CLEANUP_MS, (deadline) => session.link(deadline)).catch(ignore);
  const link = session.liveLink ?? (open.length > 0 && session.mode !== "launch" ? await reconnect() : undefined);
  await Promise.all(
    open.map(async (tab) => {
      const closing = (deadline: Deadline): Promise<boolean> =>
        closeIfUnwanted(session, tab, link, spareEdits, deadline);
      if (tab.origin === "agent_created" && (await Deadline.within(CLEANUP_MS, closing).catch(ignore)))
        cleanup.closed.push(tab.id);
      else {
        await releaseTab(session, tab, link);
        cleanup[tab.origin === "agent_created" ? "kept" : "released"].push(tab.id);
      }
    }),
  );
  for (const tab of session.tabs.values()) session.forget(tab);
  return cleanup;
}

async function closeIfUnwanted(
  session: Session,
  tab: ManagedTab,
  link: Link | undefined,
  spareEdits: boolean,
  deadline: Deadline,
): Promise<boolean> {
  // Without a window, nobody could ever allow the entries.
  const mayStay = session.visible || !leavesEntries(tab);
  if (!link || (tab.keep && mayStay) || tab.control.touched || tab.control.heldByHand) return false;
  // After a gap, attaching again is how the daemon learns whether the person has had the tab in front of them.
  if (!tab.page && tab.loss !== "crashed") {
    tab.loss = undefined;
    await tab.attached(deadline).catch(async (error: unknown) => {
      if ((await link.listTabs()).find(({ id }) => id === tab.id)?.seen !== false) throw error;
    });
  }
  if (spareEdits && mayStay && (await hasEdits(tab, deadline))) return false;
  if (tab.control.touched) return false;
  await closeTab(session, tab, link, deadline);
  return true;
}

async function hasEdits({ page }: ManagedTab, deadline: Deadline): Promise<boolean> {
  const answers = await Promise.all(
    page?.frames.documents.map((document) => document.call("hasUnsubmittedEdits", undefined, deadline)) ?? [],
  );
  return answers.includes(true);
}
