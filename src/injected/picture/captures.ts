import type { Point } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import {
  type CapturePoint,
  type PointClickIntent,
  type ScreenshotApi,
  staleCapture,
} from "../../protocol/screenshots.ts";
import { elementUnderBadge, notReady } from "../act/aim.ts";
import type { Plan } from "../act/plan.ts";
import { isOwn, shadowOf } from "../dom/flat-tree.ts";
import { frameIdOf } from "../dom/frame-owners.ts";
import { refOf } from "../dom/refs.ts";
import { isFrame } from "../dom/roles.ts";
import { refusesInput } from "../dom/states.ts";
import { pointInChild } from "./boxes.ts";

/** What lay where when a picture was taken. The point of a click is not known until later, so all in sight is recorded. */

interface Sighting {
  box: DOMRect;
  /** What would make it another thing to click, though it has not moved. */
  look: string;
}

interface Capture {
  scroll: string;
  zoom: string;
  inSight: Map<Element, Sighting>;
}

/** In a list this long, an item that is out of sight is taken to hold nothing that is in sight. */
const LONG_LIST = 50;
/** In one this long, so is a whole block of items whose two ends are out of sight on the same side. */
const VAST_LIST = 1_000;
const TOLERANCE_PX = 1;

const captures = new Map<string, Capture>();

function scrollNow(): string {
  return [scrollX, scrollY, visualViewport?.offsetLeft, visualViewport?.offsetTop].join();
}

function zoomNow(): string {
  return [devicePixelRatio, visualViewport?.scale, innerWidth].join();
}

function lookOf(element: Element): string {
  const visible = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  return `${visible} ${element.getAttribute("src")} ${element.firstElementChild ? ownText(element) : element.textContent}`;
}

function ownText(element: Element): string {
  if (element.childElementCount > LONG_LIST) return "";
  return [...element.childNodes].map((child) => (child instanceof Text ? child.data.trim() : "")).join("");
}

function* childrenNearSight({ children }: ParentNode, height: number): Generator<Element> {
  const { length } = children;
  const sideOf = (index: number): number => {
    const box = children[index]?.getBoundingClientRect();
    return !box?.height ? 0 : box.bottom <= 0 ? -1 : Number(box.top >= height);
  };
  for (let start = 0; start < length; start += LONG_LIST) {
    const end = Math.min(start + LONG_LIST, length);
    // Headers and dialogs sit at the ends.
    const inner = length > VAST_LIST && start > 0 && end + LONG_LIST <= length;
    if (inner && sideOf(start) * sideOf(end - 1) === 1) continue;
    for (let index = start; index < end; index++) {
      const child = children[index];
      if (child) yield child;
    }
  }
}

/** Returns the elements in sight. */
export function record(name: string | undefined): Iterable<Element> {
  const inSight = new Map<Element, Sighting>();
  const [width, height] = [innerWidth, innerHeight];
  const visit = (parent: ParentNode): void => {
    const long = parent.childElementCount > LONG_LIST;
    for (const element of childrenNearSight(parent, height)) {
      if (isOwn(element)) continue;
      const box = element.getBoundingClientRect();
      const seen = box.bottom > 0 && box.right > 0 && box.top < height && box.left < width;
      if (seen) inSight.set(element, { box, look: lookOf(element) });
      else if (long && box.height > 0) continue;
      const shadow = shadowOf(element);
      if (shadow) visit(shadow);
      visit(element);
    }
  };
  visit(document);
  if (name) captures.set(name, { scroll: scrollNow(), zoom: zoomNow(), inSight });
  for (const old of [...captures.keys()].slice(0, -LIMITS.captures)) captures.delete(old);
  return inSight.keys();
}

function holds({ left, right, top, bottom }: DOMRect, { x, y }: Point): boolean {
  return x >= left && x < right && y >= top && y < bottom;
}

function hasMoved(element: Element, { box }: Sighting): boolean {
  const now = element.getBoundingClientRect();
  return (["x", "y", "width", "height"] as const).some((side) => Math.abs(now[side] - box[side]) > TOLERANCE_PX);
}

/** The node under a point, provided that it and whatever else lay there are as captured. */
function nodeAt({ capture: name, point }: CapturePoint): Element {
  const capture = captures.get(name);
  if (!capture) throw staleCapture("node_changed");
  if (capture.zoom !== zoomNow()) throw staleCapture("zoomed");
  if (capture.scroll !== scrollNow()) throw staleCapture("scrolled");
  const hit = elementUnderBadge(point);
  const own = hit && capture.inSight.get(hit);
  if (!own || hasMoved(hit, own)) throw staleCapture("node_changed");
  for (const [element, sighting] of capture.inSight) {
    if (element !== hit && !holds(sighting.box, point)) continue;
    const same = holds(element.getBoundingClientRect(), point) || element === hit;
    if (!same || sighting.look !== lookOf(element)) throw staleCapture("node_changed");
  }
  return hit;
}

export function pick(spot: CapturePoint): ReturnType<ScreenshotApi["pick"]> {
  const hit = nodeAt(spot);
  const frameId = isFrame(hit) && frameIdOf(hit);
  return frameId && hit instanceof HTMLElement
    ? { frameId, point: pointInChild(hit, spot.point) }
    : { ref: refOf(hit) };
}

export function planClickAt(element: Element, { spot, clicks, button }: PointClickIntent): Plan {
  if (nodeAt(spot) !== element) throw staleCapture("node_changed");
  if (refusesInput(element)) throw notReady("disabled");
  return { gesture: { input: "click", point: spot.point, clicks, button } };
}
