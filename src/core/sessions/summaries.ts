import { clip } from "../../primitives/text.ts";
import type { SessionSummary } from "../../protocol/relay.ts";
import type { Session } from "./session.ts";

/** Offers Resume in a browser that refuses new sessions after a Stop, once the stopped session itself has ended. */
const COOLDOWN_CARD: SessionSummary = {
  session: "barred",
  title: "New sessions",
  tabId: undefined,
  status: { state: "stopped", waiting: false, doing: "Refused for two minutes" },
};

/** The cards of one browser's popup. */
export function summarize(sessions: Session[], inCooldown: boolean): SessionSummary[] {
  const summaries = sessions.map(summaryOf);
  return inCooldown && !sessions.some(({ stopped }) => stopped) ? [...summaries, COOLDOWN_CARD] : summaries;
}

function summaryOf({ id, taskId: name, openTabs, pinned, stopped, runtime }: Session): SessionSummary {
  const tab =
    openTabs.find(({ control }) => control.turn.held) ?? openTabs.find((each) => each.id === pinned) ?? openTabs[0];
  return runtime.scrubber.json({
    session: id,
    title: clip(name ?? (tab?.info.title || "New task"), 80),
    tabId: tab?.id,
    status: tab?.display.status ?? { state: stopped ? "stopped" : "agent", waiting: false, doing: "No tab" },
  });
}
