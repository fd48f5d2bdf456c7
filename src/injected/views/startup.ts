import type { Startup } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, elementAt } from "../dom/flat-tree.ts";
import { takeSchedulerIds } from "../runtime/timing.ts";
import { walk } from "./walker.ts";

/** Tells whether an application has loaded its document and has yet to draw itself. */

/** Enough for "Loading, please wait" in any language. */
const MAX_PLACEHOLDER_CHARS = 60;
const BUSY = "progress,[role=progressbar],[aria-busy=true]";
const MIN_SPLASH_SHARE = 0.8;

export function startupOf(dom: Dom): Startup {
  const page = document.body;
  if (!page || !document.scripts.item(0)) return "started";
  const hasBundle = document.querySelector("script[src]:not([src=''])") !== null;
  const chars = placeholderChars(dom, page);
  // The first timer of a document has the id 1, so a higher one shows that the page has set some.
  if (chars === 0 && (hasBundle || takeSchedulerIds().timer > 1)) return "starting";
  const cover = chars !== undefined ? page : hasBundle ? splashScreen(dom) : undefined;
  if (!cover) return "started";
  const isBusy = cover.querySelector(BUSY) !== null || cover.getAnimations({ subtree: true }).length > 0;
  return isBusy && hasBundle ? "starting" : "if_loading";
}

/** How much text an element shows. Undefined if it shows more than a placeholder would, or anything to act on. */
function placeholderChars(dom: Dom, root: Element): number | undefined {
  let chars = 0;
  const count = (text: string): boolean => {
    chars += text.trim().length;
    return chars <= MAX_PLACEHOLDER_CHARS;
  };
  const isPlaceholder = walk(dom, root, {
    text: ({ data }) => count(data),
    image: (_element, name) => count(name),
    control: () => false,
    frame: () => false,
  });
  return isPlaceholder ? chars : undefined;
}

/** A layer with no more than a placeholder, which covers the window. */
function splashScreen(dom: Dom): Element | undefined {
  const layer = closest(elementAt(innerWidth / 2, innerHeight / 2), (element) => {
    if (!/^(?:fixed|absolute)$/.test(getComputedStyle(element).position)) return false;
    const { width, height } = element.getBoundingClientRect();
    return width >= innerWidth * MIN_SPLASH_SHARE && height >= innerHeight * MIN_SPLASH_SHARE;
  });
  return layer && placeholderChars(dom, layer) !== undefined ? layer : undefined;
}
