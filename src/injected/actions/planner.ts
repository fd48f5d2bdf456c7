import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { AnyIntent, ArmRequest, Intent, KeyStroke } from "../../protocol/kernel.ts";
import type { Refusals } from "../checks/differences.ts";
import { checkedOf, refusesInput } from "../dom/states.ts";
import { focusLost } from "./actionability.ts";
import type { AgentClipboard } from "./clipboard.ts";
import type { CustomLists } from "./custom-lists.ts";
import { fieldOf } from "./fields.ts";
import { FillPlanner } from "./fill-plans.ts";
import { type KnownFocus, keyRecipient } from "./known-focus.ts";
import { targetDisabled } from "./not-ready.ts";
import type { Plan } from "./plan.ts";
import { isPointerIntent, PointerPlanner, type PointerPlannerParts } from "./pointer-plans.ts";
import { notKept } from "./read-back.ts";
import { nativeOption, SelectPlanner } from "./select-plans.ts";
import { TypePlanner } from "./type-plans.ts";
import type { Uploads } from "./uploads.ts";

/** The parts of the kernel that plans are made with. */
export interface PlannerParts extends PointerPlannerParts {
  refusals: Refusals;
  customLists: CustomLists;
  uploads: Uploads;
  knownFocus: KnownFocus;
  clipboard: AgentClipboard;
}

/** Decides which input carries out an intent on a node. A new kind of intent gets its case in `plan`. */
export class Planner {
  readonly pointer: PointerPlanner;
  readonly #parts: PlannerParts;
  readonly #fill: FillPlanner;
  readonly #typing: TypePlanner;
  readonly #selects: SelectPlanner;

  constructor(parts: PlannerParts) {
    this.#parts = parts;
    this.pointer = new PointerPlanner(parts);
    this.#fill = new FillPlanner(parts.dom, parts.actionability);
    this.#typing = new TypePlanner(parts.dom, parts.actionability, parts.knownFocus);
    this.#selects = new SelectPlanner(parts.actionability);
  }

  /** The node for an intent that names no target. Undefined where a `fill` has nothing left to do. */
  elementWithoutTarget(intent: AnyIntent): Element | undefined {
    if (intent.kind === "fill") return this.#fill.elementOfRound(intent.round ?? 0);
    if (intent.kind === "type" && !intent.first) return this.#typing.nextRecipient();
    if (intent.kind !== "type" && intent.kind !== "press")
      throw new PillionError("INTERNAL", `${intent.kind} needs a target.`);
    if (intent.needsKnownFocus) this.#parts.knownFocus.require();
    return keyRecipient();
  }

  /** Makes the node ready, scrolling and focusing as needed, or throws why it is not. */
  plan(element: Element | undefined, request: ArmRequest<AnyIntent>): Plan {
    const { actionability, customLists, uploads } = this.#parts;
    const { intent } = request;
    if (!element) return { gesture: { input: "none" } };
    if (intent.kind === "press" && !request.target) return planKeyAtFocus(element, intent.stroke);
    if (intent.kind === "upload") return uploads.planUpload(element, intent);
    const recipient = request.target ? recipientOf(element, intent) : element;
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
        return this.#fill.plan(recipient, intent, request.asSeen);
      case "type":
        return this.#typing.planType(recipient, intent, request.target !== undefined);
      case "focus":
        return this.#typing.planFocus(recipient);
      case "select_text":
        return this.#typing.planSelectText(recipient, intent.text);
      case "press":
        if (intent.stroke.key === "Enter" || intent.stroke.key === " ") actionability.focusToOperate(recipient);
        else actionability.focus(recipient);
        return { gesture: { input: "key", stroke: intent.stroke } };
      case "select":
        if (recipient instanceof HTMLSelectElement) return this.#selects.planSelect(recipient, intent.options);
        if (!(recipient instanceof HTMLInputElement && recipient.list)) return customLists.planOpening(recipient);
        if (intent.options.length !== 1) throw invalid("value", "This list takes exactly one option.");
        return this.#fill.plan(
          recipient,
          { kind: "fill", text: nativeOption(recipient.list, intent.options.join()).value },
          false,
        );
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
          : { error: notKept("The box did not keep its state.", checkedOf(element)) },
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

function planKeyAtFocus(focused: Element, stroke: KeyStroke): Plan {
  return {
    gesture: { input: "key", stroke },
    verify(): void {
      if (keyRecipient() !== focused) throw focusLost();
    },
  };
}
