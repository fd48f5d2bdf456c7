import type { Point } from "../../protocol/kernel.ts";
import type { Side } from "../../protocol/pointer.ts";
import type { DragTraces } from "./drag-traces.ts";
import { centreOf, directionOf, isInFlow, sideOf } from "./list-items.ts";

/** How far from the middle of an item the pointer goes to be clearly on one side of it, as a part of its size. */
export const SIDE_FRACTION = 0.35;
/** In a longer list, only this many items on each side of the destination are followed. */
const MAX_NEIGHBOURS = 100;
const MIN_SLIDE_PX = 10;

/** Where an item was before the drag, from the corner of its list's content, and how a style had shifted it. */
interface Rest {
  centre: Point;
  shift: string;
}

/**
 * The place beside an item of a list, which a dragged item is to take. A list shows where it would put that item in one of
 * three ways: it moves the item or a placeholder there, it slides the other items aside, or it does not show it at all.
 */
export class ListPlace {
  readonly #item: Element;
  readonly #list: Element;
  readonly #traces: DragTraces;
  readonly #direction: Point;
  readonly #rests = new Map<Element, Rest>();
  #dragged: Element | null = null;
  #start: Point | undefined;
  /** Unless a side is asked for, an item of the same list takes the place of the destination, and so goes to its far side. */
  side: Side | undefined;

  constructor(item: Element, side: Side | undefined, traces: DragTraces) {
    this.#item = item;
    this.#list = item.parentElement ?? item;
    this.#traces = traces;
    this.#direction = directionOf(item);
    this.side = side;
    const items = this.#items();
    const at = items.indexOf(item);
    for (const each of items.slice(Math.max(0, at - MAX_NEIGHBOURS), at + MAX_NEIGHBOURS))
      this.#rests.set(each, { centre: this.#centreInList(each), shift: shiftOf(each) });
  }

  /** Notes what is dragged, if that is in this frame. */
  startFrom(dragged: Element | null, point: Point): void {
    this.#start = point;
    if (!dragged || dragged === this.#item || dragged.parentNode !== this.#item.parentNode) return;
    this.#dragged = dragged;
    this.side ??= sideOf(this.#item, dragged);
  }

  /** Whether an item of the same list stands there already. */
  isHeldBy(other: Element | null): boolean {
    const items = this.#items();
    const neighbour = items[items.indexOf(this.#item) + (this.side === "after" ? 1 : -1)];
    return this.side !== undefined && neighbour !== undefined && neighbour === other;
  }

  /** For a drag within the list: the last item that has to make way, and 1 or -1 for the direction of travel. */
  get lastToPass(): { item: Element; sign: number } | undefined {
    if (!this.#dragged || !this.side) return undefined;
    const forwards = sideOf(this.#dragged, this.#item) === "before";
    const items = this.#items();
    const item = items[this.#indexIn(items) - (forwards ? 1 : 0)];
    return item && { item, sign: forwards ? 1 : -1 };
  }

  /** How many items the list's gap is ahead of the place (below zero) or past it. Undefined if the list shows none. */
  gapOffset(): number | undefined {
    const items = this.#items();
    if (this.#slides(items)) {
      const isBeforeGap = (each: Element): boolean => {
        const wasBefore = !this.#dragged || sideOf(each, this.#dragged) === "before";
        return wasBefore !== this.#hasSlid(each);
      };
      const followed = items.filter((each) => this.#rests.has(each));
      return followed.filter(isBeforeGap).length - this.#indexIn(followed);
    }
    const gap = this.#traces.gapIn(this.#list);
    return gap && items.filter((each) => sideOf(each, gap) === "before").length - this.#indexIn(items);
  }

  /** The points to pass so that a gap which is `offset` items away comes to the place. */
  routeFrom(offset: number): Point[] {
    const items = this.#items();
    const index = this.#indexIn(items);
    if (!this.#slides(items))
      return this.sweep(items[offset < 0 ? index - 1 : index] ?? this.#item, offset < 0 ? 1 : -1);
    // A list that slides its items goes by where they were.
    const holder = this.lastToPass?.item ?? items[index];
    const { x, y } = this.pointOn(holder ?? this.#item, holder ? 0 : 1);
    const slid = this.#slideOf(holder ?? this.#item);
    return [{ x: x - slid.x, y: y - slid.y }];
  }

  /** Lists move the gap past an item when the pointer enters it, or passes its middle in that direction. This does both. */
  sweep(item: Element, sign: number): Point[] {
    const { y } = centreOf(item);
    const { height } = item.getBoundingClientRect();
    // In a grid, later is also further down, and a library may look at either.
    return [-sign * SIDE_FRACTION, sign * SIDE_FRACTION].map((fraction) => ({
      x: this.pointOn(item, fraction).x,
      y: y + height * fraction,
    }));
  }

  /** The point that lies this part of an element's size from its middle, towards the later items. */
  pointOn(element: Element, fraction: number): Point {
    const box = element.getBoundingClientRect();
    const centre = centreOf(element);
    const along = this.#direction;
    const step = (along.y ? box.height : box.width) * fraction;
    // A move across the list may mean something else, such as another depth in a tree.
    const { x, y } = this.#start ?? centre;
    return along.y
      ? { x: x > box.left && x < box.right ? x : centre.x, y: centre.y + step }
      : { x: centre.x + step * along.x, y: y > box.top && y < box.bottom ? y : centre.y };
  }

  /** The list's own items, without what the drag has added or is moving. */
  #items(): Element[] {
    const item = this.#item;
    return [...(item.parentNode?.children ?? [])].filter(
      (each) => each === item || (each.localName === item.localName && !this.#traces.isMoved(each) && isInFlow(each)),
    );
  }

  #indexIn(items: Element[]): number {
    return items.indexOf(this.#item) + (this.side === "after" ? 1 : 0);
  }

  #slides(items: Element[]): boolean {
    return items.some((each) => this.#rests.has(each) && this.#rests.get(each)?.shift !== shiftOf(each));
  }

  #slideOf(element: Element): Point {
    const now = this.#centreInList(element);
    const { x, y } = this.#rests.get(element)?.centre ?? now;
    return { x: now.x - x, y: now.y - y };
  }

  #hasSlid(element: Element): boolean {
    const { x, y } = this.#slideOf(element);
    return Math.hypot(x, y) > MIN_SLIDE_PX;
  }

  #centreInList(element: Element): Point {
    const { x, y } = centreOf(element);
    const box = this.#list.getBoundingClientRect();
    return { x: x - box.x + this.#list.scrollLeft, y: y - box.y + this.#list.scrollTop };
  }
}

/** An item that is lifted a little under the pointer has not made way. */
function shiftOf(element: Element): string {
  const { m41, m42 } = new DOMMatrix(getComputedStyle(element).transform);
  return [m41, m42].map((px) => Math.trunc(px / MIN_SLIDE_PX)).join();
}
