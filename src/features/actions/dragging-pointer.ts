import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import { forgetButton, holdsButton, releaseButton, sendGesture } from "../../browser/page/input.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { DeliveryReport, Point } from "../../protocol/kernel.ts";
import type { DragPhase } from "../../protocol/pointer.ts";
import { blockElsewhere, mappingToSession, pointsInMain, removeShields } from "./frame-routing.ts";

/** Browsers and libraries know a drag only from moves that are spread over time. */
const PACE_MS = 25;
/** Small moves that take the pointer past the distance at which a press becomes a drag. */
const FIRST_MOVES_PX = [6, 12];
/** Libraries look at what is under the pointer on a timer, and only a pointer that moves causes events. */
const LAST_MOVES_PX = [2, 1, 0];
const STRIDE_PX = 25;
const MAX_STRIDES = 7;
/** A map goes on gliding if the pointer was still moving when it let go. */
const STILL_MS = 80;
const ABANDON_MS = 1_500;

/**
 * The pointer while its button is down, in the main frame's client coordinates. It moves in straight lines, and before each
 * move asks the frames at both ends of the drag whether it may.
 */
export class DraggingPointer {
  readonly #action: ActionContext;
  readonly #source: PageDocument;
  /** The frames of the start and of the end. Either may get the release, depending on which has captured the pointer. */
  readonly #documents: PageDocument[];
  readonly #modifiers: string[] | undefined;
  #point: Point = { x: 0, y: 0 };
  /**
   * A real mouse stays with the frame in which it was pressed. The debugger's goes to whichever process is under it, so a
   * path that starts in a frame of another process is sent to that frame, in these coordinates.
   */
  #toSource: ((point: Point) => Point) | undefined;

  constructor(action: ActionContext, source: PageDocument, destination: PageDocument, modifiers: string[] | undefined) {
    this.#action = action;
    this.#source = source;
    this.#documents = [...new Set([source, destination])];
    this.#modifiers = modifiers;
  }

  /** Runs a drag, and takes it back if it fails after the press. */
  async whileHeld<Result>(drag: () => Promise<Result>): Promise<Result> {
    try {
      return await drag();
    } catch (error) {
      if (holdsButton(this.#action.page.root)) await this.#abandon();
      throw error;
    }
  }

  /** Call this after the press. */
  async start(): Promise<void> {
    const { point } = await this.#action.callKernel(this.#source, "dragStart", undefined);
    [this.#point] = await pointsInMain(this.#action, this.#source, [point]);
  }

  distanceTo({ x, y }: Point): number {
    return Math.hypot(x - this.#point.x, y - this.#point.y);
  }

  async setOffTowards(goal: Point): Promise<void> {
    const length = this.distanceTo(goal);
    for (const distance of FIRST_MOVES_PX) if (distance < length) await this.#moveTowards(goal, length - distance);
  }

  /** Goes to within a few pixels of the goal. */
  approach(goal: Point): Promise<void> {
    return this.#stride(goal, LAST_MOVES_PX.length);
  }

  async arrive(goal: Point): Promise<void> {
    for (const left of LAST_MOVES_PX) await this.#moveTowards(goal, left);
  }

  async follow(points: Point[]): Promise<void> {
    const start = this.#point;
    if (this.#source.session !== this.#action.page.root)
      this.#toSource = await mappingToSession(this.#action, this.#source);
    for (const [index, point] of points.entries()) {
      if (this.#point === start) await this.setOffTowards(point);
      if (index < points.length - 1) await this.#stride(point, 0);
      else await this.approach(point).then(() => this.arrive(point));
    }
    await this.#pause(STILL_MS);
  }

  async release(): Promise<void> {
    const action = this.#action;
    const { tab, page } = action;
    const before = this.#documents.map(({ deliveryReport }) => deliveryReport);
    const confirmIn = (document: PageDocument): Promise<DeliveryReport> =>
      action.callKernel(document, "confirmDrag", undefined);
    const reports = await this.#send("release", this.#point)
      .then(() => Promise.all(this.#documents.map(confirmIn)))
      .catch((error: unknown) => {
        // A drop that opens a dialog or takes the page away was announced just before.
        const latest = this.#documents.map(({ deliveryReport }) => deliveryReport);
        const announced = latest.filter((report, index) => report !== before[index]);
        if (announced.length > 0 && (page.dialog || isDocumentChange(error))) return announced;
        throw error;
      });
    removeShields(action);
    const refusals = this.#documents.flatMap((document, index) => {
      const blocked = reports[index]?.blocked;
      return blocked ? tab.renumbered(document, PillionError.deserialize(blocked)) : [];
    });
    if (refusals.length === 0) action.confirmed();
    if (refusals.length === 0 && reports.some((report) => report?.delivered)) return;
    await this.#abandon();
    throw (
      refusals[0] ??
      new PillionError("ACTION_FAILED", "The destination did not accept the drop.", { reason: "input_not_delivered" })
    );
  }

  /** Moves in even steps until `short` pixels are left. */
  async #stride(goal: Point, short: number): Promise<void> {
    const length = this.distanceTo(goal) - short;
    const strides = Math.min(MAX_STRIDES, Math.ceil(length / STRIDE_PX));
    for (let left = strides - 1; left >= 0; left--) await this.#moveTowards(goal, short + (length * left) / strides);
  }

  /** One move along the line to the goal, after which `left` pixels remain. It never goes back. */
  async #moveTowards(goal: Point, left: number): Promise<void> {
    const length = this.distanceTo(goal);
    if (length <= left) return;
    const [from, part] = [this.#point, left / length];
    const began = performance.now();
    await this.#send("move", { x: goal.x + (from.x - goal.x) * part, y: goal.y + (from.y - goal.y) * part });
    await this.#pause(began + PACE_MS - performance.now());
  }

  async #pause(ms: number): Promise<void> {
    const action = this.#action;
    await action.tab.notifier.waitFor(() => action.checkAccess(), action.deadline, Math.max(1, ms));
  }

  async #send(phase: DragPhase, point: Point): Promise<void> {
    const action = this.#action;
    const source = this.#source;
    const gesture = { input: "drag", phase, point, modifiers: this.#modifiers } as const;
    const { pageStamp, followsPointer } = await action.callKernel(source, "expectDragInput", { phase });
    for (const other of this.#documents.slice(1))
      await action.callKernel(other, "expectDragInput", { phase, pageStamp });
    if (phase === "release") await blockElsewhere(action, this.#documents, gesture, pageStamp);
    action.dispatching(source.frame.id);
    this.#point = point;
    const inSource = followsPointer ? this.#toSource?.(point) : undefined;
    const [session, routed] = inSource
      ? [source.session, { ...gesture, point: inSource }]
      : [action.page.root, gesture];
    if (phase === "release") forgetButton(action.page.root);
    await source.whileResponsive(() => sendGesture(session, routed, this.#stampFor(pageStamp)), action.deadline);
  }

  /** Lets go without dropping. It has a deadline of its own, as the call's may be what ended the drag. */
  async #abandon(): Promise<void> {
    const { root } = this.#action.page;
    let pageStamp: number | undefined;
    for (const document of this.#documents) {
      const asked = Deadline.within(ABANDON_MS, (brief) => document.call("abandonDrag", { pageStamp }, brief));
      pageStamp = (await asked.catch(ignore)) ?? pageStamp;
    }
    if (!holdsButton(root)) return;
    const released = releaseButton(root, pageStamp ? this.#stampFor(pageStamp) : Date.now()).catch(ignore);
    await Deadline.within(ABANDON_MS, (brief) => this.#source.whileResponsive(() => released, brief)).catch(ignore);
  }

  #stampFor(pageStamp: number): number {
    return pageStamp - (this.#source.clockOffset ?? 0);
  }
}
