import { invalid } from "../../contract/errors.ts";
import type { Intent } from "../../contract/kernel.ts";
import { checkedOf, refusesInput } from "../dom/states.ts";
import { aim, notReady } from "./aim.ts";
import { focus } from "./focus.ts";
import type { Plan } from "./plan.ts";
import { planSelect } from "./select-plans.ts";
import { fieldOf, notKept, planFill, planType, typedOutcome } from "./text-plans.ts";

/** The node that receives the input for an intent. */
export function recipientOf(element: Element, { kind }: Intent): Element {
  if (element instanceof HTMLOptionElement && kind !== "hover") return element.closest("select") ?? element;
  return kind === "click" || kind === "hover" || kind === "press" ? element : fieldOf(element);
}

/** Makes the node ready, scrolling and focusing as needed, or throws why it is not. */
export function plan(element: Element, intent: Intent): Plan {
  const recipient = recipientOf(element, intent);
  if (intent.kind !== "hover" && refusesInput(recipient)) throw notReady("disabled");
  if (element instanceof HTMLOptionElement && recipient instanceof HTMLSelectElement)
    return planSelect(recipient, [element]);
  switch (intent.kind) {
    case "click":
      return { gesture: { input: "click", point: aim(recipient), clicks: intent.clicks, button: intent.button } };
    case "hover":
      return { gesture: { input: "move", point: aim(recipient) } };
    case "check":
      return planCheck(recipient, intent.checked);
    case "fill":
      return planFill(recipient, intent.text, intent.secretFor);
    case "type": {
      const { text, first, whole, secretFor } = intent;
      const typing = planType(recipient, text, first, secretFor);
      return whole === undefined ? typing : { ...typing, outcome: () => typedOutcome(recipient, whole) };
    }
    case "press":
      focus(recipient);
      return { gesture: { input: "key", stroke: intent.stroke } };
    case "select":
      return recipient instanceof HTMLSelectElement ? planSelect(recipient, intent.options) : planOpening(recipient);
  }
}

/** A custom select is opened here; its option is then an action of its own. */
function planOpening(element: Element): Plan {
  if (!element.matches("[role=combobox],[role=listbox],[aria-haspopup]")) {
    throw invalid("target", "The target is not a list of options. Click it, then click the option's ref.");
  }
  const open = element.getAttribute("aria-expanded") === "true" || element.matches("[role=listbox]");
  return { gesture: open ? { input: "none" } : { input: "click", point: aim(element), clicks: 1, button: "left" } };
}

function planCheck(element: Element, checked: boolean): Plan {
  const now = checkedOf(element);
  if (now === undefined) throw invalid("target", "The target is not a checkbox, radio button or switch.");
  if (now === checked) return { gesture: { input: "none" } };
  if (!checked && element.matches("[type=radio],[role=radio]")) {
    throw invalid("checked", "A radio button is cleared by checking another of its group.");
  }
  return {
    gesture: { input: "click", point: aim(element), clicks: 1, button: "left" },
    outcome: () =>
      checkedOf(element) === checked || !element.isConnected
        ? {}
        : { fault: notKept("The box did not keep its state.", checkedOf(element)) },
  };
}
