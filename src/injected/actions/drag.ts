import { PillionError } from "../../protocol/errors.ts";
import type { ActionResult, DragMove, Point } from "../../protocol/kernel.ts";
import type { Check } from "../checks/check.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, elementAt, parentOf } from "../dom/flat-tree.ts";
import { nodeGone } from "../dom/refs.ts";
import type { Overlay } from "../person/overlay.ts";
import { onAbort, swallow } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import { nextFrame, pageTime } from "../runtime/timing.ts";
import type { Actionability } from "./actionability.ts";
import { ExpectedInput } from "./expected-input.ts";
import { targetCovered } from "./not-ready.ts";

/** Small moves that take the pointer past the distance at which a press becomes a drag. */
const START_MOVES_PX = [6, 12];
const TRAVEL_MOVES = 6;
/** Libraries look at what is under the pointer on a timer, and ignore it while they animate. */
const RESTING_MOVES = 3;
const MAX_MOVES = 50;
/** Should the daemon die with the button down, the drag is called off. */
const ABANDONED_MS = 10_000;
const RELEASES = /^(?:pointerup|mouseup)$/;

export interface DragOptions {
  id: number;
  source: Element;
  destination: Element;
  from: Point;
  /** What must still hold at the drop. */
  checks: Check[];
  /** The `as_seen` check of the destination, which is one of the `checks`. */
  asSeen: Check | undefined;
  /** Throws once the person has stepped in. */
  requireControl(): void;
}

/** A drag from the press on. It leads the pointer move by move, and guards the release as `Guard` did the press. */
export class Drag {
  readonly #dom: Dom;
  readonly #overlay: Overlay;
  readonly #actionability: Actionability;
  readonly #options: DragOptions;
  readonly #ended = new AbortController();
  #expiry: AbortSignal | undefined;
  #input: ExpectedInput | undefined;
  #point: Point;
  #goal: Point | undefined;
  #moves = 0;
  #rested = 0;
  #cause: Event | undefined;
  /** The page is responding to the start of the drag or its arrival, which some do a frame later. */
  #pageIsResponding = true;
  /** The pointer has been over the destination, which a sortable list then moves out of the way. */
  #arrived = false;
  #sourceMoved = false;
  /** The browser's own drag and drop has taken over. Its events carry no stamp. */
  #native = false;
  #releasing = false;
  #released = false;
  #blocked: PillionError | undefined;

  constructor(dom: Dom, overlay: Overlay, actionability: Actionability, options: DragOptions) {
    this.#dom = dom;
    this.#overlay = overlay;
    this.#actionability = actionability;
    this.#options = options;
    this.#point = options.from;
    const signal = AbortSignal.any([this.#ended.signal, dom.lifetime]);
    for (const type of ["dragstart", "dragenter", "dragover", "dragleave"])
      addEventListener(type, (event) => this.#noteCause(event), { capture: true, signal });
    onAbort(
      signal,
      dom.mutations.subscribe((records) => this.#onMutations(records)),
    );
  }

  /** Where the pointer goes next, or that it is time to let go. Throws if the drag must not go on. */
  async next(): Promise<DragMove> {
    this.#keepAlive();
    await nextFrame();
    this.#verify();
    this.#pageIsResponding = this.#moves <= START_MOVES_PX.length;
    this.#releasing = this.#rested >= RESTING_MOVES && this.#isOverDestination();
    if (!this.#releasing) this.#point = this.#advance();
    const gesture = { input: "drag", phase: this.#releasing ? "drop" : "carry", point: this.#point } as const;
    const epoch = pageTime();
    this.#input = new ExpectedInput(gesture, epoch, true);
    return { gesture, epoch };
  }

  /** Calls the drag off, and returns the release that the browser still needs and the page must not take for a drop. */
  abandon(): DragMove {
    this.#block(new PillionError("CANCELLED", "The drag was called off."));
    const gesture = { input: "drag", phase: "drop", point: this.#point } as const;
    const epoch = pageTime();
    this.#input = new ExpectedInput(gesture, epoch, false);
    return { gesture, epoch };
  }

  async confirm(): Promise<ActionResult> {
    await nextFrame();
    this.#ended.abort();
    const delivered = !this.#blocked && (this.#released || (this.#native && this.#sourceMoved));
    return { receipt: { id: this.#options.id, exposed: true, delivered, blocked: this.#blocked?.serialize() } };
  }

  /** Whether this event is the drag's. If so, it has been let through or swallowed. */
  intercept(event: Event): boolean {
    const dropped = event.type === "drop" && this.#native && event instanceof MouseEvent && this.#isAtPointer(event);
    // A `dragend` can come so soon that its own time passes for the stamp, and the page must always get it.
    if (!dropped && (event instanceof DragEvent || !this.#input?.matches(event))) return false;
    const releases = this.#native ? dropped : RELEASES.test(event.type);
    if (dropped) this.#native = false;
    if (releases && this.#releasing && !this.#released && !this.#blocked) this.#release();
    if (this.#blocked) swallow(event);
    else this.#noteCause(event);
    return true;
  }

  #release(): void {
    try {
      this.#verify();
      if (!this.#isOverDestination()) throw this.#missed();
      this.#released = true;
      // The drop may open a dialog or take the page away.
      notifyDaemon({ type: "receipt", receipt: { id: this.#options.id, delivered: true, exposed: true } });
    } catch (error) {
      this.#block(PillionError.from(error));
    }
  }

  #verify(): void {
    const { destination, checks, requireControl } = this.#options;
    this.#dom.mutations.flush();
    if (this.#blocked) throw this.#blocked;
    requireControl();
    if (!destination.isConnected) throw nodeGone();
    for (const check of checks) check.verify();
  }

  #advance(): Point {
    const { from, destination, source } = this.#options;
    const move = this.#moves++;
    const offset = START_MOVES_PX[move];
    if (offset) return { x: from.x + (from.x + offset < innerWidth ? offset : -offset), y: from.y };
    if (move > MAX_MOVES) throw this.#missed();
    this.#dom.volatility.noteInput();
    const goal = this.#arrived && this.#goal ? this.#goal : this.#actionability.findDropPoint(destination);
    this.#goal = goal;
    const left = START_MOVES_PX.length + TRAVEL_MOVES - move;
    const { x, y } = this.#point;
    const busy = [source, destination].some((each) => each.getAnimations().some((one) => one instanceof CSSTransition));
    if (left <= 0) this.#rested = busy && move < MAX_MOVES / 2 ? 0 : this.#rested + 1;
    // A pointer that does not move causes no events.
    const point =
      left > 0
        ? { x: Math.round(x + (goal.x - x) / left), y: Math.round(y + (goal.y - y) / left) }
        : { x: goal.x + (move % 2), y: goal.y };
    this.#overlay.pageElementAt(point);
    const arrives = !this.#arrived && contains(destination, this.#elementUnder(point));
    this.#arrived ||= arrives;
    this.#pageIsResponding ||= arrives;
    return point;
  }

  /** What lies at a point, looking through the dragged node and any copy of it that follows the pointer. */
  #elementUnder({ x, y }: Point): Element | null {
    const { source, destination } = this.#options;
    const text = source.textContent;
    const isCarried = (each: Element): boolean =>
      each === source || (text !== "" && each.textContent === text && !contains(each, destination));
    const stack = [elementAt(x, y), ...document.elementsFromPoint(x, y)];
    return stack.find((hit) => contains(destination, hit) || !closest(hit, isCarried)) ?? null;
  }

  /** Over the destination itself, or over the gap that it has left in its list. */
  #isOverDestination(): boolean {
    const { destination } = this.#options;
    const hit = this.#elementUnder(this.#point);
    const list = parentOf(destination);
    if (contains(destination, hit)) return true;
    return this.#arrived && hit !== null && (hit === list || (parentOf(hit) === list && hit.textContent === ""));
  }

  #missed(): PillionError {
    return targetCovered(
      this.#dom,
      this.#elementUnder(this.#point),
      "At the end of the drag, the pointer is over another element.",
    );
  }

  #isAtPointer({ clientX, clientY }: MouseEvent): boolean {
    return Math.hypot(clientX - this.#point.x, clientY - this.#point.y) <= 3;
  }

  #noteCause(event: Event): void {
    if (!event.isTrusted) return;
    this.#dom.volatility.noteInput();
    this.#cause = event;
    this.#native ||= event.type === "dragstart";
  }

  #onMutations(records: MutationRecord[]): void {
    const { source, destination, checks, asSeen } = this.#options;
    const moved = records.some(({ addedNodes }) => [...addedNodes].includes(source));
    this.#sourceMoved ||= moved;
    if (!destination.isConnected) return;
    if (moved || this.#cause?.eventPhase) for (const check of checks) check.accept();
    // A late response cannot be told from a change of the page's own, so what the agent has stated gets no such leeway.
    else if (this.#pageIsResponding) asSeen?.accept();
  }

  /** The page has seen the button go down, so it is told that it came up, on the dragged node and nowhere else. */
  #block(reason: PillionError): void {
    if (this.#blocked || this.#released) return;
    this.#blocked = reason;
    if (this.#native) return;
    const { source, from } = this.#options;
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
