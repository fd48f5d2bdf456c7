import type { ScrollRequest, ScrollResult } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { nextFrame, takeSchedulerIds } from "../runtime/timing.ts";
import type { ChangeTracker } from "../views/changes.ts";
import { linesAround } from "./lines.ts";
import { scrollerFor } from "./scrollers.ts";
import type { Wheel } from "./wheel.ts";

/** A step leaves the rest of the last screen in sight, so that no row falls between two. */
export const PAGE_FRACTION = 0.85;
const MAX_FRAMES = 8;

/** Carries out a plain `scroll`, and reads what is in sight afterwards. */
export class Scroller {
  readonly #dom: Dom;
  readonly #changes: ChangeTracker;
  readonly #wheel: Wheel;

  constructor(dom: Dom, changes: ChangeTracker, wheel: Wheel) {
    this.#dom = dom;
    this.#changes = changes;
    this.#wheel = wheel;
  }

  async scroll(request: ScrollRequest): Promise<ScrollResult> {
    if (request.afterWheel) return this.#finishWheel(request);
    const { direction, amount } = request;
    const target = request.target && this.#dom.refs.resolve(request.target);
    const axis = new Axis(this.#dom, target, direction);
    const before = axis.position;
    this.#dom.volatility.noteInput();
    if (target && target !== axis.scroller && !direction && amount === undefined && !target.contains(axis.scroller)) {
      target.scrollIntoView({ block: "center", behavior: "instant" });
      await waitForRows(this.#dom);
    } else await axis.advance(distanceFor(axis, request));
    return { lines: this.linesInSight(axis.scroller, request), atEnd: axis.atEnd, moved: axis.position !== before };
  }

  /** Scrolls as the browser would have, unless the page has used the wheel itself. */
  async #finishWheel(request: ScrollRequest): Promise<ScrollResult> {
    const { over, taken, answered, modified } = this.#wheel.finish() ?? {};
    const [target] = request.target ? this.#dom.refs.matchesOf(request.target) : [];
    const axis = new Axis(this.#dom, over?.isConnected ? over : target, request.direction);
    const before = axis.position;
    if (taken || modified || request.afterWheel === "stay") await waitForRows(this.#dom);
    else await axis.advance(distanceFor(axis, request));
    const moved = axis.position !== before;
    const wheelTaken = Boolean(taken || (answered && !moved));
    // What the page has drawn there is all that is new.
    const lines = this.linesInSight(wheelTaken && target ? target : axis.scroller, request);
    return { lines, atEnd: !wheelTaken && axis.atEnd, moved, wheelTaken };
  }

  linesInSight(scroller: Element, { maxChars, refDigits }: ScrollRequest): string[] {
    const lines = linesAround(this.#dom, scroller, {
      maxChars,
      refDigits,
      margin: 0,
      recorder: this.#changes.startRead(),
    });
    this.#changes.reset();
    return lines.map(({ text }) => text);
  }
}

function distanceFor(axis: Axis, { direction, amount }: ScrollRequest): number {
  return direction === "top" || direction === "bottom" ? axis.extent : (amount ?? axis.screen * PAGE_FRACTION);
}

/** A scroller, seen along the direction of travel. */
export class Axis {
  readonly scroller: Element;
  readonly sideways: boolean;
  readonly backwards: boolean;
  readonly #dom: Dom;

  constructor(dom: Dom, target: Element | undefined, direction: ScrollRequest["direction"]) {
    this.#dom = dom;
    this.sideways = direction === "left" || direction === "right";
    this.backwards = direction === "up" || direction === "left" || direction === "top";
    this.scroller = scrollerFor(target, this.sideways);
  }

  /** It grows along the direction of travel. */
  get position(): number {
    return (this.sideways ? this.scroller.scrollLeft : this.scroller.scrollTop) * (this.backwards ? -1 : 1);
  }

  get screen(): number {
    return this.sideways ? this.scroller.clientWidth : this.scroller.clientHeight;
  }

  get extent(): number {
    return (this.sideways ? this.scroller.scrollWidth : this.scroller.scrollHeight) - this.screen;
  }

  get atEnd(): boolean {
    const { direction, flexDirection, display } = getComputedStyle(this.scroller);
    // Right-to-left text and reversed columns count from the far end, into negative numbers.
    const reversed = this.sideways
      ? direction === "rtl"
      : display.endsWith("flex") && flexDirection === "column-reverse";
    return this.position >= (this.backwards === reversed ? this.extent : 0) - 1;
  }

  async advance(distance: number): Promise<void> {
    this.#dom.volatility.noteInput();
    this.scroller.scrollBy({
      [this.sideways ? "left" : "top"]: this.backwards ? -distance : distance,
      behavior: "instant",
    });
    await waitForRows(this.#dom);
  }
}

/** The page hears of a scroll with the next frame, and a list may then draw its rows over several more. */
async function waitForRows({ mutations, volatility }: Dom): Promise<void> {
  for (let frames = 0; frames < MAX_FRAMES; frames++) {
    const before = mutations.revision();
    const frame = nextFrame();
    const pending = takeSchedulerIds();
    await frame;
    volatility.noteInput();
    const wantsMore = takeSchedulerIds().frame > pending.frame + 1;
    // An animation asks for frames for ever, and draws no rows in them.
    if (frames === 0 ? !wantsMore && mutations.revision() !== before : !wantsMore || mutations.revision() === before)
      return;
  }
}
