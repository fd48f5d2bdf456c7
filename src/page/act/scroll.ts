import { FRAME_SLOT, type Scrolled, type ScrollRequest } from "../../contract/kernel.ts";
import { closest, elementAt } from "../dom/flat-tree.ts";
import { resolve } from "../dom/refs.ts";
import { noteCause } from "../dom/volatility.ts";
import { requireNoPerson } from "../person/presence.ts";
import { forgetChanges } from "../read/changes.ts";
import { askedWriter } from "../read/reader.ts";
import { firstInSight } from "../read/viewport.ts";
import { walk } from "../read/walker.ts";
import { markPending, nextFrame, rendered } from "./rendering.ts";

/** A step leaves this much of the last screen in sight, so that no row falls between two. */
const PAGE_FRACTION = 0.85;

export async function scroll(request: ScrollRequest): Promise<Scrolled> {
  requireNoPerson(request.interventions);
  const { direction } = request;
  const sideways = direction === "left" || direction === "right";
  const target = request.target && resolve(request.target);
  const scroller = scrollerFor(target, sideways);
  const position = (): number => (sideways ? scroller.scrollLeft : scroller.scrollTop);
  const extent = (): number =>
    sideways ? scroller.scrollWidth - scroller.clientWidth : scroller.scrollHeight - scroller.clientHeight;
  const before = position();
  const backwards = direction === "up" || direction === "left" || direction === "top";
  noteCause();
  if (target && target !== scroller && !direction) target.scrollIntoView({ block: "center", behavior: "instant" });
  else {
    const screen = (sideways ? scroller.clientWidth : scroller.clientHeight) * PAGE_FRACTION;
    const distance = direction === "top" || direction === "bottom" ? extent() : (request.amount ?? screen);
    scroller.scrollBy({ [sideways ? "left" : "top"]: backwards ? -distance : distance, behavior: "instant" });
  }
  // The page hears of a scroll with the next frame, and a list draws its rows in that one or the one after.
  const frame = nextFrame();
  const pending = markPending();
  await frame;
  await rendered(pending);
  noteCause();
  const atEnd = backwards ? position() <= 0 : position() >= extent() - 1;
  return { lines: linesInSight(scroller, request), atEnd, moved: position() !== before };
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

function linesInSight(scroller: Element, { maxChars, refDigits }: ScrollRequest): string[] {
  const isPage = scroller === document.scrollingElement;
  const { top, bottom } = isPage ? { top: 0, bottom: innerHeight } : scroller.getBoundingClientRect();
  const root = isPage ? document.body : scroller;
  let passedOver = 0;
  const writer = askedWriter({
    maxChars,
    refDigits,
    skips(element) {
      const box = element.getBoundingClientRect();
      const out = box.height > 0 && (box.top >= bottom || box.top + Math.max(box.height, element.scrollHeight) <= top);
      passedOver = out ? passedOver + 1 : 0;
      return out && element !== root;
    },
    ends: () => passedOver > 200,
  });
  // A virtualized list may keep its rows in any order, so it is walked whole.
  const long = root.getElementsByTagName("*")[3_000] !== undefined;
  walk(root, writer, { start: long ? firstInSight(root, top) : undefined });
  forgetChanges();
  return String(writer).replaceAll(FRAME_SLOT, "").split("\n").filter(Boolean);
}
