import QuickLRU from "quick-lru";
import { Deadline } from "../../browser/deadline.ts";
import { isDocumentChange, type PageDocument } from "../../browser/tab/document.ts";
import type { Tab } from "../../browser/tab/tab.ts";
import { PillionError } from "../../contract/errors.ts";
import { type Depth, FRAME_SLOT, type ReadRequest } from "../../contract/kernel.ts";
import type { TaskTab } from "../tabs/task-tab.ts";
import { isReadable, locate, mainDocument } from "../targets.ts";

export interface ViewOptions {
  maxChars: number;
  scope?: "viewport" | "page" | undefined;
  target?: string | undefined;
  query?: string | undefined;
  cursor?: string | undefined;
  interactiveOnly?: boolean | undefined;
  observe?: Depth | undefined;
}

export interface View {
  text: string;
  cursor: string | undefined;
  limitations: string[];
  /** Refs whose facts differ from when they were last shown. */
  moved: string[];
  volatile: string[];
  documents: PageDocument[];
}

/** A part of a page that did not fit in a view. */
interface Remainder {
  document: PageDocument;
  request: Omit<ReadRequest, "maxChars" | "refDigits">;
}

/** A frame gets this long to answer, so that one hung advert does not hold up the page. */
const FRAME_ANSWER_MS = 2_000;
/** With less room than this, a frame is left for the cursor. */
const MIN_ROOM = 200;
/** The share of the budget that a document may take if it has frames to print. */
const SHARE_BESIDE_FRAMES = 0.6;
const FRAME_END = "(end of frame)";

const cursors = new WeakMap<TaskTab, QuickLRU<string, Remainder[]>>();

/** Repeats a read that the page interrupted by replacing its document. */
export async function acrossDocuments<Result>(deadline: Deadline, read: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await read();
    } catch (error) {
      if (!isDocumentChange(error)) throw error;
      // The browser may refuse a call a moment before it reports the new document.
      await deadline.race(new Promise((resolve) => setTimeout(resolve, 5)));
    }
  }
}

/** The view of a managed tab, with each frame's own view in its place. */
export function readView(task: TaskTab, tab: Tab, options: ViewOptions, deadline: Deadline): Promise<View> {
  return acrossDocuments(deadline, async () => {
    const main = await mainDocument(task, tab, deadline);
    return new Composition(task, tab, options.maxChars, deadline).of(startingPoints(task, main, options));
  });
}

function startingPoints(
  task: TaskTab,
  main: PageDocument,
  { cursor, target, scope, query, interactiveOnly, observe }: ViewOptions,
): Remainder[] {
  if (cursor !== undefined) {
    const remainders = cursors
      .get(task)
      ?.get(cursor)
      ?.filter(({ document }) => !document.gone);
    if (remainders?.length) return remainders;
    throw new PillionError("NOT_FOUND", "This cursor is not one of this page's.", {
      reason: "cursor",
      recovery: "Read again without the cursor.",
    });
  }
  const { document = main, node } = target === undefined ? {} : locate(task, main, target);
  return [
    {
      document,
      request: { from: scope === "page" ? "top" : "viewport", target: node, query, interactiveOnly, observe },
    },
  ];
}

class Composition {
  readonly #task: TaskTab;
  readonly #tab: Tab;
  readonly #deadline: Deadline;
  readonly #view: View = { text: "", cursor: undefined, limitations: [], moved: [], volatile: [], documents: [] };
  readonly #remainders: Remainder[] = [];
  #room: number;

  constructor(task: TaskTab, tab: Tab, maxChars: number, deadline: Deadline) {
    this.#task = task;
    this.#tab = tab;
    this.#room = maxChars;
    this.#deadline = deadline;
  }

  async of([first, ...later]: Remainder[]): Promise<View> {
    const text = first ? await this.#read(first, this.#deadline) : "";
    const remainders = [...this.#remainders, ...later];
    const view = { ...this.#view, text, limitations: [...new Set(this.#view.limitations)] };
    if (remainders.length === 0) return view;
    const kept = cursors.get(this.#task) ?? new QuickLRU({ maxSize: 16 });
    const cursor = this.#task.owner.runtime.ids.next("k");
    cursors.set(this.#task, kept.set(cursor, remainders));
    return { ...view, cursor };
  }

  async #read({ document, request }: Remainder, deadline: Deadline): Promise<string> {
    const task = this.#task;
    const { frames } = this.#tab;
    await frames.introduceChildren(document, deadline);
    const hasFrames = frames.documents.some((other) => other.frame.parentId === document.frame.id);
    const maxChars = Math.floor(this.#room * (hasFrames ? SHARE_BESIDE_FRAMES : 1));
    const reading = await task.ask(
      document,
      "read",
      { ...request, maxChars, refDigits: task.refs.digitsFor(maxChars) },
      deadline,
    );
    const text = task.refs.renumber(document, reading.text);
    task.policies.mark(document);
    this.#room -= text.length;
    this.#view.documents.push(document);
    this.#view.limitations.push(...reading.limitations);
    this.#view.moved.push(...reading.moved.map((ref) => task.refs.name(document, ref)));
    this.#view.volatile.push(...(reading.volatile ?? []).map((mark) => task.refs.renumber(document, mark)));
    const { query, interactiveOnly, observe } = request;
    const [head = "", ...tails] = reading.frames.length > 0 ? text.split(FRAME_SLOT) : [text];
    let whole = head;
    for (const [index, tail] of tails.entries()) {
      const inner = await this.#frame(reading.frames[index], { from: "viewport", query, interactiveOnly, observe });
      // A frame is a passage of a query only if something in it matches.
      whole = (query && !inner ? whole.replace(/\n?[^\n]*$/, "") : whole + inner) + tail;
    }
    if (reading.position !== undefined)
      this.#remainders.push({ document, request: { from: { position: reading.position }, query, interactiveOnly } });
    return whole.replace(/^\n/, "");
  }

  async #frame(frameId: string | null | undefined, request: Remainder["request"]): Promise<string> {
    const frame = frameId ? this.#tab.frames.get(frameId) : undefined;
    const document = frame?.document;
    if (!document || frame.failed || !isReadable(this.#task, frame)) {
      this.#view.limitations.push("A frame is opaque: it is still loading, is on a denied site, or holds no web page.");
      return "";
    }
    if (this.#room < MIN_ROOM) {
      this.#remainders.push({ document, request: { ...request, observe: undefined } });
      return "";
    }
    this.#room -= FRAME_END.length + 2;
    try {
      const text = await this.#deadline.race(
        Deadline.within(FRAME_ANSWER_MS, (own) => this.#read({ document, request }, own)),
      );
      return text && `\n${text}\n${FRAME_END}`;
    } catch (error) {
      if (this.#deadline.signal.aborted || this.#tab.blocker) throw error;
      this.#view.limitations.push("A frame did not answer, or was replaced while it was read.");
      return "";
    }
  }
}
