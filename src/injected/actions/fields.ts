import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { Dom } from "../dom/dom.ts";
import { editorFieldIn } from "../dom/editors.ts";
import { controlRole, isTextField, takesText } from "../dom/roles.ts";
import { isReadOnly } from "../dom/states.ts";
import { isRendered } from "../dom/visibility.ts";
import { targetReadOnly } from "./not-ready.ts";

/** Which node takes the text that is meant for a target, and whether it may. */

const CLICK = tool("browser_interact", "click");
const CHECK = tool("browser_interact", "check");
const SELECT = tool("browser_interact", "select");

/** Inputs that a person sets through a picker, and the form of their value. */
export const PICKED: Record<string, string> = {
  date: "2026-12-31",
  time: "23:59",
  "datetime-local": "2026-12-31T23:59",
  month: "2026-12",
  week: "2026-W52",
  color: "#ff8800",
  range: "a number between its min and max, on its step",
};

/** A label, a custom element, an editor's box, a slider's track, a cell and a row of code boxes each stand for a field that they hold. */
export function fieldOf(element: Element): Element {
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  const inner = element.shadowRoot?.querySelectorAll("input:not([type=hidden]),textarea,select");
  if (inner?.length === 1 && inner[0]) return inner[0];
  const role = controlRole(element);
  if (takesText(element) || element === document.body || (role && role !== "textbox")) return element;
  const sliders = element.querySelectorAll("[role=slider]");
  if (sliders.length === 1 && sliders[0] && !element.querySelector("input,textarea,[contenteditable]"))
    return sliders[0];
  const inputs = [...element.querySelectorAll("input")].filter((input) => isTextField(input) && isRendered(input));
  const [first] = inputs;
  const standsForFirst = isCell(element) ? inputs.length === 1 : inputs.length > 1 && inputs.every(isCodeBox);
  return (standsForFirst ? first : editorFieldIn(element)) ?? element;
}

export function isPicked(field: Element): field is HTMLInputElement {
  return field instanceof HTMLInputElement && field.type in PICKED;
}

/** A cell of a spreadsheet, which takes keys although it is no field. */
export function isCell(element: Element): boolean {
  const inGrid = element.localName === "td" && element.closest("[role=grid],[role=treegrid]") !== null;
  return (element.role === "gridcell" || inGrid) && !takesText(element);
}

export function isCodeBox(input: HTMLInputElement): boolean {
  return (
    input.maxLength === 1 || (input.autocomplete === "one-time-code" && input.offsetWidth < 2 * input.offsetHeight)
  );
}

export function takesNoText(): PillionError {
  return invalid("target", "The target takes no text.").with({
    recovery: advice`Use ${SELECT} for a list of options, ${CHECK} for a box, and ${CLICK} for the rest.`,
  });
}

/** A stored secret goes only into a text field at its own origin, and that field is sensitive from then on. */
export function requireWritable(dom: Dom, field: Element, secretFor: string | undefined): void {
  if (secretFor !== undefined && secretFor !== origin) {
    throw new PillionError("FORBIDDEN", "This secret is bound to another origin than the field's.", {
      reason: "site_denied",
      expected: secretFor,
      actual: origin,
    });
  }
  if (isReadOnly(field) || field.getAttribute("contenteditable") === "false") throw targetReadOnly();
  if (secretFor === undefined) return;
  if (!takesText(field)) throw takesNoText();
  dom.sensitive.add(field);
}

export function announceChange(control: Element): void {
  control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new Event("change", { bubbles: true }));
}
