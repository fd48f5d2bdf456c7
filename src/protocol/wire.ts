import type { Envelope } from "./envelope.ts";
import type { Identity } from "./version.ts";

/** Messages between a client and the daemon: one JSON object a line. */
export type ClientMessage =
  | { type: "hello"; client: string; cwd: string; protocol: number }
  /** `endsAt` is the wall-clock time at which the caller's `timeout_ms` runs out. */
  | { type: "call"; id: number; tool: string; args?: unknown; endsAt?: number | undefined }
  | { type: "operate"; id: number; command: OperatorCommand; args?: unknown }
  | { type: "cancel"; id: number };

/** With `waitForBrowsers`, `status` answers once the browsers have had time to connect to a new daemon. */
export const OPERATOR_COMMANDS = ["status", "stop", "migrate", "prune"] as const;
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

/** What the CLI and the MCP servers know about a tool. It is generated at build time from the definitions. */
export interface CatalogEntry {
  name: string;
  description: string;
  inputSchema: { type: "object"; properties: Record<string, FieldSchema>; required?: string[] };
  annotations: { readOnlyHint: boolean; destructiveHint: boolean };
  servers: ServerName[];
  verbs: Verb[];
}

export type ServerName = "browser" | "js-reverse";

/** How the id of a js-reverse server begins. The sessions that it starts are recorded from their first page. */
export const REVERSE_CLIENT = "js-reverse:";

export interface FieldSchema {
  type?: string | string[];
  description?: string;
  enum?: string[];
  items?: FieldSchema;
}

/** A shell verb: a tool with some fields fixed and others given by position. */
export interface Verb {
  name: string;
  summary: string;
  fixed?: Record<string, string>;
  /** Field names in commander's notation: `<required>`, `[optional]`, `<many...>`. */
  positional?: string[];
  /** The tool's own fields that the verb offers as flags; all of them if left out. */
  flags?: string[];
}
