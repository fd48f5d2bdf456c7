import type { ManagedTab } from "../tabs/managed-tab.ts";
import type { Session } from "./session.ts";
import type { Sessions } from "./sessions.ts";

/** Calls `follow` once for each tab that the session has or gets. */
export function onEveryTabOf(session: Session, follow: (tab: ManagedTab) => unknown): void {
  for (const tab of session.tabs.values()) follow(tab);
  session.on("tab", follow);
}

export function onEveryTab(sessions: Sessions, follow: (tab: ManagedTab) => unknown): void {
  for (const session of sessions.all) onEveryTabOf(session, follow);
  sessions.on("started", (session) => onEveryTabOf(session, follow));
}
