import { closest, contains, isElement, isText, parentOf, traverse } from "../dom/flat-tree.ts";
import { CONTROL_SELECTOR } from "../dom/roles.ts";
import { eachText } from "../dom/visibility.ts";
import { DIALOGS, idsOf, isListed, likeSiblings, recordOf, recordsAround } from "../shown/records.ts";

/** The as-seen rule says which records hold a control. These apply it to the text by which `in` names a record. */

/** How many controls of a block are compared with those of its siblings. */
const MAX_COMPARED = 4;
const MAX_CONTROLS = 30;

/** The record that a target belongs to. A wrapper of controls, such as the item of a menu, is none. */
export function recordOfTarget(target: Element): Element | undefined {
  return recordsAround(target).find(({ element, kind }) => element !== target && kind !== "similar")?.element;
}

/** The record that a text belongs to. The cells of a row are alike too, but have no control in common. */
export function recordOfText(text: Element): Element | undefined {
  const declared = recordOf(text);
  const found = closest(text, (each) => each === declared || each.matches(DIALOGS) || isRepeatedBlock(each));
  return found && !found.matches(DIALOGS) ? found : undefined;
}

function isRepeatedBlock(block: Element): boolean {
  if (!isListed(block)) return false;
  const controls = controlsIn(block).slice(-MAX_COMPARED);
  const repeats = (control: Element): boolean =>
    recordsAround(control).some(({ element, kind }) => element === block && kind === "repeated");
  return controls.some((control) => idsOf(block) !== "" || repeats(control));
}

/** The first controls of a block, those in its shadow roots included. */
export function controlsIn(block: Element): Element[] {
  const controls: Element[] = [];
  traverse(block, (node) => {
    if (!isElement(node)) return "skip";
    return node.matches(CONTROL_SELECTOR) && controls.push(node) >= MAX_CONTROLS ? "stop" : "enter";
  });
  return controls;
}

/** Whether a target belongs to some record other than those that hold the text. */
export function isInOtherRecord(target: Element, text: Element): boolean {
  const record = recordOfTarget(target);
  if (record) return !contains(record, text);
  // A row whose control no other row has is not known as a record by that control.
  const shared = closest(target, (each) => contains(each, text));
  const [ours, theirs] = [branchOf(target, shared), branchOf(text, shared)];
  const areAlike =
    ours.localName === theirs.localName &&
    (ours.className === theirs.className || isListed(ours) || likeSiblings(ours).includes(theirs));
  const isCommand = (each: Element): boolean =>
    each === target ||
    each.matches("button,label,select,[role=button]") ||
    (each.localName === target.localName && parentOf(each) === parentOf(target));
  return shared !== target && shared !== text && ours !== target && areAlike && hasWords(ours, isCommand);
}

/** Whether an element holds one other element and nothing else, and so shows what that does. */
export function onlyWraps(element: Element): boolean {
  if (element.childElementCount !== 1 || element.shadowRoot || element.localName === "slot") return false;
  return ![...element.childNodes].some((node) => isText(node) && /\S/.test(node.data));
}

/** The child of `root` that an element lies in. */
export function branchOf(element: Element, root: Element | null): Element {
  return closest(element, (each) => parentOf(each) === root) ?? element;
}

export function hasWords(block: Element, skip: (element: Element) => boolean): boolean {
  return !eachText(block, ({ data }) => !/[\p{L}\p{N}]/u.test(data), skip);
}
