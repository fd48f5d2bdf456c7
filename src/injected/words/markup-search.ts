import type { Dom } from "../dom/dom.ts";
import { allRoots, contains, isElement, isText, parentOf } from "../dom/flat-tree.ts";
import { isNeverRendered } from "../dom/visibility.ts";
import { asWholeNumber, searchTerms } from "./text-match.ts";

const NAMING_ATTRIBUTES = ["aria-label", "title", "alt", "placeholder", "aria-placeholder", "label"];
/** A word that occurs no more often than this is rare enough to search by. */
const RARE = 20;
/** An element with more elements than this in it is entered without a look at its text. */
const LARGE = 1_000;
/** Only this many children of an element are asked for their size, as the rest are the items of a list. */
const FEW_CHILDREN = 30;

type Root = Element | ShadowRoot;

/**
 * Finds where a phrase may be, from raw text and attributes alone. Names and styles are slow to compute, and on a large
 * page this leaves a handful of elements to compute them for.
 */
export class MarkupSearch {
  readonly #dom: Dom;
  readonly #roots: Root[];
  #attributes: [element: Element, text: string][] | undefined;

  private constructor(dom: Dom, roots: Root[]) {
    this.#dom = dom;
    this.#roots = roots;
  }

  static ofPage(dom: Dom): MarkupSearch {
    const shadowRoots = allRoots().filter((root) => root instanceof ShadowRoot);
    for (const root of shadowRoots) dom.mutations.watch(root);
    const page = document.body ?? document.documentElement;
    return new MarkupSearch(dom, page ? [page, ...shadowRoots] : []);
  }

  /** The same search, in one element and the shadow roots below it. */
  narrowedTo(scope: Element): MarkupSearch {
    const below = this.#roots.filter((root) => root instanceof ShadowRoot && contains(scope, root.host));
    const slotted = [...scope.querySelectorAll("slot")].flatMap((slot) => slot.assignedElements({ flatten: true }));
    return new MarkupSearch(this.#dom, [scope, ...below, ...slotted]);
  }

  selectAll(selector: string): Element[] {
    return this.#roots.flatMap((root) => [
      ...(isElement(root) && root.matches(selector) ? [root] : []),
      ...root.querySelectorAll(selector),
    ]);
  }

  /**
   * The innermost elements whose text or attributes have the rarest word of the phrase. Whatever shows the whole phrase
   * is one of them, lies around one, or is labelled by one. With `anyWord`, words that occur nowhere are passed over.
   */
  *holdersOf(phrase: string, anyWord = false): Generator<Element> {
    const term = this.#rarest(searchTerms(phrase), anyWord);
    if (!term) return;
    const whole = asWholeNumber(term);
    for (const root of this.#roots) yield* textHolders(root, term, whole);
    for (const [element, text] of this.#readAttributes()) if (whole.test(text)) yield element;
  }

  #rarest(terms: RegExp[], anyWord: boolean): RegExp | undefined {
    if (terms.length === 1) return terms[0];
    const texts = [...this.#roots.map((root) => root.textContent), ...this.#readAttributes().map(([, text]) => text)];
    const whole = texts.join("\0");
    let best: { term: RegExp; count: number } | undefined;
    for (const term of terms) {
      let count = 0;
      // As a whole number, the 3 of "Product 3" is rare. Texts that touch may hide one, which only matters for `anyWord`.
      for (const _ of whole.matchAll(new RegExp(anyWord ? term : asWholeNumber(term), "giu")))
        if (++count === best?.count) break;
      if (count === 0 && anyWord) continue;
      if (!best || count < best.count) best = { term, count };
      if (count <= RARE) break;
    }
    return best?.term;
  }

  #readAttributes(): [Element, string][] {
    this.#attributes ??= [
      ...NAMING_ATTRIBUTES.flatMap((name) =>
        this.selectAll(`[${name}]`).map((element): [Element, string] => [element, element.getAttribute(name) ?? ""]),
      ),
      ...[...this.selectAll("input"), ...this.selectAll("textarea")].flatMap((field): [Element, string][] => {
        const value = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : "";
        return value && value !== "on" ? [[field, value]] : [];
      }),
    ];
    return this.#attributes;
  }
}

/** An element that the search has entered and not yet left. */
interface Entered {
  parent: Root;
  next: ChildNode | null;
  /** Its text has the word, and no one child has been found to, so it may be split over several. */
  mayBeSplit: boolean;
  isHolder: boolean;
  /** How many of its child elements have been looked at. */
  visited: number;
}

/** In page order, with each element after those inside it. `whole` is for a single text, where the word's ends are known. */
function* textHolders(root: Root, term: RegExp, whole: RegExp): Generator<Element> {
  const enter = (parent: Root, mayBeSplit: boolean): Entered => ({
    parent,
    next: parent.firstChild,
    mayBeSplit,
    isHolder: false,
    visited: 0,
  });
  const path = [enter(root, !(isElement(root) && isLarge(root)) && term.test(root.textContent))];
  for (let entered = path.at(-1); entered; entered = path.at(-1)) {
    const { parent, next: child } = entered;
    if (!child) {
      path.pop();
      if (entered.isHolder || entered.mayBeSplit) yield isElement(parent) ? parent : parent.host;
      continue;
    }
    entered.next = child.nextSibling;
    if (isText(child) && term.test(child.data)) {
      entered.mayBeSplit = false;
      if (!whole.test(child.data)) continue;
      // Text that a slot shows belongs to that slot.
      const shownBy = parentOf(child);
      if (shownBy === parent) entered.isHolder = true;
      else if (shownBy) yield shownBy;
    } else if (isElement(child)) {
      // Reading all the text of each wrapper around a long list would read that list many times over.
      const skipsTest = entered.visited++ < FEW_CHILDREN && !entered.mayBeSplit && isLarge(child);
      if ((!skipsTest && !term.test(child.textContent)) || !isReadable(child)) continue;
      entered.mayBeSplit = false;
      path.push(enter(child, !skipsTest));
    }
  }
}

function isLarge(element: Element): boolean {
  return element.firstElementChild !== null && element.getElementsByTagName("*").item(LARGE) !== null;
}

/** The `title` of a drawing is not shown, but names it. */
function isReadable(element: Element): boolean {
  return element.localName === "title" || !isNeverRendered(element);
}
