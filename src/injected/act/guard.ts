import { PillionError } from "../../protocol/errors.ts";
import type { DeliveryReport, Gesture } from "../../protocol/kernel.ts";
import type { Check } from "../check/check.ts";
import { contains, elementAt, focusedElement, isOwn } from "../dom/flat-tree.ts";
import { onMutations, revision } from "../dom/mutations.ts";
import { nodeGone } from "../dom/refs.ts";
import { refusesInput } from "../dom/states.ts";
import { noteCause } from "../dom/volatility.ts";
import { signal } from "../signal.ts";
import { isStillAt, notReady, outermostCover, reaches } from "./aim.ts";
import { ExpectedInput } from "./expected-input.ts";
import { focusLost, hasFocus } from "./focus.ts";
import type { Plan } from "./plan.ts";

export interface Orders {
  id: number;
  plan: Plan;
  epoch: number;
  /** Undefined for keys that go wherever the focus is. */
  recipient: Element | undefined;
  checks: Check[];
  /** Throws once the person has stepped in. */
  control(): void;
  /** The page's listeners were there first, and see an event before the guard can swallow it. */
  late: boolean;
}

/** A press also moves the focus, at which a calendar or a list may open. */
const PRESSES = new Set(["pointerdown", "mousedown", "focus", "focusin"]);
const HOVERS = new Set(["pointerover", "mouseover", "pointermove", "mousemove"]);

export function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function movedAway(): PillionError {
  return new PillionError(
    "ACTION_FAILED",
    "The target moved from under the pointer after the press, so the release was held back.",
    {
      reason: "input_not_delivered",
    },
  );
}

/** Runs an action's checks again at each of its input events, ahead of the page, and swallows what no longer holds. */
export class Guard {
  readonly receipt: DeliveryReport;
  readonly #orders: Orders;
  readonly #gesture: Gesture;
  readonly #input: ExpectedInput;
  readonly #stopWatching: () => void;
  readonly #checkedAt = revision();
  /** The latest event that the action caused. While it is being dispatched, what changes is the action's own doing. */
  #cause: Event | undefined;
  /** What the press itself put under the pointer, such as the list of a select that opens on mousedown. */
  #opened: Element | null | undefined;
  /** The revision at which the checks last held for an event ahead of the press. */
  #soundAt: number | undefined;
  /** What has captured the pointer, and gets its events wherever it is. */
  #captor: Element | undefined;
  #pressed = false;
  #presses = 0;
  #retired = false;

  constructor(orders: Orders) {
    this.#orders = orders;
    this.#gesture = orders.plan.gesture;
    this.#input = new ExpectedInput(this.#gesture, orders.epoch, true);
    this.receipt = { id: orders.id, delivered: this.#gesture.input === "none", exposed: false };
    this.#stopWatching = onMutations(() => this.#onMutation());
  }

  /** From now on, input of this action that arrives late is swallowed. */
  retire(): void {
    this.#retired = true;
    this.#stopWatching();
  }

  /** Whether this event is the agent's. If so, it has been let through or swallowed. */
  intercept(event: Event): boolean {
    if (!this.#input.claims(event)) return false;
    noteCause();
    if (HOVERS.has(event.type)) this.#hover(event);
    else if (this.receipt.blocked || (this.#retired && !this.receipt.delivered)) this.#suppress(event);
    else if (this.#isAftermath(event)) this.#letThrough(event);
    else this.#inspect(event);
    return true;
  }

  /** Focus and change events follow from the action's input, so what their handlers do is its own doing too. */
  follow(event: Event): void {
    if (this.#pressed && !this.#cause?.eventPhase && event.type !== "scroll") this.#cause = event;
  }

  /** Sets a control that takes no real input, under the same checks. */
  assign(): void {
    this.#verify(undefined);
    this.receipt.exposed = true;
    // A handler may open a dialog, behind which nothing more is heard.
    signal({ type: "receipt", receipt: this.receipt });
    this.#orders.plan.prepare?.();
    this.#deliver();
  }

  /** A hover or a modifier key is never held back, but its own changes must not excuse one that came before it. */
  #letThrough(event: Event): void {
    if (!this.#pressed && this.#soundAt !== revision()) {
      try {
        for (const check of this.#orders.checks) check.verify();
      } catch {
        return;
      }
    }
    this.#soundAt = revision();
    this.#cause = event;
  }

  #hover(event: Event): void {
    // A `:hover` rule may reveal part of a name. If nothing has been written since the checks, that is all that differs.
    if (event.type === "pointerover" && revision() === this.#checkedAt) {
      for (const check of this.#orders.checks) check.acceptStyles?.();
    }
    this.#letThrough(event);
    if (this.#gesture.input !== "move" || this.receipt.delivered || !event.type.endsWith("move")) return;
    const { recipient } = this.#orders;
    const { x, y } = this.#gesture.point;
    if (recipient && (reaches(recipient, elementAt(x, y)) || isStillAt(recipient, { x, y }))) this.#deliver();
  }

  /** Once the event that acts has been let through, the rest of the gesture only completes it. */
  #isAftermath(event: Event): boolean {
    if (!(event instanceof KeyboardEvent) || this.#gesture.input !== "key") return this.receipt.delivered;
    const { key } = this.#gesture.stroke;
    if (event.type === "keypress") return true;
    // Space presses a button when it is released.
    if (event.type === "keyup")
      return !(event.key === " " && this.#orders.recipient?.matches("button,input[type=submit],[role=button]"));
    return event.key !== key;
  }

  #inspect(event: Event): void {
    if (event.type === "pointerdown") {
      this.#presses++;
      // A second press must find the target, and not what the first has opened over it.
      this.#opened = undefined;
    }
    try {
      this.#verify(event);
    } catch (error) {
      this.receipt.blocked = PillionError.from(error).serialize();
      this.receipt.exposed ||= this.#orders.late;
      this.receipt.delivered = false;
      this.#suppress(event);
      if (this.#pressed && event instanceof MouseEvent) this.#cancelPress();
      signal({ type: "receipt", receipt: this.receipt });
      return;
    }
    if (!this.#pressed) this.#orders.plan.prepare?.();
    this.#pressed = true;
    this.#cause = event;
    this.receipt.exposed = true;
    if (this.#completes(event)) this.#deliver();
    // The press may take the page away, and the daemon must know that it arrived.
    else if (event.type === "pointerdown") signal({ type: "receipt", receipt: this.receipt });
  }

  #completes(event: Event): boolean {
    const gesture = this.#gesture;
    if (gesture.input !== "click") return true;
    const last = gesture.button === "left" && this.#opened === undefined ? "click" : "pointerup";
    return event.type === last && this.#presses === gesture.clicks;
  }

  #deliver(): void {
    this.receipt.delivered = true;
    signal({ type: "receipt", receipt: this.receipt });
  }

  #verify(event: Event | undefined): void {
    const { recipient, checks, control } = this.#orders;
    revision();
    control();
    if (this.#opened !== undefined && "point" in this.#gesture) {
      const hit = elementAt(this.#gesture.point.x, this.#gesture.point.y);
      const layer = this.#opened && recipient && outermostCover(this.#opened, recipient);
      // What has opened may still be sliding or being put in its place.
      const fits =
        hit === this.#opened ||
        (layer && !contains(layer, recipient) && contains(layer, hit)) ||
        (recipient && reaches(recipient, hit));
      if (!fits) throw notReady("covered", hit);
      return;
    }
    if (recipient && !recipient.isConnected) throw nodeGone();
    for (const check of checks) check.verify();
    if (recipient && !this.#pressed && refusesInput(recipient)) throw notReady("disabled");
    if (event) this.#verifyRecipient(event);
  }

  #verifyRecipient(event: Event): void {
    const { recipient } = this.#orders;
    if (!("point" in this.#gesture)) {
      const focused = focusedElement();
      if ((recipient && !hasFocus(recipient)) || (focused && isOwn(focused))) throw focusLost();
      return;
    }
    if (!recipient) return;
    const { point } = this.#gesture;
    const hit = this.#targetOf(event, recipient) ?? elementAt(point.x, point.y);
    if (reaches(recipient, hit)) return;
    throw this.#pressed && !isStillAt(recipient, point) ? movedAway() : notReady("covered", hit);
  }

  /** Undefined where the event's path does not say what lies under the pointer. */
  #targetOf(event: Event, recipient: Element): Element | undefined {
    const [first] = event.composedPath();
    if (!(first instanceof Element)) return undefined;
    if (this.#pressed && event instanceof PointerEvent && first.hasPointerCapture(event.pointerId))
      this.#captor = first;
    // From outside a closed shadow root the path starts at its host.
    const closedHost =
      contains(first, recipient) && !first.shadowRoot && recipient.getRootNode() !== first.getRootNode();
    return closedHost || first === this.#captor ? undefined : first;
  }

  #onMutation(): void {
    const cause = this.#cause;
    if (!cause?.eventPhase || (this.receipt.delivered && this.#gesture.input !== "key")) return;
    const { recipient, checks } = this.#orders;
    if (recipient && PRESSES.has(cause.type) && "point" in this.#gesture) {
      const { point } = this.#gesture;
      const hit = elementAt(point.x, point.y);
      const displaced = !reaches(recipient, hit) && (!recipient.checkVisibility() || isStillAt(recipient, point));
      if (displaced || refusesInput(recipient)) this.#opened = hit;
      this.receipt.pressOnly = this.#gesture.input === "click" && (!recipient.isConnected || refusesInput(recipient));
    }
    if (!recipient || recipient.isConnected) for (const check of checks) check.accept();
  }

  #suppress(event: Event): void {
    // A page that saw a key go down must see it come up, though it may no longer act.
    const releases =
      event instanceof KeyboardEvent && event.type === "keyup" && (this.#pressed || event.key !== this.#mainKey);
    if (releases) event.preventDefault();
    else swallow(event);
  }

  get #mainKey(): string | undefined {
    return this.#gesture.input === "key" ? this.#gesture.stroke.key : undefined;
  }

  #cancelPress(): void {
    this.#orders.recipient?.dispatchEvent(
      new PointerEvent("pointercancel", { bubbles: true, composed: true, pointerId: 1 }),
    );
  }
}
