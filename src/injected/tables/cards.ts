import { squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import { Children, isElement } from "../dom/flat-tree.ts";
import { isNeverRendered, isRendered } from "../dom/visibility.ts";
import { type Cell, type Row, type RowSet, visitContent } from "./row-set.ts";

/** Elements that only style a part of a text, unless they have a class or the like. */
const FORMATTING = /^(?:b|i|u|s|em|strong|small|code|mark|sub|sup|abbr|bdi|q|kbd|wbr|img|svg)$/;
const NAMING_ATTRIBUTES = ["itemprop", "data-field", "data-label", "data-testid"];

function childrenOf(parent: Element): Element[] {
  const found: Element[] = [];
  const children = new Children(parent);
  for (let child = children.next(); child; child = children.next())
    if (isElement(child) && !isNeverRendered(child)) found.push(child);
  return found;
}

function mostCommon(values: string[]): [value: string, count: number] {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].reduce((best, each) => (each[1] > best[1] ? each : best), ["", 0]);
}

/** The largest group of an element's children that are alike. A heading, a spacer or a spinner among them is left out. */
export function likeChildren(parent: Element): Element[] {
  const children = childrenOf(parent);
  const [tag] = mostCommon(children.map(({ localName }) => localName));
  const tagged = children.filter(({ localName }) => localName === tag);
  const [usual, count] = mostCommon(tagged.flatMap(({ classList }) => [...classList]));
  const model = count * 2 > tagged.length ? tagged.find(({ classList }) => classList.contains(usual)) : undefined;
  if (!model) return tagged;
  const isBuiltAlike = ({ childElementCount }: Element): boolean =>
    childElementCount > 1 && childElementCount === model.childElementCount;
  return tagged.filter((each) => each.classList.contains(usual) || isBuiltAlike(each));
}

/** Like siblings of any markup. Each part of a card that holds text becomes a column. */
export class Cards implements RowSet {
  readonly root: Element;
  readonly #dom: Dom;
  /** The children are lines of a layout, each with several cards. */
  readonly #inLines: boolean;

  constructor(dom: Dom, root: Element) {
    this.#dom = dom;
    this.root = root;
    const lines = likeChildren(root).slice(0, 20);
    const holdsCards = (line: Element): boolean => {
      const cards = likeChildren(line);
      return (
        cards.length === line.childElementCount && cards.every((card) => card.className && card.childElementCount > 1)
      );
    };
    this.#inLines = (lines[0]?.childElementCount ?? 0) > 1 && lines.every(holdsCards);
  }

  rows(): Row[] {
    const children = likeChildren(this.root);
    return (this.#inLines ? children.flatMap(likeChildren) : children)
      .filter(
        (card) => isRendered(card) && (card.shadowRoot || card.textContent.trim() || card.querySelector("img,input")),
      )
      .map((card) => ({ elements: [card], index: Number(card.getAttribute("aria-posinset")) || undefined }));
  }

  statedTotal(): number | undefined {
    const size = Number(this.root.querySelector("[aria-setsize]")?.getAttribute("aria-setsize"));
    return size > 0 ? size : undefined;
  }

  lacksColumns(): boolean {
    return false;
  }

  reader(rows: Row[]): (row: Row) => Cell[] {
    const repeating = repeatingParts(rows.slice(0, 50).map(({ elements }) => elements[0]));
    return ({ elements: [card] }) => {
      const cells = new Map<string, Cell>();
      const lastPart = new Map<string, Element>();
      const cellOf = (element: Element): Cell => {
        const part = partOf(card, element);
        const key = pathOf(card, part, repeating);
        const cell = cells.get(key) ?? { column: { key, name: nameOf(card, part) }, text: "", links: [] };
        // Several parts of one kind, such as labels, are listed in one cell.
        if (cell.text.trim() && lastPart.get(key) !== part) cell.text = `${cell.text.trimEnd()}, `;
        lastPart.set(key, part);
        cells.set(key, cell);
        return cell;
      };
      let latest: Cell | undefined;
      const onText = (text: string, element: Element | null): void => {
        if (element && text.trim()) latest = cellOf(element);
        if (latest) latest.text += text;
      };
      visitContent(this.#dom, card, onText, (link) => cellOf(link).links.push(link.href));
      return [...cells.values()].map((cell) => ({ ...cell, text: squeeze(cell.text) }));
    };
  }
}

/** The element whose column this element's text belongs in. */
function partOf(card: Element, element: Element): Element {
  const link = element.closest("a[href]");
  if (link && link !== card && card.contains(link) && !link.querySelector("div,p,h1,h2,h3,h4,h5,h6")) return link;
  let part = element;
  while (part !== card && part.parentElement && FORMATTING.test(part.localName) && !part.className) {
    part = part.parentElement;
  }
  return part;
}

function kindOf(element: Element): string {
  return `${element.localName}.${element.classList[0] ?? ""}`;
}

/** The kinds of part of which cards have different numbers side by side. Their position says nothing. */
function repeatingParts(cards: Element[]): Set<string> {
  const counts = new Map<string, Set<number>>();
  for (const parent of cards.flatMap((card) => [card, ...card.querySelectorAll(":has(> *)")])) {
    const kinds = [...parent.children].map((child) => `${kindOf(parent)}>${kindOf(child)}`);
    for (const kind of new Set(kinds))
      counts.set(kind, (counts.get(kind) ?? new Set()).add(kinds.filter((each) => each === kind).length));
  }
  return new Set([...counts].filter(([, seen]) => seen.size > 1).map(([kind]) => kind));
}

/** Names a part by the way to it from its card, which is the same in every card. */
function pathOf(card: Element, part: Element, repeating: Set<string>): string {
  let path = "";
  for (
    let each = part, parent = each.parentElement;
    each !== card && parent;
    each = parent, parent = each.parentElement
  ) {
    const kind = kindOf(each);
    const siblings = repeating.has(`${kindOf(parent)}>${kind}`) ? [each] : [...parent.children];
    path = `/${kind}${siblings.filter((sibling) => kindOf(sibling) === kind).indexOf(each)}${path}`;
  }
  return path;
}

function nameOf(card: Element, part: Element): string {
  for (let each: Element | null = part; each && each !== card; each = each.parentElement) {
    const named = each;
    const stated = NAMING_ATTRIBUTES.map((attribute) => named.getAttribute(attribute)).find(Boolean);
    const name = stated ?? (/^h\d$/.test(each.localName) ? "title" : [...each.classList].at(-1));
    if (name) return name;
  }
  return "text";
}
