import { contains } from "../dom/flat-tree.ts";

export const PARTLY_RENDERED = "A list renders only the part in sight: scroll it with until_text or collect.";

/** The lists that views have met. A scan or a query, which looks for no scroller, declares these. */
const met = new Set<Element>();

export function notePartlyRendered(scroller: Element): boolean {
  const partial = isPartlyRendered(scroller);
  for (const list of met) if (!list.isConnected) met.delete(list);
  if (partial) met.add(scroller);
  return partial;
}

export function partialListsIn(root: Element): string[] {
  return [...met].some((list) => contains(root, list) && isPartlyRendered(list)) ? [PARTLY_RENDERED] : [];
}

/** Whether a scroller's text covers only a small part of its height, as in a virtualized list. */
export function isPartlyRendered(scroller: Element): boolean {
  if (scroller.scrollHeight < scroller.clientHeight * 3) return false;
  const walker = document.createTreeWalker(scroller, NodeFilter.SHOW_TEXT, (node) =>
    /\S/.test(node.nodeValue ?? "") && node.parentElement?.checkVisibility()
      ? NodeFilter.FILTER_ACCEPT
      : NodeFilter.FILTER_SKIP,
  );
  const first = walker.firstChild()?.parentElement;
  walker.currentNode = scroller;
  const last = walker.lastChild()?.parentElement;
  if (!first || !last || first === scroller || last === scroller) return false;
  const extent = Math.abs(last.getBoundingClientRect().bottom - first.getBoundingClientRect().top);
  return extent < scroller.scrollHeight / 2;
}
