import { readEditor } from "./editors.ts";
import { closest } from "./flat-tree.ts";
import { isTextField, isToggleInput, POPUPS } from "./roles.ts";
import { seenText } from "./visibility.ts";

function isDisabled(element: Element): boolean {
  return element.matches(":disabled") || element.closest("[aria-disabled=true],[inert]") !== null;
}

/** Like `isDisabled`, across shadow roots, and for a node that lies inside a disabled control. */
export function refusesInput(element: Element): boolean {
  return closest(element, (each) => each.localName !== "fieldset" && isDisabled(each)) !== null;
}

export function isReadOnly(element: Element): boolean {
  return (isTextField(element) && element.readOnly) || element.getAttribute("aria-readonly") === "true";
}

/** Undefined for a node that cannot be checked. */
export function checkedOf(element: Element): boolean | "mixed" | undefined {
  if (isToggleInput(element)) return element.indeterminate ? "mixed" : element.checked;
  const checked = element.getAttribute("aria-checked");
  if (checked === null) return undefined;
  return checked === "mixed" ? checked : checked === "true";
}

/** A control's present value; undefined for a node that has none. */
export function currentValue(element: Element): string | undefined {
  if (element instanceof HTMLInputElement || element instanceof HTMLSelectElement) return element.value;
  const editor = readEditor(element);
  if (editor) return editor.text;
  if (element instanceof HTMLTextAreaElement) return element.value;
  const stated = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
  if (stated !== null) return stated;
  return element.matches("[role=combobox],[role=textbox]") ? seenText(element, 200, POPUPS) : undefined;
}

const FLAGS: [attribute: string, whenTrue: string, whenFalse?: string][] = [
  ["aria-expanded", "expanded", "collapsed"],
  ["aria-selected", "selected"],
  ["aria-pressed", "pressed"],
  ["aria-invalid", "invalid"],
];

/** Many lists mark their selection only for the style sheet. */
const SELECTED_CLASS = /(?:^| )(?:(?:[a-z]+-){0,2}(?:is|mod|ui|state|item|row)-{1,2}|[\w-]+--)?selected(?: |$)/;

export function statesOf(element: Element): string[] {
  const states: string[] = [];
  const checked = checkedOf(element);
  if (checked !== undefined) states.push(checked === "mixed" ? checked : checked ? "checked" : "unchecked");
  for (const [attribute, whenTrue, whenFalse] of FLAGS) {
    const flag = element.getAttribute(attribute);
    if (flag === "true") states.push(whenTrue);
    else if (flag === "false" && whenFalse) states.push(whenFalse);
  }
  if (
    SELECTED_CLASS.test(element.getAttribute("class") ?? "") &&
    !element.matches("[aria-selected],[contenteditable]") &&
    checked === undefined
  )
    states.push("selected");
  if ((element.getAttribute("aria-current") || "false") !== "false") states.push("current");
  if (element.localName === "summary")
    states.push(element.parentElement?.hasAttribute("open") ? "expanded" : "collapsed");
  if (isDisabled(element)) states.push("disabled");
  if (isReadOnly(element)) states.push("readonly");
  if (element.hasAttribute("required") || element.getAttribute("aria-required") === "true") states.push("required");
  if (!states.includes("invalid") && isTextField(element) && element.matches(":user-invalid")) states.push("invalid");
  return states;
}

/** A string that changes with a field's value or tick, neither of which leaves a mutation record. */
export function fieldState(field: Element): string {
  return `${Reflect.get(field, "checked")} ${Reflect.get(field, "value")}`;
}
