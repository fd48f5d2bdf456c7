import QuickLRU from "quick-lru";
import { isElement } from "../dom/flat-tree.ts";
import type { Mutations } from "../dom/mutations.ts";
import { fieldState } from "../dom/states.ts";
import { isSeeable } from "../dom/visibility.ts";

const MAX_WATCHED = 500;
const MAX_PENDING = 2_000;
/** What changes later than this after an action is taken to have changed by itself. */
const CAUSED_WITHIN_MS = 2_000;
const ATTRIBUTES_THAT_REVEAL = new Set<string | null>(["style", "hidden", "open"]);

/** Where a page may have changed. */
export interface Activity {
  /** Added, rewritten or newly on show. */
  fresh: Set<Node>;
  /** Removed, or no longer on show. */
  gone: Set<Node>;
  /** Taken out and put back. */
  moved: Set<Node>;
  /** Elements with a changed attribute or value, or that have lost a child. */
  touched: Set<Element>;
  /** Those of them whose change is of a kind that shows or hides. */
  restyled: Set<Element>;
  /** There was more than could be followed. */
  overflowed: boolean;
}

/** Follows where the page changes, from mutation records rather than a second walk. */
export class ChangeLog {
  readonly #mutations: Mutations;
  // Styles and values change without a record, so the latest of these elements are looked at directly.
  readonly #hidden = new QuickLRU<Element, true>({ maxSize: MAX_WATCHED });
  readonly #revealed = new QuickLRU<Element, true>({ maxSize: MAX_WATCHED });
  readonly #fields = new QuickLRU<Element, string>({ maxSize: MAX_WATCHED });
  readonly #spontaneous = new WeakSet<Node>();
  #activity = noActivity();
  #lastActionAt = Number.NEGATIVE_INFINITY;

  constructor(mutations: Mutations) {
    this.#mutations = mutations;
    mutations.subscribe((records) => this.#note(records));
  }

  noteAction(): void {
    this.#mutations.flush();
    this.#lastActionAt = performance.now();
  }

  /** Whether a node was last written while the agent was doing nothing. */
  changedByItself(node: Node): boolean {
    return this.#spontaneous.has(node);
  }

  watchHidden(element: Element): void {
    this.#hidden.set(element, true);
  }

  watchField(field: Element): void {
    this.#fields.set(field, fieldState(field));
  }

  clear(): void {
    this.#mutations.flush();
    this.#activity = noActivity();
  }

  /** All that has happened since the last time. */
  take(): Activity {
    this.#mutations.flush();
    const activity = this.#activity;
    this.#activity = noActivity();
    const { fresh, gone, moved, touched } = activity;
    for (const node of gone) if (node.isConnected && fresh.has(node) && gone.delete(node)) moved.add(node);
    for (const node of fresh) if (!node.isConnected) fresh.delete(node);
    for (const [element] of [...this.#revealed.entriesAscending()]) {
      if (element.isConnected && isSeeable(element)) continue;
      this.#revealed.delete(element);
      gone.add(element);
      this.#hidden.set(element, true);
    }
    for (const [element] of [...this.#hidden.entriesAscending()]) {
      if (element.isConnected && !isSeeable(element)) continue;
      this.#hidden.delete(element);
      if (!element.isConnected) continue;
      fresh.add(element);
      this.#revealed.set(element, true);
    }
    for (const [field, state] of [...this.#fields.entriesAscending()]) {
      if (!field.isConnected) this.#fields.delete(field);
      else if (fieldState(field) !== state) {
        touched.add(field);
        this.watchField(field);
      }
    }
    return activity;
  }

  /** Undoes `take`, so that the same activity is told again. */
  putBack(activity: Activity): void {
    for (const node of activity.moved) activity.gone.add(node);
    activity.moved.clear();
    this.#activity = activity;
  }

  #note(records: MutationRecord[]): void {
    const activity = this.#activity;
    const { fresh, gone, touched, restyled } = activity;
    const spontaneous = performance.now() - this.#lastActionAt > CAUSED_WITHIN_MS;
    const noteFresh = (node: Node): void => {
      fresh.add(node);
      if (spontaneous) this.#spontaneous.add(node);
      else this.#spontaneous.delete(node);
    };
    for (const { type, target, attributeName, addedNodes, removedNodes } of records) {
      if (fresh.size + gone.size + touched.size > MAX_PENDING) {
        activity.overflowed = true;
        return;
      }
      if (type === "characterData") noteFresh(target);
      else if (isElement(target) && (type === "attributes" || removedNodes.length > 0)) touched.add(target);
      if (isElement(target) && ATTRIBUTES_THAT_REVEAL.has(attributeName)) restyled.add(target);
      // Opening a `details` changes the state of its summary and shows its content, and neither has a record.
      if (attributeName === "open" && target instanceof HTMLDetailsElement)
        for (const child of target.children) touched.add(child);
      for (const node of removedNodes) gone.add(node);
      for (const node of addedNodes) noteFresh(node);
    }
  }
}

function noActivity(): Activity {
  return {
    fresh: new Set(),
    gone: new Set(),
    moved: new Set(),
    touched: new Set(),
    restyled: new Set(),
    overflowed: false,
  };
}
