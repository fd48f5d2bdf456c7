import { invalid } from "../../protocol/errors.ts";
import type { AnyIntent, ArmRequest, Point } from "../../protocol/kernel.ts";
import type { ClientPoint, PointerApi, PointerIntent, Position } from "../../protocol/pointer.ts";
import { staleCapture } from "../../protocol/screenshots.ts";
import { conditionCheck } from "../checks/conditions.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains } from "../dom/flat-tree.ts";
import { pointInChild } from "../dom/frame-owners.ts";
import { isHighlight, operatedBy, reaches } from "../dom/hit-test.ts";
import { isFrame } from "../dom/roles.ts";
import { refusesInput } from "../dom/states.ts";
import type { Overlay } from "../person/overlay.ts";
import type { Presence } from "../person/presence.ts";
import type { Captures } from "../screenshots/captures.ts";
import type { Wheel } from "../scrolling/wheel.ts";
import type { ShownState } from "../shown/shown.ts";
import type { Actionability } from "./actionability.ts";
import { calledOff, Drag } from "./drag.ts";
import { NodeDropTarget, PointDropTarget } from "./drop-target.ts";
import { handleOf } from "./list-items.ts";
import { targetDisabled } from "./not-ready.ts";
import type { Plan } from "./plan.ts";

export interface PointerPlannerParts {
  dom: Dom;
  shown: ShownState;
  presence: Presence;
  overlay: Overlay;
  captures: Captures;
  wheel: Wheel;
  actionability: Actionability;
}

type IntentOf<Kind> = Extract<PointerIntent, { kind: Kind }>;

/** Where the pointer goes, and the node that takes the input there. */
interface Aim {
  point: Point;
  recipient: Element;
}

export function isPointerIntent(intent: AnyIntent): intent is PointerIntent {
  return /^(?:click|hover|wheel|drag|drop)$/.test(intent.kind);
}

/** Plans what the mouse does. */
export class PointerPlanner {
  /** The latest drag that this frame has a part in. */
  latestDrag: Drag | undefined;
  readonly #parts: PointerPlannerParts;
  readonly #highlights = new WeakMap<Element, Element>();

  constructor(parts: PointerPlannerParts) {
    this.#parts = parts;
  }

  get drag(): Drag {
    if (!this.latestDrag) throw calledOff();
    return this.latestDrag;
  }

  plan(element: Element, intent: PointerIntent, request: ArmRequest<AnyIntent>): Plan {
    const { modifiers } = intent;
    switch (intent.kind) {
      case "click":
        return this.#planClick(element, intent);
      case "hover": {
        const point = this.#pointAnywhereOn(element, intent.position);
        return { gesture: { input: "move", point }, highlights: this.#highlights };
      }
      case "wheel": {
        const point = this.#pointAnywhereOn(element, intent.position);
        return {
          gesture: { input: "wheel", point, delta: intent.delta, modifiers },
          prepare: () => this.#parts.wheel.expectEvent(),
        };
      }
      case "drag":
        return this.#planDrag(element, intent, request);
      case "drop":
        return this.#planDrop(element, intent, request);
    }
  }

  nodeAtPoint(at: ClientPoint): ReturnType<PointerApi["nodeAtPoint"]> {
    const { dom } = this.#parts;
    const node = this.#nodeAt(at);
    const frameId = isFrame(node) && dom.frames.idOf(node);
    return frameId && node instanceof HTMLElement
      ? { frameId, point: pointInChild(node, at.point) }
      : { ref: dom.refs.refOf(node) };
  }

  #nodeAt({ capture, point }: ClientPoint): Element {
    const { captures, overlay, shown } = this.#parts;
    const hit = capture ? captures.elementAt(capture, point) : overlay.pageElementAt(point);
    const control = operatedBy(hit);
    const record = capture && control && !isFrame(control) && shown.reader.places.of(control).listed?.element;
    if (record) captures.requireSameRecord(capture, record);
    // A path may end outside the window.
    return control ?? hit ?? document.documentElement;
  }

  #aim(element: Element, position: Position | undefined): Aim {
    const { actionability, overlay } = this.#parts;
    if (!position)
      return { point: actionability.findClickPoint(element, (hit) => this.#reaches(element, hit)), recipient: element };
    if ("point" in position) {
      if (this.#nodeAt(position) !== element) throw staleCapture("node_changed");
      return { point: position.point, recipient: element };
    }
    const point = actionability.findOffsetPoint(element, position.offset);
    const hit = overlay.pageElementAt(point);
    if (hit && isFrame(hit))
      throw invalid("target", "That point lies in a frame. Name a node inside it, or a pixel of a screenshot.");
    return { point, recipient: reaches(element, hit) ? element : (operatedBy(hit) ?? element) };
  }

  /** For input that operates nothing, and so may go to a control inside the element. */
  #pointAnywhereOn(element: Element, position: Position | undefined): Point {
    if (position) return this.#aim(element, position).point;
    return this.#parts.actionability.findClickPoint(
      element,
      (hit) => contains(element, hit) || this.#reaches(element, hit),
    );
  }

  #reaches(element: Element, hit: Element | null): boolean {
    return (
      reaches(element, hit) || (hit !== null && hit === this.#highlights.get(element) && isHighlight(hit, element))
    );
  }

  #planClick(element: Element, { clicks, button, modifiers, position, behind }: IntentOf<"click">): Plan {
    const { point, recipient } = this.#aim(element, position);
    if (recipient !== element && refusesInput(recipient)) throw targetDisabled(recipient);
    const isPlain = clicks === 1 && button === "left" && !modifiers?.length;
    const mayHoldKey =
      behind && isPlain && window === top && !changesWithModifier(this.#parts.overlay.pageElementAt(point));
    return {
      gesture: { input: "click", point, clicks, button, modifiers, behind: mayHoldKey ? behind : undefined },
      recipient,
      highlights: this.#highlights,
    };
  }

  #planDrag(element: Element, intent: IntentOf<"drag">, request: ArmRequest<AnyIntent>): Plan {
    const { position, path, modifiers, prepareOnly } = intent;
    if (path && prepareOnly) this.#parts.actionability.bringIntoSight(element, path);
    const { point, recipient } = position ? this.#aim(element, position) : this.#aimAtHandle(element);
    const drag = this.#join(intent.drag, request);
    drag.planStart(element, point);
    if (prepareOnly || (drag.isNeedless && !modifiers)) return { gesture: { input: "none" } };
    return { gesture: { input: "drag", phase: "press", point, modifiers }, recipient, prepare: () => drag.begin() };
  }

  /** An item that is filled by a link or a button is taken hold of by that. */
  #aimAtHandle(element: Element): Aim {
    const surface = handleOf(element) ?? element;
    try {
      return this.#aim(surface, undefined);
    } catch {
      const point = this.#pointAnywhereOn(surface, undefined);
      return { point, recipient: this.#nodeAt({ point }) };
    }
  }

  #planDrop(element: Element, { drag: id, side, position }: IntentOf<"drop">, request: ArmRequest<AnyIntent>): Plan {
    const { actionability } = this.#parts;
    const drag = this.#join(id, request);
    if (position) {
      drag.destination = new PointDropTarget(element, this.#aim(element, position).point, drag.traces);
      return { gesture: { input: "none" } };
    }
    const destination = new NodeDropTarget(element, side, actionability, drag.traces);
    drag.destination = destination;
    return { gesture: { input: "none" }, keepChecks: (checks) => (destination.checks = checks) };
  }

  #join(id: number, { conditions, interventions }: ArmRequest<AnyIntent>): Drag {
    const { dom, presence } = this.#parts;
    if (this.latestDrag?.id !== id) this.latestDrag = new Drag(id, dom, () => presence.requireIdle(interventions));
    this.latestDrag.conditions = conditions.map((condition) => conditionCheck(dom, condition));
    return this.latestDrag;
  }
}

/** Whether the browser itself would treat a click here differently with Control or Command down. */
function changesWithModifier(hit: Element | null): boolean {
  const changes = (each: Element): boolean => {
    if (each instanceof HTMLButtonElement) return each.type === "submit" && each.form !== null;
    if (each instanceof HTMLAnchorElement && each.target === "_blank") return each.relList.contains("opener");
    return each.matches("a[*|href],area,input,label,select,textarea,[contenteditable]");
  };
  return closest(hit, changes) !== null;
}
