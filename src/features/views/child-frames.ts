import type { PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import { isReadable } from "../../core/tabs/documents.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";

/** A frame gets this long to answer, so that one hung advert does not hold up the page. */
const ANSWER_MS = 2_000;
/** A frame that is asked for much gets a millisecond more for this many characters. */
const CHARS_PER_MS = 1_000;

/** Enters the frames that a read meets, and keeps account of those that it could not. */
export class ChildFrames {
  readonly limitations = new Set<string>();
  readonly #tab: ManagedTab;
  readonly #page: Page;
  readonly #deadline: Deadline;

  constructor(tab: ManagedTab, page: Page, deadline: Deadline) {
    this.#tab = tab;
    this.#page = page;
    this.#deadline = deadline;
  }

  async read(
    frameId: string | null | undefined,
    maxChars: number,
    read: (document: PageDocument, deadline: Deadline) => Promise<string>,
  ): Promise<string> {
    const frame = frameId ? this.#page.frames.get(frameId) : undefined;
    const document = frame?.document;
    if (!document || frame.failed || !isReadable(this.#tab, frame)) {
      this.limitations.add("A frame is opaque: it is still loading, is on a denied site, or holds no web page.");
      return "";
    }
    try {
      const patience = ANSWER_MS + Math.floor(maxChars / CHARS_PER_MS);
      return await this.#deadline.race(Deadline.within(patience, (own) => read(document, own)));
    } catch (error) {
      if (this.#deadline.signal.aborted || this.#page.blocker) throw error;
      this.limitations.add("A frame did not answer, or was replaced while it was read.");
      return "";
    }
  }
}
