import type { Point } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, elementAt, isOwn } from "../dom/flat-tree.ts";
import { isHighlight, isStillAt } from "../dom/hit-test.ts";
import { isInFlow, itemOf } from "./list-items.ts";
import { targetCovered } from "./not-ready.ts";

/** A page answers the start of a drag within this many moves. */
export const START_MOVES = 3;

interface Change {
  /** The move of the pointer after which the element last changed. */
  move: number;
  /** It changed in a handler of the drag's input, or has kept changing as the pointer went on. */
  byDrag: boolean;
}

/**
 * Tells what a drag has put in the page from the page's own content: the copy that follows the pointer, a highlight, and
 * the gap in a list.
 */
export class DragTraces {
  readonly #dom: Dom;
  readonly #changes = new WeakMap<Element, Change>();
  readonly #inserted = new Set<Element>();
  #source: { element: Element; item: Element; text: string; list: Node | null; previous: Element | null } | undefined;
  #gapHasMoved = false;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  startFrom(element: Element): void {
    const item = itemOf(element) ?? element;
    this.#source = { element, item, text: element.textContent, list: item.parentNode, previous: this.#before(item) };
  }

  /** `inHandler` says that the page made these changes while it handled the drag's input. */
  note(records: MutationRecord[], move: number, inHandler: boolean): void {
    for (const { type, target, addedNodes } of records) {
      const added = [...addedNodes].filter((node) => node instanceof Element);
      const subject = type === "characterData" ? target.parentElement : target;
      for (const element of added) this.#inserted.add(element);
      // A list whose items come and go has not itself changed.
      for (const element of added.length > 0 ? added : [subject]) {
        if (!(element instanceof Element)) continue;
        const earlier = this.#changes.get(element);
        const byDrag = inHandler || (earlier !== undefined && (earlier.byDrag || earlier.move !== move));
        this.#changes.set(element, { move, byDrag });
      }
    }
  }

  #isDragged(element: Element): boolean {
    return element === this.#source?.item;
  }

  /** Whether an element is the dragged item, or what has last been put in its list to stand for it. */
  isMoved(element: Element): boolean {
    return (
      this.#isDragged(element) || (this.#inserted.has(element) && element === this.#lastInsertedIn(element.parentNode))
    );
  }

  get hasPlaceholder(): boolean {
    return this.#source !== undefined && this.#lastInsertedIn(this.#source.list) !== undefined;
  }

  /** Whether an element holds the dragged node or lies in it, or has been following the pointer. */
  belongsToDrag(element: Element): boolean {
    const source = this.#source?.element;
    if (source && (contains(source, element) || contains(element, source))) return true;
    return this.#changes.get(element)?.byDrag === true;
  }

  get hasMovedItem(): boolean {
    return this.#source !== undefined && this.#inserted.has(this.#source.item);
  }

  /** What stands for the dragged item in a list that makes room for it: the item itself, or a placeholder. */
  gapIn(list: Node | null): Element | undefined {
    const gap = this.#lastInsertedIn(list);
    if (!gap) return undefined;
    // Some lists only keep the item's old place open, and do not show the new one until the drop.
    this.#gapHasMoved ||= list !== this.#source?.list || this.#before(gap) !== this.#source.previous;
    return this.#gapHasMoved ? gap : undefined;
  }

  /** What lies at a point, looking through whatever the drag has put over `destination`. */
  elementUnder({ x, y }: Point, destination: Element): Element | null {
    const stack = [elementAt(x, y), ...document.elementsFromPoint(x, y)];
    return stack.find((hit) => hit && (contains(destination, hit) || !this.#isTrace(hit, destination))) ?? null;
  }

  /** Some lists make their items ignore the pointer during a drag, and go by their boxes. */
  isOver(element: Element, point: Point): boolean {
    const hit = this.elementUnder(point, element);
    if (!hit || contains(element, hit)) return hit !== null;
    const ignoresPointer = contains(hit, element) && getComputedStyle(element).pointerEvents === "none";
    return ignoresPointer && isStillAt(this.#dom, element, point);
  }

  /** Throws if something that is not the drag's has come up at a point since the drag began. */
  requireUncovered(point: Point, destination: Element): void {
    const hit = this.elementUnder(point, destination);
    const isNewLayer = (each: Element): boolean =>
      this.#changes.has(each) && !isInFlow(each) && !contains(each, destination);
    const cover = contains(destination, hit) ? null : closest(hit, isNewLayer);
    if (cover) throw targetCovered(this.#dom, cover, "It came up under the pointer during the drag.");
  }

  #isTrace(hit: Element, destination: Element): boolean {
    const source = this.#source;
    const isPart = (each: Element): boolean => {
      if (contains(each, destination)) return false;
      if (each === source?.element || each === source?.item) return true;
      const change = this.#changes.get(each);
      // An item of the page that only lights up under the pointer is still what the drop would land on.
      if (!change || (isInFlow(each) && !this.#inserted.has(each))) return false;
      return (
        change.byDrag || isHighlight(each, destination) || Boolean(source?.text && each.textContent === source.text)
      );
    };
    return isOwn(hit) || closest(hit, isPart) !== null;
  }

  /** A row that the page has added for reasons of its own is no gap, and neither is a drop zone that opens at the start. */
  #lastInsertedIn(list: Node | null): Element | undefined {
    const standsForItem = (each: Element): boolean => {
      const { byDrag = false, move = 0 } = this.#changes.get(each) ?? {};
      const text = each.textContent.trim();
      return text === "" || text === this.#source?.item.textContent.trim() || (byDrag && move > START_MOVES);
    };
    return [...this.#inserted].findLast((each) => each.parentNode === list && isInFlow(each) && standsForItem(each));
  }

  #before(element: Element): Element | null {
    let previous = element.previousElementSibling;
    while (previous && (this.#isDragged(previous) || !isInFlow(previous))) previous = previous.previousElementSibling;
    return previous;
  }
}
