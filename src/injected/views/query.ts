import { literally, squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import { editorBoxOf } from "../dom/editors.ts";
import { allRoots, closest, contains } from "../dom/flat-tree.ts";
import { isBoundLabel } from "../dom/labels.ts";
import { isControl, isFrame, takesText } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import { eachText, isNeverRendered, isSeeable } from "../dom/visibility.ts";
import { recordOf } from "../shown/records.ts";

const NAMING_ATTRIBUTES = ["aria-label", "placeholder", "title", "alt"];
/** A record with more text than this is a section of the page, and too much to print for one match. */
const MAX_CONTEXT = 600;

/** How much of a very long text is printed on each side of a match. */
const EXCERPT_MARGIN = 120;

export interface Matches {
  pattern: RegExp;
  /** The innermost elements that hold the words. */
  hits: Set<Element>;
  /** The rows, items, blocks and controls around those, and the frames that might hold more. */
  contexts: Element[];
}

export function findMatches(dom: Dom, scope: Element, query: string): Matches {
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
      `input,textarea,.cm-content,.native-edit-context,iframe,frame,${NAMING_ATTRIBUTES.map((name) => `[${name}]`)}`,
    )) {
      const named = NAMING_ATTRIBUTES.some((name) => holds(element.getAttribute(name)));
      const valued =
        (takesText(element) || element instanceof HTMLInputElement) &&
        holds(currentValue(element) ?? null) &&
        !dom.sensitive.has(element);
      if (named || valued || isFrame(element)) matches.push(element);
    }
  }
  const hits = matches.filter((match) => contains(scope, match));
  const passages = new Set(hits.flatMap(passagesFor));
  return {
    pattern: wanted,
    hits: new Set(hits.filter((hit) => !closest(hit, (each) => isControl(each) || isBoundLabel(each)))),
    contexts: [...passages].filter((passage) => !closest(passage, (each) => each !== passage && passages.has(each))),
  };
}

/** In an element that is too long to print, the texts of its own that hold the words. Empty if it is to be printed whole. */
export function matchingTexts(context: Element, { pattern, hits }: Matches): Text[] {
  if (!hits.has(context) || context.textContent.length <= MAX_CONTEXT) return [];
  const texts: Text[] = [];
  eachText(context, (text) => !pattern.test(text.data) || texts.push(text) > 0);
  return texts;
}

/** A very long text, cut down to the lines or words around its matches. Any other text is returned as it is. */
export function excerptsOf(text: string, pattern: RegExp): string {
  if (text.length <= MAX_CONTEXT) return text;
  const spans: { start: number; end: number }[] = [];
  for (const { 0: match, index } of text.matchAll(new RegExp(pattern, "giu"))) {
    const before = text.slice(Math.max(0, index - EXCERPT_MARGIN), index);
    const after = text.slice(index + match.length, index + match.length + EXCERPT_MARGIN);
    // Words stay whole, as half of a secret would get past the scrubber.
    const lead = before.includes("\n") || index <= EXCERPT_MARGIN ? before : before.replace(/^[\w+/=.-]*/, "");
    const tail = after.includes("\n") || after.length < EXCERPT_MARGIN ? after : after.replace(/[\w+/=.-]*$/, "");
    const start = index - (lead.length - lead.lastIndexOf("\n") - 1);
    const end = index + match.length + (tail.split("\n")[0] ?? "").length;
    const last = spans.at(-1);
    if (last && start <= last.end + 1) last.end = end;
    else spans.push({ start, end });
  }
  if (spans.length === 0) return text;
  const isCut = (at: number): boolean => at >= 0 && at < text.length && text[at] !== "\n";
  return spans
    .map(({ start, end }) => (isCut(start - 1) ? "…" : "") + text.slice(start, end) + (isCut(end) ? "…" : ""))
    .join(text.includes("\n") ? "\n" : " ");
}

/** A match in a sensitive field would confirm a guess at its value. */
function holdsOnlyUnread(dom: Dom, element: Element, holds: (text: string) => boolean): boolean {
  return [...element.children].some(
    (child) => (isNeverRendered(child) || dom.sensitive.has(child)) && holds(child.textContent),
  );
}

function passagesFor(match: Element): Element[] {
  const subject = closest(match, isControl) ?? match;
  const editor = editorBoxOf(subject);
  if (!isSeeable(editor ?? subject)) return [];
  if (editor) return [subject];
  if (isFrame(subject)) return [subject];
  const block = closest(subject, (element) => !getComputedStyle(element).display.startsWith("inline"));
  const context = [recordOf(subject), block].find((each) => each && each.textContent.length <= MAX_CONTEXT) ?? subject;
  const labelled = closest(match, (element) => element instanceof HTMLLabelElement);
  return labelled instanceof HTMLLabelElement && labelled.control ? [context, labelled.control] : [context];
}
