import { squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import {
  allRoots,
  closest,
  contains,
  focusedElement,
  hasMoreElementsThan,
  isElement,
  isText,
  parentOf,
} from "../dom/flat-tree.ts";
import { CONTROL_SELECTOR, isControl } from "../dom/roles.ts";
import { currentValue, fieldState } from "../dom/states.ts";
import { eachText, isNeverRendered, isSeeable, seenText } from "../dom/visibility.ts";
import { markBody } from "../views/marks.ts";
import { viewportAnchor } from "../views/viewport.ts";
import { type Span, type Visitor, walk } from "../views/walker.ts";
import type { Waiver } from "./waiver.ts";

/** A sync records this many elements from the viewport on, so that its cost does not grow with the page. */
const RECORDED_ELEMENTS = 1_500;
/** Looking for shadow roots costs far less for each element than recording it does. */
const SEARCHED_ELEMENTS = 20_000;
const MAX_LOGGED = 2_000;
/** The browser gives a page's rendered text quickly, but on a larger page than this it too would slow each sync. */
const MAX_ELEMENTS_FOR_TEXT = 15_000;
/** These say something that is not in the page's text. */
const MEANINGFUL_ATTRIBUTE =
  /^(?:aria-.*|role|disabled|inert|readonly|required|checked|selected|value|type|alt|title|placeholder|for|open)$/;
const WITHOUT_TEXT = "input,select,textarea,img,svg,iframe,[aria-label]";

/** A text, control, image or frame, as the whole-page check compares it. */
export interface Item {
  /** Stays in the page when its text is replaced, so that the item can be placed in a region afterwards. */
  owner: Element;
  text: string;
  /** Compared but never printed, as it may be sensitive. */
  value?: string | undefined;
}

/** Whether a change in this element matters to the check. */
export type Relevance = (element: Element) => boolean;

/**
 * The page at a sync: the roles, names, values, states and visible text of its first elements from the viewport on,
 * which on most pages is all of them. Of the rest it knows only the fields' values, and what has been written since.
 */
export class PageSnapshot {
  readonly focus = focusedElement();
  readonly #dom: Dom;
  readonly #span: Span;
  readonly #items: Item[];
  readonly #recorded = new Set<Element>();
  /** The ancestors of the span's two ends, which are recorded only in part. It is empty if the whole page is recorded. */
  readonly #partlyRecorded = new Set<Element>();
  readonly #roots = new Set<Document | ShadowRoot>();
  readonly #fieldStates = new Map<Element, string>();
  /** Each node that has been added, removed or written to since, and its parent at the time. */
  readonly #written = new Map<Node, Element>();
  readonly #formerParents = new WeakMap<Node, Element>();
  /** The written nodes that the page's text says nothing about. */
  readonly #beyondText = new WeakSet<Node>();
  readonly #takenAt = performance.now();
  #text: string | undefined;
  #overflowed = false;
  #wasWritten = false;

  constructor(dom: Dom, wholePage: boolean) {
    this.#dom = dom;
    const budget = wholePage ? Infinity : RECORDED_ELEMENTS;
    const span: Span = { start: !wholePage && hasMoreElementsThan(budget) ? viewportAnchor() : undefined };
    this.#span = span;
    this.#items = readItems(dom, span, (element) => {
      if (this.#recorded.size < budget) this.#recorded.add(element);
      else span.end = element;
      return span.end !== undefined;
    });
    for (const edge of [span.start, span.end])
      for (let each = edge && parentOf(edge); each; each = parentOf(each)) this.#partlyRecorded.add(each);
    if (!this.isWhole) this.#watchTheRest();
  }

  get isWhole(): boolean {
    return this.#partlyRecorded.size === 0;
  }

  log(records: MutationRecord[]): void {
    this.#wasWritten = true;
    for (const { type, target, attributeName, addedNodes, removedNodes } of records) {
      const parent = target instanceof ShadowRoot ? target.host : isElement(target) ? target : parentOf(target);
      if (!parent) continue;
      for (const node of removedNodes) this.#formerParents.set(node, parent);
      if (this.isWhole || this.#overflowed || this.#covers(parent)) continue;
      if (type === "childList") for (const node of [...addedNodes, ...removedNodes]) this.#logMove(node, parent);
      else this.#written.set(target, parentOf(target) ?? parent);
      if (MEANINGFUL_ATTRIBUTE.test(attributeName ?? "")) this.#beyondText.add(target);
      this.#overflowed = this.#written.size > MAX_LOGGED;
    }
  }

  /** How the recorded part differs from what it was, as lines that start with `-`, `+` or `~`. */
  differences(matters: Relevance, waiver: Waiver | undefined): string[] {
    const { start, end } = this.#span;
    if (start?.isConnected === false || end?.isConnected === false) return [];
    const relevant = (items: Item[]): Item[] => items.filter(({ owner }) => matters(this.#nearestInPage(owner)));
    const sides: [Item[], Item[]] = [relevant(this.#items), relevant(readItems(this.#dom, this.#span))];
    const elapsedMs = performance.now() - this.#takenAt;
    return compare(...(waiver?.apply(sides, elapsedMs, (owner) => this.#nearestInPage(owner)) ?? sides));
  }

  /** What may have changed outside the recorded part. `allMatters` says that any change of its text counts. */
  unrecordedChanges(matters: Relevance, allMatters: boolean): string[] {
    if (this.isWhole) return [];
    const { start, end } = this.#span;
    if (this.#overflowed || start?.isConnected === false || end?.isConnected === false)
      return ["~ more of the page than could be followed"];
    const text = this.#text === undefined ? undefined : renderedText();
    const hasSameText = text !== undefined && text === this.#text;
    const lines: string[] = [];
    for (const [node, formerParent] of this.#written) {
      const parent = this.#nearestInPage(formerParent);
      const element = isElement(node) && node.isConnected ? node : parent;
      if (!parent.isConnected || this.#covers(parent) || !matters(element)) continue;
      if (isElement(node) && !hasContent(node)) continue;
      if (!isSeeable(closest(parent, isControl) ?? parent)) continue;
      if (hasSameText && this.#isJudgedByText(node)) continue;
      const sensitive = closest(element, (each) => this.#dom.sensitive.has(each));
      lines.push(`~ ${(!sensitive && seenText(element, 100)) || element.localName}`);
    }
    for (const [field, state] of this.#fieldStates)
      if (field.isConnected && fieldState(field) !== state && matters(field)) lines.push("~ a field's value");
    for (const root of allRoots())
      if (root instanceof ShadowRoot && !this.#roots.has(root) && !this.#covers(root.host) && matters(root.host))
        lines.push("+ a shadow root that the sync did not see");
    // A style sheet can show or hide text without a write.
    const isUnexplained =
      lines.length === 0 && (allMatters || (!this.#wasWritten && matters(document.documentElement)));
    return text !== undefined && !hasSameText && isUnexplained ? compareLines(this.#text ?? "", text) : lines;
  }

  /** Whether an element was on the page when the snapshot was taken. */
  includes(element: Element): boolean {
    if (this.#items.some(({ owner }) => contains(element, owner) || (isControl(owner) && contains(owner, element))))
      return true;
    return !this.isWhole && !this.#covers(element) && !closest(element, (each) => this.#written.has(each));
  }

  /** A field's value changes without a mutation record, and so does anything in a shadow root that is not watched. */
  #watchTheRest(): void {
    const { mutations } = this.#dom;
    if (!hasMoreElementsThan(MAX_ELEMENTS_FOR_TEXT)) this.#text = renderedText();
    for (const root of allRoots({ maxElements: SEARCHED_ELEMENTS })) {
      this.#roots.add(root);
      mutations.watch(root);
      const tags = ["input", "select", "textarea"];
      const fields = root === document ? mutations.selectAll(tags) : root.querySelectorAll(tags.join());
      for (const field of fields) if (!field.matches("[type=hidden]")) this.#fieldStates.set(field, fieldState(field));
    }
  }

  #isJudgedByText(node: Node): boolean {
    if (this.#beyondText.has(node) || (node.isConnected && node.getRootNode() !== document)) return false;
    if (!isElement(node)) return node.isConnected || this.#written.get(node)?.getRootNode() === document;
    const isInPageText = this.#written.get(node)?.getRootNode() === document && !node.shadowRoot;
    const mayBeTransparent = node.isConnected && !isSeeable(node) && node.checkVisibility();
    return isInPageText && !mayBeTransparent && !node.matches(WITHOUT_TEXT) && !node.querySelector(WITHOUT_TEXT);
  }

  #logMove(node: Node, parent: Element): void {
    const counts = isElement(node) || (isText(node) && /\S/.test(node.data));
    // A node that has moved counts in its old place too, which is the first one logged.
    if (counts && !this.#written.has(node)) this.#written.set(node, parent);
  }

  /** Whether everything in this element lies in the recorded part. */
  #covers(element: Element): boolean {
    const nearest = closest(element, (each) => this.#recorded.has(each));
    return nearest !== null && !this.#partlyRecorded.has(nearest);
  }

  /** The element itself, or if it has been removed, the nearest one still in the page that held it. */
  #nearestInPage(element: Element): Element {
    const passed = new Set<Element>();
    let nearest = element;
    while (!nearest.isConnected && !passed.has(nearest)) {
      passed.add(nearest);
      const outermost = closest(nearest, (each) => !parentOf(each));
      nearest = (outermost && this.#formerParents.get(outermost)) ?? nearest;
    }
    return nearest;
  }
}

/** Walks the span, and stops at the first element for which `stopsAt` is true. */
function readItems(dom: Dom, span: Span, stopsAt: (element: Element) => boolean = () => false): Item[] {
  const items: Item[] = [];
  const add = (owner: Element | null, text: string, value?: string): boolean => {
    if (owner && text) items.push({ owner, text, value });
    return true;
  };
  const visitor: Visitor = {
    text: (node) => add(parentOf(node), squeeze(node.data)),
    control: (described) => add(described.element, markBody(dom, described), currentValue(described.element)),
    image: (element, name) => add(element, name),
    frame: (element) => add(element, "iframe"),
    skips: stopsAt,
    stopsAfterSkip: () => true,
  };
  if (document.documentElement) walk(dom, document.documentElement, visitor, span);
  return items;
}

/** Whether an element holds anything that would be an item. A script or an empty box does not. */
function hasContent(element: Element): boolean {
  if (isNeverRendered(element)) return false;
  const selector = `${CONTROL_SELECTOR},[alt],[aria-label]`;
  if (element.shadowRoot || element.matches(selector) || element.querySelector(selector)) return true;
  return !eachText(element, ({ data }) => !/\S/.test(data));
}

function renderedText(): string {
  return document.body?.innerText ?? "";
}

/** The lines may be those of an editor that holds a secret, so only their number is told. */
function compareLines(before: string, after: string): string[] {
  const [was, is] = [new Set(before.split("\n")), new Set(after.split("\n"))];
  const count = Math.max(
    1,
    [...was].filter((line) => !is.has(line)).length,
    [...is].filter((line) => !was.has(line)).length,
  );
  return [`~ ${count === 1 ? "a line" : `${count} lines`} of text, far from the viewport`];
}

function compare(before: Item[], after: Item[]): string[] {
  const key = ({ text, value }: Item): string => `${text}\n${value ?? ""}`;
  const [was, is] = [before.map(key), after.map(key)];
  if (was.length === is.length && was.every((each, index) => each === is[index])) return [];
  const [wasSet, isSet] = [new Set(was), new Set(is)];
  const lines = [
    ...before.filter((item) => !isSet.has(key(item))).map(({ text }) => `- ${text}`),
    ...after.filter((item) => !wasSet.has(key(item))).map(({ text }) => `+ ${text}`),
  ];
  return lines.length > 0 ? lines : ["~ the order or number of items"];
}
