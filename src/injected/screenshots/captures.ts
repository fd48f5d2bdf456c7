import QuickLRU from "quick-lru";
import type { Point } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { staleCapture } from "../../protocol/screenshots.ts";
import { isOwn, parentOf } from "../dom/flat-tree.ts";
import { pointsOn } from "../dom/hit-test.ts";
import { controlRole, isLabelledByContent } from "../dom/roles.ts";
import { eachText } from "../dom/visibility.ts";
import type { Overlay } from "../person/overlay.ts";

interface CapturedElement {
  box: DOMRect;
  /** What would make it another thing to click, though it has not moved. */
  appearance: string;
}

interface Capture {
  scroll: string;
  zoom: string;
  inSight: Map<Element, CapturedElement>;
}

/** In a list this long, an item that is out of sight is taken to hold nothing that is in sight. */
const LONG_LIST = 50;
/** In one this long, so is a whole block of items whose two ends are out of sight on the same side. */
const VAST_LIST = 1_000;
const TOLERANCE_PX = 1;

/** What lay where when a screenshot was taken. The point of a click is not known until later, so all in sight is recorded. */
export class Captures {
  readonly #overlay: Overlay;
  readonly #captures = new QuickLRU<string, Capture>({ maxSize: LIMITS.captures });

  constructor(overlay: Overlay) {
    this.#overlay = overlay;
  }

  /** Returns the elements in sight. Without a name, nothing is kept. */
  record(name: string | undefined): Iterable<Element> {
    const inSight = elementsInSight();
    if (name) this.#captures.set(name, { scroll: scrollNow(), zoom: zoomNow(), inSight });
    return inSight.keys();
  }

  /** The node under a point, provided that it and whatever else lay there are as captured. */
  elementAt(name: string, point: Point): Element {
    const capture = this.#captures.get(name);
    if (!capture) throw staleCapture("node_changed");
    if (capture.zoom !== zoomNow()) throw staleCapture("zoomed");
    if (capture.scroll !== scrollNow()) throw staleCapture("scrolled");
    const hit = this.#overlay.pageElementAt(point);
    const own = hit && capture.inSight.get(hit);
    if (!own || hasMoved(hit, own)) throw staleCapture("node_changed");
    for (const [element, captured] of capture.inSight) {
      if (element !== hit && !holds(captured.box, point)) continue;
      const same = holds(element.getBoundingClientRect(), point) || element === hit;
      if (!same || captured.appearance !== appearanceOf(element)) throw staleCapture("node_changed");
    }
    return hit;
  }

  /** A list may give a row to another record and leave its buttons as they were. The row's first words tell. */
  requireSameRecord(name: string, record: Element): void {
    const holder = holderOfFirstWords(record);
    if (!holder) return;
    const captured = this.#captures.get(name)?.inSight.get(holder);
    if (captured ? captured.appearance !== appearanceOf(holder) : pointsOn(holder).length > 0)
      throw staleCapture("node_changed");
  }
}

/** A button's label is the same in every row, so it does not count. */
function holderOfFirstWords(record: Element): Element | null {
  let holder: Element | null = null;
  const untilWords = (text: Text): boolean => {
    if (/\S/.test(text.data)) holder = parentOf(text);
    return holder === null;
  };
  eachText(record, untilWords, (element) => controlRole(element) === "button" || !element.checkVisibility());
  return holder;
}

function elementsInSight(): Map<Element, CapturedElement> {
  const inSight = new Map<Element, CapturedElement>();
  const [width, height] = [innerWidth, innerHeight];
  const parents: ParentNode[] = [document];
  // The loop also reaches the parents that it adds.
  for (const parent of parents) {
    const long = parent.childElementCount > LONG_LIST;
    for (const element of childrenNearSight(parent, height)) {
      if (isOwn(element)) continue;
      const box = element.getBoundingClientRect();
      const seen = box.bottom > 0 && box.right > 0 && box.top < height && box.left < width;
      if (seen) inSight.set(element, { box, appearance: appearanceOf(element) });
      else if (long && box.height > 0) continue;
      if (element.shadowRoot) parents.push(element.shadowRoot);
      parents.push(element);
    }
  }
  return inSight;
}

function scrollNow(): string {
  return [scrollX, scrollY, visualViewport?.offsetLeft, visualViewport?.offsetTop].join();
}

function zoomNow(): string {
  return [devicePixelRatio, visualViewport?.scale, innerWidth].join();
}

function appearanceOf(element: Element): string {
  const visible = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  // The point may be on a button's icon, beside the words that say what it does.
  const isWhole = !element.firstElementChild || isLabelledByContent(controlRole(element) ?? "");
  const text = isWhole ? `${element.ariaLabel} ${element.textContent}` : ownText(element);
  return `${visible} ${element.getAttribute("src")} ${text}`;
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

function holds({ left, right, top, bottom }: DOMRect, { x, y }: Point): boolean {
  return x >= left && x < right && y >= top && y < bottom;
}

function hasMoved(element: Element, { box }: CapturedElement): boolean {
  const now = element.getBoundingClientRect();
  return (["x", "y", "width", "height"] as const).some((side) => Math.abs(now[side] - box[side]) > TOLERANCE_PX);
}
