import type { Deadline } from "../../browser/deadline.ts";
import { noSuchTab } from "../../browser/links/link.ts";
import { PillionError } from "../../contract/errors.ts";
import type { TabInfo } from "../../contract/relay.ts";
import type { Session } from "../session.ts";
import type { Sessions } from "../sessions.ts";
import type { TaskTab } from "./task-tab.ts";

export function notManaged(): PillionError {
  return new PillionError("TAB_NOT_MANAGED", "This is the person's own tab, which can only be listed and read.", {
    reason: "user_unmanaged",
  });
}

/** A tab of the session's browser that no other session holds. */
export async function findTab(
  sessions: Sessions,
  session: Session,
  tabId: string,
  deadline: Deadline,
): Promise<TabInfo> {
  const link = await session.link(deadline);
  const info = (await deadline.race(link.listTabs())).find(({ id }) => id === tabId);
  if (!info) throw noSuchTab(tabId);
  requireUnheld(sessions, session, tabId);
  return info;
}

export function requireUnheld(sessions: Sessions, session: Session, tabId: string): void {
  const holder = session.liveLink && sessions.holderOf(session.liveLink, tabId);
  if (holder && holder.session !== session)
    throw new PillionError("TAB_OWNED_ELSEWHERE", "Another session manages this tab.", { reason: "other_session" });
}

/** On an explicit endpoint, an existing tab needs no adoption. It is still never closed as one of the agent's. */
export async function takeOver(session: Session, tabId: string, deadline: Deadline): Promise<TaskTab> {
  session.requireRunning();
  const link = session.liveLink ?? (await session.link(deadline));
  const claim = session.newClaim();
  const task = session.tabs.get(tabId) ?? session.manage(tabId, "user_adopted", claim);
  await link.renew(tabId, task.claim);
  return task;
}

/** Naming a tab is how the agent comes back to one that was detached or has crashed. */
export async function pinByName(session: Session, task: TaskTab, deadline: Deadline): Promise<void> {
  if (task.loss && task.loss !== "closed") {
    session.requireRunning();
    task.loss = undefined;
  }
  await task.attached(deadline);
  session.pin(task);
}
