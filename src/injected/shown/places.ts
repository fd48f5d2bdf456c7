import { parentOf } from "../dom/flat-tree.ts";
import { matcherFor } from "../dom/matcher.ts";
import type { Mutations } from "../dom/mutations.ts";
import { DIALOGS, firstControlIn, idsOf, isItem, isListed } from "./records.ts";

/** What part an element plays in the page. */
export type Part = "navigation" | "dialog" | "popup" | "heading" | "status";

/**
 * An element and its ancestors as they were when something in it was shown. They may have left the page since, and
 * their markup can then no longer say whether they were a row of a list or a toast.
 */
export interface Place {
  element: Element;
  parent: Place | undefined;
  /** When it was so, by `performance.now()`. */
  at: number;
  /** Its position among its parent's elements, and how many those were. */
  index: number;
  siblings: number;
  /** Its own identifying attributes, and those of its ancestors with them. */
  ids: string;
  allIds: string;
  part: Part | undefined;
  /** It lies over the page, as a toast or a cookie notice does. */
  floats: boolean;
  /** The nearest record of a list, which may be this place itself. */
  listed: Place | undefined;
  /** For the record of a list: it reads like a line of a summary, such as a total, and not like an item. */
  isSummaryLine: boolean;
}

const PARTS: [Part, string][] = [
  ["heading", "h1,h2,h3,h4,h5,h6,caption,legend,[role=heading]"],
  ["navigation", "nav,[role=navigation],[role=menubar]"],
  ["dialog", DIALOGS],
  ["popup", "[role=menu],[role=tooltip],[popover]"],
  [
    "status",
    "progress,[role=status],[role=alert],[role=log],[role=timer],[role=marquee],[role=progressbar],[aria-live=polite],[aria-live=assertive],[aria-busy=true]",
  ],
];
const playsPart = matcherFor(PARTS.map(([, selector]) => selector).join());
/** A longer list is data, and no summary. */
const MAX_SUMMARY_LINES = 12;

/** What has been worked out at one revision of the DOM. */
interface Known {
  places: Map<Element, Place>;
  /** How many elements each parent has. */
  counts: Map<Node, number>;
  at: number;
  body: Element | null;
}

/** Works out places. Those of one revision of the DOM share their ancestors. */
export class Places {
  readonly #cache: (key: object) => Known;

  constructor(mutations: Mutations) {
    this.#cache = mutations.cached(() => ({
      places: new Map(),
      counts: new Map(),
      at: performance.now(),
      body: document.body,
    }));
  }

  of(element: Element): Place {
    const known = this.#cache(this);
    const { places } = known;
    const place = places.get(element);
    if (place) return place;
    const missing: Element[] = [];
    let outer = parentOf(element);
    for (; outer && !places.has(outer); outer = parentOf(outer)) missing.push(outer);
    let parent = outer ? places.get(outer) : undefined;
    for (const ancestor of missing.reverse()) parent = createPlace(ancestor, parent, known);
    return createPlace(element, parent, known);
  }
}

function createPlace(element: Element, parent: Place | undefined, { places, counts, at, body }: Known): Place {
  const { parentNode } = element;
  const counted = parentNode && counts.get(parentNode);
  const siblings = counted ?? parentNode?.childElementCount ?? 1;
  if (parentNode && !counted) counts.set(parentNode, siblings);
  const ids = idsOf(element);
  const place: Place = {
    element,
    parent,
    floats: parent?.floats || (parentNode === body && getComputedStyle(element).position === "fixed"),
    at,
    index: siblings === 1 ? 0 : indexOf(element, places),
    siblings,
    ids,
    allIds: ids && parent?.allIds ? `${parent.allIds} ${ids}` : ids || (parent?.allIds ?? ""),
    part: playsPart(element) ? PARTS.find(([, selector]) => element.matches(selector))?.[0] : undefined,
    listed: parent?.listed,
    isSummaryLine: false,
  };
  if ((siblings > 1 || isItem(element)) && isListed(element)) {
    place.listed = place;
    place.isSummaryLine = !ids && isSummaryLine(element, siblings);
  }
  places.set(element, place);
  return place;
}

function indexOf(element: Element, known: Map<Element, Place>): number {
  let steps = 0;
  for (let sibling = element.previousElementSibling; sibling; sibling = sibling.previousElementSibling) {
    steps++;
    const place = known.get(sibling);
    if (place) return place.index + steps;
  }
  return steps;
}

function isSummaryLine(element: Element, siblings: number): boolean {
  const isRow = element instanceof HTMLTableRowElement;
  if (isRow && (element.parentElement?.localName === "tfoot" || element.querySelector(":scope > [colspan]")))
    return true;
  if (siblings > MAX_SUMMARY_LINES || element.localName === "article") return false;
  if (isRow && element.cells.length > 2 && element.nextElementSibling) return false;
  return (
    !firstControlIn(element)?.matches("a,button,[role=button],[type=checkbox],[role=checkbox]") &&
    !element.querySelector("img")
  );
}

/** The nearest place, from this one outwards, that matches. */
export function nearest(place: Place | undefined, matches: (place: Place) => boolean): Place | undefined {
  let each = place;
  while (each && !matches(each)) each = each.parent;
  return each;
}

export function liesIn(place: Place, element: Element): boolean {
  return nearest(place, (each) => each.element === element) !== undefined;
}

export function partOf(place: Place, part: Part): Place | undefined {
  return nearest(place, (each) => each.part === part);
}
