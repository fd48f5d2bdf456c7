import { closest, eachChild, isOwn, parentOf } from "./flat-tree.ts";

const NEVER_RENDERED = new Set(["script", "style", "template", "noscript", "head", "datalist", "title", "defs"]);

export function isNeverRendered(element: Element): boolean {
  return NEVER_RENDERED.has(element.localName) || isOwn(element);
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
export function conceals(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.opacity === "0") return element.getAnimations().length === 0;
  const { position } = style;
  const lifted = position === "absolute" || position === "fixed";
  const clips = style.overflowX !== "visible" && style.display !== "inline" && style.display !== "contents";
  if ((!lifted && !clips) || element === document.body || element === document.documentElement) return false;
  const box = element.getBoundingClientRect();
  if (clips && (box.width <= 1 || box.height <= 1)) return !holdsFixed(element);
  if (!lifted) return false;
  const parked = box.right + scrollX < -500 && document.dir !== "rtl";
  return parked || /^rect\((?:[01]px,? ?){4}\)$/.test(style.clip) || style.clipPath === "inset(50%)";
}

/** A fixed child escapes the clipping of its ancestors. */
function holdsFixed(element: Element): boolean {
  return [...element.children].some((child) => getComputedStyle(child).position === "fixed");
}

/** Whether a person could see this element, judged with all its ancestors. */
export function isSeeable(element: Element): boolean {
  return isRendered(element) && !closest(element, (each) => conceals(each, getComputedStyle(each)));
}

/** Whether text set directly in this element is too small, clear or the colour of its ground. */
export function isIllegible(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.visibility !== "visible" || Number.parseFloat(style.fontSize) < 2) return true;
  const { color } = style;
  if (color === "rgba(0, 0, 0, 0)")
    return !closest(element, (each) => getComputedStyle(each).backgroundClip === "text");
  return color === "rgb(255, 255, 255)" && standsOnWhite(element);
}

function standsOnWhite(element: Element): boolean {
  for (let each: Element | null = element; each; each = parentOf(each)) {
    const style = getComputedStyle(each);
    // A positioned or stacked box may lie over anything, so its ground is unknown.
    const unknown = style.position !== "static" || style.display.endsWith("grid") || each instanceof SVGElement;
    if (unknown || style.backgroundImage !== "none" || style.colorScheme.includes("dark")) return false;
    if (style.backgroundColor !== "rgba(0, 0, 0, 0)") return style.backgroundColor === "rgb(255, 255, 255)";
  }
  return true;
}

/** Calls `visit` for each text node below `root`, seen or not, until it returns false. */
export function eachText(root: Element, visit: (text: Text) => boolean, skip?: (element: Element) => boolean): boolean {
  return eachChild(root, (child) => {
    if (child instanceof Text) return visit(child);
    return !(child instanceof Element) || isNeverRendered(child) || skip?.(child) || eachText(child, visit, skip);
  });
}

/** The text that a person sees in an element, up to about `max` characters. */
export function seenText(element: Element, max: number): string {
  let text = "";
  const collect = (node: Node): boolean => {
    if (node instanceof Text) text += node.data.replace(/\s+/g, " ");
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
