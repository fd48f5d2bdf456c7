import QuickLRU from "quick-lru";
import { clip, squeeze } from "../../primitives/text.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { NOTES } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, parentOf } from "../dom/flat-tree.ts";
import { describe } from "../dom/names.ts";
import { isControl } from "../dom/roles.ts";
import { fieldState } from "../dom/states.ts";
import { withoutClocks } from "../dom/ticking.ts";
import { eachText, isSeeable } from "../dom/visibility.ts";
import type { ShownState } from "../shown/shown.ts";
import { escapePageText, markBody } from "./marks.ts";
import type { ViewRecorder } from "./reader.ts";
import { walk } from "./walker.ts";
import { type PrintRecorder, ViewWriter } from "./writer.ts";

const MAX_TRACKED = 500;
const MAX_PENDING = 2_000;
const MAX_REMOVED_CHARS = 120;

/** Works out what has changed since the agent was last told, from mutation records rather than a second walk. */
export class ChangeTracker {
  readonly #dom: Dom;
  readonly #shown: ShownState;

  // Styles and values change without a record, so the latest of these elements are looked at directly.
  readonly #hidden = new QuickLRU<Element, true>({ maxSize: MAX_TRACKED });
  readonly #revealed = new QuickLRU<Element, true>({ maxSize: MAX_TRACKED });
  readonly #fields = new QuickLRU<Element, true>({ maxSize: MAX_TRACKED });
  readonly #fieldStates = new WeakMap<Element, string>();

  // What the records have said since the agent was last told.
  readonly #added = new Set<Node>();
  readonly #removed = new Set<Node>();
  readonly #touched = new Set<Element>();
  #overflowed = false;

  constructor(dom: Dom, shown: ShownState) {
    this.#dom = dom;
    this.#shown = shown;
    dom.mutations.subscribe((records) => this.#note(records));
  }

  /**
   * Starts a read that the agent has asked for. What its recorder hears of counts as shown, and is watched for changes.
   * `onDiffers` gets the nodes whose facts are not those that were shown before.
   */
  startRead(onDiffers?: (element: Element) => void): ViewRecorder {
    const shown = this.#shown;
    shown.startRead();
    return {
      control: (described, body) => {
        if (shown.meansSomethingElse(described.element)) onDiffers?.(described.element);
        shown.recordControl(described);
        this.#recordMark(described.element, body);
      },
      subject: (described) => shown.recordControlIfNew(described),
      text: (node) => shown.recordText(node),
      words: (element, text) => shown.recordImage(element, text),
      covered: (root, start, end) => shown.recordCovered(root, start, end),
      hidden: (element) => {
        shown.recordHidden(element);
        this.#hidden.set(element, true);
      },
    };
  }

  /** Forgets the changes so far, because a view has just told the agent how the page is. */
  reset(): void {
    this.#dom.mutations.flush();
    this.#added.clear();
    this.#removed.clear();
    this.#touched.clear();
    this.#overflowed = false;
  }

  /** Lines that start with `+` (new), `~` (changed) or `-` (gone). */
  take(maxChars: number): string {
    this.#shown.update();
    const gone = [...this.#removed].filter((node) => !node.isConnected);
    const fresh = [...this.#added].filter((node) => node.isConnected);
    for (const element of oldestFirst(this.#hidden)) {
      if (element.isConnected && !isSeeable(element)) continue;
      this.#hidden.delete(element);
      if (!element.isConnected) continue;
      fresh.push(element);
      this.#revealed.set(element, true);
    }
    for (const element of new Set([...oldestFirst(this.#revealed), ...this.#touched])) {
      if (!element.isConnected || this.#hidden.has(element) || isSeeable(element)) continue;
      this.#revealed.delete(element);
      if (!this.#hasMark(element) || !element.matches("input")) gone.push(element);
      this.#hidden.set(element, true);
    }
    const lines = [...this.#additions(fresh, maxChars), ...this.#alterations(), ...this.#removals(gone)];
    const more = this.#overflowed;
    this.reset();
    return bounded(lines, maxChars, more);
  }

  #note(records: MutationRecord[]): void {
    for (const { type, target, addedNodes, removedNodes } of records) {
      if (this.#added.size + this.#removed.size + this.#touched.size > MAX_PENDING) {
        this.#overflowed = true;
        return;
      }
      if (type === "characterData") this.#added.add(target);
      else if (target instanceof Element) this.#touched.add(target);
      if (type === "attributes" && target instanceof HTMLDetailsElement) this.#noteToggled(target);
      for (const node of addedNodes) this.#added.add(node);
      for (const node of removedNodes) if (!this.#added.delete(node)) this.#removed.add(node);
    }
  }

  /** Opening a `details` changes the state of its summary and shows its own text, and neither has a record. */
  #noteToggled(details: HTMLDetailsElement): void {
    for (const child of details.childNodes) {
      if (child instanceof Element && child.localName === "summary") this.#touched.add(child);
      else if (child instanceof Text && details.open) this.#added.add(child);
    }
  }

  #recordMark(element: Element, body: string): void {
    this.#shown.recordMark(element, body);
    if (element.matches("input,select,textarea")) this.#fields.set(element, true);
  }

  #hasMark(element: Element): boolean {
    return this.#shown.markOf(element) !== undefined;
  }

  *#additions(nodes: Node[], maxChars: number): Generator<string> {
    const units = new Set(nodes.filter((node) => this.#isNews(node)).map((node) => this.#unitOf(node)));
    const outermost = [...units].filter((unit) => !closest(parentOf(unit), (element) => units.has(element)));
    const isVolatile = (unit: Node): boolean => this.#dom.volatility.isVolatile(unit);
    let room = maxChars;
    for (const unit of [...outermost.filter((unit) => !isVolatile(unit)), ...outermost.filter(isVolatile)]) {
      if (unit instanceof Element && this.#hasMark(unit) && !nodes.includes(unit)) {
        this.#touched.add(unit);
        continue;
      }
      const holder = unit instanceof Element && !isControl(unit) ? unit : parentOf(unit);
      if (!holder || !isSeeable(holder)) {
        if (unit instanceof Element) this.#hidden.set(unit, true);
        continue;
      }
      const { text, whole } = this.#render(unit, room);
      const sign = unit instanceof Element && !nodes.includes(unit) ? "~" : "+";
      for (const line of text.split("\n")) if (line) yield `${sign} ${line}`;
      room -= text.length;
      this.#overflowed ||= !whole;
      if (!whole) return;
    }
  }

  /** Blank text and a clock that has ticked are not worth the agent's tokens. */
  #isNews(node: Node): boolean {
    if (!(node instanceof Text)) return node instanceof Element;
    const bare = withoutClocks(node.data);
    const ticked = bare !== node.data && this.#dom.volatility.isVolatile(node);
    return /\S/.test(bare) && !this.#shown.knowsText(node) && !ticked;
  }

  /** What to print for a node: changed text comes with its control, or with its line if that is short. */
  #unitOf(node: Node): Node {
    const control = closest(parentOf(node), (element) => this.#hasMark(element) && element.childElementCount < 5);
    if (control && (node instanceof Text || control.matches("[contenteditable],select"))) return control;
    if (!(node instanceof Text)) return node;
    const line =
      node.parentElement?.closest("tr,li") ?? closest(node, (each) => getComputedStyle(each).display !== "inline");
    return line && line.childElementCount < 12 && line.textContent.length < 200 ? line : node;
  }

  #render(unit: Node, maxChars: number): { text: string; whole: boolean } {
    const recorder: PrintRecorder = {
      control: (described, body) => {
        this.#shown.recordControl(described);
        this.#recordMark(described.element, body);
      },
      text: (node) => this.#shown.recordText(node),
      hidden: (element) => this.#hidden.set(element, true),
    };
    const writer = new ViewWriter(this.#dom, { maxChars, refDigits: 4, recorder });
    const whole = maxChars > 40 && walk(this.#dom, unit, writer);
    return { text: String(writer).replaceAll(FRAME_SLOT, ""), whole };
  }

  *#alterations(): Generator<string> {
    const dom = this.#dom;
    const controls = [...this.#touched].map((element) => closest(element, (each) => this.#hasMark(each)));
    for (const element of new Set([...controls, ...this.#editedFields()])) {
      if (!element?.isConnected || (this.#hidden.has(element) && !element.matches("input"))) continue;
      const described = describe(dom, element);
      const before = this.#shown.markOf(element);
      // A clickable container is listed without a name, and its text is printed by itself.
      const listed = before === "clickable" ? { ...described, name: "" } : described;
      const body = markBody(dom, listed);
      if (body === before) continue;
      this.#shown.recordControl(listed);
      this.#shown.recordMark(element, body);
      yield `~ [@e${dom.refs.refOf(element)} ${body}]`;
    }
  }

  *#editedFields(): Generator<Element> {
    for (const field of oldestFirst(this.#fields)) {
      if (!field.isConnected) this.#fields.delete(field);
      const state = fieldState(field);
      if (this.#fieldStates.get(field) !== state) yield field;
      this.#fieldStates.set(field, state);
    }
  }

  /** Only what the agent has been shown can be said to have gone. */
  *#removals(nodes: Node[]): Generator<string> {
    for (const node of nodes.slice(0, 50)) {
      // Text that gave way to other text has been printed as a change.
      if (!(node instanceof Element)) continue;
      let text = "";
      const gather = (piece: Text): boolean => {
        const control = piece.parentElement && closest(piece, (element) => this.#hasMark(element));
        if (this.#shown.recordGone(piece) || (control && !control.matches("textarea,select"))) text += ` ${piece.data}`;
        return text.length < MAX_REMOVED_CHARS * 2;
      };
      const mark = this.#shown.markOf(node);
      if (mark !== undefined) this.#shown.recordGone(node);
      if (mark !== undefined) yield `- [@e${this.#dom.refs.refOf(node)} ${mark.split(";")[0]}]`;
      else eachText(node, gather);
      if (/\S/.test(text)) yield `- ${escapePageText(clip(squeeze(text), MAX_REMOVED_CHARS))}`;
    }
  }
}

function oldestFirst(elements: QuickLRU<Element, true>): Element[] {
  return Array.from(elements.entriesAscending(), ([element]) => element);
}

function bounded(lines: string[], maxChars: number, more: boolean): string {
  let size = 0;
  const kept = lines.filter((line) => {
    size += line.length + 1;
    return size <= maxChars * 1.25;
  });
  if (more || kept.length < lines.length) kept.push(NOTES.more);
  return kept.join("\n");
}
