/** What the person is in the middle of. Each of these keeps control with them. */
export type OngoingInput = "editing" | "composing" | "keys_held" | "dragging";

export type ActivityKind = "click" | "edit" | "key" | "drag" | "paste" | "select" | "navigation";

/** `done` ends one tab's help request or recording. All the others are for the whole session. */
export type PersonCommand = "hold" | "hand_back" | "done" | "stop" | "resume" | "cancel_help";

export const CORNERS = ["bottom right", "bottom left", "top left", "top right"] as const;
export type Corner = (typeof CORNERS)[number];

/** What the person does with the badge or with a card in the popup. */
export type PersonRequest =
  | { type: "command"; command: PersonCommand }
  /** The note as typed so far. The session keeps it until Hand back. */
  | { type: "note"; text: string }
  | { type: "corner"; corner: Corner };

/** What the badge and the popup show about one tab. */
export interface ControlStatus {
  state: "agent" | "person" | "held" | "help" | "recording" | "stopped" | "suspended" | "no_tab";
  /** The agent and its task. */
  who: string;
  /** The agent wants control back, so Hand back is offered. */
  waiting: boolean;
  /** What the agent is doing, or what it can still do. */
  doing: string;
  /** The agent's message during a help request. */
  help?: string;
  /** The note as the agent would get it, during a hold. */
  note?: { text: string; hidesSecret: boolean };
  /** Where the person has put the badge. */
  corner?: Corner;
}

export const NOTE_LENGTH = 500;

export const STATE_LABELS: Record<ControlStatus["state"], string> = {
  agent: "Agent has control",
  person: "You have control",
  held: "You are holding",
  help: "Agent needs your help",
  recording: "Recording a flow",
  stopped: "Agent stopped",
  suspended: "Agent is out of this tab",
  no_tab: "Agent has no tab",
};

export interface Offer {
  command: PersonCommand;
  label: string;
}

/** The buttons for a status, the likeliest first. */
export function offers({ state, waiting }: ControlStatus): Offer[] {
  const stop: Offer = { command: "stop", label: "Stop" };
  const hold: Offer = { command: "hold", label: "Hold" };
  const handBack: Offer = { command: "hand_back", label: "Hand back" };
  const done: Offer = { command: "done", label: "Done" };
  switch (state) {
    case "stopped":
      return [{ command: "resume", label: "Resume" }];
    case "help":
      return [done, { command: "cancel_help", label: "Cancel" }];
    case "recording":
      return [done, stop];
    case "held":
      return [handBack, stop];
    case "person":
      return waiting ? [handBack, hold, stop] : [hold, stop];
    default:
      return [hold, stop];
  }
}

/** The browser stores the person's own choice of keys under these names, so `toggle_stop` keeps its, though it only stops. */
export type Shortcut = "toggle_hold" | "toggle_stop";

/** Whoever presses Stop twice wants it stopped, so no shortcut resumes. */
export function commandFor(shortcut: Shortcut, status: ControlStatus): PersonCommand | undefined {
  if (status.state === "stopped") return undefined;
  return shortcut === "toggle_stop" ? "stop" : offers(status)[0]?.command;
}
