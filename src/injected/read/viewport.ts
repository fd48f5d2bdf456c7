import { closest, elementAt, focusedElement, isOwn, shadowOf } from "../dom/flat-tree.ts";
import { selectAll } from "../dom/mutations.ts";
import { isSeeable } from "../dom/visibility.ts";

/** The first element that has not been scrolled out of sight; undefined at the top of the page. */
export function viewportAnchor(): Element | undefined {
  if (scrollY > 0) return firstInSight(document.body, 0);
  const pane = closest(elementAt(innerWidth / 2, innerHeight / 2), (element) => element.scrollTop > 0);
  return pane ? firstInSight(pane, pane.getBoundingClientRect().top) : undefined;
}

/** The first descendant that reaches below `edge`. Its cost follows the depth of the page, not its length. */
export function firstInSight(container: Element, edge: number): Element | undefined {
  const children =
    container instanceof HTMLSlotElement ? container.assignedElements() : (shadowOf(container) ?? container).children;
  const child = firstBelow(children, edge);
  if (!child) return undefined;
  const box = child.getBoundingClientRect();
  const whole = box.height > 0 && (box.top >= edge || box.height < 200 || child.matches("p,pre,a,button,select"));
  return whole ? child : (firstInSight(child, edge) ?? child);
}

function firstBelow(children: ArrayLike<Element>, edge: number): Element | undefined {
  let low = 0;
  for (let high = children.length; high - low > 16; ) {
    const middle = (low + high) >> 1;
    const box = children[middle]?.getBoundingClientRect();
    if (box && box.height > 0 && box.bottom <= edge) low = middle;
    else high = middle;
  }
  for (let index = low; index < children.length; index++) {
    const child = children[index];
    if (child && reachesBelow(child, edge)) return child;
  }
  return undefined;
}

function reachesBelow(element: Element, edge: number): boolean {
  const { position, display } = getComputedStyle(element);
  if (position === "fixed" || position === "sticky" || isOwn(element)) return false;
  if (display === "contents") return firstInSight(element, edge) !== undefined;
  const box = element.getBoundingClientRect();
  return box.height > 0 && box.top + Math.max(box.height, element.scrollTop > 0 ? 0 : element.scrollHeight) > edge;
}

export function openModal(): Element | undefined {
  const isOpen = (element: Element): boolean => element.matches("dialog:modal,[aria-modal=true]") && isSeeable(element);
  // The focus tells which of several is on top, and finds one in a shadow root.
  return closest(focusedElement(), isOpen) ?? selectAll(["dialog[open]", "[aria-modal=true]"]).findLast(isOpen);
}
