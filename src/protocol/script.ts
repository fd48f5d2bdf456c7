/** The contract between the daemon and the host that runs an agent's script in the page's own world. */

/** What a prepared script calls its helpers by. */
export const HELPERS = "$pillion";

/** DOM reads that the engine takes for writes. A read-only script gets polyfills for them. */
export const POLYFILLED_READS = ["getElementById", "closest", "matches", "getItem", "getPropertyValue"] as const;

export interface ScriptHelpers {
  /** Wraps the receiver of one of the `POLYFILLED_READS`. */
  withPolyfills(receiver: unknown): unknown;
  /** Wraps what the script awaits, so that it can be kept from going on. */
  haltable(awaited: unknown): Promise<unknown>;
}

export interface ScriptOptions {
  awaits: boolean;
  /** Whether the result is wanted as JSON, as a one-line description, or only as true or false. */
  as: "value" | "description" | "truth";
  maxChars: number;
}

export interface ScriptRequest extends ScriptOptions {
  run(helpers: ScriptHelpers): unknown;
  /** Set by the host: an ending, or a handle if the script goes on. */
  outcome?: ScriptOutcome | RunningScript;
}

/** A letter and a text: the result's JSON (`v`), the start of it (`c`), nothing (`u`), or what was thrown (`t`). */
export type ScriptOutcome = `${"v" | "c" | "u" | "t"}${string}`;

export interface RunningScript {
  ending(): Promise<ScriptOutcome>;
  /** Lets the script past no further `await`, and says whether it is waiting at one. */
  halt(): boolean;
}
