import { clip, cut } from "../../primitives/text.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { focusedElement } from "../dom/flat-tree.ts";
import { hasVisibleArea } from "../dom/frame-owners.ts";
import { type Described, describe } from "../dom/names.ts";
import { PARTLY_RENDERED } from "../dom/virtual-lists.ts";
import { type Structure, treeLevelOf } from "./classify.ts";
import { addressPart, escapePageText, focusParts, MAX_VALUE, markBody, shownValue } from "./marks.ts";
import { excerptsOf, type Matches } from "./query.ts";
import { jointBetween } from "./typography.ts";
import type { Visitor } from "./walker.ts";

/** A place in the document: a node, and for text how much of it has been printed. */
export interface Place {
  node: Node;
  offset: number;
}

/** Hears of what a writer prints, and of the hidden elements that it passes. */
export interface PrintRecorder {
  control(described: Described, body: string): void;
  text?(node: Text): void;
  /** Words that stand for an element, such as an image's name or generated text. */
  words?(element: Element, text: string): void;
  /** What follows begins the line of the writer's text that has this index. */
  newLine?(index: number): void;
  hidden?(element: Element): void;
}

export interface WriterOptions {
  maxChars: number;
  refDigits: number;
  interactiveOnly?: boolean | undefined;
  /** An element that the agent knows to have the focus, whose mark then need not say so. */
  knownFocus?: Element | null | undefined;
  /** Adds each link's address to its mark. */
  links?: boolean | undefined;
  /** What a query has found. Each hit gets a ref, and a very long text is cut down to its matches. */
  matches?: Matches | undefined;
  /** The node whose value and options are printed whole. */
  subject?: Element | undefined;
  /** Where the text of the first node resumes. */
  resume?: Place | undefined;
  recorder?: PrintRecorder | undefined;
  skips?(element: Element): boolean;
  stopsAfterSkip?(): boolean;
}

/** From weakest to strongest; of several that meet, the strongest is written. */
const SEPARATORS = ["", " ", "|", "\n"] as const;
const [NONE, SPACE, CELL, LINE] = [0, 1, 2, 3];

const STRIKE = "~~";
const MAX_GENERATED = 200;
/** Items that lie deeper than this are indented no further. */
const MAX_LEVEL = 12;
/** The mark of a query's hit that is no control. */
export const HIT = "text";

/** Once a frame is met, this share of the room is left for the views of frames. */
const FRAMES_SHARE = 0.4;

/** Writes the compact view: a line for each block, row or list item, with marks inline. */
export class ViewWriter implements Visitor {
  readonly frames: (string | null)[] = [];
  readonly limitations = new Set<string>();
  /** The first thing that did not fit. */
  stoppedAt: Place | undefined;
  protected readonly dom: Dom;
  readonly #options: WriterOptions;
  #written = "";
  /** Page text since the last mark. It is escaped as a whole, so that no forgery can span nodes. */
  #run = "";
  #size = 0;
  #separator = NONE;
  /** Preformatted spacing that is written if more follows on its line. */
  #spacing = "";
  #blankLines = 0;
  /** The index of the line that is being written. */
  #line = 0;
  #prefix = "";
  #emptyCells = 0;
  /** How many rows, bars and list items are open. Inside one, blocks stay on its line. */
  #records = 0;
  /** How many of those are list items. */
  #items = 0;
  #inHeading = false;
  #lastText: Text | undefined;
  /** Whether the run ends in struck text, whose closing sign is still to be written. */
  #striking = false;
  readonly #focused = focusedElement();
  /** A hit of the query that has been entered, and gets its ref in front of its first words. */
  #hit: Element | undefined;

  constructor(dom: Dom, options: WriterOptions) {
    this.dom = dom;
    this.#options = options;
  }

  toString(): string {
    return this.#written + escapePageText(this.#run) + (this.#striking ? STRIKE : "");
  }

  skips(element: Element): boolean {
    return this.#options.skips?.(element) ?? false;
  }

  stopsAfterSkip(): boolean {
    return this.#options.stopsAfterSkip?.() ?? false;
  }

  hidden(element: Element): void {
    this.#options.recorder?.hidden?.(element);
  }

  open(element: Element): void {
    if (this.#options.matches?.hits.has(element)) this.#hit = element;
  }

  close(element: Element): void {
    if (this.#hit === element) this.#hit = undefined;
  }

  numbered(number: number): void {
    this.#prefix = `${indentFor(this.#items)}${number}. `;
  }

  blankLine(): void {
    if (this.#separator === LINE) this.#blankLines++;
  }

  /** A line in Pillion's own words. */
  note(text: string): void {
    this.#separate(LINE);
    this.#appendOwn(text, text.length);
    this.#separate(LINE);
  }

  newLine(): void {
    this.#separate(LINE);
    this.#prefix = "";
  }

  enter(structure: Structure): void {
    if (structure === "gap") this.#separate(SPACE);
    else if (structure === "cell") this.#separate(this.#separator === LINE ? LINE : CELL);
    else if (structure === "block" || structure === "bar" || structure === "break")
      this.#separate(this.#records > 0 || this.#inHeading ? SPACE : LINE);
    else this.#openLine(structure);
    if (structure === "bar") this.#records++;
  }

  leave(structure: Structure): void {
    if (structure === "cell") {
      // An empty cell keeps its place, so that columns can be counted.
      if (this.#separator >= CELL && !this.#options.interactiveOnly) this.#emptyCells++;
    } else if (structure === "bar") {
      this.#records--;
      this.enter("block");
    } else if (structure === "gap" || structure === "block" || structure === "break") this.enter(structure);
    else {
      if (structure === "row" || structure === "item") this.#records--;
      if (structure === "item") this.#items--;
      this.#inHeading = false;
      this.#prefix = "";
      this.#emptyCells = 0;
      this.#separate(LINE);
    }
  }

  #openLine(structure: Structure): void {
    this.#separate(LINE);
    this.#emptyCells = 0;
    if (structure === "row" || structure === "item") this.#records++;
    else this.#inHeading = true;
    if (structure === "item") this.#prefix = `${indentFor(++this.#items)}- `;
    else if (structure !== "row") this.#prefix = `${"#".repeat(Number(structure.slice(1)))} `;
  }

  text(node: Text, preformatted: boolean, struck = false): boolean {
    if (this.#options.interactiveOnly && !this.#inHeading) return true;
    const spaced = preformatted ? node.data.replace(/\r/g, "").replace(/\u00a0/g, " ") : node.data.replace(/\s+/g, " ");
    const { resume, matches } = this.#options;
    const offset = resume?.node === node ? resume.offset : 0;
    const whole = spaced.trim();
    const wanted = matches ? excerptsOf(whole, matches.pattern) : whole;
    const text = wanted.slice(offset);
    if (offset === 0) this.#space(spaced.slice(0, spaced.length - spaced.trimStart().length), preformatted);
    if (!text) return true;
    if (!this.#markHit()) return false;
    const joint =
      this.#separator === NONE && !this.#spacing && this.#lastText ? jointBetween(this.#lastText, node) : "";
    const room = this.#room() - (struck ? 2 * STRIKE.length : 0);
    if (text.length > room) {
      // Short text moves to the next view whole; long text is split, or it might never fit.
      const part = text.length > 200 || this.#size === 0 ? cutAtGap(text, Math.max(0, room)) : "";
      if (part) this.#appendText(joint + part, struck);
      return this.#stop(node, offset + part.length);
    }
    this.#appendText(joint + text, struck);
    this.#lastText = node;
    if (wanted === whole) this.#options.recorder?.text?.(node);
    if (preformatted) this.#line += countLineBreaks(text);
    this.#space(spaced.slice(spaced.trimEnd().length), preformatted);
    return true;
  }

  #space(spacing: string, preformatted: boolean): void {
    if (preformatted) this.#spacing += spacing;
    else if (spacing) this.#separate(SPACE);
  }

  generated(element: Element, spaced: string): boolean {
    if (this.#options.interactiveOnly) return true;
    if (spaced.startsWith(" ")) this.#separate(SPACE);
    const fits = this.words(element, clip(spaced.trim(), MAX_GENERATED));
    if (spaced.endsWith(" ")) this.#separate(SPACE);
    return fits;
  }

  #markHit(): boolean {
    const hit = this.#hit;
    this.#hit = undefined;
    if (!hit) return true;
    if (!this.#mark(hit, HIT)) return false;
    this.#options.recorder?.control(describe(this.dom, hit), HIT);
    return true;
  }

  control(described: Described): boolean {
    const { element } = described;
    if (element === this.#hit) this.#hit = undefined;
    if (described.role === "treeitem" && this.#separator === LINE)
      this.#prefix = indentFor(treeLevelOf(element)) + this.#prefix.trimStart();
    const body = markBody(this.dom, described, element === this.#options.subject ? this.#room() : undefined);
    const address = this.#options.links ? addressPart(described) : "";
    const focus = element === this.#options.knownFocus ? "" : focusParts(this.dom, element, this.#focused);
    if (!this.#mark(element, body + address + focus)) return false;
    this.#options.recorder?.control(described, body);
    return this.#matchesInValue(described);
  }

  /** A mark shows only the opening of a long value, so the lines that a query has found in it follow. */
  #matchesInValue({ element, role }: Described): boolean {
    const pattern = this.#options.matches?.pattern;
    const shown = pattern && shownValue(this.dom, element, role);
    if (!shown || !("value" in shown) || shown.value.length <= MAX_VALUE || !pattern.test(shown.value)) return true;
    this.#separate(LINE);
    const fits = this.words(element, clip(excerptsOf(shown.value, pattern), Math.max(MAX_VALUE, this.#room())));
    this.#separate(LINE);
    return fits;
  }

  image(element: Element, name: string): boolean {
    if (this.#options.interactiveOnly) return true;
    return this.words(element, `(image: ${clip(name, 150)})`);
  }

  gauge(element: Element, reading: string): boolean {
    return this.#options.interactiveOnly || this.words(element, `(${clip(reading, 150)})`);
  }

  /** Text that stands for an element. */
  protected words(element: Element, text: string): boolean {
    if (!text) return true;
    if (!this.#markHit()) return false;
    if (text.length > this.#room() && this.#size > 0) return this.#stop(element, 0);
    this.#appendText(text);
    this.#options.recorder?.words?.(element, text);
    this.#line += countLineBreaks(text);
    return true;
  }

  frame(element: Element): boolean {
    if (!hasVisibleArea(element)) return true;
    this.#separate(LINE);
    if (!this.#mark(element, markBody(this.dom, describe(this.dom, element, "iframe")))) return false;
    this.#options.recorder?.words?.(element, "");
    if (this.frames.length === 0) this.#size += Math.floor(Math.max(0, this.#room()) * FRAMES_SHARE);
    this.slot(element);
    return true;
  }

  protected slot(frame: Element): void {
    this.#appendOwn(FRAME_SLOT, 1);
    this.frames.push(this.dom.frames.idOf(frame));
    this.#separate(LINE);
  }

  scroller(element: Element): boolean {
    const partial = this.dom.virtualLists.check(element);
    if (!this.#mark(element, partial ? "scrollable; only part is rendered" : "scrollable")) return false;
    this.#options.recorder?.words?.(element, "");
    if (partial) this.limitations.add(PARTLY_RENDERED);
    return true;
  }

  #mark(element: Element, body: string): boolean {
    const frame = "[@e ]".length + this.#options.refDigits;
    if (frame + body.length > this.#room() && this.#size > 0) return this.#stop(element, 0);
    const fitting = clip(body, Math.max(20, this.#room() - frame));
    this.#appendOwn(`[@e${this.dom.refs.refOf(element)} ${fitting}]`, frame + fitting.length);
    return true;
  }

  #room(): number {
    return (
      this.#options.maxChars -
      this.#size -
      this.#prefix.length -
      this.#emptyCells -
      this.#spacing.length -
      this.#blankLines -
      1
    );
  }

  #stop(node: Node, offset: number): false {
    this.stoppedAt = { node, offset };
    return false;
  }

  #separate(strength: number): void {
    if (strength > this.#separator) this.#separator = strength;
    // Spacing at the end of a cell or a block shows nothing.
    if (strength >= CELL) this.#spacing = "";
  }

  #takeLead(): string {
    const atStart = this.#size === 0;
    const spacing = atStart || this.#separator >= CELL ? this.#spacing.replace(/^\s*\n/, "") : this.#spacing;
    const separator = atStart || (spacing && this.#separator === SPACE) ? "" : SEPARATORS[this.#separator];
    const blankLines = atStart ? "" : "\n".repeat(this.#blankLines);
    const lead = separator + blankLines + this.#prefix + "|".repeat(this.#emptyCells) + spacing;
    const breaks = countLineBreaks(lead);
    this.#line += breaks;
    if (atStart || breaks > 0) this.#options.recorder?.newLine?.(this.#line);
    this.#spacing = "";
    this.#blankLines = 0;
    this.#separator = NONE;
    this.#prefix = "";
    this.#emptyCells = 0;
    return lead;
  }

  #appendText(text: string, struck = false): void {
    if (!struck || this.#separator > SPACE || this.#spacing.includes("\n")) this.#endStrike();
    const opens = struck && !this.#striking;
    const piece = this.#takeLead() + (opens ? STRIKE : "") + text;
    this.#striking = struck;
    this.#lastText = undefined;
    this.#run += piece;
    this.#size += piece.length + (opens ? STRIKE.length : 0);
  }

  #endStrike(): void {
    if (this.#striking) this.#run += STRIKE;
    this.#striking = false;
  }

  #appendOwn(text: string, size: number): void {
    this.#endStrike();
    this.#lastText = undefined;
    const lead = this.#takeLead();
    this.#written += (this.#run && escapePageText(this.#run)) + lead + text;
    this.#run = "";
    this.#size += lead.length + size;
  }
}

/** The outermost items have level 1. */
function indentFor(level: number): string {
  return level > 1 ? "  ".repeat(Math.min(level, MAX_LEVEL) - 1) : "";
}

function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Keeps words whole: half of a secret would get past the scrubber. */
function cutAtGap(text: string, max: number): string {
  const gap = Math.max(text.lastIndexOf(" ", max), text.lastIndexOf("\n", max));
  return gap > 0 && gap > max - 100 ? text.slice(0, gap) : cut(text, max);
}
