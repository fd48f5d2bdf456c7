import { clip } from "../../primitives/text.ts";
import type { FieldValue, PageFacts } from "../../protocol/approvals.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, parentOf } from "../dom/flat-tree.ts";
import { describe } from "../dom/names.ts";
import { isField } from "../dom/roles.ts";
import { EDITORS } from "../dom/sensitive.ts";
import { checkedOf, currentValue } from "../dom/states.ts";
import { hasOnlyTicked } from "../dom/ticking.ts";
import { eachText, isRendered, isSeeable, seenText } from "../dom/visibility.ts";
import { amountsBeside, lineOf } from "../recorder/amounts-beside.ts";
import { mayBeInAmount } from "../shown/additions.ts";
import { DIALOGS, firstRowOf, recordOf, recordsAround } from "../shown/records.ts";
import type { ShownState } from "../shown/shown.ts";

/** Reads what a card says about an action. It takes the page as it is, whatever the agent was shown or has stated. */

const FIELDS = ["input", "select", "textarea", EDITORS, "[aria-checked]", "[role=combobox]", "[role=slider]"];
const NO_VALUE = "[type=hidden],[type=submit],[type=button],[type=reset],[type=image]";
/** These come and go with the pointer, or are listed as values. */
const NOT_RECORD_TEXT = "button,select,[role=button],[role=tooltip],[role=menu],[role=status],[role=timer]";
const NOT_FORM_TEXT = `${NOT_RECORD_TEXT},label,legend,h1,h2,h3,${EDITORS}`;
/** Without a number or a "name: value", the text of a form is only the captions of its widgets. */
const STATES_SOMETHING = /\p{Nd}|[:：@]/u;
const RECORD_CHARS = 400;
const NAME_CHARS = 100;

export interface FactParts {
  dom: Dom;
  shown: ShownState;
}

const earlierTexts = new WeakMap<Element, { content: string; text: string; at: number }>();

/** The text that a person sees in an element. It stays as it was first read while only a clock or an age has moved on. */
function steadyText(element: Element, without?: string, content = ""): string {
  const earlier = earlierTexts.get(element);
  const text = seenText(element, RECORD_CHARS, without);
  if (earlier && hasOnlyTicked(earlier.text, text, performance.now() - earlier.at)) return earlier.text;
  earlierTexts.set(element, { content, text, at: performance.now() });
  return text;
}

/** The same for a row, which may also show more under the pointer. That changes only its styles. */
function rowText(row: Element): string {
  const parts: string[] = [];
  eachText(row, ({ data }) => parts.push(data) > 0);
  const earlier = earlierTexts.get(row);
  return earlier?.content === parts.join() ? earlier.text : steadyText(row, NOT_RECORD_TEXT, parts.join());
}

/** `changed` are the fields that the agent has changed. They are listed first, wherever they are and even if empty. */
export function readFacts(parts: FactParts, target: Element, changed: Element[]): PageFacts {
  const amounts = amountsFor(parts.shown, target);
  const record = amounts.reduce((text, line) => text.replace(line, " "), recordText(target));
  return {
    heading: headingOver(target),
    record: record.replace(/ +/g, " ").trim(),
    values: valuesFor(parts.dom, target, changed),
    amounts,
  };
}

/** A total in a bar at the foot of the page counts too, unless the target is one of a list. */
export function amountsFor(shown: ShownState, target: Element): string[] {
  const lines = amountsBeside(shown, target);
  for (const footer of ownRecord(target) ? [] : document.querySelectorAll("body > footer")) {
    eachText(footer, (text) => {
      const holder = parentOf(text);
      const isOwnName = contains(target, text);
      if (holder && !isOwnName && mayBeInAmount(text) && isSeeable(holder)) lines.push(...lineOf(holder, footer));
      return true;
    });
  }
  return [...new Set(lines)];
}

function ownRecord(target: Element): Element | undefined {
  return recordsAround(target).find(({ kind }) => kind === "repeated")?.element;
}

function formOf(target: Element): Element | null {
  const form: unknown = Reflect.get(target, "form");
  return form instanceof HTMLFormElement ? form : closest(target, (each) => each.localName === "form");
}

/** The text of the target's row or card, or else of its dialog, or else of its form if that says little. */
export function recordText(target: Element): string {
  const record = ownRecord(target) ?? recordsAround(target).find(({ element }) => element !== target)?.element;
  if (record) {
    const rows = [firstRowOf(target), record].flatMap((row) => (row ? rowText(row) : []));
    return clip(rows.join(" "), RECORD_CHARS);
  }
  const dialog = closest(target, (each) => each.matches(DIALOGS));
  const holder = dialog ?? formOf(target);
  const text = holder ? steadyText(holder, NOT_FORM_TEXT) : "";
  return dialog || (text.length <= RECORD_CHARS && STATES_SOMETHING.test(text)) ? clip(text, RECORD_CHARS) : "";
}

/** The last heading before the target, in the nearest element that has one outside other records. */
function headingOver(target: Element): string {
  for (let inner = target, outer = parentOf(inner); outer; inner = outer, outer = parentOf(inner)) {
    const isOver = (heading: Element): boolean =>
      (heading.compareDocumentPosition(inner) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0 &&
      contains(closest(heading, (each) => each.matches("tr,li,article,section,aside,nav")) ?? document, target) &&
      (heading.matches("h1,h2") || contains(heading.parentElement ?? heading, target)) &&
      isSeeable(heading);
    const heading = [...outer.querySelectorAll("h1,h2,h3,[role=heading]")].findLast(isOver);
    if (heading) return clip(steadyText(heading), NAME_CHARS);
  }
  return "";
}

function scopeOf(target: Element): Element | null {
  return ownRecord(target) ?? formOf(target) ?? closest(target, (each) => each.matches(DIALOGS));
}

/**
 * Returns a test of whether a control sends this field: both are in one form, record or dialog, or neither is in any.
 * The field's place is noted now, as a later step of its form may take it off the page.
 */
export function goesWith(field: Element): (control: Element) => boolean {
  // A list's options are often drawn far from its form.
  if (field.matches("[role=option]")) return () => true;
  const form = formOf(field);
  const isLoose = !form && !closest(field, (each) => each.matches(DIALOGS));
  const around = new WeakSet<Element>();
  for (let each: Element | null = field; each; each = parentOf(each)) around.add(each);
  return (control) => {
    const scope = scopeOf(control);
    return scope ? around.has(scope) || (!!form && formOf(control) === form) : isLoose;
  };
}

function valuesFor(dom: Dom, target: Element, changed: Element[]): FieldValue[] {
  const form = formOf(target);
  const scope = scopeOf(target);
  const isSent = (field: Element): boolean => !scope || contains(scope, field) || (!!form && formOf(field) === form);
  // A styled box or list hides its input, and shows its label.
  const isShown = (field: Element): boolean =>
    isRendered(field) || (isField(field) && [...(field.labels ?? [])].some(isRendered));
  const others = dom.mutations
    .selectAll(FIELDS)
    .filter((field) => !changed.includes(field) && isSent(field) && hasValue(field) && isShown(field));
  // Another button of a group may have been chosen since.
  const listed = changed.filter((field) => !field.matches("[type=radio],[role=radio]") || checkedOf(field));
  // A menu that the page draws itself, and that has no name, shows its caption as its value.
  const isTelling = (field: Element): boolean =>
    !field.matches("[role=combobox]:not(input)") || nameOfField(dom, field) !== "";
  return [...listed, ...others.filter(isTelling)].flatMap((field) => entryOf(dom, field) ?? []);
}

function hasValue(field: Element): boolean {
  const checked = checkedOf(field);
  return checked === undefined ? Boolean(currentValue(field)?.trim()) : checked !== false;
}

/** A box in a list is named by its row, as many say only "Select". */
export function nameOfField(dom: Dom, field: Element): string {
  const name = describe(dom, field).name || field.getAttribute("name") || "";
  const row = checkedOf(field) === undefined ? null : recordOf(field);
  const text = row ? rowText(row) : "";
  return clip(text.includes(name) ? text : `${name} ${text}`.trim(), NAME_CHARS);
}

function entryOf(dom: Dom, field: Element): FieldValue | undefined {
  if (field.matches(NO_VALUE)) return undefined;
  const name = nameOfField(dom, field);
  const checked = checkedOf(field);
  if (checked !== undefined)
    return { name, value: checked === "mixed" ? "partly ticked" : checked ? "ticked" : "not ticked" };
  if (field instanceof HTMLSelectElement)
    return { name, value: [...field.selectedOptions].map(({ label }) => label).join(", ") };
  if (field instanceof HTMLInputElement && field.files)
    return { name, value: [...field.files].map((file) => file.name).join(", ") };
  const value = currentValue(field);
  return value === undefined ? undefined : { name, value, ...(dom.sensitive.has(field) && { secret: true }) };
}
