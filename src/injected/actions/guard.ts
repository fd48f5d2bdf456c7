import { PillionError } from "../../protocol/errors.ts";
import { type DeliveryReport, type Gesture, UNNAMED_KEY } from "../../protocol/kernel.ts";
import type { Check } from "../checks/check.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, elementAt, focusedElement, hasFocus, isOwn } from "../dom/flat-tree.ts";
import { isHighlight, isStillAt, outermostCover, reaches } from "../dom/hit-test.ts";
import { nodeGone } from "../dom/refs.ts";
import { refusesInput } from "../dom/states.ts";
import { isRendered } from "../dom/visibility.ts";
import { bridge } from "../runtime/bridge.ts";
import { swallow } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import { focusLost } from "./actionability.ts";
import { ExpectedInput } from "./expected-input.ts";
import { targetCovered, targetDisabled } from "./not-ready.ts";
import type { Plan } from "./plan.ts";

export interface GuardOptions {
  id: number;
  plan: Plan;
  pageStamp: number;
  /** Undefined for keys that go wherever the focus is. */
  recipient: Element | undefined;
  checks: Check[];
  /** Throws once the person has stepped in. */
  requireControl(): void;
  /** The page's listeners were there first, and see an event before the guard can swallow it. */
  injectedLate: boolean;
  /** Called once the page has handled the whole gesture, where the guard can tell that. */
  onHandled(): void;
}

const HOVERS = new Set(["pointerover", "mouseover", "pointermove", "mousemove"]);

const COVERED_AT_EVENT = "It was ready, but another element was under the pointer when the input arrived.";

function isAlike(one: Element, other: Element): boolean {
  return one.localName === other.localName && one.textContent === other.textContent;
}

/**
 * A new task would not do, as the browser holds those back after input until it has drawn a frame. If the page stops the
 * event on its way, `callback` is never called.
 */
function afterHandlersOf(event: Event, callback: () => void): void {
  addEventListener(event.type, (seen) => seen === event && callback(), { once: true });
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

/**
 * Runs an action's checks again at each of its input events, ahead of the page's handlers. Input takes a few milliseconds
 * to get from the daemon to the page, and the page can change in that time. A click goes like this:
 *
 * 1. `ActionRunner.arm` runs the checks, finds a point and creates the guard. The daemon gets the point and a timestamp.
 * 2. The daemon sends move, press and release, all with that timestamp. `EventRouter` offers each trusted event to
 *    `intercept`, which knows the action's own by their timestamp and position. Any other is the person's.
 * 3. The move is always let through, as a hover cannot be prevented.
 * 4. At `pointerdown`, `mousedown`, `pointerup`, `mouseup` and `click`, the guard verifies that the person has not stepped
 *    in, that every check holds, and that the event is on its way to the target.
 * 5. What the page changes while it handles one of these events is the action's own doing, so the checks accept it.
 * 6. If a check fails, that event and all the rest are swallowed. Otherwise `click` completes the gesture, or the release
 *    does where no click can follow: a menu item may act on `mousedown` or `mouseup`, and leave.
 * 7. Either way the guard tells the daemon at once, since the page may be about to navigate or open a dialog.
 * 8. `ActionRunner.confirm` retires the guard and reads back the result. After text or a letter it does so unasked.
 *
 * Keys and text go the same way, with the focus in place of the point. The states are:
 *
 * - armed: no event that acts has arrived yet.
 * - pressed (`#pressed`): the page has seen the first such event, so a refusal can no longer say that nothing happened.
 * - delivered (`report.delivered`): the event that completes the gesture was let through. The rest pass unchecked.
 * - blocked (`report.blocked`): a check failed. The rest are swallowed, but a key that went down still comes up.
 * - retired (`#retired`): the action is over. If it was not delivered, input that arrives late is swallowed.
 */
export class Guard {
  readonly report: DeliveryReport;
  readonly #dom: Dom;
  readonly #options: GuardOptions;
  readonly #gesture: Gesture;
  readonly #input: ExpectedInput;
  readonly #stopWatching: () => void;
  /** The revision of the DOM when the guard was armed. */
  readonly #armedAt: number;
  /** The latest event that the action caused. While it is being dispatched, what changes is the action's own doing. */
  #cause: Event | undefined;
  /** What the press itself put under the pointer, such as the list of a select that opens on mousedown. */
  #opened: Element | null | undefined;
  /** The revision at which the checks last held for an event ahead of the press. */
  #verifiedAt: number | undefined;
  /** What has captured the pointer, and gets its events wherever it is. */
  #pointerCapturer: Element | undefined;
  /** The pointer's move has arrived on the target, with nothing over it. */
  #hovered = false;
  #pressed = false;
  /** The last release has reached the target. What follows comes in the same task, and goes where the release went. */
  #released = false;
  /** The target has had its `contextmenu`, which is all that a right click is for. */
  #askedForMenu = false;
  #presses = 0;
  #retired = false;

  constructor(dom: Dom, options: GuardOptions) {
    this.#dom = dom;
    this.#armedAt = dom.mutations.revision();
    this.#options = options;
    this.#gesture = options.plan.gesture;
    this.#input = new ExpectedInput(this.#gesture, options.pageStamp, true);
    this.report = { id: options.id, delivered: this.#gesture.input === "none", reachedPage: false };
    this.#stopWatching = dom.mutations.subscribe(() => this.#onMutation());
  }

  /** From now on, input of this action that arrives late is swallowed. */
  retire(): void {
    this.#retired = true;
    this.#stopWatching();
    if (this.#gesture.input === "click" && this.#gesture.behind)
      bridge?.call("restoreModifier", this.#options.pageStamp);
  }

  get retired(): boolean {
    return this.#retired;
  }

  /** Whether this event is the agent's. If so, it has been let through or swallowed. */
  intercept(event: Event): boolean {
    if (!this.#input.matches(event)) return false;
    this.#dom.volatility.noteInput();
    if (HOVERS.has(event.type)) this.#hover(event);
    else if (event instanceof KeyboardEvent && "point" in this.#gesture) this.#letThrough(event);
    else if (this.report.blocked || (this.#retired && !this.report.delivered)) this.#suppress(event);
    else if (this.#needsNoCheck(event)) this.#letThrough(event);
    else this.#inspect(event);
    if (this.report.delivered && this.#isFinalRelease(event)) afterHandlersOf(event, this.#options.onHandled);
    return true;
  }

  /** Whether this is the gesture's last event, and one on which the browser does nothing once the handlers have run. */
  #isFinalRelease(event: Event): boolean {
    const gesture = this.#gesture;
    if (!(event instanceof KeyboardEvent) || event.type !== "keyup") return false;
    if (gesture.input === "text") return event.key === UNNAMED_KEY;
    // Space presses a button as it comes up, and a named key may have started something, such as a navigation.
    return gesture.input === "key" && gesture.stroke.modifiers.length === 0 && /^\S$/u.test(event.key);
  }

  /** Focus and change events follow from the action's input, so what their handlers do is its own doing too. */
  noteFollowUp(event: Event): void {
    if (this.#pressed && !this.#cause?.eventPhase && event.type !== "scroll") this.#cause = event;
  }

  /** The browser sends no click to a node that the press has moved in the tree, though it got both press and release. */
  noteEndOfInput(): void {
    if (!this.#released || this.report.delivered || this.report.blocked) return;
    this.report.delivered = true;
    this.report.pressOnly = true;
  }

  /** Sets a control that takes no real input, under the same checks. */
  assign(): void {
    this.#verify(undefined);
    this.report.reachedPage = true;
    // A handler may open a dialog, which blocks every later message.
    notifyDaemon({ type: "delivery", report: this.report });
    this.#options.plan.prepare?.();
    this.#deliver();
  }

  /** A hover or a modifier key is never held back, but its own changes must not excuse one that came before it. */
  #letThrough(event: Event): void {
    if (!this.#pressed && this.#verifiedAt !== this.#dom.mutations.revision()) {
      try {
        for (const check of this.#options.checks) check.verify();
      } catch {
        // The press will fail the same check, and report it.
        return;
      }
    }
    this.#verifiedAt = this.#dom.mutations.revision();
    this.#cause = event;
  }

  #hover(event: Event): void {
    // A `:hover` rule may reveal part of a name. If nothing has been written since the checks, that is all that differs.
    if (event.type === "pointerover" && this.#dom.mutations.revision() === this.#armedAt) {
      for (const check of this.#options.checks) check.acceptStyles?.();
    }
    this.#letThrough(event);
    const [first] = event.composedPath();
    const { recipient } = this.#options;
    this.#hovered ||= recipient !== undefined && first instanceof Element && reaches(recipient, first);
    if (event.type === "mousemove") this.#noteHighlight();
    if (this.#gesture.input !== "move" || this.report.delivered || !event.type.endsWith("move")) return;
    const { x, y } = this.#gesture.point;
    if (recipient && (reaches(recipient, elementAt(x, y)) || isStillAt(this.#dom, recipient, { x, y })))
      this.#deliver();
  }

  /** A grid or a chart may lay a highlight over whatever the pointer enters. A person clicks that, too. */
  #noteHighlight(): void {
    const { recipient, plan } = this.#options;
    if (!this.#hovered || this.#pressed || !recipient || !plan.highlights || !("point" in this.#gesture)) return;
    const hit = elementAt(this.#gesture.point.x, this.#gesture.point.y);
    if (hit && !contains(hit, recipient) && !contains(recipient, hit) && isHighlight(hit, recipient))
      plan.highlights.set(recipient, hit);
  }

  /** Once the event that acts has been let through, the rest of the gesture only completes it. */
  #needsNoCheck(event: Event): boolean {
    // The keys around inserted text only select and release.
    if (event instanceof KeyboardEvent && this.#gesture.input === "text") return true;
    if (!(event instanceof KeyboardEvent) || this.#gesture.input !== "key") return this.report.delivered;
    const { key } = this.#gesture.stroke;
    if (event.type === "keypress") return true;
    // Space presses a button when it is released.
    if (event.type === "keyup")
      return !(event.key === " " && this.#options.recipient?.matches("button,input[type=submit],[role=button]"));
    return event.key !== key;
  }

  #inspect(event: Event): void {
    if (event.type === "pointerdown") {
      this.#presses++;
      // A second press must find the target, and not what the first has opened over it.
      const { recipient } = this.#options;
      if (!this.#opened || !recipient?.isConnected || !isHighlight(this.#opened, recipient)) this.#opened = undefined;
    }
    try {
      this.#verify(event);
    } catch (error) {
      this.report.blocked = PillionError.from(error).serialize();
      this.report.reachedPage ||= this.#options.injectedLate;
      this.report.delivered = false;
      this.#suppress(event);
      if (this.#pressed && event instanceof MouseEvent) this.#cancelPress();
      notifyDaemon({ type: "delivery", report: this.report });
      return;
    }
    if (!this.#pressed) this.#options.plan.prepare?.(event);
    this.#pressed = true;
    this.#cause = event;
    this.report.reachedPage = true;
    this.#askedForMenu ||= event.type === "contextmenu";
    if (this.#gesture.input === "click" && event.type === "pointerup")
      this.#released = this.#presses === this.#gesture.clicks;
    if (this.#completes(event)) this.#deliver();
    // The press may take the page away, and the daemon must know that it arrived.
    else if (event.type === "pointerdown") notifyDaemon({ type: "delivery", report: this.report });
  }

  #completes(event: Event): boolean {
    const gesture = this.#gesture;
    if (gesture.input !== "click") return true;
    const last = gesture.button === "left" && this.#opened === undefined ? "click" : "pointerup";
    return event.type === last && this.#presses === gesture.clicks;
  }

  #deliver(): void {
    this.report.delivered = true;
    notifyDaemon({ type: "delivery", report: this.report });
  }

  #verify(event: Event | undefined): void {
    const { recipient, checks, requireControl } = this.#options;
    this.#dom.mutations.flush();
    requireControl();
    if (this.#askedForMenu && event?.type !== "pointerdown") return;
    if (this.#opened !== undefined && "point" in this.#gesture) {
      const hit = elementAt(this.#gesture.point.x, this.#gesture.point.y);
      const layer = this.#opened && recipient && outermostCover(this.#opened, recipient);
      // What has opened may still be sliding or being put in its place.
      const fits =
        hit === this.#opened ||
        (layer && !contains(layer, recipient) && contains(layer, hit)) ||
        (recipient && reaches(recipient, hit));
      if (!fits) throw targetCovered(this.#dom, hit, COVERED_AT_EVENT);
      return;
    }
    if (recipient && !recipient.isConnected) throw nodeGone();
    for (const check of checks) check.verify();
    if (!this.#pressed) this.#options.plan.verify?.();
    if (recipient && !this.#pressed && refusesInput(recipient)) throw targetDisabled(recipient);
    if (event && !this.#released) this.#verifyRecipient(event);
  }

  #verifyRecipient(event: Event): void {
    const { recipient } = this.#options;
    if (!("point" in this.#gesture)) {
      const focused = focusedElement();
      if ((recipient && !hasFocus(recipient)) || (focused && isOwn(focused))) throw focusLost();
      return;
    }
    if (!recipient) return;
    const { point } = this.#gesture;
    const hit = this.#targetOf(event, recipient) ?? elementAt(point.x, point.y);
    if (hit === this.#options.plan.highlights?.get(recipient) && isStillAt(this.#dom, recipient, point)) return;
    if (reaches(recipient, hit) || (this.#gesture.input === "wheel" && contains(recipient, hit))) return;
    throw this.#pressed && !isStillAt(this.#dom, recipient, point)
      ? movedAway()
      : targetCovered(this.#dom, hit, COVERED_AT_EVENT);
  }

  /** Undefined where the event's path does not say what lies under the pointer. */
  #targetOf(event: Event, recipient: Element): Element | undefined {
    const [first] = event.composedPath();
    if (!(first instanceof Element)) return undefined;
    if (this.#pressed && event instanceof PointerEvent && first.hasPointerCapture(event.pointerId))
      this.#pointerCapturer = first;
    // From outside a closed shadow root the path starts at its host.
    const closedHost =
      contains(first, recipient) &&
      first.shadowRoot?.mode !== "open" &&
      recipient.getRootNode() !== first.getRootNode();
    return closedHost || first === this.#pointerCapturer ? undefined : first;
  }

  #onMutation(): void {
    const cause = this.#cause;
    if (cause?.eventPhase && HOVERS.has(cause.type)) this.#noteHighlight();
    if (!cause?.eventPhase || (this.report.delivered && this.#gesture.input !== "key")) return;
    const { recipient, checks } = this.#options;
    if (recipient && this.#pressed && !HOVERS.has(cause.type)) this.#noteAnswer(recipient);
    if (!recipient || recipient.isConnected) for (const check of checks) check.accept();
  }

  /** Looks at what the page has done to the target while it handled a press or a release. */
  #noteAnswer(recipient: Element): void {
    if (!("point" in this.#gesture)) return;
    const hasLeft = !recipient.isConnected || !isRendered(recipient);
    if (this.#released) {
      if (hasLeft || refusesInput(recipient)) this.#deliver();
      return;
    }
    const { point } = this.#gesture;
    const hit = elementAt(point.x, point.y);
    const displaced = !reaches(recipient, hit) && (hasLeft || isStillAt(this.#dom, recipient, point));
    if (displaced || refusesInput(recipient)) this.#opened = hit;
    // A control that has left has done its job. One that has only been drawn anew may still be waiting for its click.
    const isRedrawn = !recipient.isConnected && closest(hit, (each) => isAlike(each, recipient)) !== null;
    this.report.pressOnly = this.#gesture.input === "click" && (isRedrawn || refusesInput(recipient));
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
    this.#options.recipient?.dispatchEvent(
      new PointerEvent("pointercancel", { bubbles: true, composed: true, pointerId: 1 }),
    );
  }
}
