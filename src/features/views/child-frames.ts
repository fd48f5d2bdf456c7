import type { PageDocument } from "../../browser/page/document.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { PDF_TYPE } from "../../protocol/files.ts";

/** A frame gets this long to answer, so that one hung advert does not hold up the page. */
const ANSWER_MS = 2_000;
/** A frame that is asked for much gets a millisecond more for this many characters. */
const CHARS_PER_MS = 1_000;

/** Enters the frames that a read meets, and lists those that it could not. */
export class ChildFrames {
  readonly limitations = new Set<string>();
  readonly #context: TabContext;

  constructor(context: TabContext) {
    this.#context = context;
  }

  async read(
    frameId: string | null | undefined,
    maxChars: number,
    read: (document: PageDocument, deadline: Deadline) => Promise<string>,
  ): Promise<string> {
    const { page, deadline } = this.#context;
    const frame = frameId ? page.frames.get(frameId) : undefined;
    const document = frame?.document;
    // A PDF has no nodes to read, and those of the browser's viewer are not the page's.
    const parent = page.frames.get(frame?.parentId ?? page.frames.main.id);
    if (frame?.contentType === PDF_TYPE || parent?.contentType === PDF_TYPE) return "";
    if (!document || frame.failed || !this.#context.mayRead(frame)) {
      this.limitations.add("A frame is opaque: it is still loading, is on a denied site, or holds no web page.");
      return "";
    }
    try {
      const limitMs = ANSWER_MS + Math.floor(maxChars / CHARS_PER_MS);
      return await deadline.race(Deadline.within(limitMs, (own) => read(document, own)));
    } catch (error) {
      if (deadline.signal.aborted || page.blocker) throw error;
      this.limitations.add("A frame did not answer, or was replaced while it was read.");
      return "";
    }
  }
}
