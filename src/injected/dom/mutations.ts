import { onAbort } from "../runtime/events.ts";
import { isOwn } from "./flat-tree.ts";
import { MARKER } from "./refs.ts";

type Listener = (records: MutationRecord[]) => void;

/** The kernel's one observer of the page's changes, and the caches that those changes empty. */
export class Mutations {
  readonly #lifetime: AbortSignal;
  readonly #listeners = new Set<Listener>();
  readonly #watched = new WeakSet<Node>();
  readonly #selections = new Map<string, Element[]>();
  #observer: MutationObserver | undefined;
  #revision = 0;

  constructor(lifetime: AbortSignal) {
    this.#lifetime = lifetime;
  }

  /** The kernel starts this at its first call rather than at load, so that a page that nobody reads pays nothing. */
  start(): void {
    if (this.#observer || this.#lifetime.aborted) return;
    const observer = new MutationObserver((records) => this.#publish(records));
    this.#observer = observer;
    this.watch(document);
    onAbort(this.#lifetime, () => {
      observer.disconnect();
      this.#observer = undefined;
    });
  }

  /** An observer does not see into shadow roots, so each must be added. */
  watch(root: Document | ShadowRoot): void {
    if (!this.#observer || this.#watched.has(root)) return;
    this.#watched.add(root);
    this.#observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Delivers the records that are still waiting, so that every listener and cache is up to date. */
  flush(): void {
    if (this.#observer) this.#publish(this.#observer.takeRecords());
  }

  /** A number that changes whenever the DOM may have. */
  revision(): number {
    this.flush();
    return this.#revision;
  }

  /** Styles and properties change without a record, so each call into the kernel starts with empty caches. */
  invalidate(): void {
    this.#revision++;
  }

  /** Wraps a function so that it remembers its result for each key until the revision changes. */
  cached<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
    let cache = new WeakMap<Key, Value>();
    let cachedAt = this.#revision;
    return (key) => {
      if (cachedAt !== this.#revision) {
        cache = new WeakMap();
        cachedAt = this.#revision;
      }
      const known = cache.get(key);
      if (known !== undefined) return known;
      const value = compute(key);
      cache.set(key, value);
      return value;
    };
  }

  /**
   * What matches any of these selectors, in the page's order. They must be ones that markup alone decides, as the result
   * is kept until the markup changes. The browser finds one tag or attribute ten times as fast as a list of them.
   */
  selectAll(selectors: string[]): readonly Element[] {
    this.flush();
    const key = selectors.join();
    const found = this.#selections.get(key) ?? search(selectors.filter((selector) => document.querySelector(selector)));
    if (this.#observer) this.#selections.set(key, found);
    return found;
  }

  /** Resolves at the next mutation, or after `ms`, since a transition or a style sheet leaves no record. */
  nextChange(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        unsubscribe();
        resolve();
      };
      const timer = setTimeout(done, ms);
      const unsubscribe = this.subscribe(done);
    });
  }

  #publish(all: MutationRecord[]): void {
    const records = all.filter(isMadeByPage);
    if (records.length === 0) return;
    this.#revision++;
    this.#selections.clear();
    for (const listener of this.#listeners) listener(records);
  }
}

function isMadeByPage({ type, target, attributeName, addedNodes, removedNodes }: MutationRecord): boolean {
  if (type !== "childList") return attributeName !== MARKER && !isOwn(target);
  const only = addedNodes.length + removedNodes.length === 1 && (addedNodes[0] ?? removedNodes[0]);
  return !only || !isOwn(only);
}

function search(selectors: string[]): Element[] {
  return selectors.length > 0 ? [...document.querySelectorAll(selectors.join())] : [];
}
