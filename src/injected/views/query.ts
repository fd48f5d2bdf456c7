import { literally, squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import { allRoots, closest, contains } from "../dom/flat-tree.ts";
import { isControl, isFrame, isTextField } from "../dom/roles.ts";
import { isNeverRendered, isSeeable } from "../dom/visibility.ts";
import { recordOf } from "../shown/facts.ts";

const NAMING_ATTRIBUTES = ["aria-label", "placeholder", "title", "alt"];
/** A record with more text than this is a section of the page, and too much to print for one match. */
const MAX_CONTEXT = 600;

/** The rows, items, blocks and controls that hold the words, and the frames that might. */
export function findPassages(dom: Dom, scope: Element, query: string): Element[] {
  // Cells, blocks and line breaks part words without a space in the markup.
  const wanted = new RegExp(squeeze(query).split(" ").map(literally).join("\\s*"), "iu");
  const holds = (text: string | null): boolean => text !== null && wanted.test(text);
  const matches: Element[] = [];
  const childrenHolding = (parent: ParentNode): Element[] => {
    const found: Element[] = [];
    for (let child = parent.firstElementChild; child; child = child.nextElementSibling)
      if (!isNeverRendered(child) && holds(child.textContent) && !dom.sensitive.has(child)) found.push(child);
    return found;
  };
  for (const root of allRoots({ onPlainElement: (element) => dom.closedRoots.noteCandidate(element) })) {
    const pending = childrenHolding(root).reverse();
    if (pending.length === 0 && root instanceof ShadowRoot && holds(root.textContent)) matches.push(root.host);
    for (let element = pending.pop(); element; element = pending.pop()) {
      const deeper = childrenHolding(element);
      const ownText = [...element.childNodes].some((node) => node instanceof Text && holds(node.data));
      if (ownText || (deeper.length === 0 && !holdsOnlyUnread(dom, element, holds))) matches.push(element);
      for (const child of deeper.reverse()) pending.push(child);
    }
    for (const element of root.querySelectorAll(
      `input,textarea,iframe,frame,${NAMING_ATTRIBUTES.map((name) => `[${name}]`)}`,
    )) {
      const named = NAMING_ATTRIBUTES.some((name) => holds(element.getAttribute(name)));
      const valued =
        (isTextField(element) || element instanceof HTMLInputElement) &&
        holds(element.value) &&
        !dom.sensitive.has(element);
      if (named || valued || isFrame(element)) matches.push(element);
    }
  }
  const passages = new Set(matches.filter((match) => contains(scope, match)).flatMap(passagesFor));
  return [...passages].filter((passage) => !closest(passage, (each) => each !== passage && passages.has(each)));
}

/** A match in a sensitive field would confirm a guess at its value. */
function holdsOnlyUnread(dom: Dom, element: Element, holds: (text: string) => boolean): boolean {
  return [...element.children].some(
    (child) => (isNeverRendered(child) || dom.sensitive.has(child)) && holds(child.textContent),
  );
}

function passagesFor(match: Element): Element[] {
  const subject = closest(match, isControl) ?? match;
  if (!isSeeable(subject)) return [];
  if (isFrame(subject)) return [subject];
  const block = closest(subject, (element) => !getComputedStyle(element).display.startsWith("inline"));
  const context = [recordOf(subject), block].find((each) => each && each.textContent.length <= MAX_CONTEXT) ?? subject;
  const labelled = closest(match, (element) => element instanceof HTMLLabelElement);
  return labelled instanceof HTMLLabelElement && labelled.control ? [context, labelled.control] : [context];
}
