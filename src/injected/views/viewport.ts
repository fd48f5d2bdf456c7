import { closest, elementAt, isOwn } from "../dom/flat-tree.ts";

/** The first element that has not been scrolled out of sight; undefined at the top of the page. */
export function viewportAnchor(): Element | undefined {
  if (scrollY > 0) return firstInSight(document.body ?? document.documentElement, 0);
  const pane = closest(elementAt(innerWidth / 2, innerHeight / 2), (element) => element.scrollTop > 0);
  return pane ? firstInSight(pane, pane.getBoundingClientRect().top) : undefined;
}

/** The first descendant that reaches below `edge`. Its cost follows the depth of the page, not its length. */
export function firstInSight(container: Element, edge: number): Element | undefined {
  let found: Element | undefined;
  for (let child = firstBelow(childElements(container), edge); child; child = firstBelow(childElements(child), edge)) {
    found = child;
    const box = child.getBoundingClientRect();
    if (box.height > 0 && (box.top >= edge || box.height < 200 || child.matches("p,pre,a,button,select"))) break;
  }
  return found;
}

function childElements(parent: Element): ArrayLike<Element> {
  return parent instanceof HTMLSlotElement ? parent.assignedElements() : (parent.shadowRoot ?? parent).children;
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
  // An element with `display: contents` has no box, so its children answer for it.
  const pending = [element];
  for (const each of pending) {
    const { position, display } = getComputedStyle(each);
    if (position === "fixed" || position === "sticky" || isOwn(each)) continue;
    if (display === "contents") {
      for (const child of Array.from(childElements(each))) pending.push(child);
      continue;
    }
    const box = each.getBoundingClientRect();
    if (box.height > 0 && box.top + Math.max(box.height, each.scrollTop > 0 ? 0 : each.scrollHeight) > edge)
      return true;
  }
  return false;
}
