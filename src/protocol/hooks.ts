/** What the daemon and the hook host in a page's own world agree on. */

export const HOOK_KINDS = ["fetch", "xhr", "websocket", "eval", "timers", "cookies", "storage", "function"] as const;
export type HookKind = (typeof HOOK_KINDS)[number];

/** The binding that takes a `HookReport` as JSON. */
export const HOOK_BINDING = "pillionHookReport";
/** The key, for `Symbol.for`, of the global that holds a document's `HookHost` while it has hooks. */
export const HOOK_HOST = "pillion.hooks";

export interface HookRequest {
  id: string;
  kind: HookKind;
  /** For `function`: its path from the global object. */
  name: string | undefined;
  /** After this many calls the hook only passes them on. */
  limit: number;
  /** A function that is not there yet is hooked once it is assigned. */
  waits: boolean;
  /** The event on which the hook removes itself, should the daemon be gone. */
  disposeEventName: string;
}

export type HookHost = Map<string, () => void>;

export interface HookReport {
  hook: string;
  call: string;
  args: unknown[];
  returned?: unknown;
  threw?: unknown;
  stack: string;
  documentUrl: string;
}
