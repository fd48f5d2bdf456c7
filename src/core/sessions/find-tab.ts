import { noSuchTab } from "../../browser/links/link.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { TabInfo } from "../../protocol/relay.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import type { Session } from "./session.ts";
import type { Sessions } from "./sessions.ts";

export function notManaged(): PillionError {
  return new PillionError("TAB_NOT_MANAGED", "This is the person's own tab, which can only be listed and read.", {
    reason: "user_unmanaged",
  });
}

export function ownedElsewhere(): PillionError {
  return new PillionError("TAB_OWNED_ELSEWHERE", "Another session manages this tab.", { reason: "other_session" });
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
  if (holder && holder.session !== session) throw ownedElsewhere();
}

/** On an explicit endpoint, an existing tab needs no adoption. It is still never closed as one of the agent's. */
export async function manageEndpointTab(session: Session, tabId: string, deadline: Deadline): Promise<ManagedTab> {
  const link = await session.link(deadline);
  await session.leftTabs.requireNotLeft(link, tabId);
  const claim = session.newClaim();
  const tab = session.tabs.get(tabId) ?? session.manage(tabId, "user_adopted", claim);
  await link.renew(tabId, tab.claim);
  return tab;
}

/** Naming a tab is how the agent comes back to one that was detached or has crashed. */
export async function pinByName(session: Session, tab: ManagedTab, deadline: Deadline): Promise<void> {
  if (tab.loss && tab.loss !== "closed") tab.loss = undefined;
  await tab.attached(deadline);
  session.pin(tab);
}
