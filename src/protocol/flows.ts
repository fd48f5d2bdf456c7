import type { Side } from "./pointer.ts";

/** What a kernel notes of each step, so that a flow can be drafted from the person's or the agent's work. */

/** A node, named so that it can be found again in a later visit to the page. */
export interface NamedTarget {
  ref: number;
  /** Words where they single the node out, and else a CSS selector. */
  target: string;
  role: string;
  name: string;
  /** The texts of its record, any of which may be what the step was looking for. */
  recordTexts: string[];
  /** Its raw text, to which a step is held if its target is a selector. */
  text?: string | undefined;
  isVisible: boolean;
  /** It leads to another address. */
  isLink: boolean;
  inNavigation: boolean;
  /** It is one of the values that a list offers, such as a label or a suggestion. */
  isChoice: boolean;
  /** Only its place in the page tells it from others, or nothing does. */
  isUncertain: boolean;
  /** It holds a secret: that of a sign-in form, or any other. */
  secret?: "sign_in" | "other" | undefined;
}

/** The visible text of a document, a line or a cell at a time. */
export interface PageText {
  lines: string[];
  /** Those that are alerts, toasts and the like, also if they have gone again. */
  notices: string[];
  headings: string[];
}

export interface NotedStep {
  /** The person's input as a step, without its targets. The daemon knows the agent's steps already. */
  input?: { action: string; [field: string]: unknown };
  target?: NamedTarget;
  /** Where a drag ends. */
  to?: NamedTarget;
  /** For a step that may commit: the page before it, and the lines beside its target that hold an amount. */
  page?: PageText;
  amounts?: string[];
  /** How many of the last steps were clicks that are a part of it, as of a double click, or to open a file chooser. */
  replacesClicks?: number;
  /** Where the person's last drag ended, which shows only once the page has answered the drop. */
  dropped?: { to: NamedTarget; side: Side | undefined };
}

export interface FlowsApi {
  /** Whether the person's input is noted, with its values. */
  setRecording(on: boolean): void;
  pageText(): PageText;
  /** The name of a visible field that the page marks as invalid. */
  invalidField(options: { filledOnly: boolean }): string | null;
  /** Whether the focus is in a form that asks the person to sign in. */
  isSigningIn(): boolean;
}
