import { Scrubber } from "../../scrubber/scrubber.ts";

const NAME = "pillion-mask";

/**
 * Blacks out the texts that repeat a sensitive value, such as the preview of a card, and returns the way to undo that.
 * `onEcho` gets the element that holds each.
 */
export function maskEchoes(
  roots: (Document | ShadowRoot)[],
  values: string[],
  onEcho: (holder: Element) => void,
): () => void {
  const scrubber = new Scrubber();
  for (const value of values) scrubber.learn(value);
  const highlight = new Highlight();
  const styled = new Set<Document | ShadowRoot>();
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      const text = node.nodeValue ?? "";
      if (!scrubber.holdsKnown(text)) continue;
      highlight.add(
        new StaticRange({ startContainer: node, startOffset: 0, endContainer: node, endOffset: text.length }),
      );
      styled.add(root);
      if (node.parentElement) onEcho(node.parentElement);
    }
  }
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${NAME}){color:transparent;background:#888;text-shadow:none}`);
  for (const root of styled) root.adoptedStyleSheets.push(sheet);
  if (styled.size > 0) CSS.highlights.set(NAME, highlight);
  return () => {
    CSS.highlights.delete(NAME);
    for (const root of styled) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
  };
}
