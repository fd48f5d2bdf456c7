import type { Chromium } from "../test/support/chromium.ts";
import type { Teardown } from "../test/support/teardown.ts";

export interface Entry {
  ref: string;
  value: string;
}

/** A condition of `expect`. */
export interface Fact {
  target: string;
  field: "text" | "value" | "exists";
  equals: string | boolean;
}

/**
 * One tool, driven in the fewest calls that it offers. Controls are addressed as an agent addresses them: by a ref
 * from the tool's own view. A method that is missing leaves the tool out of the rows that need it.
 */
export interface Adapter {
  /** The text of every reply since this list was last emptied, as a model would receive it. */
  readonly replies: string[];
  /** Navigates without reading the page. */
  navigate(url: string): Promise<unknown>;
  /** Navigates, and returns a view that has the page's controls. */
  open(url: string): Promise<string>;
  ref(view: string, role: string, name: string): string;
  /** Only Pillion can be told the `facts` that an action rests on. */
  click(ref: string, facts?: Fact[]): Promise<unknown>;
  fill(entry: Entry, facts?: Fact[]): Promise<unknown>;
  /** Fills the fields, clicks the button, and returns the text of the page that follows. */
  submit(entries: Entry[], button: string): Promise<string>;
  screenshot(): Promise<Buffer | undefined>;
  /** Returns a reply that holds the expression's value. */
  evaluate?(expression: string): Promise<string>;
  /** All visible text and every control. */
  wholeView?(): Promise<string>;
  /** The bounded view that the tool gives unless asked for more. */
  defaultView?(): Promise<string>;
  /** Begins another task, for a tool that remembers a refusal. */
  startOver?(): Promise<void>;
  /** What a model is told before its first call. */
  toolList?(): Promise<string>;
}

/** Connects a tool to a browser. Whatever must be undone afterwards goes to `teardown`. */
export type Connect = (browser: Chromium, teardown: Teardown) => Promise<Adapter>;

/** Starts a tool that launches this browser itself, headless, and returns its first view of an address. */
export type FirstView = (executable: string, url: string, teardown: Teardown) => Promise<string>;

/** Chromium's sandbox does not start for root. */
export const IS_ROOT = process.getuid?.() === 0;

/** The first group of `pattern` in a view. */
export function refMatching(view: string, pattern: string): string {
  const ref = new RegExp(pattern).exec(view)?.[1];
  if (!ref) throw new Error(`Nothing matches ${pattern} in this view:\n${view.slice(0, 1000)}`);
  return ref;
}
