import { contains } from "./flat-tree.ts";

export const PARTLY_RENDERED = "A list renders only the part in sight: scroll it with until_text or collect.";

/** Remembers the virtualized lists that views have met, so that a scan or a query, which looks for none, can declare them. */
export class VirtualLists {
  readonly #known = new Set<Element>();

  /** Says whether a scroller renders only part of its list, and remembers it if so. */
  check(scroller: Element): boolean {
    const partial = isPartlyRendered(scroller);
    for (const list of this.#known) if (!list.isConnected) this.#known.delete(list);
    if (partial) this.#known.add(scroller);
    return partial;
  }

  limitationsIn(root: Element): string[] {
    return [...this.#known].some((list) => contains(root, list) && isPartlyRendered(list)) ? [PARTLY_RENDERED] : [];
  }
}

/** Whether a scroller's text covers only a small part of its height, as in a virtualized list. */
export function isPartlyRendered(scroller: Element): boolean {
  if (scroller.scrollHeight < scroller.clientHeight * 3 || scroller.firstElementChild instanceof SVGElement)
    return false;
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
