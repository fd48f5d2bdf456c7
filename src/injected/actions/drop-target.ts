import { PillionError } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import type { Side } from "../../protocol/pointer.ts";
import type { Check } from "../checks/check.ts";
import { contains } from "../dom/flat-tree.ts";
import { nodeGone } from "../dom/refs.ts";
import { nextFrame } from "../runtime/timing.ts";
import type { Actionability } from "./actionability.ts";
import type { DragTraces } from "./drag-traces.ts";
import { centreOf, directionOf, isInFlow, itemOf, sideOf } from "./list-items.ts";

/** How often the pointer is sent somewhere else after it has arrived. */
const MAX_CORRECTIONS = 3;
/** How far from the middle of an item a drop `before` or `after` it goes, as a part of its size. */
const SIDE_FRACTION = 0.35;
/** Lists swap two items once the pointer has passed the middle of one. */
const PAST_MIDDLE_PX = 3;
const MAX_SLIDE_MS = 600;

/** Where a drag ends. */
export interface DropTarget {
  readonly point: Point;
  /** Throws if it is no longer what the agent meant to drop on. */
  verify(): void;
  /** Accepts its present state, because the drag has brought that about. */
  accept(): void;
  /** Throws if a release at `point` would not drop there. */
  requireUnderPointer(): void;
}

/**
 * The end of a path. The drag may well move or redraw what lies there, as on a map or a slider, so the drop is only held
 * back if something else has come over the point, or if the node that is still there now says something else.
 */
export class PointDropTarget implements DropTarget {
  readonly point: Point;
  readonly #element: Element;
  readonly #traces: DragTraces;
  #text: string;

  constructor(element: Element, point: Point, traces: DragTraces) {
    this.#element = element;
    this.point = point;
    this.#traces = traces;
    this.#text = element.textContent;
  }

  verify(): void {
    const element = this.#element;
    if (element.textContent === this.#text || this.#traces.belongsToDrag(element)) return;
    if (!contains(element, this.#traces.elementUnder(this.point, element))) return;
    throw new PillionError("TARGET_CHANGED", "What lies at the end of the path has changed during the drag.", {
      reason: "content",
    });
  }

  accept(): void {
    this.#text = this.#element.textContent;
  }

  requireUnderPointer(): void {
    this.#traces.requireUncovered(this.point, this.#element);
  }
}

/**
 * A node to drop on, or beside. The pointer goes to where the node was when the drag began. A list then opens a gap for the
 * dragged item and moves the node out of the way, so the drop is judged by where that gap is.
 */
export class NodeDropTarget implements DropTarget {
  readonly element: Element;
  /** The item of a list that the node is or stands for, else the node. */
  readonly item: Element;
  readonly side: Side | undefined;
  point: Point;
  checks: Check[] = [];
  readonly #actionability: Actionability;
  readonly #traces: DragTraces;
  readonly #direction: Point;
  readonly #transform: string;
  /** The side asked for. Otherwise an item of the same list takes the place of this one, and so goes to its far side. */
  #wanted: Side | undefined;
  #start: Point | undefined;
  /** In a list that slides its items instead of reordering them: the side of the gap while the item is displaced. */
  #sideWhenSlid: Side | undefined;
  #centreWhenAimed: Point;
  #corrections = 0;

  constructor(element: Element, side: Side | undefined, actionability: Actionability, traces: DragTraces) {
    this.element = element;
    this.item = itemOf(element) ?? element;
    this.side = side;
    this.#wanted = side;
    this.#actionability = actionability;
    this.#traces = traces;
    this.#direction = directionOf(this.item);
    this.#transform = getComputedStyle(this.item).transform;
    this.point = actionability.findDropPoint(element);
    this.#centreWhenAimed = centreOf(this.item);
  }

  /** Notes what is dragged, if that is in this frame. */
  startFrom(dragged: Element | null, point: Point): void {
    this.#start = point;
    if (dragged && dragged !== this.item && dragged.parentNode === this.item.parentNode)
      this.#wanted ??= sideOf(this.item, dragged);
  }

  verify(): void {
    if (!this.element.isConnected) throw nodeGone();
    for (const check of this.checks) check.verify();
  }

  accept(): void {
    if (!this.element.isConnected) return;
    for (const check of this.checks) {
      // A drop zone may say something else while a drag is over it.
      check.acceptStyles?.();
      check.accept();
    }
  }

  /** Chooses the point. With `scroll` it is brought into sight, and one that something covers is avoided. */
  aim(scroll: boolean): Point {
    const surface = this.side || this.#corrections > 0 ? this.#surfaceToCorrect() : this.element;
    const isOnSurface = (point: Point): boolean => contains(surface, this.#traces.elementUnder(point, surface));
    this.point = this.#pointOn(surface);
    if (scroll && !isOnSurface(this.point)) {
      const fallback = this.#actionability.findClickPoint(surface, (_hit, point) => isOnSurface(point));
      const best = this.#pointOn(surface);
      this.point = isOnSurface(best) ? best : fallback;
    }
    this.#centreWhenAimed = centreOf(this.item);
    return this.point;
  }

  /** Libraries ignore the pointer while their items slide. */
  async untilAtRest(): Promise<void> {
    const giveUpAt = performance.now() + MAX_SLIDE_MS;
    const { item } = this;
    const isSliding = (element: Element | null): boolean =>
      element?.getAnimations().some((each) => Number.isFinite(each.effect?.getComputedTiming().endTime)) ?? false;
    do await nextFrame();
    while (
      [item, item.previousElementSibling, item.nextElementSibling].some(isSliding) &&
      performance.now() < giveUpAt
    );
  }

  /** Null if the drag can end here. The page may have shifted, or the gap may have opened on the wrong side. */
  correct(): Point | null {
    if (this.#isInPlace()) return null;
    if (++this.#corrections > MAX_CORRECTIONS) throw notReached();
    return this.aim(true);
  }

  requireUnderPointer(): void {
    this.#traces.requireUncovered(this.point, this.item);
    if (!this.#isInPlace()) throw notReached();
  }

  #surfaceToCorrect(): Element {
    return this.side || this.#gap() ? this.item : this.element;
  }

  #pointOn(surface: Element): Point {
    const box = surface.getBoundingClientRect();
    const centre = centreOf(surface);
    if (!this.#wanted) return centre;
    const along = this.#direction;
    const size = along.y ? box.height : box.width;
    const beside = this.side !== undefined || this.#corrections > 0;
    const distance = beside ? size * SIDE_FRACTION : Math.min(PAST_MIDDLE_PX, size / 8);
    const step = this.#wanted === "after" ? distance : -distance;
    // A move across the list may mean something else, such as another depth in a tree.
    const { x, y } = this.#start ?? centre;
    return along.y
      ? { x: x > box.left && x < box.right ? x : centre.x, y: centre.y + step }
      : { x: centre.x + step * along.x, y: y > box.top && y < box.bottom ? y : centre.y };
  }

  #isInPlace(): boolean {
    const gap = this.#gap();
    if (gap && this.#wanted) return gap === this.#wanted;
    if (gap === "before" || gap === "after") return true;
    const surface = this.side ? this.item : this.element;
    return contains(surface, this.#traces.elementUnder(this.point, surface));
  }

  /** Where the list has made room for the dragged item, if it has. */
  #gap(): Side | "elsewhere" | undefined {
    const { item } = this;
    const gap = this.#traces.gapIn(item.parentNode);
    if (gap) {
      const row = [...(item.parentNode?.children ?? [])].filter(
        (each) => each === item || each === gap || (isInFlow(each) && !this.#traces.isDragged(each)),
      );
      return Math.abs(row.indexOf(gap) - row.indexOf(item)) === 1 ? sideOf(gap, item) : "elsewhere";
    }
    if (getComputedStyle(item).transform === this.#transform)
      return this.#sideWhenSlid && (this.#sideWhenSlid === "after" ? "before" : "after");
    const { width, height } = item.getBoundingClientRect();
    const now = centreOf(item);
    const [across, down] = [now.x - this.#centreWhenAimed.x, now.y - this.#centreWhenAimed.y];
    const slid = Math.abs(down) > height / 4 ? down : Math.abs(across) > width / 4 ? across * this.#direction.x : 0;
    if (slid) this.#sideWhenSlid ??= slid < 0 ? "after" : "before";
    return this.#sideWhenSlid;
  }
}

function notReached(): PillionError {
  return new PillionError("ACTION_FAILED", "The dragged node could not be brought to that place, so it was let go.", {
    reason: "input_not_delivered",
  });
}
