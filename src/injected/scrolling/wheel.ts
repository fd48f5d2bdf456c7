import type { NodeTarget } from "../../protocol/kernel.ts";
import type { WheelRequest } from "../../protocol/pointer.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, elementAt } from "../dom/flat-tree.ts";
import { pointsOn } from "../dom/hit-test.ts";
import { isFrame } from "../dom/roles.ts";
import { nextFrame } from "../runtime/timing.ts";
import { scrollerFor, scrolls } from "./scrollers.ts";

/** The listener is removed after this long, in case the daemon does not come back. */
const EXPECTED_MS = 60_000;
/** Anything smaller that clips its content is a label or a thumbnail. */
const MIN_SURFACE_PX = 80;

/** What the page did with a turn of the wheel. */
export interface WheelOutcome {
  /** The element that was under the pointer. */
  over: Element;
  /** The page has cancelled the event, as it does when it scrolls or zooms by itself. */
  taken: boolean;
  /** The page has changed while it handled the event. */
  answered: boolean;
  /** Control or Command was down, with which the browser does not scroll. */
  modified: boolean;
}

/**
 * A map or a canvas grid has nothing that a script could scroll, and only listens to the wheel. No script can see listeners,
 * so whatever does not scroll natively is offered a real wheel. If the page leaves the event alone, the kernel cancels it
 * and scrolls by itself, because the browser would scroll some time later or, with Control down, zoom the person's tab.
 */
export class Wheel {
  readonly #dom: Dom;
  #listening: AbortController | undefined;
  #expected = false;
  #outcome: (() => WheelOutcome) | undefined;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  async prepare({ target, sideways, required, mayMeanReveal }: WheelRequest): Promise<NodeTarget | null> {
    const named = target && this.#dom.refs.resolve(target);
    const element = named ?? elementAt(innerWidth / 2, innerHeight / 2);
    if (!element || !(required || mayTakeWheel(element, named !== undefined, sideways))) return null;
    if (mayMeanReveal && !(isSurface(element) && isInFullSight(element))) return null;
    this.finish();
    this.#listening = new AbortController();
    const signal = AbortSignal.any([this.#listening.signal, this.#dom.lifetime, AbortSignal.timeout(EXPECTED_MS)]);
    addEventListener("wheel", (event) => this.#onWheel(event, signal), { capture: true, passive: false, signal });
    // A wheel can only be cancelled once the compositor has heard of the listener.
    await nextFrame();
    await nextFrame();
    return target ?? { ref: this.#dom.refs.refOf(element) };
  }

  /** The guard calls this as it lets the agent's event through. */
  expectEvent(): void {
    this.#expected = true;
  }

  finish(): WheelOutcome | undefined {
    const outcome = this.#outcome?.();
    this.#outcome = undefined;
    this.#listening?.abort();
    return outcome;
  }

  #onWheel(event: WheelEvent, signal: AbortSignal): void {
    const path = event.composedPath();
    const [over] = path;
    if (!this.#expected || !(over instanceof Element)) return;
    this.#expected = false;
    const { mutations } = this.#dom;
    const before = mutations.revision();
    const modified = event.ctrlKey || event.metaKey;
    let outcome: WheelOutcome | undefined;
    const afterHandlers = ({ currentTarget, cancelBubble }: Event): void => {
      if (currentTarget !== window && !cancelBubble) return;
      outcome = { over, modified, taken: event.defaultPrevented, answered: mutations.revision() !== before };
      event.preventDefault();
    };
    for (const node of path) node.addEventListener("wheel", afterHandlers, { passive: false, once: true, signal });
    this.#outcome = () => outcome ?? { over, modified, taken: event.defaultPrevented, answered: true };
  }
}

function isSurface(element: Element): boolean {
  if (Math.min(element.clientWidth, element.clientHeight) < MIN_SURFACE_PX) return false;
  return element.matches("canvas,svg") || /hidden|clip/.test(getComputedStyle(element).overflow);
}

function isInFullSight(element: Element): boolean {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const isInViewport = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  return isInViewport && [top + 1, bottom - 1].every((y) => contains(element, elementAt((left + right) / 2, y)));
}

function mayTakeWheel(element: Element, isNamed: boolean, sideways: boolean): boolean {
  const scroller = scrollerFor(isNamed ? element : undefined, sideways);
  if (isFrame(element)) return false;
  if (!scrolls(scroller, sideways)) return pointsOn(element).length > 0;
  if (!isNamed || contains(element, scroller)) return false;
  // A row that stands for its list must not be brought back into sight for each further step.
  const nearest = closest(element, (each) => each === scroller || each === document.body || isSurface(each));
  if (nearest && nearest !== scroller && nearest !== document.body) return true;
  return pointsOn(element).some(({ x, y }) => contains(element, elementAt(x, y)));
}
