import { onWithdraw } from "../signal.ts";
import { isOwn } from "./flat-tree.ts";
import { MARKER } from "./refs.ts";

type Listener = (records: MutationRecord[]) => void;

const listeners = new Set<Listener>();
const observed = new WeakSet<Node>();
let observer: MutationObserver | undefined;
let count = 0;
const selections = new Map<string, Element[]>();

/** Starts at the first call rather than at load, so that a page nobody reads pays nothing. */
export function watchMutations(): void {
  if (observer) return;
  const started = new MutationObserver(publish);
  observer = started;
  watchRoot(document);
  onWithdraw(() => started.disconnect());
}

export function watchRoot(root: Document | ShadowRoot): void {
  if (!observer || observed.has(root)) return;
  observed.add(root);
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
}

function publish(all: MutationRecord[]): void {
  const records = all.filter(isPages);
  if (records.length === 0) return;
  count++;
  selections.clear();
  for (const listener of listeners) listener(records);
}

function isPages({ type, target, attributeName, addedNodes, removedNodes }: MutationRecord): boolean {
  if (type !== "childList") return attributeName !== MARKER && !isOwn(target);
  const only = addedNodes.length + removedNodes.length === 1 && (addedNodes[0] ?? removedNodes[0]);
  return !only || !isOwn(only);
}

export function onMutations(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** A number that differs whenever the DOM may. */
export function revision(): number {
  if (observer) publish(observer.takeRecords());
  return count;
}

/**
 * What matches any of these selectors, in the page's order. They must be ones that markup alone decides, as the answer
 * is kept until that changes. The browser finds one tag or attribute ten times as fast as a list of them.
 */
export function selectAll(selectors: string[]): readonly Element[] {
  revision();
  const key = selectors.join();
  const found = selections.get(key) ?? search(selectors.filter((selector) => document.querySelector(selector)));
  if (observer) selections.set(key, found);
  return found;
}

function search(selectors: string[]): Element[] {
  return selectors.length > 0 ? [...document.querySelectorAll(selectors.join())] : [];
}

/** Styles and properties change without a record, so each call starts with empty caches. */
export function invalidate(): void {
  count++;
}

/** Remembers a result for each key until the DOM changes. */
export function perRevision<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  let cache = new WeakMap<Key, Value>();
  let cachedAt = -1;
  return (key) => {
    if (cachedAt !== count) {
      cache = new WeakMap();
      cachedAt = count;
    }
    const value = cache.get(key) ?? compute(key);
    cache.set(key, value);
    return value;
  };
}

/** Resolves at the next mutation, or after `ms`: a transition or a style sheet leaves no record. */
export function nextChange(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      stop();
      resolve();
    };
    const timer = setTimeout(done, ms);
    const stop = onMutations(done);
  });
}
