import QuickLRU from "quick-lru";
import { withClosedRoots } from "../../browser/page/closed-roots.ts";
import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import { learnListeners, prepareForListeners, reportListeners } from "../../browser/page/listeners.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { NOTES, type ReadRequest, type Startup, type ViewResult } from "../../protocol/reading.ts";
import { ChildFrames } from "./child-frames.ts";
import { pdfNotice } from "./files.ts";

export interface ViewOptions {
  maxChars: number;
  scope?: "viewport" | "page" | undefined;
  target?: string | undefined;
  query?: string | undefined;
  cursor?: string | undefined;
  interactiveOnly?: boolean | undefined;
  links?: boolean | undefined;
  observe?: boolean | undefined;
  /** The agent will not see all of the view, so it does not count as shown. */
  undelivered?: boolean | undefined;
  /** The lines of the page that the tab last showed, whose header and menus are then folded. */
  lastPage?: string[] | undefined;
  /** Reads the part that an earlier view did. */
  start?: ViewPart | undefined;
}

export interface View {
  text: string;
  cursor: string | undefined;
  limitations: string[];
  /** Refs whose facts differ from when they were last shown. */
  moved: string[];
  volatile: string[];
  documents: PageDocument[];
  /** The lines that have been folded away. */
  folded: string[];
  startup: Startup | undefined;
}

/** A view, with what it takes to read the same part again and compare. */
export interface PlacedView extends View {
  main: PageDocument;
  start: ViewPart;
  /** How many messages each document had shown. */
  messages: Map<PageDocument, number>;
}

/** A part of a page to read, such as one that did not fit in a view. */
export interface ViewPart {
  document: PageDocument;
  request: Omit<ReadRequest, "maxChars" | "refDigits">;
}

/** With less room than this, a frame is left for the cursor. */
const MIN_ROOM = 200;
/** About the least room that a frame with any content takes. */
const LEAST_FRAME_CHARS = 30;

const cursors = new WeakMap<ManagedTab, QuickLRU<string, ViewPart[]>>();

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
export function readView(context: TabContext, options: ViewOptions): Promise<PlacedView> {
  const read = async (): Promise<PlacedView> => {
    const main = await context.mainDocument();
    return { ...(await new ViewBuilder(context, options).build(startingPoints(context, main, options))), main };
  };
  return acrossDocuments(context.deadline, () => context.words.using({ targets: [options.target] }, read));
}

function startingPoints(
  context: TabContext,
  main: PageDocument,
  { cursor, target, scope, query, interactiveOnly, links, observe, lastPage, start }: ViewOptions,
): [ViewPart, ...ViewPart[]] {
  if (start) return [start.document.gone ? { document: main, request: { from: "top" } } : start];
  if (cursor !== undefined) {
    const [first, ...later] =
      cursors
        .get(context.tab)
        ?.get(cursor)
        ?.filter(({ document }) => !document.gone) ?? [];
    if (first) return [first, ...later];
    throw new PillionError("NOT_FOUND", "This cursor is not one of this page's.", {
      reason: "cursor",
      recovery: "Read again without the cursor.",
    });
  }
  const { document = main, node } = target === undefined ? {} : context.locate(main, target);
  return [
    {
      document,
      request: {
        from: scope === "page" ? "top" : "viewport",
        target: node,
        query,
        interactiveOnly,
        links,
        observe,
        lastPage,
      },
    },
  ];
}

/** Puts the views of a page's documents together, within one budget of characters. */
class ViewBuilder {
  readonly #context: TabContext;
  readonly #children: ChildFrames;
  readonly #undelivered: boolean | undefined;
  readonly #readings = new Map<PageDocument, ViewResult>();
  readonly #moved: string[] = [];
  readonly #volatile: string[] = [];
  readonly #leftOver: ViewPart[] = [];
  readonly #learningListeners = new Map<PageDocument, Promise<void>>();
  #room: number;

  constructor(context: TabContext, { maxChars, undelivered }: ViewOptions) {
    this.#context = context;
    this.#room = maxChars;
    this.#undelivered = undelivered;
    this.#children = new ChildFrames(context);
  }

  async build([first, ...later]: [ViewPart, ...ViewPart[]]): Promise<Omit<PlacedView, "main">> {
    let text = await this.#part(first);
    for (const part of later) {
      if (this.#leftOver.length > 0 || this.#room < MIN_ROOM) this.#leftOver.push(part);
      else {
        this.#room -= 1;
        text += `\n${await this.#part(part)}`;
      }
    }
    const { anchor, folded = [], startup } = this.#readings.get(first.document) ?? {};
    const from = anchor !== undefined ? { anchor } : first.request.from === "viewport" ? "top" : first.request.from;
    return {
      text,
      cursor: this.#cursor(),
      limitations: [...this.#children.limitations, ...pdfNotice(this.#context)],
      moved: this.#moved,
      folded: folded.map((line) => this.#context.tab.refs.renumber(first.document, line)),
      startup,
      volatile: this.#volatile,
      documents: [...this.#readings.keys()],
      start: { document: first.document, request: { ...first.request, from, observe: undefined, lastPage: undefined } },
      messages: new Map([...this.#readings].map(([document, { messages }]) => [document, messages])),
    };
  }

  #cursor(): string | undefined {
    if (this.#leftOver.length === 0) return undefined;
    const kept = cursors.get(this.#context.tab) ?? new QuickLRU({ maxSize: 16 });
    const cursor = this.#context.runtime.ids.next("k");
    cursors.set(this.#context.tab, kept.set(cursor, this.#leftOver));
    return cursor;
  }

  /** A part of a frame says so, as it stands outside its place in the page. */
  async #part(part: ViewPart): Promise<string> {
    if (!part.document.frame.parentId || part.request.target) return this.#read(part, this.#context.deadline);
    this.#room -= NOTES.frameResumed.length + NOTES.frameEnd.length + 2;
    return `${NOTES.frameResumed}\n${await this.#read(part, this.#context.deadline)}\n${NOTES.frameEnd}`;
  }

  async #read({ document, request }: ViewPart, deadline: Deadline): Promise<string> {
    const { tab, page } = this.#context;
    await page.frames.registerChildFrames(document, deadline);
    const maxChars = this.#room;
    const asked = { ...request, maxChars, undelivered: this.#undelivered, refDigits: tab.refs.digitsFor(maxChars) };
    const reading = await withClosedRoots(document, deadline, async () => {
      const attempt = await this.#readWithListeners(document, asked, deadline);
      this.#moved.push(...attempt.moved.map((ref) => tab.refs.name(document, ref)));
      return attempt;
    });
    // A later step may leave this origin before the reply is scrubbed.
    const scrubber = this.#context.runtime.scrubber.at([page.frames.ownerUrl(document.frame)]);
    const text = scrubber.knownValues(tab.refs.renumber(document, reading.text));
    tab.policies.mark(document);
    this.#room -= text.length;
    document.hasShownFigures ||= reading.hasFigures === true;
    this.#readings.set(document, { ...reading, text: "" });
    for (const limitation of reading.limitations) this.#children.limitations.add(limitation);
    this.#volatile.push(...(reading.volatile ?? []).map((mark) => tab.refs.renumber(document, mark)));
    const { query, interactiveOnly, links, observe } = request;
    const [head = "", ...tails] = reading.frames.length > 0 ? text.split(FRAME_SLOT) : [text];
    let whole = head;
    if (reading.frames.length > 1) this.#learnListenersOf(reading.frames);
    for (const [index, tail] of tails.entries()) {
      const inner = await this.#frame(reading.frames[index], {
        from: "viewport",
        query,
        interactiveOnly,
        links,
        observe,
      });
      // A frame is a passage of a query only if something in it matches.
      whole = (query && !inner ? whole.slice(0, Math.max(0, whole.lastIndexOf("\n"))) : whole + inner) + tail;
    }
    if (reading.position !== undefined)
      this.#leftOver.push({
        document,
        request: { from: { position: reading.position }, query, interactiveOnly, links },
      });
    return whole.replace(/^\n/, "");
  }

  /** Frames are read in turn, as each takes room from the next. The round trips for their listeners need not be. */
  #learnListenersOf(frameIds: ViewResult["frames"]): void {
    const { page, deadline } = this.#context;
    for (const id of frameIds.slice(0, this.#room / LEAST_FRAME_CHARS)) {
      const frame = page.frames.get(id ?? "");
      if (frame?.document && !frame.failed && this.#context.mayRead(frame))
        this.#learningListeners.set(frame.document, learnListeners(frame.document, deadline).catch(ignore));
    }
  }

  async #readWithListeners(document: PageDocument, request: ReadRequest, deadline: Deadline): Promise<ViewResult> {
    const { tab } = this.#context;
    const learning = this.#learningListeners.get(document);
    if (learning) await deadline.race(learning);
    else prepareForListeners(document);
    const reading = await tab.callKernel(document, "readIfListenersKnown", request, deadline);
    if (!("needsListeners" in reading)) return reading;
    await reportListeners(document, deadline);
    return tab.callKernel(document, "read", request, deadline);
  }

  #frame(frameId: string | null | undefined, request: ViewPart["request"]): Promise<string> {
    return this.#children.read(frameId, this.#room, async (document, deadline) => {
      if (this.#room < MIN_ROOM) {
        this.#leftOver.push({ document, request: { ...request, observe: undefined } });
        return "";
      }
      this.#room -= NOTES.frameEnd.length + 2;
      const text = await this.#read({ document, request }, deadline);
      return text && `\n${text}\n${NOTES.frameEnd}`;
    });
  }
}
