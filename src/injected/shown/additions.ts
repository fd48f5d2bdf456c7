import { isElement, isText, parentOf } from "../dom/flat-tree.ts";
import { eachText } from "../dom/visibility.ts";
import { amountsIn } from "./amounts.ts";
import type { Cause, Ledger } from "./ledger.ts";

/** The longest text of an element that may be one price in several nodes. */
const MAX_SPLIT_PRICE = 60;
const TICKED = "input:checked,[aria-checked=true],[aria-selected=true]";

/**
 * Text that is added to a page blocks no action, with three exceptions, which this keeps track of: an amount, words
 * that are put into a line that was shown, and a record that arrives selected. It holds candidates, which a check then
 * looks at closely, as they may have been hidden, removed or shown since.
 */
export class Additions {
  readonly amounts = new Set<Text>();
  readonly insertions = new Map<Node, Cause | undefined>();
  readonly selections = new Set<Element>();

  /** Takes nodes that the page has added or rewritten. */
  note(nodes: Set<Node>, shown: Ledger, cause: Cause | undefined): void {
    for (const kept of [this.amounts, this.insertions, this.selections])
      for (const node of kept.keys()) if (!node.isConnected) kept.delete(node as never);
    for (const node of nodes) {
      const parent = parentOf(node);
      if (!node.isConnected || (parent && nodes.has(parent))) continue;
      this.noteAmountsIn(node);
      if (isInsertion(node, shown) && !this.insertions.has(node)) this.insertions.set(node, cause);
      if (cause || !isElement(node)) continue;
      for (const ticked of node.matches(TICKED) ? [node] : node.querySelectorAll(TICKED)) this.selections.add(ticked);
    }
  }

  /** Also for what a read has passed over as hidden, since it may be revealed without a write. */
  noteAmountsIn(root: Node): void {
    const note = (text: Text): boolean => {
      if (mayBeInAmount(text)) this.amounts.add(text);
      return true;
    };
    if (isText(root)) note(root);
    else if (isElement(root)) eachText(root, note);
  }
}

export function mayBeInAmount(text: Text): boolean {
  if (!/\p{Nd}/u.test(text.data)) return false;
  if (text.data.length > MAX_SPLIT_PRICE) return amountsIn(text.data).length > 0;
  let line: Node = text;
  for (let level = 0; level < 3; level++) {
    const parent = parentOf(line);
    if (!parent || parent.childElementCount > 6) break;
    line = parent;
  }
  return (
    amountsIn(text.data).length > 0 || (line.textContent ?? "").length > 2_000 || amountsIn(spacedText(line)).length > 0
  );
}

function spacedText(node: Node): string {
  const pieces: string[] = [];
  if (isElement(node)) eachText(node, ({ data }) => pieces.push(data) > 0);
  return pieces.join(" ");
}

/** Bare text beside text that was shown, or an element in the middle of it. A badge at the end of a line is neither. */
function isInsertion(node: Node, shown: Ledger): boolean {
  const isShownText = (side: "previousSibling" | "nextSibling"): boolean => {
    let sibling = node[side];
    while (sibling && !isElement(sibling) && !(isText(sibling) && /\S/.test(sibling.data))) sibling = sibling[side];
    return sibling !== null && isText(sibling) && shown.factOf(sibling) !== undefined;
  };
  if (shown.factOf(node)) return false;
  const [before, after] = [isShownText("previousSibling"), isShownText("nextSibling")];
  return isText(node) ? before || after : before && after;
}
