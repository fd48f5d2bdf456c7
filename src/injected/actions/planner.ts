import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { AnyIntent, ArmRequest, Intent } from "../../protocol/kernel.ts";
import { type PointClickIntent, staleCapture } from "../../protocol/screenshots.ts";
import { AsSeenCheck } from "../checks/as-seen.ts";
import { conditionCheck } from "../checks/conditions.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains } from "../dom/flat-tree.ts";
import { checkedOf, refusesInput } from "../dom/states.ts";
import type { Overlay } from "../person/overlay.ts";
import type { Presence } from "../person/presence.ts";
import type { Captures } from "../screenshots/captures.ts";
import type { ShownState } from "../shown/shown.ts";
import type { Actionability } from "./actionability.ts";
import type { CustomLists } from "./custom-lists.ts";
import { Drag } from "./drag.ts";
import { targetDisabled } from "./not-ready.ts";
import type { Plan } from "./plan.ts";
import { notKept } from "./read-back.ts";
import { nativeOption, SelectPlanner } from "./select-plans.ts";
import { fieldOf, TextPlanner } from "./text-plans.ts";
import type { Uploads } from "./uploads.ts";

/** The parts of the kernel that plans are made with. */
export interface PlannerParts {
  dom: Dom;
  shown: ShownState;
  presence: Presence;
  overlay: Overlay;
  captures: Captures;
  actionability: Actionability;
  customLists: CustomLists;
  uploads: Uploads;
}

/** Decides which input carries out an intent on a node. A new kind of intent gets its case in `plan`. */
export class Planner {
  /** The latest drag. It begins once the guard has let its press through. */
  drag: Drag | undefined;
  readonly #parts: PlannerParts;
  readonly #text: TextPlanner;
  readonly #selects: SelectPlanner;

  constructor(parts: PlannerParts) {
    this.#parts = parts;
    this.#text = new TextPlanner(parts.dom, parts.actionability);
    this.#selects = new SelectPlanner(parts.actionability);
  }

  /** Makes the node ready, scrolling and focusing as needed, or throws why it is not. */
  plan(element: Element | undefined, request: ArmRequest<AnyIntent>): Plan {
    const { actionability, customLists, uploads } = this.#parts;
    const { intent } = request;
    if (!element) return planForFocus(intent);
    if (intent.kind === "upload") return uploads.planUpload(element, intent);
    if (intent.kind === "click_at") return this.#planClickAt(element, intent);
    const recipient = recipientOf(element, intent);
    const operated = recipient instanceof HTMLLabelElement ? fieldOf(recipient) : recipient;
    const disabled = intent.kind === "hover" ? undefined : [recipient, operated].find(refusesInput);
    if (disabled) throw targetDisabled(disabled);
    if (element instanceof HTMLOptionElement && recipient instanceof HTMLSelectElement)
      return this.#planOption(recipient, element, intent);
    switch (intent.kind) {
      case "click":
        return this.#planClick(recipient, intent);
      case "hover":
        return { gesture: { input: "move", point: actionability.findClickPoint(recipient) } };
      case "drag":
        return this.#planDrag(recipient, intent, request);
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

  #planClick(element: Element, { clicks, button, behind }: Extract<Intent, { kind: "click" }>): Plan {
    const modifier =
      clicks === 1 && button === "left" && window === top && !changesWithModifier(element) ? behind : undefined;
    return {
      gesture: { input: "click", point: this.#parts.actionability.findClickPoint(element), clicks, button, modifier },
    };
  }

  #planClickAt(element: Element, { spot, clicks, button }: PointClickIntent): Plan {
    if (this.#parts.captures.nodeAt(spot) !== element) throw staleCapture("node_changed");
    if (refusesInput(element)) throw targetDisabled(element);
    return { gesture: { input: "click", point: spot.point, clicks, button } };
  }

  /** Checks both ends, and plans the press. */
  #planDrag(source: Element, { to }: Extract<Intent, { kind: "drag" }>, request: ArmRequest<AnyIntent>): Plan {
    const { dom, shown, presence, overlay, actionability } = this.#parts;
    const { id, conditions, interventions } = request;
    const destination = dom.refs.resolve(to);
    if (contains(source, destination))
      throw invalid("to", "The destination is the dragged node itself, or a part of it.");
    const asSeen = request.asSeen ? new AsSeenCheck(dom, shown, destination, { spends: false, conditions }) : undefined;
    const checks = [...(asSeen ? [asSeen] : []), ...conditions.map((condition) => conditionCheck(dom, condition))];
    for (const check of checks) check.verify();
    actionability.findDropPoint(destination);
    const from = actionability.findClickPoint(source);
    const requireControl = (): void => presence.requireIdle(interventions);
    return {
      gesture: { input: "drag", phase: "grab", point: from },
      prepare: (): void => {
        for (const check of checks) check.accept();
        this.drag = new Drag(dom, overlay, actionability, {
          id,
          source,
          destination,
          from,
          checks,
          asSeen,
          requireControl,
        });
      },
    };
  }
}

/** The node that receives the input for an intent. */
export function recipientOf(element: Element, { kind }: AnyIntent): Element {
  if (kind === "upload" || kind === "click_at") return element;
  if (element instanceof HTMLOptionElement && kind !== "hover") return element.closest("select") ?? element;
  return kind === "click" || kind === "hover" || kind === "press" || kind === "drag" ? element : fieldOf(element);
}

/** Whether `select` has to work through a list that the page draws itself. */
export function isCustomList(recipient: Element | undefined): boolean {
  return !(recipient instanceof HTMLSelectElement || (recipient instanceof HTMLInputElement && recipient.list));
}

function planForFocus(intent: AnyIntent): Plan {
  if (intent.kind !== "press") throw new PillionError("INTERNAL", `${intent.kind} needs a target.`);
  return { gesture: { input: "key", stroke: intent.stroke } };
}

/** Whether the browser itself would treat a click here differently with Control or Command down. */
function changesWithModifier(element: Element): boolean {
  const native = closest(element, (each) =>
    each.matches("a[href],area,button,input,label,select,textarea,[contenteditable]"),
  );
  if (native instanceof HTMLAnchorElement) return native.target !== "_blank" || native.relList.contains("opener");
  return native instanceof HTMLButtonElement ? native.type === "submit" && native.form !== null : native !== null;
}
