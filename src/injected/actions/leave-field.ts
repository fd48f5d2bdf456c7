import { closest, contains, focusedElement } from "../dom/flat-tree.ts";
import { isTextField } from "../dom/roles.ts";
import type { ShownState } from "../shown/shown.ts";

/**
 * Whether the field that the agent has just filled should lose the focus before this button is pressed. Leaving a field
 * often brings up a message that moves the button, or a fee. In the middle of a click, either leaves its outcome unknown.
 *
 * A button that belongs to one field, as in an inline editor, may keep the focus in that field, and is left alone.
 */
export function shouldLeaveFieldFor(button: Element, shown: ShownState): button is HTMLElement {
  const field = focusedElement();
  const isSubmit =
    (button instanceof HTMLButtonElement || button instanceof HTMLInputElement) && button.type === "submit";
  if (!isSubmit || !field || field !== shown.entries[0]?.field || !isTextField(field)) return false;
  if (field.matches("[role=combobox],[aria-expanded=true],[aria-autocomplete]")) return false;
  if (
    button.matches(":disabled") ||
    closest(button, (each) => each.matches("[role=toolbar],[role=listbox],[role=menu]"))
  )
    return false;
  const holder = closest(button, (each) => contains(each, field));
  if (!holder || holder.matches("body,main")) return holder !== null;
  const isBelow = button.getBoundingClientRect().top >= field.getBoundingClientRect().bottom;
  return isBelow && [...holder.querySelectorAll("input,textarea")].filter(isTextField).length > 1;
}
