import { squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, isElement, parentOf, traverse } from "../dom/flat-tree.ts";
import { hasAriaName, nameOf } from "../dom/names.ts";
import { isControl, isTextField, roleOf } from "../dom/roles.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import type { MarkupSearch } from "./markup-search.ts";
import { branchOf, controlsIn, hasWords, isInOtherRecord, onlyWraps, recordOfTarget, recordOfText } from "./records.ts";
import { holdsWholeWords } from "./text-match.ts";

/**
 * What `in "…"` means. The words are found in an anchor, and the anchor gives the parts of the page that they name. The
 * rules all serve one end: if the named record lacks the control, its neighbour's must not be taken instead.
 */

export interface Scope {
  root: Element;
  isRecord: boolean;
  /** Whether an element below the root belongs to what the words name. */
  admits(element: Element): boolean;
}

const HEADINGS = "h1,h2,h3,h4,h5,h6,[role=heading]";
const GROUP_TITLES = "legend,caption,figcaption,summary";
const GROUP_ROLES = "alert alertdialog complementary dialog form grid group list listbox menu menubar navigation";
const GROUPS = [
  "article,aside,details,dialog,fieldset,figure,form,nav,section,table",
  ...`${GROUP_ROLES} radiogroup region search status table tablist tabpanel toolbar tree`
    .split(" ")
    .map((role) => `[role=${role}]`),
].join(",");
const PAGE = "html,body,main,[role=main]";
/** A phrase that runs over several elements is looked for in no more text than this. */
const MAX_SPANNED_TEXT = 2_000;

/** The innermost visible elements that show the phrase, in their text, name or value. */
export function* findAnchors(dom: Dom, search: MarkupSearch, phrase: string): Generator<Element> {
  const tried = new Set<Element>();
  const aroundAnchors = new Set<Element>();
  for (const holder of search.holdersOf(phrase)) {
    let record: Element | undefined;
    for (
      let each: Element | null = holder;
      each && !tried.has(each) && !aroundAnchors.has(each);
      each = parentOf(each)
    ) {
      tried.add(each);
      if (each === holder ? showsPhrase(dom, each, phrase) : spansPhrase(dom, each, phrase)) {
        addAncestors(each, aroundAnchors);
        yield each;
      } else if (each === holder) record = recordOfText(holder);
      if (each === record || each.matches(`${GROUPS},${PAGE}`)) break;
    }
  }
}

/** Whether the phrase runs over several children, as a first and a last name do over two cells. */
function spansPhrase(dom: Dom, element: Element, phrase: string): boolean {
  if (onlyWraps(element) && !hasNameInAttribute(element)) return false;
  if (!showsPhrase(dom, element, phrase, MAX_SPANNED_TEXT)) return false;
  return traverse(element, (child) =>
    isElement(child) && showsPhrase(dom, child, phrase, MAX_SPANNED_TEXT) ? "stop" : "skip",
  );
}

function addAncestors(element: Element, ancestors: Set<Element>): void {
  for (let each = parentOf(element); each && !ancestors.has(each); each = parentOf(each)) ancestors.add(each);
}

export function showsPhrase(dom: Dom, element: Element, phrase: string, maxText = Number.POSITIVE_INFINITY): boolean {
  if (!isSeeable(element) || dom.sensitive.has(element)) return false;
  // What is typed into a search box says nothing about the results beside it.
  if (isTextField(element) && recordOfText(element) && holdsWholeWords(element.value, phrase)) return true;
  if (hasNameInAttribute(element) && holdsWholeWords(nameOf(dom, element, roleOf(element)), phrase)) return true;
  return holdsWholeWords(seenText(element, maxText), phrase);
}

function hasNameInAttribute(element: Element): boolean {
  return hasAriaName(element) || element.matches("[alt],[title],input[type=button],input[type=submit]");
}

export function innermost(elements: Element[]): Element[] {
  const around = new Set<Element>();
  for (const element of elements) addAncestors(element, around);
  return elements.filter((element) => !around.has(element));
}

/** The parts of the page that an anchor names, smallest first. The first that holds a match counts. */
export function scopesOf(page: MarkupSearch, anchor: Element): Scope[] {
  const record = recordOfText(anchor);
  const group = closest(anchor, (each) => each.matches(GROUPS));
  if (record && !(group && group !== record && contains(record, group))) return recordScopes(anchor, record);
  const outer = record ? recordScopes(anchor, record) : [];
  const heading = closest(anchor, (each) => each.matches(HEADINGS));
  if (heading) return [...headingScopes(page, heading, group), ...outer];
  const isTitle = group !== null && (group === anchor || anchor.closest(GROUP_TITLES)?.parentElement === group);
  // A remark such as "No results for ORD-1" does not name the records that happen to be near it.
  const isOutsideRecords = (element: Element): boolean => !isInOtherRecord(element, anchor);
  const block = isTitle ? null : closest(anchor, (each) => each === group || holdsOtherControl(each, anchor));
  const scopes: Scope[] = [];
  if (block && block !== group && !block.matches(PAGE)) {
    const admits = (element: Element): boolean => isOutsideRecords(element) && !hasOwnCaption(element, block, anchor);
    scopes.push({ root: block, isRecord: false, admits });
  }
  if (group) scopes.push({ root: group, isRecord: false, admits: (element) => isTitle || isOutsideRecords(element) });
  return [...scopes, ...outer];
}

/** A record that is only a tag or a cell of another kind of record names that one too. */
function recordScopes(anchor: Element, record: Element): Scope[] {
  const isOwn = (element: Element): boolean => !isInOtherRecord(element, anchor) || !recordOfTarget(element);
  const isInPart = (element: Element): boolean => {
    const own = recordOfTarget(element);
    return own?.localName !== record.localName || own.classList[0] !== record.classList[0];
  };
  // An order also names what is in its lines, but a folder does not name the folders in it.
  const scopes: Scope[] = [
    { root: record, isRecord: true, admits: isOwn },
    { root: record, isRecord: true, admits: isInPart },
  ];
  const parent = parentOf(record);
  const outer = parent && recordOfText(parent);
  if (outer && outer.localName !== record.localName && squeeze(record.textContent) === squeeze(anchor.textContent))
    scopes.push({ root: outer, isRecord: true, admits: (element) => !isInOtherRecord(element, anchor) });
  return scopes;
}

/** A heading names what follows it up to the next of its rank, and what shares a box with it alone. */
function headingScopes(page: MarkupSearch, heading: Element, group: Element | null): Scope[] {
  const scopes: Scope[] = [];
  for (let root = parentOf(heading); root; root = parentOf(root)) {
    const rivals = page
      .narrowedTo(root)
      .selectAll(HEADINGS)
      .filter((other) => other !== heading && other !== root && rankOf(other) <= rankOf(heading) && isSeeable(other));
    const later = rivals.filter((other) => precedes(heading, other));
    const next = later.reduce((first, other) => (first && precedes(first, other) ? first : other), later[0]);
    const isBox = rivals.length === 0 && !root.matches(PAGE);
    const admits = (element: Element): boolean =>
      isBox || (precedes(heading, element) && !(next && !precedes(element, branchOf(next, root))));
    // Where each heading has a box of its own, its section ends with that box.
    if (rivals.length > 0 && scopes.some((scope) => holdsOtherControl(scope.root, heading))) break;
    scopes.push({ root, isRecord: false, admits });
    if (root === group || rivals.length > 0 || root.matches(PAGE)) break;
  }
  return scopes;
}

function rankOf(heading: Element): number {
  return Number(heading.getAttribute("aria-level") ?? heading.localName.slice(1)) || 2;
}

/** Compares places in the page, for nodes in shadow roots by their hosts. */
function precedes(first: Element, second: Element): boolean {
  const inTreeOf = (element: Element, other: Element): Element | null =>
    closest(element, (each) => each.getRootNode() === other.getRootNode());
  const later = inTreeOf(second, first) ?? second;
  const earlier = inTreeOf(first, later) ?? first;
  return (earlier.compareDocumentPosition(later) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
}

function holdsOtherControl(block: Element, anchor: Element): boolean {
  return controlsIn(block).some(
    (control) => !contains(control, anchor) && !(anchor.matches(HEADINGS) && contains(anchor, control)),
  );
}

/** Whether an element stands with text of its own, apart from the anchor, and so belongs to that text. */
function hasOwnCaption(element: Element, block: Element, anchor: Element): boolean {
  const branch = branchOf(element, block);
  if (branch === element || contains(branch, anchor)) return false;
  const isPartOfControl = (each: Element): boolean => each === element || isControl(each) || each.matches("label");
  return !isPartOfControl(branch) && hasWords(branch, isPartOfControl);
}
