import { PillionError } from "../../protocol/errors.ts";
import type { ActionResult, DragMove, Point } from "../../protocol/kernel.ts";
import type { Check } from "../check/check.ts";
import { closest, contains, elementAt, parentOf } from "../dom/flat-tree.ts";
import { onMutations, revision } from "../dom/mutations.ts";
import { nodeGone } from "../dom/refs.ts";
import { noteCause } from "../dom/volatility.ts";
import { requireNoPerson } from "../person/presence.ts";
import { alive, signal } from "../signal.ts";
import { aim, elementUnderBadge, notReady } from "./aim.ts";
import { ExpectedInput } from "./expected-input.ts";
import { swallow } from "./guard.ts";
import { nextFrame } from "./rendering.ts";

/** Small moves that take the pointer past the distance at which a press becomes a drag. */
const NUDGES_PX = [6, 12];
const TRAVEL_MOVES = 6;
/** Libraries look at what is under the pointer on a timer, and ignore it while they animate. */
const RESTING_MOVES = 3;
const MAX_MOVES = 50;
/** Should the daemon die with the button down, the drag is called off. */
const ABANDONED_MS = 10_000;
const RELEASES = /^(?:pointerup|mouseup)$/;

export interface DragOrders {
  id: number;
  source: Element;
  destination: Element;
  from: Point;
  /** What must still hold at the drop. */
  checks: Check[];
  /** The one among them that is about the destination's meaning. */
  asSeen: Check | undefined;
  interventions: number;
}

export function aimAtDestination(destination: Element): Point {
  return aim(destination, (hit) => contains(destination, hit));
}

/** A drag from the press on. It leads the pointer move by move, and guards the release as `Guard` did the press. */
export class Drag {
  readonly #orders: DragOrders;
  readonly #ended = new AbortController();
  #expiry: AbortSignal | undefined;
  #input: ExpectedInput | undefined;
  #point: Point;
  #goal: Point | undefined;
  #moves = 0;
  #rested = 0;
  #cause: Event | undefined;
  /** The page is answering the start of the drag or its arrival, which some do a frame later. */
  #answering = true;
  /** The pointer has been over the destination, which a sortable list then moves out of the way. */
  #arrived = false;
  #sourceMoved = false;
  /** The browser's own drag and drop has taken over. Its events carry no stamp. */
  #native = false;
  #releasing = false;
  #released = false;
  #blocked: PillionError | undefined;

  constructor(orders: DragOrders) {
    this.#orders = orders;
    this.#point = orders.from;
    const options = { capture: true, signal: AbortSignal.any([this.#ended.signal, alive]) };
    for (const type of ["dragstart", "dragenter", "dragover", "dragleave"])
      addEventListener(type, (event) => this.#follow(event), options);
    options.signal.addEventListener(
      "abort",
      onMutations((records) => this.#onMutations(records)),
    );
  }

  /** Where the pointer goes next, or that it is time to let go. Throws if the drag must not go on. */
  async next(): Promise<DragMove> {
    this.#keepAlive();
    await nextFrame();
    this.#verify();
    this.#answering = this.#moves <= NUDGES_PX.length;
    this.#releasing = this.#rested >= RESTING_MOVES && this.#isOverDestination();
    if (!this.#releasing) this.#point = this.#advance();
    const gesture = { input: "drag", phase: this.#releasing ? "drop" : "carry", point: this.#point } as const;
    const epoch = performance.timeOrigin + performance.now();
    this.#input = new ExpectedInput(gesture, epoch, true);
    return { gesture, epoch };
  }

  /** Calls the drag off, and returns the release that the browser still needs and the page must not take for a drop. */
  abandon(): DragMove {
    this.#block(new PillionError("CANCELLED", "The drag was called off."));
    const gesture = { input: "drag", phase: "drop", point: this.#point } as const;
    const epoch = performance.timeOrigin + performance.now();
    this.#input = new ExpectedInput(gesture, epoch, false);
    return { gesture, epoch };
  }

  async settle(): Promise<ActionResult> {
    await nextFrame();
    this.#ended.abort();
    const delivered = !this.#blocked && (this.#released || (this.#native && this.#sourceMoved));
    return { receipt: { id: this.#orders.id, exposed: true, delivered, blocked: this.#blocked?.serialize() } };
  }

  /** Whether this event is the drag's. If so, it has been let through or swallowed. */
  intercept(event: Event): boolean {
    const dropped = event.type === "drop" && this.#native && event instanceof MouseEvent && this.#isAtPointer(event);
    // A `dragend` can come so soon that its own time passes for the stamp, and the page must always get it.
    if (!dropped && (event instanceof DragEvent || !this.#input?.claims(event))) return false;
    const releases = this.#native ? dropped : RELEASES.test(event.type);
    if (dropped) this.#native = false;
    if (releases && this.#releasing && !this.#released && !this.#blocked) this.#release();
    if (this.#blocked) swallow(event);
    else this.#follow(event);
    return true;
  }

  #release(): void {
    try {
      this.#verify();
      if (!this.#isOverDestination()) throw this.#missed();
      this.#released = true;
      // The drop may open a dialog or take the page away.
      signal({ type: "receipt", receipt: { id: this.#orders.id, delivered: true, exposed: true } });
    } catch (error) {
      this.#block(PillionError.from(error));
    }
  }

  #verify(): void {
    const { destination, checks, interventions } = this.#orders;
    revision();
    if (this.#blocked) throw this.#blocked;
    requireNoPerson(interventions);
    if (!destination.isConnected) throw nodeGone();
    for (const check of checks) check.verify();
  }

  #advance(): Point {
    const { from, destination, source } = this.#orders;
    const move = this.#moves++;
    const nudge = NUDGES_PX[move];
    if (nudge) return { x: from.x + (from.x + nudge < innerWidth ? nudge : -nudge), y: from.y };
    if (move > MAX_MOVES) throw this.#missed();
    noteCause();
    const goal = this.#arrived && this.#goal ? this.#goal : aimAtDestination(destination);
    this.#goal = goal;
    const left = NUDGES_PX.length + TRAVEL_MOVES - move;
    const { x, y } = this.#point;
    const busy = [source, destination].some((each) => each.getAnimations().some((one) => one instanceof CSSTransition));
    if (left <= 0) this.#rested = busy && move < MAX_MOVES / 2 ? 0 : this.#rested + 1;
    // A pointer that does not move causes no events.
    const point =
      left > 0
        ? { x: Math.round(x + (goal.x - x) / left), y: Math.round(y + (goal.y - y) / left) }
        : { x: goal.x + (move % 2), y: goal.y };
    elementUnderBadge(point);
    const arrives = !this.#arrived && contains(destination, this.#under(point));
    this.#arrived ||= arrives;
    this.#answering ||= arrives;
    return point;
  }

  /** What lies at a point, looking through the dragged node and any copy of it that follows the pointer. */
  #under({ x, y }: Point): Element | null {
    const { source, destination } = this.#orders;
    const text = source.textContent;
    const isCarried = (each: Element): boolean =>
      each === source || (text !== "" && each.textContent === text && !contains(each, destination));
    const stack = [elementAt(x, y), ...document.elementsFromPoint(x, y)];
    return stack.find((hit) => contains(destination, hit) || !closest(hit, isCarried)) ?? null;
  }

  /** Over the destination itself, or over the gap that it has left in its list. */
  #isOverDestination(): boolean {
    const { destination } = this.#orders;
    const hit = this.#under(this.#point);
    const list = parentOf(destination);
    if (contains(destination, hit)) return true;
    return this.#arrived && hit !== null && (hit === list || (parentOf(hit) === list && hit.textContent === ""));
  }

  #missed(): PillionError {
    return notReady("covered", this.#under(this.#point));
  }

  #isAtPointer({ clientX, clientY }: MouseEvent): boolean {
    return Math.hypot(clientX - this.#point.x, clientY - this.#point.y) <= 3;
  }

  #follow(event: Event): void {
    if (!event.isTrusted) return;
    noteCause();
    this.#cause = event;
    this.#native ||= event.type === "dragstart";
  }

  #onMutations(records: MutationRecord[]): void {
    const { source, destination, checks, asSeen } = this.#orders;
    const moved = records.some(({ addedNodes }) => [...addedNodes].includes(source));
    this.#sourceMoved ||= moved;
    if (!destination.isConnected) return;
    if (moved || this.#cause?.eventPhase) for (const check of checks) check.accept();
    // A late answer cannot be told from a change of the page's own, so what the agent has stated gets no such leeway.
    else if (this.#answering) asSeen?.accept();
  }

  /** The page has seen the button go down, so it is told that it came up, on the dragged node and nowhere else. */
  #block(reason: PillionError): void {
    if (this.#blocked || this.#released) return;
    this.#blocked = reason;
    if (this.#native) return;
    const { source, from } = this.#orders;
    const init = { bubbles: true, composed: true, pointerId: 1, pointerType: "mouse", isPrimary: true };
    for (const type of ["pointercancel", "pointerup", "mouseup"]) {
      const event = new PointerEvent(type, { ...init, clientX: from.x, clientY: from.y });
      (source.isConnected ? source : document).dispatchEvent(event);
    }
  }

  #keepAlive(): void {
    const expiry = AbortSignal.timeout(ABANDONED_MS);
    this.#expiry = expiry;
    expiry.addEventListener("abort", () => {
      if (this.#expiry !== expiry) return;
      if (!this.#ended.signal.aborted) this.abandon();
      this.#ended.abort();
      this.#native = false;
    });
  }
}
