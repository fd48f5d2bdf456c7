import { invalid, PillionError } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, focusedElement, hasFocus, parentOf } from "../dom/flat-tree.ts";
import { pointInParent } from "../dom/frame-owners.ts";
import { clickSurfacesOf, isDecorationOf, outermostCover, pointsOn, reaches, wrapperOf } from "../dom/hit-test.ts";
import { imageOf } from "../dom/image-maps.ts";
import { isEditingHost, takesText } from "../dom/roles.ts";
import { isRendered } from "../dom/visibility.ts";
import type { Overlay } from "../person/overlay.ts";
import { targetCovered, targetHidden, targetMoving } from "./not-ready.ts";

/** Where to put a target in its scroller, and how much lower as a part of the height. All but the first get past headers and banners. */
const ALIGNMENTS: [block: ScrollLogicalPosition, lower: number][] = [
  ["center", 0],
  ["center", 0.22],
  ["center", -0.22],
  ["end", 0],
  ["start", 0],
];

/** Controls whose items take the focus on their behalf. */
const COMPOSITES = /^(?:combobox|grid|listbox|menu|menubar|radiogroup|tablist|tree|treegrid)$/;

const GEOMETRY = /^(?:transform|translate|scale|rotate|top|right|bottom|left|inset|margin|(?:max)?(?:height|width))/i;
/** What moves for longer than this moves slowly, and is left to the guard. */
const MAX_MOTION_MS = 1_000;

/** Makes a target ready for input, by scrolling and focusing, or throws why it cannot be used. */
export class Actionability {
  readonly #dom: Dom;
  readonly #overlay: Overlay;
  /** The target that is being waited for because it moves. */
  #moving: { element: WeakRef<Element>; since: number } | undefined;

  constructor(dom: Dom, overlay: Overlay) {
    this.#dom = dom;
    this.#overlay = overlay;
  }

  /** A point at which the element takes a click, scrolling only if there is none in sight. */
  findClickPoint(
    element: Element,
    takes: (hit: Element | null, point: Point) => boolean = (hit) => reaches(element, hit),
  ): Point {
    const surfaces = clickSurfacesOf(this.#dom, element);
    const last = surfaces.at(-1);
    if (!last) throw targetHidden(element);
    let cover: Element | null = null;
    const search = (): Point | undefined => {
      for (const point of surfaces.flatMap(pointsOn)) {
        const hit = this.#overlay.pageElementAt(point);
        if (takes(hit, point)) return point;
        if (hit && !contains(hit, element)) cover ??= hit;
      }
      return undefined;
    };
    let point = search();
    const undo = scrollRestorer(last);
    for (const [block, lower] of ALIGNMENTS) {
      if (point) return point;
      this.#dom.volatility.noteInput();
      (last instanceof HTMLAreaElement ? imageOf(last) : last)?.scrollIntoView({
        block,
        inline: "nearest",
        behavior: "instant",
      });
      const scroller = lower ? closest(parentOf(last), (each) => each.scrollTop > 0) : null;
      scroller?.scrollBy({ top: -lower * scroller.clientHeight, behavior: "instant" });
      point = search();
    }
    if (point) return point;
    undo();
    const checked = "It is visible, but another element takes the click at every point and scroll position tried.";
    throw cover ? targetCovered(this.#dom, outermostCover(cover, element), checked) : targetHidden(element);
  }

  /** The point that lies `offset` from the element's top left corner, brought into sight. */
  findOffsetPoint(element: Element, offset: Point): Point {
    const { width, height } = element.getBoundingClientRect();
    if (!isRendered(element) || width === 0 || height === 0) throw targetHidden(element);
    if (offset.x > Math.ceil(width) || offset.y > Math.ceil(height))
      throw invalid(
        offset.x > width ? "x" : "y",
        `The target is ${Math.round(width)} by ${Math.round(height)} CSS pixels.`,
      );
    // The right and bottom edges themselves belong to the neighbours.
    const inside = { x: Math.max(0, Math.min(offset.x, width - 1)), y: Math.max(0, Math.min(offset.y, height - 1)) };
    const undo = scrollRestorer(element);
    const isOnElement = (point: Point): boolean => contains(element, this.#overlay.pageElementAt(point));
    const point = this.#scrollUntil(element, () => fromCorner(element, inside), isOnElement);
    if (isOnElement(point)) return point;
    const hit = this.#overlay.pageElementAt(point);
    undo();
    if (!hit) throw targetHidden(element);
    throw targetCovered(this.#dom, outermostCover(hit, element), "Another element takes the input at that point.");
  }

  /** Scrolls to the middle of some points, given from the element's corner, unless all are in sight. */
  bringIntoSight(element: Element, offsets: Point[]): void {
    const middleOf = (values: number[]): number => (Math.min(...values) + Math.max(...values)) / 2;
    const middle = { x: middleOf(offsets.map(({ x }) => x)), y: middleOf(offsets.map(({ y }) => y)) };
    const areInSight = (): boolean =>
      offsets.every((offset) => this.#overlay.pageElementAt(fromCorner(element, offset)));
    const undo = scrollRestorer(element);
    this.#scrollUntil(element, () => fromCorner(element, middle), areInSight);
    if (!areInSight()) undo();
  }

  /** Centres a point of the element in each scroller around it, from the inside out, until the point is good. */
  #scrollUntil(element: Element, pointNow: () => Point, isGood: (point: Point) => boolean): Point {
    for (let scroller = parentOf(element); scroller && !isGood(pointNow()); scroller = parentOf(scroller)) {
      const isPage = scroller === document.scrollingElement;
      const box = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : scroller.getBoundingClientRect();
      const { x, y } = pointNow();
      this.#dom.volatility.noteInput();
      scroller.scrollBy({ left: x - box.x - box.width / 2, top: y - box.y - box.height / 2, behavior: "instant" });
    }
    return pointNow();
  }

  /** A point at which something can be dropped on the element, whatever controls it holds. */
  findDropPoint(element: Element): Point {
    return this.findClickPoint(element, (hit) => contains(element, hit));
  }

  /** A person cannot type into a field behind an overlay; its own floating label or placeholder is no such thing. */
  findFieldPoint(field: Element): Point {
    if (!isRendered(field)) throw targetHidden(field);
    const surface = wrapperOf(field) ?? field;
    return this.findClickPoint(
      surface,
      (hit) => reaches(surface, hit) || contains(surface, hit) || isDecorationOf(surface, hit),
    );
  }

  /** `beforehand` runs only if the focus has to move. */
  focus(element: Element, beforehand?: () => void): void {
    this.findFieldPoint(element);
    // An editable body is its document's active element even while the frame does not have the focus.
    const isIdleBody = element === document.body && takesText(element) && !document.querySelector(":focus");
    if (hasFocus(element) && !isIdleBody) return;
    if (isIdleBody) window.focus();
    beforehand?.();
    const focusable = closest(element, (each) => each === element || isEditingHost(each));
    const host =
      element instanceof HTMLElement && element.isContentEditable ? closest(element, isEditingHost) : focusable;
    if (host instanceof HTMLElement || host instanceof SVGElement) host.focus({ preventScroll: true });
  }

  /** Enter and Space operate whatever has the focus, which must not be another control inside the target. */
  focusToOperate(element: Element): void {
    this.focus(element);
    const isOnOtherControl = (): boolean => {
      const focused = focusedElement();
      return focused !== element && contains(element, focused) && !reaches(element, focused);
    };
    if (!isOnOtherControl() || COMPOSITES.test(element.role ?? "")) return;
    if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
    if (isOnOtherControl()) throw focusLost();
  }

  /** Throws while the element, or something around it, is sliding or growing into its place, and would slip from under the pointer. */
  requireAtRest(element: Element): void {
    // A transition on the element itself is as a rule its answer to the pointer, and keeps it in reach.
    const moving = closest(element, (each) =>
      each
        .getAnimations()
        .some((animation) => !(each === element && animation instanceof CSSTransition) && endsSoonAndMoves(animation)),
    );
    const since = this.#moving?.element.deref() === element ? this.#moving.since : performance.now();
    this.#moving =
      moving && performance.now() - since < MAX_MOTION_MS ? { element: new WeakRef(element), since } : undefined;
    if (this.#moving) throw targetMoving();
  }

  /** Converts points of a child frame to the coordinates of this one, whatever lies over them. */
  pointsInParent(frameId: string, points: Point[]): Point[] {
    const owner = this.#ownerOf(frameId);
    return points.map((point) => pointInParent(owner, point));
  }

  #ownerOf(frameId: string): HTMLElement {
    const owner = this.#dom.frames.ownerOf(frameId);
    if (owner) return owner;
    throw new PillionError("TARGET_MISSING", "The target's frame has left the page.", { reason: "node_gone" });
  }

  /** Brings a point of a child frame into sight in this one. Input sent to a frame ignores what lies over it, so that is checked here. */
  toParentFrame(frameId: string, inner: Point, forKeys = false): Point {
    const owner = this.#ownerOf(frameId);
    if (!isRendered(owner)) throw targetHidden(owner);
    const isUncovered = (hit: Element | null): boolean => hit === owner || (forKeys && isDecorationOf(owner, hit));
    const point = this.#scrollUntil(
      owner,
      () => pointInParent(owner, inner),
      (each) => isUncovered(this.#overlay.pageElementAt(each)),
    );
    const hit = this.#overlay.pageElementAt(point);
    if (!isUncovered(hit))
      throw hit
        ? targetCovered(this.#dom, hit, "An element of a parent page lies over its frame.")
        : targetHidden(owner);
    return point;
  }
}

function fromCorner(element: Element, offset: Point): Point {
  const { x, y } = element.getBoundingClientRect();
  return { x: x + offset.x, y: y + offset.y };
}

/** A search that fails leaves the page where it was, so that waiting does not make it jump. */
export function scrollRestorer(element: Element): () => void {
  const positions: [Element, number, number][] = [];
  for (let each = parentOf(element); each; each = parentOf(each))
    positions.push([each, each.scrollLeft, each.scrollTop]);
  return () => {
    for (const [each, left, top] of positions) each.scrollTo({ left, top, behavior: "instant" });
  };
}

function endsSoonAndMoves({ playState, effect, currentTime }: Animation): boolean {
  if (playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
  const left = Number(effect.getComputedTiming().endTime) - Number(currentTime);
  return (
    left <= MAX_MOTION_MS &&
    effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => GEOMETRY.test(name)))
  );
}

export function focusLost(): PillionError {
  return new PillionError("ACTION_FAILED", "The target does not hold the keyboard focus, so no keys were sent to it.", {
    reason: "input_not_delivered",
    recovery: "Read the page and act on the field that has taken the focus, or on one that can take it.",
  });
}
