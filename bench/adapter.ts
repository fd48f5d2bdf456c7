import type { Chromium } from "../test/support/chromium.ts";
import type { Teardown } from "../test/support/teardown.ts";

export interface Entry {
  ref: string;
  value: string;
}

/** A control, by the role and name that the tool's own view gives it. */
export interface Control {
  role: string;
  name: string;
}

/**
 * Go to an address, fill a control, or click one that leads to another page: `inPlace`, without a new document.
 * `ready` is a condition in JavaScript, for the tools that would otherwise act before the page has set itself up.
 */
export type JobStep =
  { url: string; ready?: string | undefined } | (Control & { value?: string; inPlace?: boolean | undefined });

export interface JobCalls {
  /** Takes the steps and then reads the page, in the fewest calls. `controls` must name them; `result` must show how the job went. */
  run(steps: JobStep[], read: "controls" | "result"): Promise<string>;
  /** The names that a view gives to the controls of a role. */
  names(view: string, role: string): string[];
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
  /** `nth` counts among controls of the same role and name, from 0. */
  ref(view: string, role: string, name: string, nth?: number): string;
  click(ref: string): Promise<unknown>;
  fill(entry: Entry): Promise<unknown>;
  /** The other ways to operate a control. `enter` presses that key in a field. */
  controls?: {
    tick(ref: string): Promise<unknown>;
    select(entry: Entry): Promise<unknown>;
    enter(ref: string): Promise<unknown>;
  };
  /** Fills the fields, clicks the button, and returns the text of the page that follows. */
  submit(entries: Entry[], button: string): Promise<string>;
  screenshot(): Promise<Buffer | undefined>;
  /** Returns a reply that holds the expression's value. */
  evaluate?(expression: string): Promise<string>;
  /** All visible text and every control. */
  wholeView?(): Promise<string>;
  /** The bounded view that the tool gives unless asked for more. */
  defaultView?(): Promise<string>;
  /** The same click by a shell command, from the start of its process to its exit. */
  clickByCommand?(ref: string): Promise<unknown>;
  /** Begins another task, for a tool that remembers a refusal. */
  startOver?(): Promise<void>;
  /** For jobs of several pages. */
  jobs?: JobCalls;
  /** What a model is told before its first call. */
  toolList?(): Promise<string>;
}

/** Connects a tool to a browser. Whatever must be undone afterwards goes to `teardown`. */
export type Connect = (browser: Chromium, teardown: Teardown) => Promise<Adapter>;

/** Starts a tool that launches this browser itself, headless, and returns its first view of an address. */
export type FirstView = (executable: string, url: string, teardown: Teardown) => Promise<string>;

/** Chromium's sandbox does not start for root. */
export const IS_ROOT = process.getuid?.() === 0;

/** A pattern that matches just this text. */
export const literal = (text: string) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

/** The first group of the `nth` match of `pattern` in a view. */
export function refMatching(view: string, pattern: string, nth = 0): string {
  const ref = [...view.matchAll(new RegExp(pattern, "g"))][nth]?.[1];
  if (!ref) throw new Error(`Nothing matches ${pattern} in this view:\n${view.slice(0, 1000)}`);
  return ref;
}

/** The names of a role's controls in a view that prints them as `button "Save"`. */
export function quotedNames(view: string, role: string): string[] {
  return [...view.matchAll(new RegExp(String.raw`\b${role} \\?"(.*?)\\?"`, "g"))].map(([, name = ""]) => name);
}
