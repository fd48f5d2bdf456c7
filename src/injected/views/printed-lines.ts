import { squeeze } from "../../primitives/text.ts";
import { isText } from "../dom/flat-tree.ts";
import type { Described } from "../dom/names.ts";
import type { PrintRecorder } from "./writer.ts";

/** What a writer has printed for one node. */
export interface Piece {
  node: Node;
  /** A text's data, the body of a control's mark, or the words that stand for an element. */
  text: string;
  /** Given for a control. */
  described: Described | undefined;
  line: Line;
}

/** A line of a view. Preformatted text makes one such line of several. */
export interface Line {
  /** Where it begins among the lines of the writer's text. */
  index: number;
  /** Rises in the order in which lines were printed. */
  order: number;
  pieces: Piece[];
  /** The element around its first piece. A line whose text is replaced keeps that. */
  holder: Element | null;
  /** A node of the line before it. */
  above: Node | undefined;
}

let lastOrder = 0;

/** Sorts what a writer prints into lines. */
export class LineCollector implements PrintRecorder {
  readonly lines: Line[] = [];
  readonly #onPiece: ((piece: Piece) => void) | undefined;
  readonly hidden: (element: Element) => void;

  constructor(onHidden: (element: Element) => void, onPiece?: (piece: Piece) => void) {
    this.hidden = onHidden;
    this.#onPiece = onPiece;
  }

  newLine(index: number): void {
    const above = this.lines.at(-1)?.pieces[0]?.node;
    this.lines.push({ index, order: ++lastOrder, pieces: [], holder: null, above });
  }

  control(described: Described, body: string): void {
    this.#add(described.element, body, described);
  }

  text(node: Text): void {
    this.#add(node, node.data);
  }

  words(element: Element, text: string): void {
    // An element has one piece, which is the first thing printed for it.
    if (!this.lines.at(-1)?.pieces.some(({ node }) => node === element)) this.#add(element, text);
  }

  #add(node: Node, text: string, described?: Described): void {
    const line = this.lines.at(-1);
    if (!line) return;
    const piece = { node, text, described, line };
    if (line.pieces.push(piece) === 1) line.holder = node.parentElement;
    this.#onPiece?.(piece);
  }
}

/** The text of each line, given all that the writer wrote. */
export function textsOf(lines: Line[], written: string): string[] {
  const all = written.split("\n");
  return lines.map(({ index }, place) => all.slice(index, lines[place + 1]?.index).join("\n"));
}

/** Tells another recorder of a line, as its writer would have. */
export function replay({ index, pieces }: Line, recorder: PrintRecorder): void {
  recorder.newLine?.(index);
  for (const { node, text, described } of pieces) {
    if (described) recorder.control(described, text);
    else if (isText(node)) recorder.text?.(node);
    else if (node instanceof Element) recorder.words?.(node, text);
  }
}

/** What a person reads of some pieces: their text, and the names of the controls. */
export function wordsOf(pieces: Piece[]): string {
  return squeeze(pieces.map(({ text, described }) => described?.name ?? text).join(" "));
}
