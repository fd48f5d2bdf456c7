import { clip, squeeze } from "../../primitives/text.ts";
import type { NodeLabel } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains } from "../dom/flat-tree.ts";
import { describe } from "../dom/names.ts";
import { isField, isTextField, takesText } from "../dom/roles.ts";
import { EDITORS } from "../dom/sensitive.ts";
import { seenText } from "../dom/visibility.ts";
import { DIALOGS, firstRowOf, recordsAround } from "../shown/records.ts";
import type { ShownState } from "../shown/shown.ts";
import { hintOf } from "../views/marks.ts";

/** How the node of an action is named, in the reply and in the session's record. */

const MAX_TEXT = 100;
/** What says nothing about which record it is in, or may hold a secret. */
const NOT_OF_RECORD = `button,[role=button],select,${EDITORS}`;

export function nodeLabel(dom: Dom, element: Element): NodeLabel {
  const { role, name } = describe(dom, element);
  return { ref: dom.refs.refOf(element), role, name: clip(name, MAX_TEXT) };
}

/** Adds what a reader needs to tell the node from others. It reads only what lies right around the node. */
export function nodeLabelInContext({ dom, shown }: { dom: Dom; shown: ShownState }, element: Element): NodeLabel {
  const label = nodeLabel(dom, element);
  if (element === document.body || element === document.documentElement) return label;
  const { listed, allIds } = shown.reader.places.of(element);
  const record = (listed || allIds ? recordText(dom, element) : "") || dialogText(element);
  return {
    ...label,
    caption: label.name ? undefined : captionOf(dom, element, label.role) || undefined,
    record: record && record !== label.name ? clip(record, MAX_TEXT) : undefined,
  };
}

function captionOf(dom: Dom, element: Element, role: string): string {
  if (isField(element) || takesText(element)) return clip(element.getAttribute("name") ?? element.id, MAX_TEXT);
  const text = dom.sensitive.has(element) ? "" : seenText(element, MAX_TEXT, EDITORS);
  return clip(text || hintOf({ element, role, name: "" }), MAX_TEXT);
}

function recordText(dom: Dom, target: Element): string {
  const record = recordsAround(target).find(
    ({ element, kind }) => element !== target && kind !== "similar" && !isFormRow(element, target),
  )?.element;
  if (!record) return "";
  const texts = [firstRowOf(target), record].map((part) => (part ? seenText(part, MAX_TEXT, NOT_OF_RECORD) : ""));
  return squeeze(texts.join(" ")) || firstValueIn(dom, record, target);
}

/** A row of a form's layout holds its field's label, which the rows beside it do not have. */
function isFormRow(row: Element, target: Element): boolean {
  const label = isField(target) ? [...(target.labels ?? [])].find((each) => contains(row, each)) : undefined;
  const text = label?.textContent.trim();
  return text !== undefined && ![row.previousElementSibling, row.nextElementSibling].some((each) => each?.textContent.includes(text));
}

/** A row that can be edited may have all its text in fields. */
function firstValueIn(dom: Dom, record: Element, target: Element): string {
  const fields = [...record.querySelectorAll("input")];
  return (
    fields.find((field) => field !== target && isTextField(field) && field.value && !dom.sensitive.has(field))?.value ??
    ""
  );
}

/** The Delete of a dialog is about whatever the dialog asks. */
function dialogText(target: Element): string {
  const dialog = isField(target) || takesText(target) ? null : closest(target, (each) => each.matches(DIALOGS));
  return dialog ? seenText(dialog, MAX_TEXT, NOT_OF_RECORD) : "";
}
