import QuickLRU from "quick-lru";
import { squeeze } from "../../primitives/text.ts";
import { closest, isElement, isText, parentOf, traverse } from "./flat-tree.ts";
import type { Mutations } from "./mutations.ts";
import { isInProgress } from "./ticking.ts";

/** What changes this soon after input or scrolling did not change by itself. */
const CAUSED_WITHIN_MS = 300;
const MAX_LISTED = 200;
/** An element is volatile once it has changed by itself this often. */
const VOLATILE_AFTER = 2;
/** An element with more nodes than this is a part of the page, and not a clock or a ticker. */
const MAX_NODES = 80;
const MAX_STEADY = 200;
const SHOWING_ATTRIBUTES = new Set<string | null>(["class", "style", "hidden", "aria-hidden"]);

/** How an element has changed by itself. */
interface History {
  changes: number;
  /** When it made the change before the latest one. */
  earlierAt: number;
  latestAt: number;
  /** Its texts after the latest write. Undefined if it is too large to follow. */
  texts: string[] | undefined;
  /** The texts that a change has left as they were. */
  steady: Set<string>;
}

/** Learns which elements change by themselves, as a clock, a ticker or a carousel does. */
export class Volatility {
  readonly #histories = new WeakMap<Element, History>();
  /** For a parent, how often several of its children have been shown or hidden in one go, and the tag of those. */
  readonly #turns = new WeakMap<Element, { count: number; tag: string }>();
  readonly #listed = new QuickLRU<Element, true>({ maxSize: MAX_LISTED });
  #anyVolatile = false;
  #lastInputAt = Number.NEGATIVE_INFINITY;

  constructor(mutations: Mutations) {
    mutations.subscribe((records) => {
      if (performance.now() - this.#lastInputAt < CAUSED_WITHIN_MS || document.readyState === "loading") return;
      this.#countRewrites(records);
      this.#countTurns(records);
    });
  }

  /** Notes that the agent or the person has just done something, so that the page's response is not counted. */
  noteInput(): void {
    this.#lastInputAt = performance.now();
  }

  /** Whether a node is, or lies in, a volatile element. Given its `text`, an element that has left that alone does not count. */
  isVolatile(node: Node, text = ""): boolean {
    const matches = (each: Element): boolean => {
      const history = this.#histories.get(each);
      return (history && history.changes >= VOLATILE_AFTER && !history.steady.has(text)) || this.isSlide(each);
    };
    return this.#anyVolatile && closest(node, matches) !== null;
  }

  /**
   * Whether this element keeps rewriting this text, which was shown at `shownAt`. A box that is drawn anew for the sake of
   * its clock does not keep changing the name beside the clock. A page that has filled an element twice while it loaded
   * does not keep changing it either, so words take more changes to be believed than numbers do.
   */
  keepsRewriting(element: Element, text: string, shownAt: number, isNumber: boolean): boolean {
    const history = this.#histories.get(element);
    if (!history?.texts || history.steady.has(text)) return false;
    const needed = VOLATILE_AFTER + (isNumber ? 0 : 1) + (history.earlierAt >= shownAt ? 0 : 2);
    return history.changes >= needed;
  }

  /** Whether an element is one of several that take turns at being shown, and they have done so this often. */
  isSlide(element: Element, times: number = VOLATILE_AFTER): boolean {
    const turns = element.parentElement && this.#turns.get(element.parentElement);
    return Boolean(turns && turns.count >= times && turns.tag === kindOf(element));
  }

  /** The volatile elements that have changed most recently. */
  list(): Element[] {
    return [...this.#listed.keys()].filter((element) => element.isConnected);
  }

  #list(element: Element): void {
    this.#anyVolatile = true;
    this.#listed.set(element, true);
  }

  #countRewrites(records: MutationRecord[]): void {
    for (const [element, own] of Map.groupBy(records, rewrittenElement)) {
      if (!element) continue;
      const texts = textsOf(element);
      const known = this.#histories.get(element);
      const before = known ? known.texts : removedTexts(own);
      const history = known ?? { changes: 0, earlierAt: 0, latestAt: 0, texts, steady: new Set<string>() };
      history.texts = texts;
      this.#histories.set(element, history);
      if (texts && before?.join("\n") === texts.join("\n") && own.every(({ type }) => type !== "attributes")) continue;
      for (const text of texts ?? [])
        if (before?.includes(text) && history.steady.size < MAX_STEADY) history.steady.add(text);
      // To be emptied or to say "Loading…" is the first half of a change.
      if (own[0]?.type !== "attributes" && texts?.every(isInProgress)) continue;
      [history.earlierAt, history.latestAt] = [history.latestAt, performance.now()];
      if (++history.changes >= VOLATILE_AFTER) this.#list(element);
    }
  }

  #countTurns(records: MutationRecord[]): void {
    const restyled = new Set<Element>();
    for (const { attributeName, target } of records)
      if (SHOWING_ATTRIBUTES.has(attributeName) && isElement(target)) restyled.add(target);
    if (restyled.size < 2) return;
    for (const [parent, [first, ...others]] of Map.groupBy(restyled, ({ parentElement }) => parentElement)) {
      if (!parent || !first || !others.some((other) => kindOf(other) === kindOf(first))) continue;
      const count = (this.#turns.get(parent)?.count ?? 0) + 1;
      this.#turns.set(parent, { count, tag: kindOf(first) });
      if (count >= VOLATILE_AFTER) this.#list(parent === document.body ? first : parent);
    }
  }
}

function kindOf(element: Element): string {
  return `${element.localName} ${element.getAttribute("role")}`;
}

function rewrittenElement({ type, target, attributeName }: MutationRecord): Element | null {
  if (type === "characterData") return parentOf(target);
  if (type === "attributes" && attributeName !== "value" && !attributeName?.startsWith("aria-value")) return null;
  // Were the body volatile, waiving it would waive the whole page.
  const whole = target === document.body || target === document.documentElement;
  return whole ? null : target instanceof ShadowRoot ? target.host : isElement(target) ? target : null;
}

function textsOf(root: Node): string[] | undefined {
  const texts: string[] = [];
  let nodes = 0;
  const visit = (node: Node): "enter" | "stop" => {
    if (isText(node) && /\S/.test(node.data)) texts.push(squeeze(node.data));
    return ++nodes > MAX_NODES ? "stop" : "enter";
  };
  visit(root);
  return !isElement(root) || traverse(root, visit) ? texts : undefined;
}

/** What an element said before its first write, as far as the records tell. */
function removedTexts(records: MutationRecord[]): string[] {
  return records.flatMap(({ removedNodes }) => [...removedNodes].flatMap((node) => textsOf(node) ?? []));
}
