import { commandFor, type PersonCommand, type Shortcut } from "../protocol/person.ts";
import type { SessionSummary } from "../protocol/relay.ts";

export interface SessionCommand {
  session: string;
  tabId: string | undefined;
  command: PersonCommand;
}

/**
 * A shortcut is for the session whose tab is in front, unless that one is stopped. Otherwise Stop is for all of them, and
 * Hold is for all that can act. Only when none can does it hand back.
 */
export function commandsForShortcut(shortcut: Shortcut, cards: SessionSummary[], tabInFront: string): SessionCommand[] {
  const running = cards.filter(({ status }) => status.state !== "stopped");
  const inFront = running.find(({ tabIds }) => tabIds.includes(tabInFront));
  const command = inFront && commandFor(shortcut, inFront.status);
  if (inFront && command) return [{ session: inFront.session, tabId: tabInFront, command }];

  const toAll = (chosen: SessionSummary[], command: PersonCommand): SessionCommand[] =>
    [...new Set(chosen.map(({ session }) => session))].map((session) => ({ session, tabId: undefined, command }));
  if (shortcut === "toggle_stop") return toAll(running, "stop");
  const unheld = running.filter(({ isHeld }) => !isHeld);
  return unheld.length > 0 ? toAll(unheld, "hold") : toAll(running, "hand_back");
}
