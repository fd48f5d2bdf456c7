import type { ListenerKind } from "../../protocol/reading.ts";
import { isElement } from "./flat-tree.ts";
import type { Mutations } from "./mutations.ts";

/**
 * Knows which elements have a listener for the pointer. No script can ask that, so the daemon asks the browser before a
 * read, and only when the answer may have changed.
 */
export class Listeners {
  /** Whether any element is known to have one. */
  any = false;
  readonly #mutations: Mutations;
  readonly #kinds = new WeakMap<Element, ListenerKind>();
  #askedAt = 0;
  #hasNewElements = true;

  constructor(mutations: Mutations) {
    this.#mutations = mutations;
    mutations.subscribe((records) => {
      this.#hasNewElements ||= records.some(({ addedNodes }) => [...addedNodes].some(isElement));
    });
  }

  kindOf(element: Element): ListenerKind | undefined {
    return this.any ? this.#kinds.get(element) : undefined;
  }

  /** Whether the browser should be asked now. Once this has said so, it takes the question as asked. */
  takeQuestion(): boolean {
    this.#mutations.flush();
    // A late script adds listeners to old elements. That grows rarer as the document ages, and so does the asking.
    const now = performance.now();
    if (!this.#hasNewElements && now < this.#askedAt * 2) return false;
    this.#askedAt = now;
    this.#hasNewElements = false;
    // Counting the scripts would take a search of the whole page.
    return document.scripts.item(0) !== null;
  }

  add(kinds: ListenerKind[], nodes: unknown[]): void {
    for (const [index, node] of nodes.entries()) {
      if (!(node instanceof Element) || node === document.body || node === document.documentElement) continue;
      this.#kinds.set(node, kinds[index] ?? "click");
      this.any = true;
    }
  }
}
