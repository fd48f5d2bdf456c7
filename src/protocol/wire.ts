import type { Envelope } from "./envelope.ts";
import type { Identity } from "./version.ts";

/** Messages between a client and the daemon: one JSON object a line. */
export type ClientMessage =
  | { type: "hello"; client: string; cwd: string; protocol: number }
  /** `endsAt` is the wall-clock time at which the caller's `timeout_ms` runs out. */
  | {
      type: "call";
      id: number;
      tool: string;
      args?: unknown;
      endsAt?: number | undefined;
      wording?: "shell" | undefined;
      /** What the MCP client calls itself. */
      clientName?: string | undefined;
    }
  | { type: "operate"; id: number; command: OperatorCommand; args?: unknown }
  | { type: "cancel"; id: number };

/** With `waitForBrowsers`, `status` answers once the browsers have had time to connect to a new daemon. */
export const OPERATOR_COMMANDS = ["status", "stop", "migrate", "prune", "pair"] as const;
export type OperatorCommand = (typeof OPERATOR_COMMANDS)[number];

export type DaemonMessage =
  | ({ type: "hello" } & Identity)
  | { type: "progress"; id: number; progress: Progress }
  | { type: "reply"; id: number; envelope: Envelope };

export interface Progress {
  message: string;
  done: number;
  total?: number;
}

export interface DaemonStatus extends Identity {
  pid: number;
  sessions: number;
  clients: number;
  extension: {
    port?: number;
    /** Why the daemon does not listen for the extension, although setup has been run. */
    problem?: string;
    browsers: ({ name: string } & Identity)[];
  };
}
