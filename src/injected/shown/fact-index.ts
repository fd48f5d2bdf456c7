import type { Fact } from "./facts.ts";
import type { Place } from "./places.ts";

interface Entry {
  facts: Set<Fact>;
  children: Set<Element>;
}

/** Finds the facts that lay in an element when they were noted, so that a write costs no look at all the others. */
export class FactIndex {
  /** The texts that lie outside the records of lists. */
  readonly unlistedTexts = new Set<Fact>();
  readonly #entries = new WeakMap<Element, Entry>();

  constructor(facts: Iterable<Fact>) {
    for (const fact of facts) this.add(fact);
  }

  add(fact: Fact): void {
    if (fact.kind === "text" && !fact.place.listed) this.unlistedTexts.add(fact);
    this.#entryOf(fact.place.element).facts.add(fact);
    for (let place: Place = fact.place; place.parent; place = place.parent) {
      const { children } = this.#entryOf(place.parent.element);
      if (children.has(place.element)) break;
      children.add(place.element);
    }
  }

  delete(fact: Fact): void {
    this.unlistedTexts.delete(fact);
    this.#entries.get(fact.place.element)?.facts.delete(fact);
    // An element that holds nothing more is let go of, as it may have left the page.
    for (let place: Place = fact.place; place.parent; place = place.parent) {
      const { facts, children } = this.#entryOf(place.element);
      if (facts.size + children.size > 0) break;
      this.#entries.get(place.parent.element)?.children.delete(place.element);
    }
  }

  within(elements: Iterable<Element>): Set<Fact> {
    const found = new Set<Fact>();
    // The loop also reaches the elements that it adds.
    const pending = new Set(elements);
    for (const element of pending) {
      const entry = this.#entries.get(element);
      for (const fact of entry?.facts ?? []) found.add(fact);
      for (const child of entry?.children ?? []) pending.add(child);
    }
    return found;
  }

  #entryOf(element: Element): Entry {
    const entry = this.#entries.get(element) ?? { facts: new Set(), children: new Set() };
    this.#entries.set(element, entry);
    return entry;
  }
}
