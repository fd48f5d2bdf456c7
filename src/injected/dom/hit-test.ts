import type { Point } from "../../protocol/kernel.ts";
import type { Dom } from "./dom.ts";
import { editorBoxOf } from "./editors.ts";
import { closest, contains, parentOf } from "./flat-tree.ts";
import { boxOfArea } from "./image-maps.ts";
import { isBoundLabel } from "./labels.ts";
import { isControl, isFrame, isToggleInput, takesText } from "./roles.ts";
import { isRendered } from "./visibility.ts";

/** Where an element can be clicked, and what a click there would operate. */

/** Fractions of a box's width and height: the centre first, then outwards. */
const FRACTIONS = [0.5, 0.25, 0.75, 0.08, 0.92];
/** How far into an element without area its content is looked for. */
const MAX_BOX_DEPTH = 20;

/** What a person would click to operate an element: itself, or for a styled checkbox its label. */
export function clickSurfacesOf(dom: Dom, element: Element): Element[] {
  const wrapper = wrapperOf(element);
  if (wrapper) return [wrapper];
  const stylable = isToggleInput(element) || (element instanceof HTMLInputElement && element.type === "file");
  return (stylable ? [element, ...dom.labels.of(element)] : [element]).filter(
    (surface) => isRendered(surface) && boxesOf(surface).length > 0,
  );
}

/** Comboboxes and editors take keys through a field that is too small to hit. A person clicks the box around it. */
export function wrapperOf(field: Element): Element | null {
  if (!takesText(field) || !isRendered(field)) return null;
  const editor = editorBoxOf(field);
  if (editor && editor !== field) return editor;
  const exceeds = (element: Element, size: number): boolean => {
    const { width, height } = element.getBoundingClientRect();
    return width > size && height > size;
  };
  const wrapper = exceeds(field, 8) ? null : closest(parentOf(field), (each) => exceeds(each, 8));
  return wrapper === document.body || wrapper === document.documentElement ? null : wrapper;
}

/** The control, label or frame that a click on `hit` goes to. */
export function operatedBy(hit: Element | null): Element | null {
  return closest(hit, takesClicks);
}

function takesClicks(element: Element): boolean {
  return isControl(element) || isFrame(element) || isBoundLabel(element);
}

/** Whether an element only marks another, as the frame around a selected cell does. It says nothing and is no backdrop. */
export function isHighlight(element: Element, over: Element): boolean {
  const control = operatedBy(element);
  if (control && !contains(control, over)) return false;
  const { width, height } = element.getBoundingClientRect();
  const isBackdrop = width > innerWidth * 0.9 && height > innerHeight * 0.9;
  return !isBackdrop && !/\S/.test(element.textContent) && !element.matches("img,svg,svg *");
}

/** Whether a click on `hit` operates `element`, and no other control on the way. */
export function reaches(element: Element, hit: Element | null): boolean {
  const first = closest(hit, (each) => each === element || takesClicks(each));
  if (first === element) return true;
  const wrapper = wrapperOf(element);
  if (wrapper && contains(wrapper, hit) && (!first || contains(first, wrapper))) return true;
  if (!first) return false;
  if (isBoundLabel(first) && first.control === element) return true;
  // A link around nothing but a button is followed when the button is clicked.
  if (element.localName === "a" && first.localName === "button" && first.parentNode === element)
    return element.childElementCount === 1 && first.textContent.trim() === element.textContent.trim();
  // A label or a custom element is a way to the one control that it holds.
  if (isBoundLabel(element)) return element.control === first;
  return element.localName.includes("-") && first.getRootNode() === element.shadowRoot;
}

/** Whether `hit` belongs to the field's own looks, as a floating label or a placeholder does. */
export function isDecorationOf(field: Element, hit: Element | null): boolean {
  const wrapper = hit && closest(field, (each) => contains(each, hit));
  if (!hit || !wrapper || wrapper === document.body || wrapper === document.documentElement) return false;
  // A wrapper whose children are all positioned has no height, however much of the page they cover.
  const limit = field.getBoundingClientRect().height + 48;
  return [wrapper, outermostCover(hit, field)].every((each) => each.getBoundingClientRect().height <= limit);
}

function boxesOf(element: Element, depth = 0): DOMRect[] {
  if (element instanceof HTMLAreaElement) return [boxOfArea(element)];
  if (element instanceof SVGGeometryElement) return boxesOfShape(element);
  const own = withArea(element.getClientRects());
  if (own.length > 0) return own;
  // A link around floated or positioned content has no area of its own.
  const inner =
    depth < MAX_BOX_DEPTH ? [...element.children].slice(0, 4).flatMap((child) => boxesOf(child, depth + 1)) : [];
  if (inner.length > 0) return inner;
  // Nor has one that is stretched over its card, or one with `display: contents`.
  const stretched = ["::before", "::after"].some((pseudo) => getComputedStyle(element, pseudo).position === "absolute");
  if (stretched && element instanceof HTMLElement && element.offsetParent)
    return withArea(element.offsetParent.getClientRects());
  const contents = new Range();
  contents.selectNodeContents(element);
  return withArea(contents.getClientRects());
}

/** A line has no area, and the middle of a bent or hollow shape is not on it. So places along its outline follow its box. */
function boxesOfShape(shape: SVGGeometryElement): DOMRect[] {
  const toViewport = shape.getScreenCTM();
  if (!toViewport || shape.getClientRects().length === 0) return [];
  const length = shape.getTotalLength();
  const onOutline = (length > 0 ? FRACTIONS : []).map((fraction) => {
    const { x, y } = shape.getPointAtLength(length * fraction).matrixTransform(toViewport);
    return new DOMRect(x - 1, y - 1, 2, 2);
  });
  return [...withArea(shape.getClientRects()), ...onOutline];
}

function withArea(boxes: DOMRectList): DOMRect[] {
  return [...boxes].filter(({ width, height }) => width > 1 && height > 1).slice(0, 4);
}

/** The points of an element that are in the viewport and worth trying, the best first. */
export function pointsOn(element: Element): Point[] {
  return boxesOf(element).flatMap((box) => {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (right - left < 1 || bottom - top < 1) return [];
    return FRACTIONS.flatMap((y) =>
      FRACTIONS.map((x) => ({
        x: Math.floor(left + (right - left) * x),
        y: Math.floor(top + (bottom - top) * y),
      })),
    );
  });
}

/** The layer that `hit` belongs to: the banner rather than a word in it. */
export function outermostCover(hit: Element, target: Element): Element {
  const layer = closest(
    hit,
    (each) => !contains(each, target) && /^(?:fixed|absolute|sticky)$/.test(getComputedStyle(each).position),
  );
  return layer ?? hit;
}

export function isStillAt(dom: Dom, element: Element, { x, y }: Point): boolean {
  return clickSurfacesOf(dom, element)
    .flatMap((surface) => boxesOf(surface))
    .some(({ left, right, top, bottom }) => x >= left - 1 && x <= right && y >= top - 1 && y <= bottom);
}
