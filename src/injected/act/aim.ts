import { PillionError } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import { closest, contains, elementAt, isOwn, parentOf } from "../dom/flat-tree.ts";
import { labelsOf } from "../dom/labels.ts";
import { isControl, isFrame, isToggleInput, takesText } from "../dom/roles.ts";
import { isRendered } from "../dom/visibility.ts";
import { noteCause } from "../dom/volatility.ts";
import { moveBadgeAside } from "../person/overlay.ts";
import { pointOut } from "../read/marks.ts";

const NOT_READY = {
  hidden: "The target is not visible.",
  disabled: "The target is disabled.",
  readonly: "The target is read-only.",
  covered: "Something covers the target.",
};

export function notReady(reason: keyof typeof NOT_READY, cover?: Element | null): PillionError {
  return new PillionError("TARGET_NOT_READY", NOT_READY[reason], {
    reason,
    covered_by: cover ? pointOut(cover) : undefined,
  });
}

/** The centre first, then outwards. */
const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92].flatMap((y) => [0.5, 0.25, 0.75, 0.08, 0.92].map((x) => ({ x, y })));
/** Where to put a target in its scroller, and how much lower as a part of the height. All but the first get past headers and banners. */
const ALIGNMENTS: [block: ScrollLogicalPosition, lower: number][] = [
  ["center", 0],
  ["center", 0.22],
  ["center", -0.22],
  ["end", 0],
  ["start", 0],
];

/** What a person would click to operate an element: itself, or for a styled checkbox its label. */
function facesOf(element: Element): Element[] {
  const wrapper = wrapperOf(element);
  if (wrapper) return [wrapper];
  const stylable = isToggleInput(element) || (element instanceof HTMLInputElement && element.type === "file");
  return (stylable ? [element, ...labelsOf(element)] : [element]).filter(
    (face) => isRendered(face) && boxesOf(face).length > 0,
  );
}

/** Comboboxes and editors take keys through a field that is too small to hit. A person aims at the box around it. */
export function wrapperOf(field: Element): Element | null {
  if (!takesText(field) || !isRendered(field)) return null;
  const exceeds = (element: Element, size: number): boolean => {
    const { width, height } = element.getBoundingClientRect();
    return width > size && height > size;
  };
  const wrapper = exceeds(field, 8) ? null : closest(parentOf(field), (each) => exceeds(each, 8));
  return wrapper === document.body || wrapper === document.documentElement ? null : wrapper;
}

/** Whether a click on `hit` operates `element`, and no other control on the way. */
export function reaches(element: Element, hit: Element | null): boolean {
  const first = closest(hit, (each) => each === element || isControl(each) || isFrame(each) || isBoundLabel(each));
  if (first === element) return true;
  const wrapper = wrapperOf(element);
  if (wrapper && contains(wrapper, hit) && (!first || contains(first, wrapper))) return true;
  if (!first) return false;
  if (isBoundLabel(first) && first.control === element) return true;
  // A label or a custom element is a way to the one control that it holds.
  if (isBoundLabel(element)) return element.control === first;
  return element.localName.includes("-") && first.getRootNode() === element.shadowRoot;
}

function isBoundLabel(element: Element): element is HTMLLabelElement {
  return element instanceof HTMLLabelElement && element.control !== null;
}

/** A point at which the element takes a click, scrolling only if there is none in sight. */
export function aim(element: Element, takes: (hit: Element | null) => boolean = (hit) => reaches(element, hit)): Point {
  const faces = facesOf(element);
  const last = faces.at(-1);
  if (!last) throw notReady("hidden");
  let cover: Element | null = null;
  const search = (): Point | undefined => {
    for (const point of faces.flatMap(pointsOn)) {
      const hit = elementUnderBadge(point);
      if (takes(hit)) return point;
      if (hit && !contains(hit, element)) cover ??= hit;
    }
    return undefined;
  };
  let point = search();
  const undo = scrollRestorer(last);
  for (const [block, lower] of ALIGNMENTS) {
    if (point) return point;
    noteCause();
    last.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    const scroller = lower ? closest(parentOf(last), (each) => each.scrollTop > 0) : null;
    scroller?.scrollBy({ top: -lower * scroller.clientHeight, behavior: "instant" });
    point = search();
  }
  if (point) return point;
  undo();
  throw cover ? notReady("covered", outermostCover(cover, element)) : notReady("hidden");
}

/** A search that fails leaves the page where it was, so that waiting does not make it jump. */
function scrollRestorer(element: Element): () => void {
  const positions: [Element, number, number][] = [];
  for (let each = parentOf(element); each; each = parentOf(each))
    positions.push([each, each.scrollLeft, each.scrollTop]);
  return () => {
    for (const [each, left, top] of positions) each.scrollTo({ left, top, behavior: "instant" });
  };
}

export function elementUnderBadge({ x, y }: Point): Element | null {
  const hit = elementAt(x, y);
  if (!hit || !isOwn(hit)) return hit;
  moveBadgeAside({ x, y });
  return elementAt(x, y);
}

function boxesOf(element: Element): DOMRect[] {
  const own = withArea(element.getClientRects());
  if (own.length > 0) return own;
  // A link around floated or positioned content has no area of its own.
  const inner = [...element.children].slice(0, 4).flatMap(boxesOf);
  if (inner.length > 0) return inner;
  // Nor has one that is stretched over its card, or one with `display: contents`.
  const stretched = ["::before", "::after"].some((pseudo) => getComputedStyle(element, pseudo).position === "absolute");
  if (stretched && element instanceof HTMLElement && element.offsetParent)
    return withArea(element.offsetParent.getClientRects());
  const contents = new Range();
  contents.selectNodeContents(element);
  return withArea(contents.getClientRects());
}

function withArea(boxes: DOMRectList): DOMRect[] {
  return [...boxes].filter(({ width, height }) => width > 1 && height > 1).slice(0, 4);
}

function pointsOn(element: Element): Point[] {
  return boxesOf(element).flatMap((box) => {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (right - left < 1 || bottom - top < 1) return [];
    return SPOTS.map(({ x, y }) => ({
      x: Math.floor(left + (right - left) * x),
      y: Math.floor(top + (bottom - top) * y),
    }));
  });
}

/** The banner rather than a word in it. */
export function outermostCover(hit: Element, target: Element): Element {
  const lifted = closest(
    hit,
    (each) => !contains(each, target) && /^(?:fixed|absolute|sticky)$/.test(getComputedStyle(each).position),
  );
  return lifted ?? hit;
}

export function isStillAt(element: Element, { x, y }: Point): boolean {
  return facesOf(element)
    .flatMap(boxesOf)
    .some(({ left, right, top, bottom }) => x >= left - 1 && x <= right && y >= top - 1 && y <= bottom);
}
