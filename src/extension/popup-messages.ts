import type { PersonCommand } from "../protocol/person.ts";
import type { SessionSummary } from "../protocol/relay.ts";

/** Messages between the worker and the popup. */

export type LinkState = "connected" | "searching" | "refused" | "mismatched";

export interface Approval {
  id: number;
  task: string;
  title: string;
  url: string;
}

export interface PopupState {
  link: LinkState;
  name: string;
  sessions: SessionSummary[];
  approvals: Approval[];
  /** What became of the last recording. */
  recorded: string;
}

export type PopupMessage =
  | { type: "command"; session: string; command: PersonCommand; note: string }
  | { type: "approval"; id: number; allow: boolean }
  | { type: "record"; name: string }
  | { type: "show"; tabId: string };
