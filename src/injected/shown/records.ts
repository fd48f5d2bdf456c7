import { squeeze } from "../../primitives/text.ts";
import { closest, isElement, isText, parentOf, traverse } from "../dom/flat-tree.ts";
import { matcherFor } from "../dom/matcher.ts";
import { CONTROL_SELECTOR, isControl, isField, isToggleInput } from "../dom/roles.ts";
import { isNeverRendered } from "../dom/visibility.ts";

/** A record is one of several like siblings, or an element with an identifying attribute, whatever its tag. */

/** Markup that says outright that an element is an item of a list. */
const ROWS = "tr,li,article,[role=row],[role=listitem],[role=article]";
const ITEMS = `${ROWS},[role=option],[role=treeitem]`;
const CELLS = "td,th,[role=cell],[role=gridcell]";
const NEVER_RECORDS = "html,body,main,nav,dialog,tbody,thead,tfoot,slot,[role=main],[role=dialog],[role=alertdialog]";
export const DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";

const IDENTIFYING = /^(?:data-(?:.*[-_])?(?:[a-z]*(?:id|key)|uuid|guid|sku|slug)|row-id|row-key|itemid)$/;
const NOT_IDENTIFYING =
  /index|idx|position|test|track|analytics|i18n|^data-(?:pillion|v-|react|ved|qa|cy|automation)|(?:grid|valid|paid|void|fluid|solid|rapid|avoid|hotkey)$/;
/** How many siblings on each side are compared with an element. */
const NEIGHBOURS = 4;
/** Anything with more text than this, and no like siblings, is a part of the page. */
const MAX_LONE_RECORD = 2_000;
const MAX_SEARCHED = 400;

/** The attributes that say which record an element stands for. */
export function idsOf(element: Element): string {
  if (!element.hasAttributes()) return "";
  const names = element.getAttributeNames().filter((name) => IDENTIFYING.test(name) && !NOT_IDENTIFYING.test(name));
  if (element.id && (element.matches(ITEMS) || hasSerialId(element))) names.push("id");
  return names
    .sort()
    .map((name) => `${name}=${element.getAttribute(name)}`)
    .join(" ");
}

/** Many an `id` names a part of the layout or is generated. One like `order-12` beside `order-13` names a record. */
function hasSerialId(element: Element): boolean {
  const stem = (each: Element | null): string | undefined => each?.id.replace(/\d+/g, "#");
  const isSerial = (sibling: Element | null): boolean =>
    stem(sibling) === stem(element) && sibling?.className === element.className;
  return /\d/.test(element.id) && (isSerial(element.previousElementSibling) || isSerial(element.nextElementSibling));
}

export const isItem = matcherFor(ITEMS);
const isNeverListed = matcherFor(`${NEVER_RECORDS},${CELLS},label`);

/** The nearest siblings that are built like this element, or the first `most` of them. */
export function likeSiblings(element: Element, most = Number.POSITIVE_INFINITY): Element[] {
  const like: Element[] = [];
  for (const direction of ["previousElementSibling", "nextElementSibling"] as const) {
    let sibling = element[direction];
    for (let count = 0; sibling && count < NEIGHBOURS && like.length < most; count++, sibling = sibling[direction])
      if (areAlike(element, sibling)) like.push(sibling);
  }
  return like;
}

/** One of them may have a class or a child more, for being selected or unread. */
export function areAlike(one: Element, other: Element): boolean {
  if (one.localName !== other.localName || one.getAttribute("role") !== other.getAttribute("role")) return false;
  if (isItem(one) || one.localName.includes("-")) return true;
  if (Math.abs(one.childElementCount - other.childElementCount) > 2) return false;
  const sameStart = one.firstElementChild?.localName === other.firstElementChild?.localName;
  const sameEnd = one.lastElementChild?.localName === other.lastElementChild?.localName;
  const classes = one.getAttribute("class");
  if (classes?.trim() && classes === other.getAttribute("class")) return sameStart || sameEnd;
  const [ours, theirs] = [[...one.classList], [...other.classList]];
  const shared = ours.filter((name) => theirs.includes(name)).length;
  if (shared > 0) return shared * 2 >= Math.min(ours.length, theirs.length) && (sameStart || sameEnd);
  return Math.min(ours.length, theirs.length) === 0 && sameStart && sameEnd;
}

/** Whether an element is one of the records of a list. Two like blocks may as well be the two columns of a page. */
export function isListed(element: Element): boolean {
  if (isItem(element) && element.localName !== "article") return true;
  if (isNeverListed(element) || (!element.previousElementSibling && !element.nextElementSibling)) return false;
  if (isControl(element)) return false;
  const identified = idsOf(element) !== "";
  const isProse =
    !identified && (element.className === "" ? element.childElementCount === 0 || element.matches("p,section") : false);
  if (isProse || (!identified && element.matches("span,b,i,em,strong,small,h1,h2,h3,h4,h5,h6"))) return false;
  const like = likeSiblings(element, identified ? 1 : 2);
  if (like.length === 0) return false;
  if (identified || isItem(element) || like.length > 1) return true;
  const control = firstControlIn(element);
  return control !== undefined && like.some((sibling) => hasTwin(sibling, control));
}

export interface RecordAround {
  element: Element;
  /**
   * `repeated`: its like siblings have the same control. `declared`: its tag or an attribute says that it is a record.
   * `similar`: it only looks like its siblings, and may be a part of the layout.
   */
  kind: "repeated" | "declared" | "similar";
}

/** The records that hold a node, innermost first. The search ends at a dialog. */
export function recordsAround(target: Element): RecordAround[] {
  const records: RecordAround[] = [];
  for (let element: Element | null = target; element && !element.matches(DIALOGS); element = parentOf(element)) {
    const kind = recordKind(element, target);
    if (kind) records.push({ element, kind });
  }
  return records;
}

/** The nearest element whose markup says that it is a row or an item. */
export function recordOf(element: Element): Element | null {
  return closest(element, (each) => each.matches(ROWS));
}

/** Where each record takes two rows and the target is in the second, the first one, which mostly names the record. */
export function firstRowOf(target: Element): Element | undefined {
  const row = recordOf(target);
  const first = row?.previousElementSibling;
  if (!row || !first || row === target || hasTwin(first, target, true)) return undefined;
  const secondRows = [first.previousElementSibling, row.nextElementSibling?.nextElementSibling];
  const next = row.nextElementSibling;
  const alternates = secondRows.some((each) => each && hasTwin(each, target)) && !(next && hasTwin(next, target));
  return alternates ? first : undefined;
}

function recordKind(element: Element, target: Element): RecordAround["kind"] | undefined {
  if (element.matches(NEVER_RECORDS)) return undefined;
  const declared = isItem(element) || idsOf(element) !== "";
  if (!declared && element.matches(CELLS)) return undefined;
  if (element === target && isControl(element) && !isItem(element) && !hasBlocks(element)) return undefined;
  const like = likeSiblings(element);
  if ((!declared && like.length === 0) || (element !== target && holdsOnlyControls(element, target))) return undefined;
  if (element === target)
    return declared || isListed(element) ? (like.length > 0 ? "repeated" : "declared") : undefined;
  // Two blocks that say the same, such as a button above and below a form, are one thing.
  const isOther = (sibling: Element): boolean =>
    declared || like.length > 1 || sibling.textContent !== element.textContent || element.textContent === "";
  if (like.some((sibling) => hasTwin(sibling, target, declared) && isOther(sibling))) return "repeated";
  if (element.textContent.length > MAX_LONE_RECORD) return undefined;
  if (declared) return "declared";
  // The rows of a form are alike, but each has another field.
  return !isField(target) && like.some((sibling) => hasTwin(sibling, target, true)) ? "similar" : undefined;
}

function hasBlocks(element: Element): boolean {
  return element.querySelector("div,p,h1,h2,h3,h4") !== null;
}

/** Finds an element in the rendered tree, without going far into a large one. */
function search(root: Element, matches: (element: Element) => boolean): Element | undefined {
  let found: Element | undefined;
  let visited = 0;
  traverse(root, (node) => {
    if (!isElement(node) || isNeverRendered(node)) return "skip";
    if (matches(node)) found = node;
    return found || ++visited > MAX_SEARCHED ? "stop" : "enter";
  });
  return found;
}

export function firstControlIn(element: Element): Element | undefined {
  return search(element, (each) => each.matches(CONTROL_SELECTOR));
}

/** Whether a sibling holds the counterpart of a control: one of its kind, and unless `anyWording`, with its wording. */
function hasTwin(sibling: Element, control: Element, anyWording = false): boolean {
  const wording = wordingOf(control);
  const matches = (each: Element): boolean =>
    each.localName === control.localName &&
    each.getAttribute("type") === control.getAttribute("type") &&
    (anyWording || wordingOf(each) === wording);
  return search(sibling, matches) !== undefined;
}

/** The first word of a label, since the rest may name the record, as in "Delete Ada". */
function wordingOf(control: Element): string {
  if (isToggleInput(control) && !control.labels?.length) return "";
  const label = isField(control)
    ? (closest(control, (each) => each.localName === "label") ?? control.labels?.[0])?.textContent ||
      control.getAttribute("placeholder") ||
      control.getAttribute("name")?.replace(/\d+/g, "")
    : control.textContent;
  const words = squeeze(control.getAttribute("aria-label") ?? label ?? "");
  return isField(control) && !control.hasAttribute("aria-label") ? words : (words.split(" ")[0] ?? "");
}

/** A cell of buttons or a list of actions is no record. A link or a filled field beside the target may name one. */
function holdsOnlyControls(element: Element, target: Element): boolean {
  const namesRecord = (control: Element): boolean =>
    isField(control)
      ? !isToggleInput(control) && !control.matches("[type=hidden],[type=submit],[type=button]")
      : control.localName !== target.localName || parentOf(control) !== parentOf(target)
        ? control.matches("a[href]:not([href='#'],[role=button])")
        : false;
  let visited = 0;
  return traverse(element, (node) => {
    if (isText(node)) return /[\p{L}\p{N}]/u.test(node.data) ? "stop" : "skip";
    if (!isElement(node) || node === target || isNeverRendered(node)) return "skip";
    if (++visited > MAX_SEARCHED || (node.localName === "img" && node.getAttribute("alt"))) return "stop";
    if (node instanceof HTMLLabelElement && node.control) return node.control === target ? "skip" : "stop";
    if (!node.matches(CONTROL_SELECTOR) || hasBlocks(node)) return "enter";
    return namesRecord(node) ? "stop" : "skip";
  });
}
