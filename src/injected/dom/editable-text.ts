import type { TextRange } from "../../protocol/bridge.ts";
import { isElement, isText, traverse } from "./flat-tree.ts";
import { isNeverRendered } from "./visibility.ts";

/**
 * The text of an editable element as its editor means it: a line for each block, an empty one for a block that holds only
 * a `<br>`, and spacing as it is drawn. `innerText` doubles blank lines and puts one between paragraphs.
 */

/** A run of characters that stand in the text as they do in their node. */
interface Piece {
  node: Text;
  /** Where it begins in the node, and in the text. */
  inNode: number;
  inText: number;
  length: number;
}

/** Editors put zero-width characters where the caret has nothing else to stand beside. */
const KEPT = /[^\ufeff\r]+/g;
const WORDS_AND_GAPS = /[^\ufeff \t\r\n]+|[ \t\r\n]+/g;

export class EditableText {
  #text = "";
  readonly #pieces: Piece[] = [];
  /** The present line has something in it, which may be only a `<br>`. */
  #lineIsOpen = false;
  /** A line has ended. That shows only if another follows. */
  #owesBreak = false;
  /** A collapsed space, which shows only if more follows on its line. */
  #owesSpace: Omit<Piece, "inText" | "length"> | undefined;

  constructor(root: Element) {
    const keepsSpacing = (style: CSSStyleDeclaration): boolean => style.whiteSpaceCollapse !== "collapse";
    const open = [{ isBlock: true, keepsSpacing: keepsSpacing(getComputedStyle(root)) }];
    const visit = (node: Node): "enter" | "skip" => {
      if (isText(node)) this.#addText(node, open.at(-1)?.keepsSpacing ?? false);
      if (!isElement(node) || isNeverRendered(node) || node.localName === "textarea" || isOrnament(node)) return "skip";
      const style = getComputedStyle(node);
      if (style.display === "none") return "skip";
      if (node.localName === "br") {
        this.#add("");
        this.#endLine();
        return "skip";
      }
      const isCell = style.display === "table-cell";
      const isBlock = !isCell && !/^(?:inline|contents|ruby)/.test(style.display);
      if (isBlock) this.#endLine();
      else if (isCell && node.previousElementSibling) this.#add("\t");
      open.push({ isBlock, keepsSpacing: keepsSpacing(style) });
      return "enter";
    };
    traverse(root, visit, () => open.pop()?.isBlock && this.#endLine());
  }

  toString(): string {
    return this.#text;
  }

  /** Where a stretch of the text lies in the DOM. Undefined if it holds nothing but line breaks. */
  rangeOf({ from, to }: TextRange): Range | undefined {
    const first = this.#pieces.findLast(({ inText }) => inText <= from) ?? this.#pieces[0];
    const last = this.#pieces.find(({ inText, length }) => inText + length >= to) ?? this.#pieces.at(-1);
    if (!first || !last) return undefined;
    const offsetIn = ({ inNode, inText, length }: Piece, offset: number): number =>
      inNode + Math.max(0, Math.min(length, offset - inText));
    const range = new Range();
    range.setStart(first.node, offsetIn(first, from));
    range.setEnd(last.node, offsetIn(last, to));
    return range.collapsed ? undefined : range;
  }

  #addText(node: Text, keepsSpacing: boolean): void {
    for (const { 0: run, index: inNode } of node.data.matchAll(keepsSpacing ? KEPT : WORDS_AND_GAPS)) {
      if (!keepsSpacing && /^[ \t\r\n]/.test(run)) {
        if (this.#lineIsOpen) this.#owesSpace ??= { node, inNode };
        continue;
      }
      if (this.#owesSpace) this.#addPiece(" ", this.#owesSpace);
      // Like a `<br>`, a final line break only ends its line.
      const endsLine = run.endsWith("\n");
      this.#addPiece(endsLine ? run.slice(0, -1) : run, { node, inNode });
      if (endsLine) this.#endLine();
    }
  }

  #addPiece(text: string, place: Omit<Piece, "inText" | "length">): void {
    this.#add(text);
    this.#pieces.push({ ...place, inText: this.#text.length - text.length, length: text.length });
  }

  #add(text: string): void {
    this.#text += this.#owesBreak ? `\n${text}` : text;
    this.#owesBreak = false;
    this.#owesSpace = undefined;
    this.#lineIsOpen = true;
  }

  #endLine(): void {
    this.#owesBreak ||= this.#lineIsOpen;
    this.#lineIsOpen = false;
    this.#owesSpace = undefined;
  }
}

/** A placeholder, a caret or a label that an editor draws among its text. Unlike a mention, it is not part of the text. */
function isOrnament(element: Element): boolean {
  if (element.getAttribute("contenteditable") !== "false") return false;
  return element.ariaHidden === "true" || getComputedStyle(element).pointerEvents === "none";
}
