import { closest, elementAt } from "../dom/flat-tree.ts";

const MAX_INNER_SEARCH = 500;

function pageScroller(): Element {
  return document.scrollingElement ?? document.documentElement;
}

/** Whether the browser itself scrolls this element, and there is anywhere to go. */
export function scrolls(element: Element, sideways: boolean): boolean {
  const room = sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
  if (room <= 1) return false;
  return (
    element === pageScroller() || /auto|scroll/.test(getComputedStyle(element)[sideways ? "overflowX" : "overflowY"])
  );
}

/** The element to scroll for a target, or for the page as a whole. */
export function scrollerFor(target: Element | undefined, sideways: boolean): Element {
  const page = pageScroller();
  const canScroll = (element: Element): boolean => scrolls(element, sideways);
  if (!target && canScroll(page)) return page;
  if (!target) return closest(elementAt(innerWidth / 2, innerHeight / 2), canScroll) ?? largestPane(canScroll) ?? page;
  // A grid's ref stands for the viewport inside it.
  const inner = canScroll(target)
    ? target
    : [...target.querySelectorAll("*")].slice(0, MAX_INNER_SEARCH).find(canScroll);
  return inner ?? closest(target, canScroll) ?? page;
}

function largestPane(canScroll: (element: Element) => boolean): Element | undefined {
  const areaOf = ({ clientWidth, clientHeight }: Element): number => clientWidth * clientHeight;
  const panes = [...document.querySelectorAll(":not(textarea,select)")].filter(
    (each) => canScroll(each) && each.checkVisibility(),
  );
  return panes.sort((a, b) => areaOf(b) - areaOf(a))[0];
}
