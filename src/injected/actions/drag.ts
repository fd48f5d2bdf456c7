import { invalid, PillionError } from "../../protocol/errors.ts";
import type { DeliveryReport, Point } from "../../protocol/kernel.ts";
import type { DragOutcome, DragPhase } from "../../protocol/pointer.ts";
import type { Check } from "../checks/check.ts";
import type { Dom } from "../dom/dom.ts";
import { contains } from "../dom/flat-tree.ts";
import { onAbort, swallow } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import { nextFrame, pageTime } from "../runtime/timing.ts";
import { DragSource } from "./drag-source.ts";
import { DragTraces, START_MOVES } from "./drag-traces.ts";
import { type DropTarget, NodeDropTarget } from "./drop-target.ts";
import { hasStamp } from "./expected-input.ts";

/** Should the daemon die with the button down, the drag is called off. */
const ABANDONED_MS = 10_000;
/** Libraries such as dnd-kit swallow clicks for 50 ms after a drop, which the next step must not fall into. */
const CLICKS_IGNORED_MS = 60;
const NATIVE_DROP_TOLERANCE_PX = 3;
const MOVES = /^(?:pointer|mouse)(?:over|move)$/;
const RELEASES = /^(?:pointerup|mouseup|click)$/;

/**
 * One frame's part in a drag: it may hold the start, the end, or both. The daemon leads the pointer, and asks before each
 * move whether to go on. The release is guarded as `Guard` did the press.
 */
export class Drag {
  readonly id: number;
  readonly traces: DragTraces;
  source: DragSource | undefined;
  destination: DropTarget | undefined;
  /** What the agent has stated in `expect`. */
  conditions: Check[] = [];
  readonly #dom: Dom;
  /** Throws once the person has stepped in. */
  readonly #requireControl: () => void;
  readonly #ended = new AbortController();
  #expiry: AbortSignal | undefined;
  #expected: { phase: DragPhase; pageStamp: number } | undefined;
  #moves = 0;
  /** The move at which the pointer first reached the destination. */
  #arrivedAt: number | undefined;
  #cause: Event | undefined;
  /** The browser's own drag and drop has taken over. Its events carry no stamp. */
  #native = false;
  #released = false;
  #blocked: PillionError | undefined;

  constructor(id: number, dom: Dom, requireControl: () => void) {
    this.id = id;
    this.traces = new DragTraces(dom);
    this.#dom = dom;
    this.#requireControl = requireControl;
  }

  get nodeDestination(): NodeDropTarget {
    if (this.destination instanceof NodeDropTarget) return this.destination;
    throw calledOff();
  }

  get start(): { point: Point; corner: Point } {
    if (!this.source) throw calledOff();
    return { point: this.source.point, corner: this.source.corner };
  }

  /** Notes where the press is to go. */
  planStart(element: Element, point: Point): void {
    if (this.destination instanceof NodeDropTarget && contains(element, this.destination.element))
      throw invalid("to", "The destination is the dragged node itself, or a part of it.");
    this.source = new DragSource(element, point);
  }

  /** Whether the dragged item stands where it is to go. */
  get isNeedless(): boolean {
    return this.destination instanceof NodeDropTarget && this.destination.place.isHeldBy(this.source?.item ?? null);
  }

  /** Runs just before the page sees the press, or in another frame before the first move. */
  begin(): void {
    const { source, destination } = this;
    if (source) this.traces.startFrom(source.element);
    if (source && destination instanceof NodeDropTarget) destination.place.startFrom(source.item, source.point);
    const signal = AbortSignal.any([this.#ended.signal, this.#dom.lifetime]);
    for (const type of ["dragstart", "dragenter", "dragover", "dragleave"])
      addEventListener(type, (event) => this.#onNativeDrag(event), { capture: true, signal });
    onAbort(
      signal,
      this.#dom.mutations.subscribe((records) => this.#onMutations(records)),
    );
    this.#keepAlive();
  }

  /** Throws if the drag must not go on. Otherwise input with the stamp that is returned counts as the drag's. */
  expect(phase: DragPhase, pageStamp: number | undefined): { pageStamp: number; followsPointer: boolean } {
    if (!this.#expiry) this.begin();
    this.#keepAlive();
    this.#verify();
    if (phase === "release") this.destination?.requireUnderPointer();
    this.#moves++;
    this.#expected = { phase, pageStamp: pageStamp ?? pageTime() };
    return { pageStamp: this.#expected.pageStamp, followsPointer: !this.#native && this.#moves > START_MOVES };
  }

  /** Calls the drag off. The browser still needs a release, with the stamp that is returned, which the page does not get. */
  async abandon(pageStamp: number | undefined): Promise<number> {
    await this.#takeBack(calledOff(), this.#hasControl());
    this.#ended.abort();
    this.#expected = { phase: "release", pageStamp: pageStamp ?? pageTime() };
    return this.#expected.pageStamp;
  }

  async confirm(): Promise<DeliveryReport> {
    await nextFrame();
    // A list that has reordered itself on the way needs no `drop` event.
    const delivered = !this.#blocked && (this.#released || (this.#native && this.traces.hasMovedItem));
    this.#ended.abort();
    await new Promise((resolve) => setTimeout(resolve, CLICKS_IGNORED_MS));
    return { id: this.id, reachedPage: true, delivered, blocked: this.#blocked?.serialize() };
  }

  async outcome(): Promise<DragOutcome> {
    if (!this.source) throw calledOff();
    return this.source.outcome(this.destination instanceof NodeDropTarget ? this.destination : undefined);
  }

  /** Whether this event is the drag's. If so, it has been let through or swallowed. */
  intercept(event: Event): boolean {
    if (!this.#expiry || !(event instanceof MouseEvent)) return false;
    if (event instanceof DragEvent ? !this.#isOwnDrop(event) : !this.#isExpected(event)) return this.#onOther(event);
    const releases = event.type === "drop" || (!this.#native && RELEASES.test(event.type));
    if (releases && !this.#released && !this.#blocked) this.#release();
    if (this.#blocked) swallow(event);
    else this.#noteCause(event);
    return true;
  }

  #isExpected(event: MouseEvent): boolean {
    const { phase, pageStamp = 0 } = this.#expected ?? {};
    return hasStamp(event, pageStamp) && (MOVES.test(event.type) || (phase === "release" && RELEASES.test(event.type)));
  }

  #isOwnDrop({ type, clientX, clientY }: DragEvent): boolean {
    const point = this.destination?.point;
    if (type !== "drop" || this.#expected?.phase !== "release" || this.#ended.signal.aborted) return false;
    return !point || Math.hypot(clientX - point.x, clientY - point.y) <= NATIVE_DROP_TOLERANCE_PX;
  }

  /** The page takes the person's mouse for the one that is dragging, and would drop the node wherever that is. */
  #onOther(event: MouseEvent): boolean {
    if (this.#ended.signal.aborted || this.#released || this.#blocked) return false;
    if (event.type === "pointerdown") {
      const reason = new PillionError("USER_ACTIVE", "The person has stepped in.", { reason: "recent_input" });
      void this.#takeBack(reason, false);
    }
    const isHover = event.type.endsWith("move") && event.buttons === 0;
    if (isHover) swallow(event);
    return isHover;
  }

  #release(): void {
    try {
      this.#verify();
      this.destination?.requireUnderPointer();
      this.#released = true;
      // The drop may open a dialog or take the page away.
      notifyDaemon({ type: "delivery", report: { id: this.id, delivered: true, reachedPage: true } });
    } catch (error) {
      this.#blocked = PillionError.from(error);
    }
  }

  #verify(): void {
    this.#dom.mutations.flush();
    if (this.#blocked) throw this.#blocked;
    this.#requireControl();
    for (const condition of this.conditions) condition.verify();
    this.destination?.verify();
  }

  #hasControl(): boolean {
    try {
      this.#requireControl();
      return true;
    } catch {
      return false;
    }
  }

  async #takeBack(reason: PillionError, paced: boolean): Promise<void> {
    this.#blocked ??= reason;
    const isOver = this.#released || (this.#native && this.#ended.signal.aborted);
    if (!isOver) await this.source?.takeBack({ native: this.#native, paced });
  }

  #onNativeDrag(event: Event): void {
    if (!event.isTrusted || !(event instanceof DragEvent)) return;
    this.#native = true;
    this.#noteCause(event);
  }

  #noteCause(event: MouseEvent): void {
    this.#dom.volatility.noteInput();
    this.#cause = event;
    const point = { x: event.clientX, y: event.clientY };
    if (event.type === "pointermove" || event.type === "dragover") this.source?.passed(event);
    const { destination } = this;
    if (this.#arrivedAt === undefined && destination instanceof NodeDropTarget) {
      const { item } = destination;
      if (this.traces.isOver(item, point)) this.#arrivedAt = this.#moves;
    }
  }

  #onMutations(records: MutationRecord[]): void {
    if (this.#blocked || this.#released) return;
    // Until the first move, the events are those of the press.
    const inHandler = Boolean(this.#cause?.eventPhase) || (this.#moves === 0 && Boolean(window.event?.isTrusted));
    this.traces.note(records, this.#moves, inHandler);
    const item = this.source?.item;
    const movesItem = records.some(({ addedNodes }) => item && [...addedNodes].includes(item));
    const isOwn = inHandler || movesItem;
    // A change of the page's own is judged at once, or the drag's next change would excuse it.
    try {
      // A late answer to the drag cannot be told from such a change, so what the agent has stated gets no leeway.
      for (const condition of this.conditions) condition[isOwn ? "accept" : "verify"]();
      // A page may answer the start of the drag, or the pointer's arrival, a frame or a timer later.
      const mayBeAnswer = isOwn || this.#moves <= START_MOVES || this.#moves === this.#arrivedAt;
      if (!mayBeAnswer && this.#rewritesDestination(records)) this.destination?.verify();
      if (mayBeAnswer || this.destination instanceof NodeDropTarget) this.destination?.accept();
    } catch (error) {
      this.#blocked = PillionError.from(error);
    }
  }

  /** The rest of the page may follow the drag at its own pace. The destination itself has to stay what it was. */
  #rewritesDestination(records: MutationRecord[]): boolean {
    const { destination } = this;
    if (!(destination instanceof NodeDropTarget)) return true;
    return records.some(
      ({ target, addedNodes, removedNodes }) =>
        contains(destination.item, target) &&
        ![...addedNodes, ...removedNodes].some((node) => this.source?.isCopiedBy(node)),
    );
  }

  #keepAlive(): void {
    const expiry = AbortSignal.timeout(ABANDONED_MS);
    this.#expiry = expiry;
    expiry.addEventListener("abort", () => {
      if (this.#expiry === expiry && !this.#ended.signal.aborted) void this.abandon(undefined);
    });
  }
}

export function calledOff(): PillionError {
  return new PillionError("CANCELLED", "The drag was called off.");
}
