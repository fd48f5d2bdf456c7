import type { Link } from "../../browser/links/link.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { heldByPerson } from "../control/tab-control.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import type { Session } from "./session.ts";

/** Opens a blank task tab and pins it. */
export async function createTab(session: Session, show: boolean, deadline: Deadline): Promise<ManagedTab> {
  const link = await session.link(deadline);
  // A flow, or a call that needs a first tab, comes here with no row of the access table that would say so.
  if (session.held) throw heldByPerson();
  const claim = session.newClaim();
  const group = clip(session.taskId ? `Pillion: ${session.taskId}` : "Pillion", 40);
  const opened = link.openTab({ ...claim, show, group });
  const id = await deadline.race(opened).catch((error: unknown) => {
    // The session may have ended by the time the tab is there, and nobody else would close it.
    opened.then((late) => link.closeTab(late)).catch(ignore);
    throw error;
  });
  const tab = session.manage(id, "agent_created", claim);
  tab.blank = true;
  session.pin(tab);
  await tab.attached(deadline);
  return tab;
}

/** A popup joins its opener's session, unless the opener is suspended: what that one opens is the person's own. */
export function takePopup(link: Link, opener: { session: Session; tab: ManagedTab } | undefined, id: string): void {
  if (!opener || opener.tab.adoption?.suspension) {
    link.release(id).catch(ignore);
    return;
  }
  const popup = opener.session.manage(id, "agent_created", opener.tab.claim);
  popup.person.awaitsFirstDocument = true;
  popup.control.touched = opener.tab.person.claimsPopup();
  opener.session.newPopups.push(popup);
  opener.tab.notifier.notify();
  popup.attachInBackground();
}
