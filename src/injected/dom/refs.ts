import { PillionError } from "../../protocol/errors.ts";
import type { NodeTarget, RefRun } from "../../protocol/kernel.ts";
import { type Words, wordsMissing } from "../../protocol/words.ts";
import { onAbort } from "../runtime/events.ts";
import { isOwn } from "./flat-tree.ts";

export const MARKER = "data-pillion-node-id";

const MIN_PRUNE_SIZE = 1_000;

/** Gives each element a number that stays with it for as long as it lives, and finds the element that a target names. */
export class Refs {
  /** How many numbers have been given out. */
  issued = 0;
  /** The search for targets in words. It builds on the views, so the kernel hands it in. */
  byWords: { matchesOf(words: Words): Element[]; resolve(words: Words): Element } | undefined;
  readonly #numbers = new WeakMap<Element, number>();
  readonly #elements = new Map<number, WeakRef<Element>>();
  #pruneAt = MIN_PRUNE_SIZE;
  #hasMarkers = false;

  constructor(lifetime: AbortSignal) {
    onAbort(lifetime, () => this.#hasMarkers && this.setMarkers(null));
  }

  refOf(element: Element): number {
    const known = this.#numbers.get(element);
    if (known !== undefined) return known;
    if (this.#elements.size >= this.#pruneAt) this.#prune();
    this.#numbers.set(element, ++this.issued);
    this.#elements.set(this.issued, new WeakRef(element));
    return this.issued;
  }

  existingRefOf(element: Element): number | undefined {
    return this.#numbers.get(element);
  }

  /** Every node that a target names now. */
  matchesOf(target: NodeTarget): Element[] {
    if ("words" in target) return this.byWords?.matchesOf(target.words) ?? [];
    if ("ref" in target) {
      const element = this.#elements.get(target.ref)?.deref();
      return element?.isConnected && element.ownerDocument === document ? [element] : [];
    }
    try {
      return [...document.querySelectorAll(target.selector)].filter((element) => !isOwn(element));
    } catch {
      throw new PillionError(
        "INVALID_ARGUMENT",
        'The target is not a ref such as @e3, words such as button "Save", or a valid CSS selector.',
        {
          reason: "target",
          target: target.selector,
        },
      );
    }
  }

  /** The one node that a target names. */
  resolve(target: NodeTarget): Element {
    if ("words" in target) {
      if (!this.byWords) throw wordsMissing(target.words);
      return this.byWords.resolve(target.words);
    }
    const [element, ...others] = this.matchesOf(target);
    if (!element) throw "ref" in target ? nodeGone() : noMatch(target.selector);
    if (others.length > 0) {
      throw new PillionError("TARGET_AMBIGUOUS", `The selector matches ${others.length + 1} nodes.`, {
        reason: "many_matches",
        ...target,
      });
    }
    return element;
  }

  /**
   * For the `marker` policy: writes each node's ref into an attribute. `runs` maps this document's numbers to the
   * session's, and null removes the attributes.
   */
  setMarkers(runs: RefRun[] | null): void {
    this.#hasMarkers = runs !== null;
    for (const [ref, element] of this.#elements) {
      const run = runs?.find(([local, , count]) => ref >= local && ref < local + count);
      if (run) element.deref()?.setAttribute(MARKER, `e${run[1] + ref - run[0]}`);
      else element.deref()?.removeAttribute(MARKER);
    }
  }

  /** Forgets the numbers of elements that have been garbage-collected. */
  #prune(): void {
    for (const [ref, element] of this.#elements) if (!element.deref()) this.#elements.delete(ref);
    this.#pruneAt = Math.max(MIN_PRUNE_SIZE, this.#elements.size * 2);
  }
}

export function nodeGone(): PillionError {
  return new PillionError("TARGET_MISSING", "The node of this ref has left the page.", { reason: "node_gone" });
}

function noMatch(selector: string): PillionError {
  return new PillionError(
    "TARGET_MISSING",
    'The CSS selector matches nothing in the main document. Frames and shadow roots are reached by ref, or by words in quotes: button "Save".',
    { reason: "no_match", selector },
  );
}
