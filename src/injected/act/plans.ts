import { invalid } from "../../protocol/errors.ts";
import type { ArmRequest, Intent } from "../../protocol/kernel.ts";
import { closest } from "../dom/flat-tree.ts";
import { checkedOf, refusesInput } from "../dom/states.ts";
import { aim, notReady } from "./aim.ts";
import { planOpening } from "./custom-lists.ts";
import { planDrag } from "./dragging.ts";
import { focus, focusToOperate } from "./focus.ts";
import type { Plan } from "./plan.ts";
import { notKept, typedOutcome } from "./read-back.ts";
import { nativeOption, planSelect } from "./select-plans.ts";
import { fieldOf, planFill, planType } from "./text-plans.ts";

/** The node that receives the input for an intent. */
export function recipientOf(element: Element, { kind }: Intent): Element {
  if (element instanceof HTMLOptionElement && kind !== "hover") return element.closest("select") ?? element;
  return kind === "click" || kind === "hover" || kind === "press" || kind === "drag" ? element : fieldOf(element);
}

/** Makes the node ready, scrolling and focusing as needed, or throws why it is not. */
export function plan(element: Element, request: ArmRequest): Plan {
  const { intent } = request;
  const recipient = recipientOf(element, intent);
  const operated = recipient instanceof HTMLLabelElement ? fieldOf(recipient) : recipient;
  if (intent.kind !== "hover" && [recipient, operated].some(refusesInput)) throw notReady("disabled");
  if (element instanceof HTMLOptionElement && recipient instanceof HTMLSelectElement)
    return planOption(recipient, element, intent);
  switch (intent.kind) {
    case "click":
      return planClick(recipient, intent);
    case "hover":
      return { gesture: { input: "move", point: aim(recipient) } };
    case "drag":
      return planDrag(recipient, intent, request);
    case "check":
      return planCheck(recipient, intent.checked);
    case "fill":
      return planFill(recipient, intent);
    case "type": {
      const { text, first, whole, secretFor } = intent;
      const typing = planType(recipient, text, first, secretFor);
      return whole === undefined ? typing : { ...typing, outcome: () => typedOutcome(recipient, whole) };
    }
    case "press":
      if (intent.stroke.key === "Enter" || intent.stroke.key === " ") focusToOperate(recipient);
      else focus(recipient);
      return { gesture: { input: "key", stroke: intent.stroke } };
    case "select":
      if (recipient instanceof HTMLSelectElement) return planSelect(recipient, intent.options);
      if (!(recipient instanceof HTMLInputElement && recipient.list)) return planOpening(recipient);
      if (intent.options.length !== 1) throw invalid("value", "This list takes exactly one option.");
      return planFill(recipient, { text: nativeOption(recipient.list, intent.options.join()).value });
  }
}

/** Whether `select` has to work through a list that the page draws itself. */
export function isCustomList(recipient: Element | undefined): boolean {
  return !(recipient instanceof HTMLSelectElement || (recipient instanceof HTMLInputElement && recipient.list));
}

function planOption(select: HTMLSelectElement, option: HTMLOptionElement, intent: Intent): Plan {
  if (intent.kind !== "click") throw invalid("target", "An option is chosen by a click, or by select on its list.");
  return planSelect(select, [option]);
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

function planClick(element: Element, { clicks, button, behind }: Extract<Intent, { kind: "click" }>): Plan {
  const modifier = clicks === 1 && button === "left" && window === top && !heedsTabKey(element) ? behind : undefined;
  return { gesture: { input: "click", point: aim(element), clicks, button, modifier } };
}

/** Whether the browser itself would treat a click here differently with Control or Command down. */
function heedsTabKey(element: Element): boolean {
  const native = closest(element, (each) =>
    each.matches("a[href],area,button,input,label,select,textarea,[contenteditable]"),
  );
  if (native instanceof HTMLAnchorElement) return native.target !== "_blank" || native.relList.contains("opener");
  return native instanceof HTMLButtonElement ? native.type === "submit" && native.form !== null : native !== null;
}
