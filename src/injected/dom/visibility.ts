import { closest, contains, elementAt, isElement, isOwn, isText, parentOf, traverse } from "./flat-tree.ts";
import { imageOf } from "./image-maps.ts";

const NEVER_RENDERED = new Set(["script", "style", "template", "noscript", "head", "datalist", "title", "defs"]);

const MIN_OPACITY = 0.05;
const MAX_ESCAPE_CHECKS = 30;
const FLATTENED = /^matrix\((?:0, 0,|[^,]+, [^,]+, 0, 0,)/;
const CLIPPED_AWAY = /^(?:inset\((?:50|100)%\)|circle\(0(?:px|%)[ )])/;
const NEARLY_CLEAR = /^rgba\(.*, 0(?:\.0[0-4]\d*)?\)$|\/ 0(?:\.0[0-4]\d*)?\)$/;
const CLEAR = "rgba(0, 0, 0, 0)";
const WHITE = "rgb(255, 255, 255)";

export function isNeverRendered(element: Element, tag: string = element.localName): boolean {
  return NEVER_RENDERED.has(tag) || isOwn(element);
}

/** Whether an element has a box that styles do not hide. Opacity is left out: a transparent input still takes clicks. */
export function isRendered(element: Element): boolean {
  const drawn = element instanceof HTMLAreaElement ? imageOf(element) : element;
  for (let each: Element | null | undefined = drawn; each; each = parentOf(each)) {
    if (each.checkVisibility({ visibilityProperty: true })) return true;
    // An element with `display: contents` has no box of its own, and is rendered if its parent is.
    const style = getComputedStyle(each);
    if (style.display !== "contents" || style.visibility !== "visible") return false;
  }
  return false;
}

/** Whether nothing inside this element can be seen: it is transparent, collapsed, clipped away or placed off the page. */
export function hidesContent(element: Element, style: CSSStyleDeclaration, display: string = style.display): boolean {
  // Each property read from a style is slow, so those that cannot apply to a kind of box are left unread.
  const unboxed = display === "inline" || display === "contents";
  const inTable = display.startsWith("table-");
  const shrunk = !unboxed && !inTable && element.hasAttributes() && FLATTENED.test(style.transform);
  if (shrunk || Number(style.opacity) < MIN_OPACITY)
    return element.getAnimations().length === 0 && !holdsTopLayer(element);
  if (unboxed || inTable) return false;
  const { position } = style;
  const outOfFlow = position === "absolute" || position === "fixed";
  if (position === "relative" && Number.parseFloat(style.left) < -5_000)
    return element.getBoundingClientRect().right < 0;
  const clips = style.overflowX !== "visible";
  if ((!outOfFlow && !clips) || element === document.body || element === document.documentElement) return false;
  const box = element.getBoundingClientRect();
  if (clips && (box.width <= 1 || box.height <= 1)) return !holdsEscaped(element);
  if (!outOfFlow) return false;
  const offPage =
    (box.right + scrollX < -500 && document.dir !== "rtl") ||
    (box.bottom + scrollY < -500 && Number.parseFloat(style.top) < -500 && !inScroller(element));
  // A pane without an area, as a map has, only moves its children, and each of those is judged by its own place.
  if (offPage && (box.width > 0 || box.height > 0 || clips) && !holdsEscaped(element)) return true;
  return /^rect\((?:[01]px,? ?){4}\)$/.test(style.clip) || CLIPPED_AWAY.test(style.clipPath);
}

function inScroller(element: Element): boolean {
  return closest(element, (each) => each !== document.scrollingElement && each.scrollTop !== 0) !== null;
}

/** A modal or popover is drawn whatever is done to its ancestors. */
function holdsTopLayer(element: Element): boolean {
  return element.firstElementChild !== null && element.querySelector(":modal,:popover-open") !== null;
}

/** A positioned box, such as a menu, may escape the clipping of its ancestors. */
function holdsEscaped(element: Element): boolean {
  const inside = element.getElementsByTagName("*");
  for (let index = 0; index < MAX_ESCAPE_CHECKS; index++) {
    const inner = inside.item(index);
    if (!inner) return false;
    const { position } = getComputedStyle(inner);
    if (position === "fixed" && inner.parentElement === element) return true;
    if (position !== "fixed" && position !== "absolute") continue;
    const { x, y, width, height } = inner.getBoundingClientRect();
    if (width > 1 && height > 1 && contains(inner, elementAt(x + width / 2, y + height / 2))) return true;
  }
  return [...element.children].some((child) => getComputedStyle(child).position === "fixed") || holdsTopLayer(element);
}

/** Whether a person could see this element, judged with all its ancestors. */
export function isSeeable(element: Element): boolean {
  return isRendered(element) && !closest(element, (each) => hidesContent(each, getComputedStyle(each)));
}

/** Whether text set directly in this element is too small, transparent, drawn as dots or the colour of its background. */
export function isIllegible(element: Element, style: CSSStyleDeclaration, colors: ColorCache): boolean {
  if (style.visibility !== "visible" || Number.parseFloat(style.fontSize) < 2) return true;
  const { color } = style;
  if (NEARLY_CLEAR.test(color)) return !closest(element, (each) => getComputedStyle(each).backgroundClip === "text");
  // Nearly all text has the page's own colour and no style of its own, and is spared the search for its background.
  const styled = element.hasAttributes();
  if (!styled && color !== WHITE && color === colors.text) return false;
  if (styled && isDotted(style)) return true;
  if (styled && style.display !== "inline" && Number.parseFloat(style.textIndent) < -500) return true;
  return color === colors.backgroundOf(element) && style.textShadow === "none" && liesDirectlyOnBackground(element);
}

/** Whether text is drawn as dots, like a password. */
export function isDotted(style: CSSStyleDeclaration): boolean {
  return /^(?:disc|circle|square)$/.test(style.getPropertyValue("-webkit-text-security"));
}

/** Remembers the page's colours during one pass over it. */
export class ColorCache {
  readonly #backgrounds = new Map<Element, string>();
  #text: string | undefined;

  /** The colour of the page's ordinary text. */
  get text(): string {
    this.#text ??= getComputedStyle(document.body ?? document.documentElement).color;
    return this.#text;
  }

  /** The colour of the nearest background. */
  backgroundOf(element: Element): string {
    const path: Element[] = [];
    let color = CLEAR;
    for (let each: Element | null = element; each && color === CLEAR; each = parentOf(each)) {
      color = this.#backgrounds.get(each) ?? getComputedStyle(each).backgroundColor;
      path.push(each);
    }
    if (color === CLEAR) color = WHITE;
    for (const each of path) this.#backgrounds.set(each, color);
    return color;
  }
}

/** Whether nothing can lie between an element and the nearest background. */
function liesDirectlyOnBackground(element: Element): boolean {
  for (let each: Element | null = element; each; each = parentOf(each)) {
    const style = getComputedStyle(each);
    // A positioned or stacked box may lie over anything.
    const unknown = style.position !== "static" || style.display.endsWith("grid") || each instanceof SVGElement;
    if (unknown || style.backgroundImage !== "none" || style.colorScheme.includes("dark")) return false;
    if (style.backgroundColor !== CLEAR) return true;
  }
  // A frame is transparent, and shows whatever its parent has behind it.
  return window === top;
}

/** Calls `visit` for each text node below `root`, seen or not, until it returns false. */
export function eachText(root: Element, visit: (text: Text) => boolean, skip?: (element: Element) => boolean): boolean {
  return traverse(root, (node) => {
    if (isText(node)) return visit(node) ? "skip" : "stop";
    return !isElement(node) || isNeverRendered(node) || skip?.(node) ? "skip" : "enter";
  });
}

function isLegible(text: Text, colors: ColorCache): boolean {
  const parent = /\S/.test(text.data) ? parentOf(text) : null;
  // The label of a hidden control is still its name.
  const style = parent && getComputedStyle(parent);
  return !parent || style?.visibility !== "visible" || !isIllegible(parent, style, colors);
}

/** The text that a person sees in an element, up to about `max` characters, less what matches the selector `without`. */
export function seenText(element: Element, max: number, without?: string): string {
  let text = "";
  const colors = new ColorCache();
  /** For each element that has been entered, what parts its text from the text after it. */
  const gaps: string[] = [];
  const visit = (node: Node): "enter" | "skip" | "stop" => {
    if (text.length > max && text.replace(/ +/g, " ").length > max + 2) return "stop";
    if (isText(node)) text += isLegible(node, colors) ? node.data.replace(/\s+/g, " ") : " ";
    if (!isElement(node) || isNeverRendered(node) || node instanceof HTMLTextAreaElement) return "skip";
    if (without && node.matches(without)) return "skip";
    const style = getComputedStyle(node);
    const { display } = style;
    if (display === "none" || style.visibility !== "visible" || hidesContent(node, style, display)) return "skip";
    const gap = (display === "inline" || display === "contents") && node.localName !== "br" ? "" : " ";
    gaps.push(gap);
    text += gap;
    return "enter";
  };
  traverse(element, visit, () => (text += gaps.pop()));
  return text.replace(/ +/g, " ").trim();
}
