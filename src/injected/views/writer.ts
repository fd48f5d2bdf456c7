import { clip, cut } from "../../primitives/text.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { hasVisibleArea } from "../dom/frame-owners.ts";
import { type Described, describe } from "../dom/names.ts";
import { PARTLY_RENDERED } from "../dom/virtual-lists.ts";
import type { Structure } from "./classify.ts";
import { escapePageText, markBody } from "./marks.ts";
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
  hidden?(element: Element): void;
}

export interface WriterOptions {
  maxChars: number;
  refDigits: number;
  interactiveOnly?: boolean | undefined;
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
  #prefix = "";
  #emptyCells = 0;
  /** How many rows and list items are open. Inside one, blocks stay on its line. */
  #records = 0;
  #inHeading = false;
  #lastText: Text | undefined;
  /** Whether the run ends in struck text, whose closing sign is still to be written. */
  #striking = false;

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
    else if (structure === "block" || structure === "break")
      this.#separate(this.#records > 0 || this.#inHeading ? SPACE : LINE);
    else this.#openLine(structure);
  }

  leave(structure: Structure): void {
    if (structure === "cell") {
      // An empty cell keeps its place, so that columns can be counted.
      if (this.#separator >= CELL && !this.#options.interactiveOnly) this.#emptyCells++;
    } else if (structure === "gap" || structure === "block" || structure === "break") this.enter(structure);
    else {
      if (structure === "row" || structure === "item") this.#records--;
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
    if (structure !== "row") this.#prefix = structure === "item" ? "- " : `${"#".repeat(Number(structure.slice(1)))} `;
  }

  text(node: Text, preformatted: boolean, struck = false): boolean {
    if (this.#options.interactiveOnly && !this.#inHeading) return true;
    const spaced = preformatted ? node.data.replace(/\r/g, "") : node.data.replace(/\s+/g, " ");
    const { resume } = this.#options;
    const offset = resume?.node === node ? resume.offset : 0;
    const text = spaced.trim().slice(offset);
    if (/^\s/.test(spaced)) this.#separate(preformatted && /^[ \t]*\n/.test(spaced) ? LINE : SPACE);
    if (!text) return true;
    const joint = this.#separator === NONE && this.#lastText ? jointBetween(this.#lastText, node) : "";
    const room = this.#room() - (struck ? 2 * STRIKE.length : 0);
    if (text.length > room) {
      // Short text moves to the next view whole; long text is split, or it might never fit.
      const part = text.length > 200 || this.#size === 0 ? cutAtGap(text, Math.max(0, room)) : "";
      if (part) this.#appendText(joint + part, struck);
      return this.#stop(node, offset + part.length);
    }
    this.#appendText(joint + text, struck);
    this.#lastText = node;
    this.#options.recorder?.text?.(node);
    if (/\s$/.test(spaced)) this.#separate(preformatted && /\n[ \t]*$/.test(spaced) ? LINE : SPACE);
    return true;
  }

  control(described: Described): boolean {
    const body = markBody(this.dom, described, described.element === this.#options.subject);
    if (!this.#mark(described.element, body)) return false;
    this.#options.recorder?.control(described, body);
    return true;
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
    if (text.length > this.#room() && this.#size > 0) return this.#stop(element, 0);
    this.#appendText(text);
    return true;
  }

  frame(element: Element): boolean {
    if (!hasVisibleArea(element)) return true;
    this.#separate(LINE);
    if (!this.#mark(element, markBody(this.dom, describe(this.dom, element, "iframe")))) return false;
    if (this.frames.length === 0) this.#size += Math.floor(Math.max(0, this.#room()) * FRAMES_SHARE);
    this.slot(element);
    return true;
  }

  protected slot(frame: Element): void {
    this.#appendOwn(FRAME_SLOT, 0);
    this.frames.push(this.dom.frames.idOf(frame));
    this.#separate(LINE);
  }

  scroller(element: Element): boolean {
    const partial = this.dom.virtualLists.check(element);
    if (!this.#mark(element, partial ? "scrollable; only part is rendered" : "scrollable")) return false;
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
    return this.#options.maxChars - this.#size - this.#prefix.length - this.#emptyCells - 1;
  }

  #stop(node: Node, offset: number): false {
    this.stoppedAt = { node, offset };
    return false;
  }

  #separate(strength: number): void {
    if (strength > this.#separator) this.#separator = strength;
  }

  #takeLead(): string {
    const separator = this.#size === 0 ? "" : SEPARATORS[this.#separator];
    const lead = separator + this.#prefix + "|".repeat(this.#emptyCells);
    this.#separator = NONE;
    this.#prefix = "";
    this.#emptyCells = 0;
    return lead;
  }

  #appendText(text: string, struck = false): void {
    if (!struck || this.#separator > SPACE) this.#endStrike();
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

/** Keeps words whole: half of a secret would get past the scrubber. */
function cutAtGap(text: string, max: number): string {
  const gap = Math.max(text.lastIndexOf(" ", max), text.lastIndexOf("\n", max));
  return gap > 0 && gap > max - 100 ? text.slice(0, gap) : cut(text, max);
}
