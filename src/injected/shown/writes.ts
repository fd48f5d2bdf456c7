import { isElement, isText, parentOf } from "../dom/flat-tree.ts";
import type { Mutations } from "../dom/mutations.ts";

/** What the page has written since the ledgers last caught up. */
export interface Writes {
  /** The elements whose children or text were written, and in how many goes. */
  rewritten: Map<Element, number>;
  /** The elements whose attributes were written, which may have shown or hidden what is in them. */
  restyled: Set<Element>;
  /** The nodes that were added or moved, and the texts that were rewritten. */
  arrived: Set<Node>;
}

/** With more than this waiting, the log is emptied at once, so that it never has to drop anything. */
const MAX_WAITING = 5_000;

/** Keeps the page's writes until they are needed, which is at the agent's next call. */
export class WriteLog {
  readonly #mutations: Mutations;
  readonly #arrivedAt = new WeakMap<Node, number>();
  readonly #restyledAt = new WeakMap<Node, number>();
  readonly #formerNeighbours = new WeakMap<Node, Node | null>();
  #writes: Writes | undefined;

  constructor(mutations: Mutations, onFull: () => void) {
    this.#mutations = mutations;
    mutations.subscribe((records) => {
      const { rewritten, restyled, arrived } = this.#log(records);
      if (rewritten.size + restyled.size + arrived.size > MAX_WAITING) queueMicrotask(onFull);
    });
  }

  /** Undefined if nothing has been written. */
  take(): Writes | undefined {
    this.#mutations.flush();
    const writes = this.#writes;
    this.#writes = undefined;
    return writes;
  }

  /** Whether a node has been added, moved or rewritten since a time. */
  hasArrivedSince(node: Node, time: number): boolean {
    return (this.#arrivedAt.get(node) ?? -1) > time;
  }

  wasRestyledSince(node: Node, time: number): boolean {
    return (this.#restyledAt.get(node) ?? -1) > time;
  }

  /** What stood before a node when it was last removed. Undefined if it never was. */
  formerNeighbourOf(node: Node): Node | null | undefined {
    return this.#formerNeighbours.get(node);
  }

  #log(records: MutationRecord[]): Writes {
    this.#writes ??= { rewritten: new Map(), restyled: new Set(), arrived: new Set() };
    const { rewritten, restyled, arrived } = this.#writes;
    const now = moment();
    const written = new Set<Element>();
    for (const { type, target, addedNodes, removedNodes, previousSibling } of records) {
      const element = target instanceof ShadowRoot ? target.host : isElement(target) ? target : parentOf(target);
      if (element) (type === "attributes" ? restyled : written).add(element);
      if (type === "attributes") this.#restyledAt.set(target, now);
      for (const node of type === "characterData" ? [target] : addedNodes) {
        this.#arrivedAt.set(node, now);
        if (isElement(node) || isText(node)) arrived.add(node);
      }
      for (const node of removedNodes) this.#formerNeighbours.set(node, previousSibling);
    }
    for (const element of written) rewritten.set(element, (rewritten.get(element) ?? 0) + 1);
    return this.#writes;
  }
}

let lastMoment = 0;

/** The time in milliseconds. The browser's clock is coarse, so this never gives the same value twice. */
export function moment(): number {
  lastMoment = Math.max(performance.now(), lastMoment + 0.000_001);
  return lastMoment;
}
