import { squeeze } from "../../primitives/text.ts";
import { isField } from "./roles.ts";

/** Guesses what a control without a name is for, from what its markup tells the page's own scripts and styles. */

const MAX_INNER = 6;
const TOOLTIP_ATTRIBUTE =
  /^(?:title|aria-description|(?:data-)?(?:.*-)?(?:tooltip|tip|tippy|title|hint)(?:-content|-text)?)$/;
const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
/** An icon set puts its own short name, or the word for an icon, in front of each icon's. */
const ICON_CLASS = /^(?:(?:.*[-_])?[a-z]*icons?|fa|bi|mdi|lucide|ti|ri|pi|ph|bx|ion|la|feather|ic|i)[-_]+(.{2,})$/i;
const ICON_STYLE = /^(?:solid|regular|light|thin|brands|outlined?|fw|lg|sm|xs|xl|\d+x?|only|button|btn|left|right)$/;
const DRAG_CURSOR = /^(?:grab|move|crosshair|[a-z]+-resize)$/;
/** Generated ids and classes mean nothing, and those for a state come and go. */
const MEANINGLESS =
  /\d{3}|[:[/]|^(?:css|sc|jsx|svelte)-|(?:^|[-_])(?:active|hover(?:ed)?|focus(?:ed)?|selected|disabled|open|state|corner)(?:$|[-_])/;

/** The best guess, or "" if there is none. */
export function hintFor(element: Element): string {
  const parts = [element, ...innerElements(element)];
  const first = (read: (part: Element) => string | null | undefined): string | undefined => {
    for (const part of parts) {
      const found = read(part);
      if (found) return found;
    }
    return undefined;
  };
  const purpose = first(tooltipOf) ?? tooltipAround(element);
  if (purpose) return purpose;
  const identity = first(testIdOf) ?? idOf(element);
  const looks = first(iconOf) ?? first(fileNameOf);
  const guesses =
    looks || identity ? [looks, identity] : [isField(element) ? "" : (classOfGroup(element) ?? first(classOf))];
  const { cursor } = getComputedStyle(element);
  const gesture = DRAG_CURSOR.test(cursor) ? cursor : "";
  return [...new Set([...guesses, looks ? "" : colorOf(element), gesture])].filter(Boolean).join(" ");
}

function innerElements(element: Element): Element[] {
  const inner = element.getElementsByTagName("*");
  return isField(element) ? [] : Array.from({ length: MAX_INNER }, (_, index) => inner.item(index) ?? []).flat();
}

export function tooltipOf(element: Element): string | undefined {
  if (element instanceof SVGTitleElement) return squeeze(element.textContent);
  for (const { name, value } of element.attributes) {
    // An attribute that only turns a tooltip on has no words.
    if (TOOLTIP_ATTRIBUTE.test(name) && /\p{L}/u.test(value) && value !== "true") return squeeze(value);
  }
  return undefined;
}

/** A tooltip is often set on a wrapper, as a disabled button gets no pointer events. */
function tooltipAround({ parentElement: wrapper }: Element): string | undefined {
  return wrapper?.childElementCount === 1 ? (tooltipOf(wrapper) ?? wrapper.ariaLabel ?? undefined) : undefined;
}

function iconOf(element: Element): string | undefined {
  const named = element.getAttribute("data-icon") ?? element.getAttribute("icon");
  if (named) return named.split(":").at(-1);
  if (element instanceof SVGUseElement) return /#(.+)/.exec(element.href.baseVal)?.[1];
  if (element.localName.endsWith("-icon") && element.hasAttribute("name")) return element.getAttribute("name") ?? "";
  const icons = [...element.classList].map((name) => ICON_CLASS.exec(name)?.[1]);
  return icons.find((icon) => icon && !ICON_STYLE.test(icon));
}

function fileNameOf(element: Element): string | undefined {
  const address =
    element.getAttribute(element instanceof SVGImageElement ? "href" : "src") ??
    /^url\("(.*?)"/.exec(getComputedStyle(element).backgroundImage)?.[1];
  if (!address || /^(?:data|blob):/.test(address)) return undefined;
  return /([^/]+\.\w{3,4})$/.exec(address.replace(/[?#].*/s, ""))?.[1];
}

function testIdOf(element: Element): string | undefined {
  return TEST_IDS.map((name) => element.getAttribute(name)).find(Boolean) ?? undefined;
}

function idOf(element: Element): string | undefined {
  const ids = [element.getAttribute("name"), element.getAttribute("id")];
  return ids.find((id) => id && /[a-z]{3}/i.test(id) && !/\d{3}|:/.test(id)) ?? undefined;
}

/** The longest class is as a rule the most specific. */
function classOf(element: Element): string | undefined {
  const classes = [...element.classList].filter((name) => /[a-z]{4}/i.test(name) && !MEANINGLESS.test(name));
  return classes.sort((one, other) => other.length - one.length)[0];
}

/** A drawing tells its like shapes apart by the group around each. */
function classOfGroup(element: Element): string | undefined {
  const { parentElement: group } = element;
  if (element instanceof SVGSVGElement) return classOf(element) ?? "drawing";
  return group instanceof SVGGElement && group.childElementCount <= 2 ? classOf(group) : undefined;
}

/** Only a shape or a swatch is told from its neighbours by colour. */
function colorOf(element: Element): string {
  const isShape = element instanceof SVGGeometryElement;
  if (!isShape && !(element instanceof HTMLElement && element.style.backgroundColor)) return "";
  const style = getComputedStyle(element);
  const isOutline = style.fill === "none" || element instanceof SVGLineElement;
  const color = !isShape ? style.backgroundColor : isOutline ? style.stroke : style.fill;
  const channels = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(color)?.slice(1);
  const hex = channels ? `#${channels.map((value) => Number(value).toString(16).padStart(2, "0")).join("")}` : "";
  return isShape ? `${element.localName} ${hex}`.trim() : hex;
}
