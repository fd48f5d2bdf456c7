import { clip } from "../../primitives/text.ts";
import { MAX_CANDIDATES } from "../../protocol/words.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, parentOf } from "../dom/flat-tree.ts";
import { seenText } from "../dom/visibility.ts";
import { escapePageText, markOf } from "../views/marks.ts";
import { onlyWraps, recordOfTarget } from "./records.ts";

/** How a refusal lists nodes: `[@e7 link Open] in: ORD-10042 Ada Lovelace`. */

const READ_CHARS = 600;
const PRINTED_CHARS = 100;
/** How much of the text that all candidates share is kept in front of where they differ. */
const SHARED_CHARS = 30;

export function describeCandidates(dom: Dom, matches: { element: Element }[]): string[] {
  const elements = matches
    .map(({ element }) => element)
    .sort(inPageOrder)
    .slice(0, MAX_CANDIDATES);
  const texts = elements.map((element) => textAround(element, elements));
  const start = Math.max(0, sharedLength(texts) - SHARED_CHARS);
  return elements.map((element, index) => {
    const text = clip((start > 0 ? "…" : "") + (texts[index] ?? "").slice(start), PRINTED_CHARS);
    return markOf(dom, element) + (text && ` in: ${escapePageText(text)}`);
  });
}

function inPageOrder(one: Element, other: Element): number {
  return one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1;
}

/** The text of an element's record. Without one, that of the nearest box that says more, or else what comes before it. */
function textAround(element: Element, all: Element[]): string {
  const own = seenText(element, READ_CHARS);
  const holdsOther = (box: Element): boolean => all.some((other) => other !== element && contains(box, other));
  const record = recordOfTarget(element);
  if (record && !holdsOther(record) && seenText(record, READ_CHARS) !== own) return seenText(record, READ_CHARS);
  let box = element;
  for (let parent = parentOf(box); parent && !holdsOther(parent) && parent !== document.body; parent = parentOf(box)) {
    box = parent;
    if (onlyWraps(box)) continue;
    const text = seenText(box, READ_CHARS);
    if (text !== own) return text;
  }
  for (let before = box.previousElementSibling; before && !holdsOther(before); before = before.previousElementSibling) {
    const text = seenText(before, READ_CHARS);
    if (text) return text;
  }
  const landmark = closest(parentOf(element), (each) => each.matches("dialog,nav,header,footer,aside,[aria-label]"));
  return landmark?.getAttribute("aria-label") ?? landmark?.localName ?? "";
}

function sharedLength([first = "", ...others]: string[]): number {
  if (others.every((text) => text === first)) return 0;
  let length = 0;
  while (length < first.length && others.every((text) => text[length] === first[length])) length++;
  return length;
}
