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
