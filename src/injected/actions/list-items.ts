import { clip } from "../../primitives/text.ts";
import type { Point } from "../../protocol/kernel.ts";
import type { Placement, Side } from "../../protocol/pointer.ts";
import { closest } from "../dom/flat-tree.ts";
import { seenText } from "../dom/visibility.ts";

/** What a drag needs to know of a list: which element is the item, which way the list runs, and where an item stands. */

const ITEMS = "li,tr,[draggable=true],[role=listitem],[role=option],[role=row],[role=tab],[role=treeitem]";
const CELLS = "td,th,[role=cell],[role=gridcell]";
const GRIP_CURSOR = /^(?:grab|move|all-scroll|-webkit-grab)$/;
const MAX_HANDLE_SEARCH = 100;
/** A column is taller than its one card by at least a heading. */
const MIN_HEADING_PX = 16;
const NEIGHBOUR_CHARS = 40;

/** The item that an element is, or is the label or the handle of. */
export function itemOf(element: Element): Element | null {
  const item = closest(element, (each) => each.matches(ITEMS) || hasLikeSibling(each));
  if (!item || item === element || item.matches("[draggable=true]") || directionOf(item).y) return item;
  // The only card of a column has no sibling to be known by, while the columns of a board are alike.
  const card = closest(element, (each) => each === item || isCardIn(item, each));
  return card ?? item;
}

function isCardIn(column: Element, element: Element): boolean {
  const [outer, inner] = [column.getBoundingClientRect(), element.getBoundingClientRect()];
  const { backgroundColor, borderTopWidth, boxShadow } = getComputedStyle(element);
  const isOutlined = backgroundColor !== "rgba(0, 0, 0, 0)" || borderTopWidth !== "0px" || boxShadow !== "none";
  return isOutlined && inner.width > outer.width * 0.7 && outer.height > inner.height + MIN_HEADING_PX;
}

function hasLikeSibling(element: Element): boolean {
  if (element instanceof SVGElement || element.matches(CELLS) || getComputedStyle(element).display === "inline")
    return false;
  const isAlike = (other: Element | null): boolean =>
    other?.localName === element.localName &&
    other.classList[0] === element.classList[0] &&
    other.firstElementChild?.localName === element.firstElementChild?.localName;
  return isAlike(element.previousElementSibling) || isAlike(element.nextElementSibling);
}

/** The one part of an item that its cursor marks as the place to take hold of it. */
export function handleOf(item: Element): Element | undefined {
  const isGrip = (element: Element | null): boolean =>
    element !== null && GRIP_CURSOR.test(getComputedStyle(element).cursor);
  if (isGrip(item) || itemOf(item) !== item) return undefined;
  const handles = [...item.querySelectorAll("*")]
    .slice(0, MAX_HANDLE_SEARCH)
    .filter((each) => isGrip(each) && !isGrip(each.parentElement) && each.checkVisibility());
  return handles.length === 1 ? handles[0] : undefined;
}

/** Whether an element takes up room in its list, unlike a copy that follows the pointer. */
export function isInFlow(element: Element): boolean {
  return element.checkVisibility() && !/^(?:absolute|fixed)$/.test(getComputedStyle(element).position);
}

/** An item and the others of its list, in order. */
export function itemsBeside(item: Element): Element[] {
  const siblings = [...(item.parentNode?.children ?? [])];
  return siblings.filter((each) => each.localName === item.localName && each.checkVisibility());
}

export function centreOf(element: Element): Point {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

/** A step of one pixel towards the later items: down, or along the row in a row or a grid. */
export function directionOf(item: Element): Point {
  const { top, bottom, left, right } = item.getBoundingClientRect();
  const inRow = [item.previousElementSibling, item.nextElementSibling].some((other) => {
    if (!other) return false;
    const { x, y } = centreOf(other);
    return isInFlow(other) && y > top && y < bottom && (x < left || x > right);
  });
  if (!inRow) return { x: 0, y: 1 };
  return { x: getComputedStyle(item).direction === "rtl" ? -1 : 1, y: 0 };
}

export function sideOf(item: Element, other: Element): Side {
  return item.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING ? "before" : "after";
}

export function placementOf(item: Element): Placement {
  const items = itemsBeside(item);
  const index = items.indexOf(item);
  const textOf = (other: Element | undefined): string | undefined =>
    other && clip(seenText(other, NEIGHBOUR_CHARS), NEIGHBOUR_CHARS);
  return { position: index + 1, of: items.length, after: textOf(items[index - 1]), before: textOf(items[index + 1]) };
}
