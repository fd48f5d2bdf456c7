import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { AnyIntent, ArmRequest, Intent } from "../../protocol/kernel.ts";
import { checkedOf, refusesInput } from "../dom/states.ts";
import type { ShownState } from "../shown/shown.ts";
import type { CustomLists } from "./custom-lists.ts";
import { targetDisabled } from "./not-ready.ts";
import type { Plan } from "./plan.ts";
import { isPointerIntent, PointerPlanner, type PointerPlannerParts } from "./pointer-plans.ts";
import { notKept } from "./read-back.ts";
import { nativeOption, SelectPlanner } from "./select-plans.ts";
import { fieldOf, TextPlanner } from "./text-plans.ts";
import type { Uploads } from "./uploads.ts";

/** The parts of the kernel that plans are made with. */
export interface PlannerParts extends PointerPlannerParts {
  shown: ShownState;
  customLists: CustomLists;
  uploads: Uploads;
}

/** Decides which input carries out an intent on a node. A new kind of intent gets its case in `plan`. */
export class Planner {
  readonly pointer: PointerPlanner;
  readonly #parts: PlannerParts;
  readonly #text: TextPlanner;
  readonly #selects: SelectPlanner;

  constructor(parts: PlannerParts) {
    this.#parts = parts;
    this.pointer = new PointerPlanner(parts);
    this.#text = new TextPlanner(parts.dom, parts.actionability);
    this.#selects = new SelectPlanner(parts.actionability);
  }

  /** Makes the node ready, scrolling and focusing as needed, or throws why it is not. */
  plan(element: Element | undefined, request: ArmRequest<AnyIntent>): Plan {
    const { actionability, customLists, uploads } = this.#parts;
    const { intent } = request;
    if (!element) return planForFocus(intent);
    if (intent.kind === "upload") return uploads.planUpload(element, intent);
    const recipient = recipientOf(element, intent);
    const operated = recipient instanceof HTMLLabelElement ? fieldOf(recipient) : recipient;
    const disabled = /^(?:hover|wheel|drop)$/.test(intent.kind) ? undefined : [recipient, operated].find(refusesInput);
    if (disabled) throw targetDisabled(disabled);
    if (element instanceof HTMLOptionElement && recipient instanceof HTMLSelectElement)
      return this.#planOption(recipient, element, intent);
    if (isPointerIntent(intent)) return this.pointer.plan(recipient, intent, request);
    switch (intent.kind) {
      case "check":
        return this.#planCheck(recipient, intent.checked);
      case "fill":
        return this.#text.planFill(recipient, intent);
      case "type":
        return this.#text.planType(recipient, intent);
      case "press":
        if (intent.stroke.key === "Enter" || intent.stroke.key === " ") actionability.focusToOperate(recipient);
        else actionability.focus(recipient);
        return { gesture: { input: "key", stroke: intent.stroke } };
      case "select":
        if (recipient instanceof HTMLSelectElement) return this.#selects.planSelect(recipient, intent.options);
        if (!(recipient instanceof HTMLInputElement && recipient.list)) return customLists.planOpening(recipient);
        if (intent.options.length !== 1) throw invalid("value", "This list takes exactly one option.");
        return this.#text.planFill(recipient, { text: nativeOption(recipient.list, intent.options.join()).value });
    }
  }

  #planOption(select: HTMLSelectElement, option: HTMLOptionElement, intent: Intent): Plan {
    if (intent.kind !== "click")
      throw invalid("target", "An option can only be chosen.").with({
        recovery: advice`Use ${tool("browser_interact", "click")} on it, or ${tool("browser_interact", "select")} on its list.`,
      });
    return this.#selects.planSelect(select, [option]);
  }

  #planCheck(element: Element, checked: boolean): Plan {
    const now = checkedOf(element);
    if (now === undefined) throw invalid("target", "The target is not a checkbox, radio button or switch.");
    if (now === checked) return { gesture: { input: "none" } };
    if (!checked && element.matches("[type=radio],[role=radio]")) {
      throw invalid("checked", "A radio button is cleared by checking another of its group.");
    }
    return {
      gesture: { input: "click", point: this.#parts.actionability.findClickPoint(element), clicks: 1, button: "left" },
      outcome: () =>
        checkedOf(element) === checked || !element.isConnected
          ? {}
          : { fault: notKept("The box did not keep its state.", checkedOf(element)) },
    };
  }
}

/** The node that receives the input for an intent. */
export function recipientOf(element: Element, intent: AnyIntent): Element {
  const { kind } = intent;
  if (kind === "upload" || (isPointerIntent(intent) && intent.position)) return element;
  if (element instanceof HTMLOptionElement && kind !== "hover") return element.closest("select") ?? element;
  return isPointerIntent(intent) || kind === "press" ? element : fieldOf(element);
}

/** Whether `select` has to work through a list that the page draws itself. */
export function isCustomList(recipient: Element | undefined): boolean {
  return !(recipient instanceof HTMLSelectElement || (recipient instanceof HTMLInputElement && recipient.list));
}

function planForFocus(intent: AnyIntent): Plan {
  if (intent.kind !== "press") throw new PillionError("INTERNAL", `${intent.kind} needs a target.`);
  return { gesture: { input: "key", stroke: intent.stroke } };
}
