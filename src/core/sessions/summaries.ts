import { clip } from "../../primitives/text.ts";
import type { SessionSummary } from "../../protocol/relay.ts";
import type { StoredHold } from "../../store/session-file.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import { statusWithoutTab } from "../tabs/status-words.ts";
import type { Session } from "./session.ts";
import type { NewSessionRefusal } from "./stopped-browsers.ts";

/** Offers Resume in a browser that refuses new sessions after a Stop, once the stopped session itself has ended. */
const STOPPED_BROWSER_CARD: SessionSummary = {
  session: "stopped browser",
  title: "",
  tabId: undefined,
  tabIds: [],
  isHeld: false,
  status: { state: "stopped", who: "This browser", waiting: false, doing: "No new task starts until you resume" },
};

/** The cards of one browser's popup. */
export function summarize(
  sessions: Session[],
  refusal: NewSessionRefusal | undefined,
  holds: StoredHold[],
): SessionSummary[] {
  const cards = [...sessions.flatMap(cardsOf), ...holds.map(cardOfHold)];
  return refusal && !sessions.some(({ stopped }) => stopped) ? [...cards, STOPPED_BROWSER_CARD] : cards;
}

/** Offers Hand back for a session that its agent has ended while it was held. */
function cardOfHold({ session, who }: StoredHold): SessionSummary {
  const doing = "The agent has ended this task, and can start no other until you hand back";
  return {
    session,
    title: "",
    tabId: undefined,
    tabIds: [],
    isHeld: true,
    status: { state: "held", who, waiting: false, doing },
  };
}

/** Each help request has a card of its own, so that nothing else in the session can hide it. */
function cardsOf(session: Session): SessionSummary[] {
  const asking = session.openTabs.filter(({ control }) => control.state === "help");
  const others = session.openTabs.filter((tab) => !asking.includes(tab));
  const cards = asking.map((tab) => cardFor(session, [tab]));
  return asking.length > 0 && others.length === 0 ? cards : [...cards, cardFor(session, others)];
}

function cardFor(session: Session, tabs: ManagedTab[]): SessionSummary {
  const tab = tabs.find(({ control }) => control.recording) ?? tabs.find(({ id }) => id === session.pinned) ?? tabs[0];
  return {
    session: session.id,
    title: clip(session.runtime.scrubber.text(tab?.info.title ?? ""), 80),
    tabId: tab?.id,
    tabIds: tabs.map(({ id }) => id),
    isHeld: session.held,
    status: session.runtime.scrubber.json(tab?.display.status ?? statusWithoutTab(session)),
  };
}
