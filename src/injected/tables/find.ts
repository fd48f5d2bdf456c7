import { advice, field } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { NodeTarget } from "../../protocol/kernel.ts";
import type { ListPlace, RowsRequest, RowsResult } from "../../protocol/tables.ts";
import type { Dom } from "../dom/dom.ts";
import { allRoots, closest, contains } from "../dom/flat-tree.ts";
import { isPartlyRendered } from "../dom/virtual-lists.ts";
import { isSeeable } from "../dom/visibility.ts";
import { Cards, likeChildren } from "./cards.ts";
import { GRID, Grid } from "./grid.ts";
import { type Row, type RowSet, readRows, toBatch } from "./row-set.ts";

const NOT_DATA = "nav,select,datalist,svg,[role=navigation],[role=menu],[role=menubar],[role=tablist],[role=toolbar]";
/** More text than this in one row does not make a list likelier to be the one that is meant. */
const ROW_TEXT = 200;
const SAMPLED_ROWS = 30;
/** The page has said that a table is one, which counts for this many times as much as siblings that look alike. */
const GRID_WEIGHT = 3;

/** The table that the target is in, or else the weightiest table or list within the target or the page. */
export function findRowSet(dom: Dom, target: NodeTarget | undefined): RowSet {
  const within = target ? dom.refs.resolve(target) : (document.body ?? document.documentElement);
  const around = target && !within.querySelector(GRID) ? closest(within, (each) => each.matches(GRID)) : null;
  const best = around ?? weightiest(within);
  if (best) return rowSetOf(dom, best);
  // The target may be a part of one card.
  const list = closest(
    within,
    (each) => likeChildren(each).length > 2 && likeChildren(each).some((card) => contains(card, within)),
  );
  if (target && list) return new Cards(dom, list);
  throw noRows();
}

export function placeInPage(root: Element): ListPlace {
  const kind = CSS.escape(root.localName) + (root.classList[0] ? `.${CSS.escape(root.classList[0])}` : "");
  return { kind, position: allOfKind(kind).indexOf(root) };
}

export function rowSetAt(dom: Dom, { kind, position }: ListPlace): RowSet {
  const root = allOfKind(kind)[position];
  if (!root) throw noRows();
  return rowSetOf(dom, root);
}

function allOfKind(kind: string): Element[] {
  return allRoots().flatMap((root) => [...root.querySelectorAll(kind)]);
}

function rowSetOf(dom: Dom, root: Element): RowSet {
  return root.matches(GRID) ? new Grid(dom, root) : new Cards(dom, root);
}

function noRows(): PillionError {
  return new PillionError("TARGET_MISSING", "There is no table, grid or list of like items here.", {
    reason: "no_rows",
    recovery: advice`Name the table or list in ${field("target")}; one in a frame needs a ref.`,
  });
}

function weightiest(within: Element): Element | undefined {
  const roots = [within, ...allRoots().filter((root) => root instanceof ShadowRoot && contains(within, root.host))];
  const weights = new Map<Element, number>();
  const consider = (element: Element): number => {
    const isGrid = element.matches(GRID);
    if (isGrid && !element.querySelector(GRID))
      weights.set(element, GRID_WEIGHT * weightOf([...element.querySelectorAll("tr,[role=row]")]) + 1);
    else if (isGrid) weights.set(element, weightOf([...element.querySelectorAll(":scope > * > tr")]) / GRID_WEIGHT + 1);
    else if (element.childElementCount > 1 && !element.querySelector(GRID))
      weights.set(element, weightOf(likeChildren(element)));
    const isLeaf = (isGrid && !element.querySelector(GRID)) || (element !== within && element.matches(NOT_DATA));
    if (isLeaf && !isGrid) weights.delete(element);
    return isLeaf ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
  };
  for (const root of roots) {
    if (root instanceof Element && consider(root) === NodeFilter.FILTER_REJECT) continue;
    document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT, (node) => consider(node as Element)).nextNode();
  }
  return [...weights].sort(([, a], [, b]) => b - a).find(([element, weight]) => weight > 0 && isSeeable(element))?.[0];
}

function weightOf(rows: Element[]): number {
  const sample = rows.slice(0, SAMPLED_ROWS);
  const lengths = sample.map((row) =>
    Math.min((row.shadowRoot ?? row).textContent?.replace(/\s+/g, "").length ?? 0, ROW_TEXT),
  );
  return lengths.filter(Boolean).length < 2
    ? 0
    : (lengths.reduce((sum, length) => sum + length, 0) / sample.length) * (rows.length - 1);
}

/** The element that scrolls the rows up and down. */
export function scrollerOf({ elements }: Row): Element {
  const scrolls = (element: Element): boolean =>
    element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);
  const own = elements.map((element) => closest(element.parentElement, scrolls)).find(Boolean);
  return own && own !== document.body ? own : (document.scrollingElement ?? document.documentElement);
}

/** Whether only the rows in sight are drawn. */
export function isVirtualized(set: RowSet, rows: Row[]): boolean {
  const [first] = rows;
  if (!first) return false;
  const scroller = scrollerOf(first);
  const stated = set.statedTotal();
  if (stated !== undefined) return stated > rows.length && scroller.scrollHeight > scroller.clientHeight;
  return isPartlyRendered(scroller) || set.root.getBoundingClientRect().height > 3 * heightOf(rows) + innerHeight;
}

function heightOf(rows: Row[]): number {
  const boxes = [rows[0], rows.at(-1)].flatMap((row) => row?.elements[0].getBoundingClientRect() ?? []);
  return Math.max(...boxes.map(({ bottom }) => bottom)) - Math.min(...boxes.map(({ top }) => top));
}

/** A virtualized list reuses its elements in any order, so rows without a number are ordered by where they are drawn. */
export function inVisualOrder(rows: Row[]): Row[] {
  if (rows.every(({ index }) => index !== undefined)) return rows.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));
  const tops = new Map(rows.map((row) => [row, row.elements[0].getBoundingClientRect().top]));
  return rows.toSorted((a, b) => (tops.get(a) ?? 0) - (tops.get(b) ?? 0));
}

/** The rows as they are drawn now. Nothing is scrolled. */
export function scanRows(dom: Dom, { target, from, maxChars }: RowsRequest): RowsResult {
  dom.sensitive.reportAll();
  const set = findRowSet(dom, target);
  const drawn = set.rows();
  const virtualized = isVirtualized(set, drawn);
  const read = readRows(set, virtualized ? inVisualOrder(drawn) : drawn, from, maxChars);
  const end = from + read.length;
  return { ...toBatch(read), next: end < drawn.length ? end : undefined, drawn: drawn.length, virtualized };
}
