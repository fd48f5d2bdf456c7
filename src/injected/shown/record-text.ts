import { clip, squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains } from "../dom/flat-tree.ts";
import { isField, isTextField, takesText } from "../dom/roles.ts";
import { EDITORS } from "../dom/sensitive.ts";
import { seenText } from "../dom/visibility.ts";
import { DIALOGS, firstRowOf, recordsAround } from "./records.ts";

const MAX_TEXT = 100;
/** What says nothing about which record it is in, or may hold a secret. */
const NOT_OF_RECORD = `button,[role=button],select,${EDITORS}`;

/** The start of the text of the row, card or dialog that a control is in, by which a reader tells it from its like. */
export function recordText(dom: Dom, control: Element, mayBeInRecord = true): string | undefined {
  const record = mayBeInRecord ? recordAround(control) : undefined;
  const text = (record && (textOf(record, control) || firstValueIn(dom, record, control))) || dialogText(control);
  return text ? clip(text, MAX_TEXT) : undefined;
}

/** The same for the person's click. It has no field's value, which they may have typed. */
export function recordTextWithoutValues(control: Element): string | undefined {
  const record = recordAround(control);
  return clip((record && textOf(record, control)) || dialogText(control), MAX_TEXT) || undefined;
}

function recordAround(target: Element): Element | undefined {
  return recordsAround(target).find(
    ({ element, kind }) => element !== target && kind !== "similar" && !isFormRow(element, target),
  )?.element;
}

function textOf(record: Element, target: Element): string {
  return squeeze(
    [firstRowOf(target), record].map((part) => (part ? seenText(part, MAX_TEXT, NOT_OF_RECORD) : "")).join(" "),
  );
}

/** A row of a form's layout holds its field's label, which the rows beside it do not have. */
function isFormRow(row: Element, target: Element): boolean {
  const label = isField(target) ? [...(target.labels ?? [])].find((each) => contains(row, each)) : undefined;
  const text = label?.textContent.trim();
  return (
    text !== undefined &&
    ![row.previousElementSibling, row.nextElementSibling].some((each) => each?.textContent.includes(text))
  );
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
