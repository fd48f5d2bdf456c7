import QuickLRU from "quick-lru";
import { closest } from "./flat-tree.ts";
import type { Mutations } from "./mutations.ts";

/** What changes this soon after input or scrolling did not change by itself. */
const CAUSED_WITHIN_MS = 300;
const MAX_LISTED = 200;
/** An element is volatile once it has changed by itself this often. */
const VOLATILE_AFTER = 2;

/** Knows which elements change by themselves, as a clock or a counter does. */
export class Volatility {
  readonly #selfChanges = new WeakMap<Element, number>();
  readonly #listed = new QuickLRU<Element, true>({ maxSize: MAX_LISTED });
  #anyVolatile = false;
  #lastInputAt = Number.NEGATIVE_INFINITY;

  constructor(mutations: Mutations) {
    mutations.subscribe((records) => this.#count(records));
  }

  /** Notes that the agent or the person has just done something, so that the page's response is not counted. */
  noteInput(): void {
    this.#lastInputAt = performance.now();
  }

  /** Whether a node is, or lies in, a volatile element. */
  isVolatile(node: Node): boolean {
    return this.#anyVolatile && closest(node, (each) => (this.#selfChanges.get(each) ?? 0) >= VOLATILE_AFTER) !== null;
  }

  /** The volatile elements that have changed most recently. */
  list(): Element[] {
    return [...this.#listed.keys()].filter((element) => element.isConnected);
  }

  #count(records: MutationRecord[]): void {
    if (performance.now() - this.#lastInputAt < CAUSED_WITHIN_MS || document.readyState === "loading") return;
    for (const element of new Set(records.map(rewrittenElement))) {
      if (!element) continue;
      const count = (this.#selfChanges.get(element) ?? 0) + 1;
      this.#selfChanges.set(element, count);
      if (count < VOLATILE_AFTER) continue;
      this.#anyVolatile = true;
      this.#listed.set(element, true);
    }
  }
}

function rewrittenElement({ type, target, attributeName }: MutationRecord): Element | null {
  if (type === "characterData") return target.parentElement;
  if (type === "attributes" && attributeName !== "value" && !attributeName?.startsWith("aria-value")) return null;
  // Were the body volatile, waiving it would waive the whole page.
  const whole = target === document.body || target === document.documentElement;
  return target instanceof Element && !whole ? target : null;
}

const CLOCK = /\b\d{1,2}:\d\d:\d\d(?:[.,]\d+)?|\b\d+ ?(?:s|secs?|seconds?|m|mins?|minutes?) ago\b/g;

/** A time of day with seconds, or an age, is known to tick before it has been seen to. */
export function withoutClocks(text: string): string {
  return text.replace(CLOCK, "⏱");
}
