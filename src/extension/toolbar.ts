import type { ControlStatus } from "../protocol/person.ts";
import type { SessionSummary } from "../protocol/relay.ts";

export interface ToolbarButton {
  text: string;
  color: string;
  title: string;
}

/**
 * The first of these that holds for any session is on the icon, so it never looks paused or off while an agent can act.
 * The browser cuts off a text of more than three capitals.
 */
const APPEARANCES = {
  waiting: { text: "!", color: "#b45309", words: "waiting for you" },
  recording: { text: "REC", color: "#b91c1c", words: "recording" },
  working: { text: "ON", color: "#2563eb", words: "working" },
  held: { text: "II", color: "#15803d", words: "held" },
  stopped: { text: "OFF", color: "#b91c1c", words: "stopped" },
};

function appearanceOf({ state }: ControlStatus): keyof typeof APPEARANCES {
  if (state === "help") return "waiting";
  return state === "recording" || state === "held" || state === "stopped" ? state : "working";
}

/** What the toolbar button shows. `questions` counts the cards that wait for the person's answer. */
export function toolbarFor(sessions: SessionSummary[], questions: number): ToolbarButton {
  const present = Object.entries(APPEARANCES).flatMap(([name, appearance]) => {
    const cards = sessions.filter(({ status }) => appearanceOf(status) === name).length;
    const count = cards + (name === "waiting" ? questions : 0);
    return count > 0 ? [{ ...appearance, count }] : [];
  });
  const { text = "", color = APPEARANCES.working.color } = present[0] ?? {};
  const words = present.map(({ count, words }) => `${count} ${words}`).join(", ");
  return { text, color, title: `Pillion: ${words || "no agent is working"}` };
}
