import type { ScrollRequest, ScrollResult } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, elementAt } from "../dom/flat-tree.ts";
import { nextFrame, takeSchedulerIds } from "../runtime/timing.ts";
import type { ChangeTracker } from "../views/changes.ts";
import { linesAround } from "./lines.ts";

/** A step leaves the rest of the last screen in sight, so that no row falls between two. */
export const PAGE_FRACTION = 0.85;
const MAX_FRAMES = 8;

/** Carries out a plain `scroll`, and reads what is in sight afterwards. */
export class Scroller {
  readonly #dom: Dom;
  readonly #changes: ChangeTracker;

  constructor(dom: Dom, changes: ChangeTracker) {
    this.#dom = dom;
    this.#changes = changes;
  }

  async scroll(request: ScrollRequest): Promise<ScrollResult> {
    const { direction, amount } = request;
    const target = request.target && this.#dom.refs.resolve(request.target);
    const axis = new Axis(this.#dom, target, direction);
    const before = axis.position;
    this.#dom.volatility.noteInput();
    if (target && target !== axis.scroller && !direction && amount === undefined && !target.contains(axis.scroller)) {
      target.scrollIntoView({ block: "center", behavior: "instant" });
      await waitForRows(this.#dom);
    } else {
      await axis.advance(
        direction === "top" || direction === "bottom" ? axis.extent : (amount ?? axis.screen * PAGE_FRACTION),
      );
    }
    return { lines: this.linesInSight(axis.scroller, request), atEnd: axis.atEnd, moved: axis.position !== before };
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

function scrollerFor(target: Element | undefined, sideways: boolean): Element {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (element: Element): boolean => {
    const room = sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
    return (
      room > 1 &&
      (element === page || /auto|scroll/.test(getComputedStyle(element)[sideways ? "overflowX" : "overflowY"]))
    );
  };
  if (!target) return scrolls(page) ? page : (closest(elementAt(innerWidth / 2, innerHeight / 2), scrolls) ?? page);
  // A grid's ref stands for the viewport inside it.
  const inner = scrolls(target) ? target : [...target.querySelectorAll("*")].slice(0, 500).find(scrolls);
  return inner ?? closest(target, scrolls) ?? page;
}
