import { squeeze } from "../../primitives/text.ts";
import type { Column, RowBatch } from "../../protocol/tables.ts";
import type { Dom } from "../dom/dom.ts";
import { isToggleInput } from "../dom/roles.ts";
import { fieldText } from "../views/marks.ts";
import { walk } from "../views/walker.ts";

export interface Row {
  /** A grid with pinned columns draws one row in several elements. */
  elements: [Element, ...Element[]];
  /** Its number in the whole set, where the markup gives one. */
  index?: number | undefined;
}

export interface Cell {
  column: Column;
  text: string;
  links: string[];
}

/** A table, a grid or a list of cards. */
export interface RowSet {
  readonly root: Element;
  /** The rows that are drawn now, without any header rows. */
  rows(): Row[];
  /** Returns the function that reads each of `rows` from `from` on. It must be called for them in order. */
  reader(rows: Row[], from: number): (row: Row) => Cell[];
  /** How many rows the markup says that there are, drawn or not. */
  statedTotal(): number | undefined;
  /** Whether there are columns that are drawn only once they are scrolled to. */
  lacksColumns(cells: Cell[]): boolean;
}

/** Receives each piece of visible text, with the element that it is in. */
type OnText = (text: string, element: Element | null) => void;

/** Goes through what a person sees in an element. A field counts as its value, unless that is sensitive. */
export function visitContent(dom: Dom, root: Element, onText: OnText, onLink: (link: HTMLAnchorElement) => void): void {
  const add: (...args: Parameters<OnText>) => true = (text, element) => {
    onText(text, element);
    return true;
  };
  walk(dom, root, {
    verbatim: true,
    text: (node) => add(node.data, node.parentElement),
    control(described) {
      const { element } = described;
      return add(
        isToggleInput(element) ? (element.checked ? "checked" : "") : ` ${fieldText(dom, described)} `,
        element,
      );
    },
    image: (element, name) => add(` ${name} `, element),
    frame: () => true,
    enter: () => onText(" ", null),
    leave: () => onText(" ", null),
    open(element) {
      if (element.localName === "br") onText(" ", null);
      if (element instanceof HTMLAnchorElement && isAddress(element)) onLink(element);
    },
  });
}

function isAddress(link: HTMLAnchorElement): boolean {
  return link.href !== "" && link.protocol !== "javascript:" && link.getAttribute("href") !== "#";
}

export function readCell(dom: Dom, element: Element): Omit<Cell, "column"> {
  let text = "";
  const links = new Set<string>();
  visitContent(
    dom,
    element,
    (piece) => (text += piece),
    (link) => links.add(link.href),
  );
  return { text: squeeze(text), links: [...links] };
}

/** Lines up the cells of rows under their columns. The links of a column get a column of their own, after it. */
export function toBatch(rows: Cell[][]): RowBatch {
  const columns = new Map<string, Column>();
  const withLinks = new Set<string>();
  for (const { column, links } of rows.flat()) {
    if (!columns.get(column.key)?.name) columns.set(column.key, column);
    if (links.length > 0) withLinks.add(column.key);
  }
  const own = [...columns.values()];
  return {
    columns: own.flatMap(({ key, name }) => [
      { key, name },
      ...(withLinks.has(key) ? [{ key: `${key} url`, name: `${name} url`.trim() }] : []),
    ]),
    rows: rows.map((cells) => {
      const byKey = new Map(cells.map((cell) => [cell.column.key, cell]));
      return own.flatMap(({ key }) => {
        const { text = "", links = [] } = byKey.get(key) ?? {};
        return withLinks.has(key) ? [text, links.join(" ")] : [text];
      });
    }),
  };
}

/** Reads rows from `from` on, until they hold about `maxChars`. It always reads one. */
export function readRows(set: RowSet, rows: Row[], from: number, maxChars: number): Cell[][] {
  const read = set.reader(rows, from);
  const result: Cell[][] = [];
  let room = maxChars;
  for (let position = from, row = rows[from]; row; row = rows[++position]) {
    const cells = read(row);
    room -= cells.reduce((sum, { text, links }) => sum + text.length + links.join().length + 3, 2);
    if (room < 0 && result.length > 0) break;
    result.push(cells);
  }
  return result;
}
