/** What the person is in the middle of. Each of these keeps control with them. */
export type OngoingInput = "editing" | "composing" | "keys_held" | "dragging";

export type ActivityKind = "click" | "edit" | "key" | "drag" | "paste" | "select" | "navigation";

const PERSON_COMMANDS = ["hold", "hand_back", "stop", "resume", "cancel_help"] as const;
export type PersonCommand = (typeof PERSON_COMMANDS)[number];

/** What the badge and the popup show about one tab. */
export interface ControlStatus {
  state: "agent" | "person" | "held" | "help" | "recording" | "stopped";
  /** The agent wants control back, so Hand back is offered. */
  waiting: boolean;
  /** What the agent is doing, in a few words. */
  doing: string;
  /** The agent's message during a help request. */
  help?: string;
}

export const NOTE_LENGTH = 500;

export const STATE_LABELS: Record<ControlStatus["state"], string> = {
  agent: "Agent has control",
  person: "You have control",
  held: "You are holding",
  help: "Agent needs your help",
  recording: "Recording a flow",
  stopped: "Agent stopped",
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
  switch (state) {
    case "stopped":
      return [{ command: "resume", label: "Resume" }];
    case "help":
      return [
        { command: "hand_back", label: "Done" },
        { command: "cancel_help", label: "Cancel" },
      ];
    case "recording":
      return [{ command: "hand_back", label: "Done" }, stop];
    case "held":
      return [handBack, stop];
    case "person":
      return waiting ? [handBack, hold, stop] : [hold, stop];
    case "agent":
      return [hold, stop];
  }
}

export type Shortcut = "toggle_hold" | "toggle_stop";

export function commandFor(shortcut: Shortcut, { state, waiting }: ControlStatus): PersonCommand {
  if (shortcut === "toggle_stop") return state === "stopped" ? "resume" : "stop";
  return state === "held" || state === "help" || state === "recording" || (state === "person" && waiting)
    ? "hand_back"
    : "hold";
}
