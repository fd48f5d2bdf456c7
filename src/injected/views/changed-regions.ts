import { closest, isElement, parentOf } from "../dom/flat-tree.ts";
import { isBoundLabel } from "../dom/labels.ts";
import { takesText } from "../dom/roles.ts";
import type { Activity } from "./change-log.ts";
import { isBar, structureOf } from "./classify.ts";

/** Decides which parts of the page are read again to tell what has changed in them. */

const MAX_SMALL_ELEMENTS = 150;
const MAX_LINE_CHARS = 400;
/** Attributes change all the time, and most change nothing that shows. Only so many elements are searched for what does. */
const MAX_TOUCHED = 60;

export interface Region {
  root: Node;
  /** Only the mark of the root is read, and not what it holds. */
  markOnly: boolean;
  /** What it shows is news, also if the agent has seen nothing of it before. */
  isNews: boolean;
}

/** The regions in the order of the page. None lies in another that is read whole. */
export function regionsOf({ fresh, touched, restyled }: Activity, hasMark: (element: Element) => boolean): Region[] {
  const regions = new Map<Node, Region>();
  const add = (root: Node, isNews: boolean, markOnly = false): void => {
    const known = regions.get(root);
    regions.set(root, {
      root,
      isNews: isNews || known?.isNews === true,
      markOnly: markOnly && known?.markOnly !== false,
    });
  };
  /** The text inside a control or its label is printed in the control's mark. Returns whether that is all to read. */
  const addControlAround = (node: Node): boolean => {
    const around = closest(parentOf(node), (each) => hasMark(each) || isBoundLabel(each));
    if (!around) return false;
    if (isBoundLabel(around) && around.control) add(around.control, false);
    const whole = isSmall(around) || takesText(around) || around instanceof HTMLSelectElement;
    add(around, whole && fresh.has(node), !isSmall(around));
    return whole;
  };

  for (const node of fresh) {
    if (!isElement(node) && !(node instanceof Text && /\S/.test(node.data))) continue;
    if (closest(parentOf(node), (each) => fresh.has(each)) || addControlAround(node)) continue;
    add(lineAround(node), true);
  }
  let searched = 0;
  for (const element of touched) {
    if (!element.isConnected) continue;
    const searches = ++searched <= MAX_TOUCHED;
    if (!hasMark(element) && (!searches || addControlAround(element))) continue;
    if (searches && isSmall(element)) add(element, restyled.has(element) && !hasMark(element));
    else if (hasMark(element)) add(element, false, true);
  }

  const outermost = [...regions.values()].filter((region) => {
    const outer = closest(parentOf(region.root), (each) => regions.get(each)?.markOnly === false);
    const enclosing = outer && regions.get(outer);
    if (enclosing) enclosing.isNews ||= region.isNews;
    return !enclosing;
  });
  return outermost.sort(({ root: one }, { root: other }) =>
    one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1,
  );
}

export function isSmall(element: Element): boolean {
  const isPage = element === document.body || element === document.documentElement;
  return !isPage && element.getElementsByTagName("*").item(MAX_SMALL_ELEMENTS) === null;
}

/** The element that makes up a node's line, if that is short enough to print for it. Otherwise the node itself. */
function lineAround(node: Node): Node {
  let line: Node = node;
  let isWholeBlock = false;
  for (let each = closest(node, () => true); each; each = parentOf(each)) {
    if (each !== node && (!isSmall(each) || each.textContent.replace(/\s+/g, " ").length > MAX_LINE_CHARS)) break;
    const style = getComputedStyle(each);
    const { display } = style;
    const structure = structureOf(each, display);
    // Inside a row, an item or a bar, blocks share a line.
    if (structure === "row" || structure === "item") return each;
    if (!isWholeBlock || isBar(each, style, display, each.localName)) line = each;
    isWholeBlock ||= structure !== undefined && structure !== "gap" && structure !== "cell";
  }
  return line;
}
