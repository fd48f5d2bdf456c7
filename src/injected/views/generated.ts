/** Text that a style sheet puts before or after an element, such as a diff's signs and line numbers. */

export type Pseudo = "::before" | "::after";

/** After this many elements of one kind without generated text, the rest of that kind are taken to have none. */
const MAX_MISSES = 2;
/** Bullets, arrows and separators are decoration. */
const MEANINGFUL = /[\p{L}\p{N}\p{Sc}+−*%✓✔✗✘★☆]/u;
const STRING = /"((?:[^"\\]|\\.)*)"/g;

/** Reads generated text during one walk. A pseudo-element's style is slow to compute, so few are asked for. */
export class GeneratedText {
  readonly #misses = new Map<string, number>();

  /** Undefined if the element has none on either side. */
  around(element: Element, tag: string): { before: string; after: string } | undefined {
    const styled = element.hasAttributes();
    const kind = styled ? `${tag} ${element.getAttributeNames().length} ${element.getAttribute("class")}` : tag;
    const misses = this.#misses.get(kind) ?? 0;
    // An empty element with attributes is most likely there for what is generated in it.
    const isEmpty = styled && !element.firstChild;
    if (misses >= MAX_MISSES && !isEmpty) return undefined;
    const [before, after] = [textOf(element, "::before", isEmpty), textOf(element, "::after", isEmpty)];
    this.#misses.set(kind, before || after ? Number.NEGATIVE_INFINITY : misses + 1);
    return before || after ? { before, after } : undefined;
  }
}

function textOf(element: Element, pseudo: Pseudo, standsAlone: boolean): string {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  // No script can read a counter's value, and the text around it would mislead.
  if (!content.startsWith('"') || /counters?\(|url\(/.test(content.replace(STRING, ""))) return "";
  const [drawn = ""] = content.split('" / "');
  const strings = [...`${drawn}"`.matchAll(STRING)].map(([, string = ""]) => unescapeCss(string));
  const text = strings.join("").replace(/\p{Co}/gu, "");
  if (!MEANINGFUL.test(text) && !(standsAlone && text === "-")) return "";
  const hidden = style.display === "none" || style.visibility !== "visible" || Number(style.opacity) < 0.05;
  if (hidden || Number.parseFloat(style.fontSize) < 2 || /^rgba\(.*, 0\)$/.test(style.color)) return "";
  const spaced = text.replace(/\s+/g, " ");
  return style.display === "inline" ? spaced : ` ${spaced} `;
}

function unescapeCss(string: string): string {
  // The browser escapes only quotes, backslashes and control characters.
  return string.replace(/\\(?:[\da-f]{1,2} |(.))/g, (_match, character?: string) => character ?? " ");
}

/** Numbers the items of ordered lists during one walk. */
export class ListNumbers {
  readonly #numbers = new Map<Element, number>();

  /** Undefined for an item that shows no number. */
  of(item: Element, style: CSSStyleDeclaration): number | undefined {
    const list = item.parentElement;
    if (!(list instanceof HTMLOListElement) || style.display !== "list-item") return undefined;
    if (!style.listStyleType.startsWith("decimal")) return undefined;
    const step = list.reversed ? -1 : 1;
    let steps = 0;
    let number = list.reversed && !list.hasAttribute("start") ? list.childElementCount : list.start;
    for (let each: Element | null = item; each; each = each.previousElementSibling) {
      if (!(each instanceof HTMLLIElement) || !each.checkVisibility()) continue;
      const known = each.hasAttribute("value") ? each.value : this.#numbers.get(each);
      steps++;
      if (known === undefined) continue;
      number = known;
      break;
    }
    number += step * (steps - 1);
    this.#numbers.set(item, number);
    return number;
  }
}
