import QuickLRU from "quick-lru";
import { clip } from "../../primitives/text.ts";
import type { Mutations } from "../dom/mutations.ts";
import { withoutClocks } from "../dom/ticking.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { escapePageText } from "./marks.ts";

export const MESSAGE =
  "[role=alert],[role=status],[aria-live]:not([aria-live=off]),[popover],[class*=toast i],[class*=snackbar i]";
const MAX_KEPT = 50;
const MAX_CHARS = 300;
/** Looking at a message makes the browser lay the page out, so one batch of records gets only so much. */
const MAX_RECORDS = 100;
const MAX_PER_BATCH = 5;

/** Records alerts and toasts as they show, since they may be gone before anyone reads the page. */
export class Messages {
  /** How many messages the document has shown. Each is numbered by this count. */
  count = 0;
  readonly #texts = new QuickLRU<number, string>({ maxSize: MAX_KEPT });
  readonly #lastTexts = new WeakMap<Element, string>();

  constructor(mutations: Mutations) {
    mutations.subscribe((records) => {
      for (const holder of messagesIn(records)) this.#record(holder);
    });
  }

  between(after: number, upTo: number): string[] {
    const wanted = [...this.#texts.entriesAscending()].filter(([number]) => number > after && number <= upTo);
    return [...new Set(wanted.map(([, text]) => text))];
  }

  #record(holder: Element): void {
    // A toast that is about to fade in is still transparent.
    const shows =
      isSeeable(holder) || (holder.checkVisibility() && getComputedStyle(holder).transitionDuration !== "0s");
    const text = shows ? seenText(holder, MAX_CHARS) : "";
    const comparable = withoutClocks(text);
    if (comparable === this.#lastTexts.get(holder)) return;
    this.#lastTexts.set(holder, comparable);
    if (text) this.#texts.set(++this.count, escapePageText(clip(text, MAX_CHARS)));
  }
}

function messagesIn(records: MutationRecord[]): Set<Element> {
  const holders = new Set<Element>();
  for (const { target, addedNodes } of records.slice(-MAX_RECORDS)) {
    const added = addedNodes[0] instanceof Element ? addedNodes[0] : undefined;
    const around = (target instanceof Element ? target : target.parentElement)?.closest(MESSAGE);
    const holder = around ? (added ?? around) : added?.matches(MESSAGE) ? added : added?.querySelector(MESSAGE);
    if (holder && holders.size < MAX_PER_BATCH) holders.add(holder);
  }
  return holders;
}
