import type { Point } from "../../protocol/kernel.ts";
import type { Side } from "../../protocol/pointer.ts";
import { centreOf, isInFlow, itemOf, itemsBeside } from "../actions/list-items.ts";
import { closest, contains, elementAt } from "../dom/flat-tree.ts";

export interface DropPlace {
  element: Element;
  side?: Side;
}

export const DRAG_DISTANCE_PX = 8;
const ALL_WRITES = { subtree: true, childList: true, attributes: true, characterData: true };

/** Follows a press of the person's that may become a drag, to tell what was dragged and where it went. */
export class PersonsDrag {
  /** What was taken hold of. */
  readonly source: Element;
  /** What moves with it: the item of a list, or else itself. */
  readonly #item: Element;
  readonly #start: { centre: Point; list: Element | null; index: number };
  readonly #added = new Set<Node>();
  #hasWrites = false;
  readonly #observer = new MutationObserver((records) => this.#note(records));

  constructor(pressed: Element) {
    this.source = closest(pressed, (each) => each.matches("[draggable=true]")) ?? pressed;
    const item = itemOf(this.source) ?? this.source;
    this.#item = item;
    this.#start = { centre: centreOf(this.source), list: item.parentElement, index: itemsBeside(item).indexOf(item) };
    this.#observer.observe(document, ALL_WRITES);
  }

  end(): void {
    this.#observer.disconnect();
  }

  /** Whether the page has written anything since the press. */
  get isAnswered(): boolean {
    this.#note(this.#observer.takeRecords());
    return this.#hasWrites;
  }

  get hasSourceMoved(): boolean {
    const [{ x, y }, { centre }] = [centreOf(this.source), this.#start];
    return Math.hypot(x - centre.x, y - centre.y) >= DRAG_DISTANCE_PX;
  }

  /** What lies at a point, under whatever follows the pointer. The background behind the source is no place to drop. */
  placeAt({ x, y }: Point): DropPlace | undefined {
    const isCarried = (each: Element): boolean =>
      contains(this.source, each) ||
      (this.hasSourceMoved && contains(this.#item, each) && !isInFlow(this.#item)) ||
      closest(each, (outer) => this.#added.has(outer) && !isInFlow(outer)) !== null;
    const element = [elementAt(x, y), ...document.elementsFromPoint(x, y)].find((each) => each && !isCarried(each));
    return element && !contains(element, this.source) && !element.matches("iframe,frame") ? { element } : undefined;
  }

  /** Where a list has put the item, if that is somewhere new. */
  placeInList(): DropPlace | undefined {
    const item = this.#item;
    const list = item.parentElement;
    const items = itemsBeside(item);
    const index = items.indexOf(item);
    if (!list || !item.isConnected || !isInFlow(item)) return undefined;
    if (list === this.#start.list && index === this.#start.index) return undefined;
    const [before, after] = [items[index - 1], items[index + 1]];
    if (before) return { element: before, side: "after" };
    return after ? { element: after, side: "before" } : { element: list };
  }

  #note(records: MutationRecord[]): void {
    this.#hasWrites ||= records.length > 0;
    for (const { addedNodes } of records) for (const node of addedNodes) this.#added.add(node);
  }
}
