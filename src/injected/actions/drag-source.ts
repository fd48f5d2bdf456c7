import type { Point } from "../../protocol/kernel.ts";
import type { DragOutcome } from "../../protocol/pointer.ts";
import { elementAt } from "../dom/flat-tree.ts";
import { nextFrame } from "../runtime/timing.ts";
import { scrollRestorer } from "./actionability.ts";
import type { NodeDropTarget } from "./drop-target.ts";
import { isInFlow, itemOf, itemsBeside, placementOf, sideOf } from "./list-items.ts";

/** Some libraries look at the pointer on a timer, and not while their items slide. */
const RETURN_PAUSES_MS = [200, 80];
/** How long a list may take to show the new order, as when it first lets the item glide into its gap. */
const REORDER_MS = 700;
const POINTER = {
  bubbles: true,
  cancelable: true,
  composed: true,
  pointerId: 1,
  pointerType: "mouse",
  isPrimary: true,
};

/** The dragged node: where it started, how to put it back, and where it has ended up. */
export class DragSource {
  readonly element: Element;
  /** The item of a list that the node is, or is the handle of. */
  readonly item: Element | null;
  /** Where the press goes. */
  readonly point: Point;
  readonly corner: Point;
  readonly #text: string;
  readonly #list: Element | null;
  readonly #index: number;
  readonly #scroll: Point = { x: scrollX, y: scrollY };
  readonly #size: string;
  readonly #wasInFlow: boolean;
  readonly #restoreScroll: () => void;
  readonly #trail: Point[] = [];
  /** What has captured the pointer, and gets its events wherever it is. */
  #capturer: Element | undefined;
  #takenBack = false;

  constructor(element: Element, point: Point) {
    const { x, y } = element.getBoundingClientRect();
    this.element = element;
    this.item = itemOf(element);
    this.point = point;
    this.corner = { x, y };
    this.#text = (this.item ?? element).textContent;
    this.#list = this.item?.parentElement ?? null;
    this.#index = this.item ? itemsBeside(this.item).indexOf(this.item) : -1;
    this.#size = sizeOf(element);
    this.#wasInFlow = isInFlow(this.item ?? element);
    this.#restoreScroll = scrollRestorer(element);
  }

  /** Takes each move of the pointer. */
  passed(event: MouseEvent): void {
    const [receiver] = event.composedPath();
    this.#trail.push({ x: event.clientX, y: event.clientY });
    if (event instanceof PointerEvent && receiver instanceof Element && receiver.hasPointerCapture(event.pointerId))
      this.#capturer = receiver;
  }

  /** A page that draws its list anew replaces the item with another of the same text. */
  isCopiedBy(node: Node): boolean {
    return node instanceof Element && this.#text !== "" && node.textContent === this.#text;
  }

  /**
   * Most libraries drop at the last place that they saw, however the drag ends. So the page is shown the pointer going back
   * the way it came, and the button coming up where it went down. These events are untrusted, and are not input. Unless
   * `paced`, they are all sent before this returns, ahead of the person's own.
   */
  async takeBack({ native, paced }: { native: boolean; paced: boolean }): Promise<void> {
    if (this.#takenBack) return;
    this.#takenBack = true;
    const moves = native ? ["dragenter", "dragover"] : ["pointerover", "mouseover", "pointermove", "mousemove"];
    for (const point of this.#trail.toReversed()) this.#fire(moves, point, 1);
    this.#restoreScroll();
    this.#fire(moves, this.point, 1);
    for (const pause of paced && this.item ? RETURN_PAUSES_MS : []) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      this.#fire(moves, this.point, 1);
    }
    if (!native) this.#fire(["pointercancel", "pointerup", "mouseup"], this.point, 0);
  }

  async outcome(destination: NodeDropTarget | undefined): Promise<DragOutcome> {
    const giveUpAt = performance.now() + REORDER_MS;
    const list = destination?.item.parentElement ?? this.#list;
    for (;;) {
      const item = this.#itemNow(list);
      const misplaced = item !== undefined && destination !== undefined && isMisplaced(item, destination);
      const isGliding = destination && this.#wasInFlow && item?.checkVisibility() && !isInFlow(item);
      if ((misplaced || isGliding) && performance.now() < giveUpAt) {
        await nextFrame();
        continue;
      }
      const reordered = item && (item.parentElement !== this.#list || itemsBeside(item).indexOf(item) !== this.#index);
      if (item && (reordered || (destination?.item !== item && destination && list === this.#list)))
        return { item: placementOf(item), misplaced };
      return { movedBy: this.#movedBy(), misplaced };
    }
  }

  #itemNow(list: Element | null): Element | undefined {
    if (!this.item) return undefined;
    if (this.item.isConnected) return this.item;
    const copies = [...new Set([list, this.#list])]
      .flatMap((each) => (each?.isConnected ? [...each.children] : []))
      .filter((each) => this.isCopiedBy(each));
    return copies.length === 1 ? copies[0] : undefined;
  }

  #movedBy(): Point | undefined {
    if (!this.element.checkVisibility() || sizeOf(this.element) !== this.#size) return undefined;
    const box = this.element.getBoundingClientRect();
    const x = Math.round(box.x + scrollX - this.corner.x - this.#scroll.x);
    const y = Math.round(box.y + scrollY - this.corner.y - this.#scroll.y);
    return x || y ? { x, y } : undefined;
  }

  #fire(types: string[], { x, y }: Point, buttons: number): void {
    const init = { ...POINTER, view: window, clientX: x, clientY: y, buttons };
    // The release must not reach a drop zone, wherever the list has put things by now.
    const receiver = this.#capturer ?? (buttons ? elementAt(x, y) : this.element);
    for (const type of types) {
      const event = type.startsWith("drag")
        ? new DragEvent(type, { ...init, dataTransfer: new DataTransfer() })
        : new (type.startsWith("pointer") ? PointerEvent : MouseEvent)(type, init);
      (receiver?.isConnected ? receiver : document).dispatchEvent(event);
    }
  }
}

function sizeOf(element: Element): string {
  const { width, height } = element.getBoundingClientRect();
  return `${Math.round(width)} ${Math.round(height)}`;
}

/** Only an item that is in the destination's list can be judged. One that is copied there stays where it was. */
function isMisplaced(item: Element, { item: other, side }: NodeDropTarget): boolean {
  if (!side || !other.isConnected || item.parentNode !== other.parentNode || !itemsBeside(item).includes(other))
    return false;
  // A list that places its items itself may keep them in any order in the markup.
  if (getComputedStyle(item).position === "absolute") return false;
  const items = itemsBeside(item);
  return sideOf(item, other) !== side || Math.abs(items.indexOf(item) - items.indexOf(other)) !== 1;
}
