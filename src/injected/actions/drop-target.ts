import { PillionError } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import type { Side } from "../../protocol/pointer.ts";
import type { Check } from "../checks/check.ts";
import { contains } from "../dom/flat-tree.ts";
import { nodeGone } from "../dom/refs.ts";
import { nextFrame } from "../runtime/timing.ts";
import type { Actionability } from "./actionability.ts";
import type { DragTraces } from "./drag-traces.ts";
import { centreOf, itemOf } from "./list-items.ts";
import { ListPlace, SIDE_FRACTION } from "./list-place.ts";

/** How often the pointer is sent somewhere else after it has arrived. */
const MAX_CORRECTIONS = 4;
/** Lists swap two items once the pointer has passed the middle of one. */
const PAST_MIDDLE_FRACTION = 0.12;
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
  /** The place beside the item, for a list that makes room. */
  readonly place: ListPlace;
  #hasSwept = false;
  #corrections = 0;

  constructor(element: Element, side: Side | undefined, actionability: Actionability, traces: DragTraces) {
    this.element = element;
    this.item = itemOf(element) ?? element;
    this.side = side;
    this.#actionability = actionability;
    this.#traces = traces;
    this.point = actionability.findDropPoint(element);
    this.place = new ListPlace(this.item, side, traces);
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
    const { place, side } = this;
    // Within a list, the pointer first goes only as far as it must if the list makes room.
    const last = side && this.#corrections === 0 ? place.lastToPass : undefined;
    const surface = last?.item ?? (side ? this.item : this.element);
    const sign = last?.sign ?? (place.side === "after" ? 1 : -1);
    const best = (): Point =>
      place.side ? place.pointOn(surface, sign * (side ? SIDE_FRACTION : PAST_MIDDLE_FRACTION)) : centreOf(surface);
    const isOnSurface = (point: Point): boolean => this.#traces.isOver(surface, point);
    this.point = best();
    if (scroll && !isOnSurface(this.point)) {
      const fallback = this.#actionability.findClickPoint(surface, (_hit, point) => isOnSurface(point));
      this.point = isOnSurface(best()) ? best() : fallback;
    }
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

  /** The points to pass before the drag can end. The page may have shifted, or the gap may have opened in the wrong place. */
  correct(): Point[] {
    const { place } = this;
    const offset = place.gapOffset();
    // A list that keeps the item's old place open may be one that makes room, and has not yet been asked in its own way.
    const last = offset === undefined && !this.#hasSwept && this.#traces.hasPlaceholder ? place.lastToPass : undefined;
    this.#hasSwept = true;
    if (!last && this.#isInPlace(offset)) return [];
    if (++this.#corrections > MAX_CORRECTIONS) throw notReached();
    const route = last
      ? place.sweep(last.item, last.sign)
      : offset && place.side
        ? place.routeFrom(offset)
        : [this.aim(true)];
    this.point = route.at(-1) ?? this.point;
    return route;
  }

  requireUnderPointer(): void {
    this.#traces.requireUncovered(this.point, this.item);
    if (!this.#isInPlace(this.place.gapOffset())) throw notReached();
  }

  #isInPlace(gapOffset: number | undefined): boolean {
    if (gapOffset !== undefined && this.place.side) return gapOffset === 0;
    // Without a side, a gap on either will do.
    return gapOffset === 0 || gapOffset === 1 || this.#traces.isOver(this.side ? this.item : this.element, this.point);
  }
}

function notReached(): PillionError {
  return new PillionError("ACTION_FAILED", "The dragged node could not be brought to that place, so it was let go.", {
    reason: "input_not_delivered",
  });
}
