import { Deadline } from "../../browser/deadline.ts";
import type { PageDocument } from "../../browser/tab/document.ts";
import type { Tab } from "../../browser/tab/tab.ts";
import type { TaskTab } from "../tabs/task-tab.ts";
import { isReadable } from "../targets.ts";

/** A frame gets this long to answer, so that one hung advert does not hold up the page. */
const ANSWER_MS = 2_000;
/** A frame that is asked for much gets a millisecond more for this many characters. */
const CHARS_PER_MS = 1_000;

/** Enters the frames that a read meets, and keeps account of those that it could not. */
export class ChildFrames {
  readonly limitations = new Set<string>();
  readonly #task: TaskTab;
  readonly #tab: Tab;
  readonly #deadline: Deadline;

  constructor(task: TaskTab, tab: Tab, deadline: Deadline) {
    this.#task = task;
    this.#tab = tab;
    this.#deadline = deadline;
  }

  async read(
    frameId: string | null | undefined,
    maxChars: number,
    read: (document: PageDocument, deadline: Deadline) => Promise<string>,
  ): Promise<string> {
    const frame = frameId ? this.#tab.frames.get(frameId) : undefined;
    const document = frame?.document;
    if (!document || frame.failed || !isReadable(this.#task, frame)) {
      this.limitations.add("A frame is opaque: it is still loading, is on a denied site, or holds no web page.");
      return "";
    }
    try {
      const patience = ANSWER_MS + Math.floor(maxChars / CHARS_PER_MS);
      return await this.#deadline.race(Deadline.within(patience, (own) => read(document, own)));
    } catch (error) {
      if (this.#deadline.signal.aborted || this.#tab.blocker) throw error;
      this.limitations.add("A frame did not answer, or was replaced while it was read.");
      return "";
    }
  }
}
