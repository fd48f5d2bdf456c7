import { closest, contains, eachChild, elementAt, isElement, isOwn, isText, parentOf } from "./flat-tree.ts";
import { perRevision } from "./mutations.ts";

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

/** Whether an element has a box that styles do not hide. Opacity is left out: a clear input still takes clicks. */
export function isRendered(element: Element): boolean {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const style = getComputedStyle(element);
  if (style.display !== "contents" || style.visibility !== "visible") return false;
  const parent = parentOf(element);
  return parent !== null && isRendered(parent);
}

/** Whether nothing inside this element can be seen: it is clear, folded shut, clipped away or parked off the page. */
export function conceals(element: Element, style: CSSStyleDeclaration, display: string = style.display): boolean {
  // Each property read from a style is dear, so those that cannot apply to a kind of box are left unread.
  const unboxed = display === "inline" || display === "contents";
  const inTable = display.startsWith("table-");
  const shrunk = !unboxed && !inTable && element.hasAttributes() && FLATTENED.test(style.transform);
  if (shrunk || Number(style.opacity) < MIN_OPACITY)
    return element.getAnimations().length === 0 && !holdsTopLayer(element);
  if (unboxed || inTable) return false;
  const { position } = style;
  const lifted = position === "absolute" || position === "fixed";
  if (position === "relative" && Number.parseFloat(style.left) < -5_000)
    return element.getBoundingClientRect().right < 0;
  const clips = style.overflowX !== "visible";
  if ((!lifted && !clips) || element === document.body || element === document.documentElement) return false;
  const box = element.getBoundingClientRect();
  if (clips && (box.width <= 1 || box.height <= 1)) return !holdsEscaped(element);
  if (!lifted) return false;
  const parked =
    (box.right + scrollX < -500 && document.dir !== "rtl") ||
    (box.bottom + scrollY < -500 && Number.parseFloat(style.top) < -500 && !inScroller(element));
  return parked || /^rect\((?:[01]px,? ?){4}\)$/.test(style.clip) || CLIPPED_AWAY.test(style.clipPath);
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
  return isRendered(element) && !closest(element, (each) => conceals(each, getComputedStyle(each)));
}

/** Whether text set directly in this element is too small, clear, dotted out or the colour of its ground. */
export function isIllegible(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.visibility !== "visible" || Number.parseFloat(style.fontSize) < 2) return true;
  const { color } = style;
  if (NEARLY_CLEAR.test(color)) return !closest(element, (each) => getComputedStyle(each).backgroundClip === "text");
  // Nearly all text has the page's own colour and no style of its own, and is spared the search for its ground.
  const styled = element.hasAttributes();
  if (!styled && color !== WHITE && color === inkOf(document)) return false;
  if (styled && isDotted(style)) return true;
  if (styled && style.display !== "inline" && Number.parseFloat(style.textIndent) < -500) return true;
  return color === groundOf(element) && style.textShadow === "none" && standsOnItsGround(element);
}

/** Whether text is drawn as dots, like a password. */
export function isDotted(style: CSSStyleDeclaration): boolean {
  return /^(?:disc|circle|square)$/.test(style.getPropertyValue("-webkit-text-security"));
}

const inkOf = perRevision((page: Document): string => getComputedStyle(page.body ?? page.documentElement).color);

/** The colour of the nearest background. */
const groundOf: (element: Element) => string = perRevision((element: Element): string => {
  const { backgroundColor } = getComputedStyle(element);
  if (backgroundColor !== CLEAR) return backgroundColor;
  const parent = parentOf(element);
  return parent ? groundOf(parent) : WHITE;
});

/** Whether nothing can lie between an element and the nearest background. */
function standsOnItsGround(element: Element): boolean {
  for (let each: Element | null = element; each; each = parentOf(each)) {
    const style = getComputedStyle(each);
    // A positioned or stacked box may lie over anything.
    const unknown = style.position !== "static" || style.display.endsWith("grid") || each instanceof SVGElement;
    if (unknown || style.backgroundImage !== "none" || style.colorScheme.includes("dark")) return false;
    if (style.backgroundColor !== CLEAR) return true;
  }
  // A frame is clear, and shows whatever its parent has behind it.
  return window === top;
}

/** Calls `visit` for each text node below `root`, seen or not, until it returns false. */
export function eachText(root: Element, visit: (text: Text) => boolean, skip?: (element: Element) => boolean): boolean {
  return eachChild(root, (child) => {
    if (isText(child)) return visit(child);
    return !isElement(child) || isNeverRendered(child) || skip?.(child) || eachText(child, visit, skip);
  });
}

function isLegible(text: Text): boolean {
  const parent = /\S/.test(text.data) ? parentOf(text) : null;
  // The label of a hidden control is still its name.
  const style = parent && getComputedStyle(parent);
  return !parent || style?.visibility !== "visible" || !isIllegible(parent, style);
}

/** The text that a person sees in an element, up to about `max` characters. */
export function seenText(element: Element, max: number): string {
  let text = "";
  const collect = (node: Node): boolean => {
    if (isText(node)) text += isLegible(node) ? node.data.replace(/\s+/g, " ") : " ";
    else if (node instanceof Element && !isNeverRendered(node) && !(node instanceof HTMLTextAreaElement)) {
      const style = getComputedStyle(node);
      if (style.display === "none" || style.visibility !== "visible" || conceals(node, style)) return true;
      const gap = (style.display === "inline" || style.display === "contents") && node.localName !== "br" ? "" : " ";
      text += gap;
      eachChild(node, collect);
      text += gap;
    }
    return text.length <= max || text.replace(/ +/g, " ").length <= max + 2;
  };
  eachChild(element, collect);
  return text.replace(/ +/g, " ").trim();
}
