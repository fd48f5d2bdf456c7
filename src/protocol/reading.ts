import type { Box, NodeTarget } from "./kernel.ts";

/** The part of the kernel's contract that reads a document. */

/** Lines of a view in Pillion's own words. Page text cannot forge them. */
export const NOTES = {
  modal: "(modal dialog:)",
  behind: "(behind the dialog:)",
  dialog: "(dialog:)",
  page: "(the rest of the page:)",
  folded: "(as on the last page:)",
  selection: "(selected text:)",
  top: "(from the top of the page:)",
  outline: "(further on:)",
  frameResumed: "(in a frame:)",
  frameEnd: "(end of frame)",
  more: "(more changed: read the page again)",
} as const;

/** A mark as a view writes it: its ref's number, then role, name, states and value. */
export const MARK = /\[@e(\d+) ((?:value="(?:\\.|[^"\\\n])*"|[^\]\n])*)\]/g;

/** A view without the outline of what it left out. */
export function withoutOutline(view: string): string {
  const start = view.lastIndexOf(`\n${NOTES.outline}`);
  return start < 0 ? view : view.slice(0, start);
}

/** A line of a view as it would be on any page, whose refs have other numbers. */
export function withoutRefNumbers(line: string): string {
  return line.replace(/\[@e\d+/g, "[@e");
}

export function refsIn(view: string): number[] {
  return [...new Set([...withoutOutline(view).matchAll(MARK)].map(([, ref]) => Number(ref)))];
}

export interface ReadRequest {
  maxChars: number;
  /** `position` goes on from a cut; `anchor` starts where an earlier view did. */
  from: "viewport" | "top" | { position: number } | { anchor: number };
  target?: NodeTarget | undefined;
  query?: string | undefined;
  interactiveOnly?: boolean | undefined;
  links?: boolean | undefined;
  /** Records the page for whole-page checks in the same instant as it is read. */
  observe?: boolean | undefined;
  /** The lines of the last page, without ref numbers. A header or menu that is among them is folded. */
  lastPage?: string[] | undefined;
  /** The agent will not see all of this view, so it does not count as shown. */
  undelivered?: boolean | undefined;
  /** How many digits a ref may have once the daemon has renumbered it. */
  refDigits: number;
}

/** `press` is for dragging, selecting or a menu; `click` is any other listener for the pointer's buttons. */
export type ListenerKind = "click" | "press";

/** What any read of one document gives. */
export interface ReadResult {
  text: string;
  /** The child frames whose slots are in the text, in order; null for one that cannot be entered. */
  frames: (string | null)[];
  limitations: string[];
  /** Some of the elements that were read might have a closed shadow root. */
  mayHaveClosedRoots: boolean;
  /** The debugger's ids for the roots that those turned out to have. */
  closedRoots?: number[];
}

export interface ViewResult extends ReadResult {
  /** Where to go on, if the budget ran out. */
  position?: number;
  /** Where the view starts, unless at the top. */
  anchor?: number | undefined;
  /** Refs whose facts differ from when they were last shown. */
  moved: number[];
  /** In a child frame: the view has amounts or values, on which an action in another frame may rest. */
  hasFigures?: boolean;
  /** How many messages the document has shown so far. */
  messages: number;
  /** Marks for the nodes that change by themselves, if the page was observed. */
  volatile?: string[];
  /** The lines that have been folded away. */
  folded?: string[];
  /** Given if the page was observed. */
  startup?: Startup;
}

/** Whether an application has drawn itself. `if_loading` is a bare page, which is starting only if it awaits data. */
export type Startup = "started" | "starting" | "if_loading";

export interface ContentRequest {
  format: "text" | "html";
  target?: NodeTarget | undefined;
}

export interface NodeFacts {
  ref: number;
  role: string;
  name: string;
  states: string[];
  value?: string | undefined;
  /** In the viewport of the node's own frame. */
  box: Box;
  /** A selector for each shadow host above the node, outermost first. */
  shadow_path: string[];
  locators: Locators;
}

export interface Locators {
  /** Within the node's own document or shadow root. */
  css: string;
  test_id?: string | undefined;
}

export interface ReadingApi {
  read(request: ReadRequest): ViewResult;
  /** Like `read`, but reads nothing and says so if it should first be told which elements have listeners. */
  readIfListenersKnown(request: ReadRequest): ViewResult | { needsListeners: true };
  /** Whether a read would answer `needsListeners`. After true, the daemon must report them. */
  needsListeners(): boolean;
  content(request: ContentRequest): ReadResult;
  /** The selectors here and in `framePath` are short if the kernel has been sent its `finder`, and plain paths otherwise. */
  nodes(refs: number[]): NodeFacts[];
  /** Selectors that lead to the element that holds a child frame. */
  framePath(frameId: string): string[];
  /** The messages numbered above `after`, up to `upTo`. */
  messages(range: { after: number; upTo: number }): string[];
  /** With `late`, it first waits for the work that the last action has left. What `refusal` prints is not shown. */
  changes(request: { maxChars: number; late?: boolean; refusal?: boolean }): Promise<string>;
  /** The messages on show, for a reply without a view. */
  alerts(request: { refDigits: number }): { text: string; startup: Startup };
  startup(): Startup;
}

export const TARGET_NOT_VISIBLE = "The target is in the page but is not on show, so it is not read.";
