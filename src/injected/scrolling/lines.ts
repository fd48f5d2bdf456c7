import { FRAME_SLOT } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, parentOf } from "../dom/flat-tree.ts";
import { firstInSight } from "../views/viewport.ts";
import { walk } from "../views/walker.ts";
import { type PrintRecorder, ViewWriter, type WriterOptions } from "../views/writer.ts";

/** The lines of the view that lie in and around a scroller's window, each with its place. */

export interface Line {
  text: string;
  /** The node that it starts with. */
  node: Node;
  /** From the top of the window, in pixels. */
  top: number;
  /** It stays where it is while the rest scrolls, as a sticky header does. */
  pinned: boolean;
}

export interface LineRequest {
  maxChars: number;
  refDigits: number;
  /** How far to look beyond each edge of the window. */
  margin: number;
  /** Given if the agent gets to see the lines, so that they count as shown. */
  recorder: PrintRecorder | undefined;
}

/** After this many elements in a row that lie out of sight, the rest do too. */
const MAX_PASSED_OVER = 200;
const LONG_LIST = 3_000;

function windowOf(scroller: Element): DOMRect {
  const whole = new DOMRect(0, 0, innerWidth, innerHeight);
  return scroller === document.scrollingElement ? whole : scroller.getBoundingClientRect();
}

export function linesAround(
  dom: Dom,
  scroller: Element,
  { maxChars, refDigits, margin, recorder }: LineRequest,
): Line[] {
  const window = windowOf(scroller);
  const [top, bottom] = [window.top - margin, window.bottom + margin];
  const root = scroller === document.scrollingElement ? document.body : scroller;
  // A virtualized list may keep its rows in any order, so all but a long list is walked whole.
  const long = root.getElementsByTagName("*")[LONG_LIST] !== undefined;
  let passedOver = 0;
  const options: WriterOptions = {
    maxChars,
    refDigits,
    recorder,
    skips(element) {
      const box = element.getBoundingClientRect();
      const out = box.height > 0 && (box.top >= bottom || box.top + Math.max(box.height, element.scrollHeight) <= top);
      // Nothing is left out of a row that is partly in sight.
      const skipped = out && element !== root && !isPartOfLine(element, window.height);
      passedOver = skipped && box.top >= bottom ? passedOver + 1 : 0;
      return skipped;
    },
    stopsAfterSkip: () => long && passedOver > MAX_PASSED_OVER,
  };
  const writer = new ViewWriter(dom, options);
  const pieces = notePieces(writer, scroller);
  walk(dom, root, writer, { start: long ? firstInSight(root, top) : undefined });
  let offset = 0;
  let index = 0;
  return String(writer)
    .split("\n")
    .flatMap((text) => {
      const start = offset;
      offset += text.length + 1;
      while (index < pieces.length - 1 && (pieces[index]?.end ?? 0) <= start) index++;
      const piece = pieces[index];
      if (!piece || !text.replaceAll(FRAME_SLOT, "")) return [];
      // One preformatted text holds many lines.
      const begin = pieces[index - 1]?.end ?? 0;
      const box = boxOf(piece.node);
      const down = start > begin + 1 ? (box.height * (start - begin)) / (piece.end - begin) : 0;
      const pinned = isPinned(piece.node, scroller, window.height);
      return { text: text.replaceAll(FRAME_SLOT, ""), node: piece.node, top: box.top + down - window.top, pinned };
    });
}

function isPartOfLine(element: Element, windowHeight: number): boolean {
  const parent = parentOf(element);
  const height = parent ? Math.max(parent.getBoundingClientRect().height, parent.scrollHeight) : 0;
  return height > 0 && height < windowHeight / 2;
}

/** Has a writer note which node wrote up to where, and leave out the mark of the scroller that is being read. */
function notePieces(writer: ViewWriter, subject: Element): { node: Node; end: number }[] {
  const pieces: { node: Node; end: number }[] = [];
  const note = (node: Node, goOn: boolean): boolean => {
    const end = String(writer).length;
    if (end > (pieces.at(-1)?.end ?? 0)) pieces.push({ node, end });
    return goOn;
  };
  const { text, control, image, frame, scroller } = ViewWriter.prototype;
  writer.text = (node, ...rest) => note(node, text.call(writer, node, ...rest));
  writer.control = (described) => note(described.element, control.call(writer, described));
  writer.image = (element, ...rest) => note(element, image.call(writer, element, ...rest));
  writer.frame = (element) => note(element, frame.call(writer, element));
  writer.scroller = (element) => element === subject || note(element, scroller.call(writer, element));
  return pieces;
}

/** A hidden input has no box of its own, and is where its surroundings are. */
function boxOf(node: Node): DOMRect {
  const range = new Range();
  range.selectNodeContents(node);
  const own = (node instanceof Element ? node : range).getBoundingClientRect();
  return own.height > 0
    ? own
    : (closest(node, (each) => each.getClientRects().length > 0)?.getBoundingClientRect() ?? own);
}

function isPinned(node: Node, scroller: Element, windowHeight: number): boolean {
  const holder = closest(node, (each) => {
    const { position, top, bottom } = getComputedStyle(each);
    if (each === scroller || position === "fixed") return true;
    const sticks = position === "sticky" && (top !== "auto" || bottom !== "auto");
    // Some lists draw all their rows in one sticky box.
    return sticks && each.getBoundingClientRect().height < windowHeight * 0.9;
  });
  return holder !== null && !contains(holder, scroller);
}
