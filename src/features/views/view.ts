import QuickLRU from "quick-lru";
import { withClosedRoots } from "../../browser/page/closed-roots.ts";
import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import { locate, mainDocument } from "../../core/tabs/documents.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { PillionError } from "../../protocol/errors.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { NOTES, type ReadRequest, type ViewResult } from "../../protocol/reading.ts";
import { ChildFrames } from "./child-frames.ts";

export interface ViewOptions {
  maxChars: number;
  scope?: "viewport" | "page" | undefined;
  target?: string | undefined;
  query?: string | undefined;
  cursor?: string | undefined;
  interactiveOnly?: boolean | undefined;
  observe?: boolean | undefined;
  /** The agent will not see all of the view, so it does not count as shown. */
  unseen?: boolean | undefined;
  /** Reads the part that an earlier view did. */
  start?: Remainder | undefined;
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

/** A view, with what it takes to read the same part again and compare. */
export interface PlacedView extends View {
  main: PageDocument;
  start: Remainder;
  /** How many messages each document had shown. */
  messages: Map<PageDocument, number>;
}

/** A part of a page that did not fit in a view. */
export interface Remainder {
  document: PageDocument;
  request: Omit<ReadRequest, "maxChars" | "refDigits">;
}

/** With less room than this, a frame is left for the cursor. */
const MIN_ROOM = 200;

const cursors = new WeakMap<ManagedTab, QuickLRU<string, Remainder[]>>();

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
export function readView(tab: ManagedTab, page: Page, options: ViewOptions, deadline: Deadline): Promise<PlacedView> {
  return acrossDocuments(deadline, async () => {
    const main = await mainDocument(tab, page, deadline);
    return { ...(await new Composition(tab, page, options, deadline).of(startingPoints(tab, main, options))), main };
  });
}

function startingPoints(
  tab: ManagedTab,
  main: PageDocument,
  { cursor, target, scope, query, interactiveOnly, observe, start }: ViewOptions,
): [Remainder, ...Remainder[]] {
  if (start) return [start.document.gone ? { document: main, request: { from: "top" } } : start];
  if (cursor !== undefined) {
    const [first, ...later] =
      cursors
        .get(tab)
        ?.get(cursor)
        ?.filter(({ document }) => !document.gone) ?? [];
    if (first) return [first, ...later];
    throw new PillionError("NOT_FOUND", "This cursor is not one of this page's.", {
      reason: "cursor",
      recovery: "Read again without the cursor.",
    });
  }
  const { document = main, node } = target === undefined ? {} : locate(tab, main, target);
  return [
    {
      document,
      request: { from: scope === "page" ? "top" : "viewport", target: node, query, interactiveOnly, observe },
    },
  ];
}

class Composition {
  readonly #tab: ManagedTab;
  readonly #page: Page;
  readonly #deadline: Deadline;
  readonly #children: ChildFrames;
  readonly #unseen: boolean | undefined;
  readonly #readings = new Map<PageDocument, ViewResult>();
  readonly #moved: string[] = [];
  readonly #volatile: string[] = [];
  readonly #remainders: Remainder[] = [];
  #room: number;

  constructor(tab: ManagedTab, page: Page, { maxChars, unseen }: ViewOptions, deadline: Deadline) {
    this.#tab = tab;
    this.#page = page;
    this.#room = maxChars;
    this.#unseen = unseen;
    this.#deadline = deadline;
    this.#children = new ChildFrames(tab, page, deadline);
  }

  async of([first, ...later]: [Remainder, ...Remainder[]]): Promise<Omit<PlacedView, "main">> {
    let text = await this.#part(first);
    for (const part of later) {
      if (this.#remainders.length > 0 || this.#room < MIN_ROOM) this.#remainders.push(part);
      else {
        this.#room -= 1;
        text += `\n${await this.#part(part)}`;
      }
    }
    const anchor = this.#readings.get(first.document)?.anchor;
    const from = anchor !== undefined ? { anchor } : first.request.from === "viewport" ? "top" : first.request.from;
    return {
      text,
      cursor: this.#cursor(),
      limitations: [...this.#children.limitations],
      moved: this.#moved,
      volatile: this.#volatile,
      documents: [...this.#readings.keys()],
      start: { document: first.document, request: { ...first.request, from, observe: undefined } },
      messages: new Map([...this.#readings].map(([document, { messages }]) => [document, messages])),
    };
  }

  #cursor(): string | undefined {
    if (this.#remainders.length === 0) return undefined;
    const kept = cursors.get(this.#tab) ?? new QuickLRU({ maxSize: 16 });
    const cursor = this.#tab.owner.runtime.ids.next("k");
    cursors.set(this.#tab, kept.set(cursor, this.#remainders));
    return cursor;
  }

  /** A part of a frame says so, as it stands outside its place in the page. */
  async #part(part: Remainder): Promise<string> {
    if (!part.document.frame.parentId || part.request.target) return this.#read(part, this.#deadline);
    this.#room -= NOTES.frameResumed.length + NOTES.frameEnd.length + 2;
    return `${NOTES.frameResumed}\n${await this.#read(part, this.#deadline)}\n${NOTES.frameEnd}`;
  }

  async #read({ document, request }: Remainder, deadline: Deadline): Promise<string> {
    const tab = this.#tab;
    await this.#page.frames.registerChildFrames(document, deadline);
    const maxChars = this.#room;
    const asked = { ...request, maxChars, unseen: this.#unseen, refDigits: tab.refs.digitsFor(maxChars) };
    const reading = await withClosedRoots(document, deadline, async () => {
      const attempt = await tab.callKernel(document, "read", asked, deadline);
      this.#moved.push(...attempt.moved.map((ref) => tab.refs.name(document, ref)));
      return attempt;
    });
    const text = tab.refs.renumber(document, reading.text);
    tab.policies.mark(document);
    this.#room -= text.length;
    this.#readings.set(document, { ...reading, text: "" });
    for (const limitation of reading.limitations) this.#children.limitations.add(limitation);
    this.#volatile.push(...(reading.volatile ?? []).map((mark) => tab.refs.renumber(document, mark)));
    const { query, interactiveOnly, observe } = request;
    const [head = "", ...tails] = reading.frames.length > 0 ? text.split(FRAME_SLOT) : [text];
    let whole = head;
    for (const [index, tail] of tails.entries()) {
      const inner = await this.#frame(reading.frames[index], { from: "viewport", query, interactiveOnly, observe });
      // A frame is a passage of a query only if something in it matches.
      whole = (query && !inner ? whole.slice(0, Math.max(0, whole.lastIndexOf("\n"))) : whole + inner) + tail;
    }
    if (reading.position !== undefined)
      this.#remainders.push({ document, request: { from: { position: reading.position }, query, interactiveOnly } });
    return whole.replace(/^\n/, "");
  }

  #frame(frameId: string | null | undefined, request: Remainder["request"]): Promise<string> {
    return this.#children.read(frameId, this.#room, async (document, deadline) => {
      if (this.#room < MIN_ROOM) {
        this.#remainders.push({ document, request: { ...request, observe: undefined } });
        return "";
      }
      this.#room -= NOTES.frameEnd.length + 2;
      const text = await this.#read({ document, request }, deadline);
      return text && `\n${text}\n${NOTES.frameEnd}`;
    });
  }
}
