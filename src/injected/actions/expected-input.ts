import type { Gesture } from "../../protocol/kernel.ts";
import { UNNAMED_KEY } from "../../protocol/kernel.ts";
import { fitsMask } from "../../protocol/masked-input.ts";
import { pageTime } from "../runtime/timing.ts";

/** The stamp comes back within 0.2 ms; the rest allows for frames whose clocks were set apart. */
const STAMP_TOLERANCE_MS = 2.5;
/** For an event that its position does not vouch for. */
const TIGHT_STAMP_TOLERANCE_MS = 0.5;
const POSITION_TOLERANCE_PX = 2;
/** Text carries no stamp, so it is expected only briefly. */
const TEXT_EXPECTED_MS = 10_000;

export function hasStamp({ timeStamp }: Event, pageStamp: number, toleranceMs: number = STAMP_TOLERANCE_MS): boolean {
  return Math.abs(performance.timeOrigin + timeStamp - pageStamp) <= toleranceMs;
}

/**
 * Tells the agent's input from the person's. Both are trusted events, but the agent's are stamped with
 * a time that the kernel handed out. Each is matched once, so that the same input from the person still counts as theirs.
 */
export class ExpectedInput {
  readonly #gesture: Gesture;
  readonly #pageStamp: number;
  /** False in a frame that the gesture is not meant for, where its position is not known. */
  readonly #exact: boolean;
  readonly #counts = new Map<string, number>();

  constructor(gesture: Gesture, pageStamp: number, exact: boolean) {
    this.#gesture = gesture;
    this.#pageStamp = pageStamp;
    this.#exact = exact;
  }

  matches(event: Event): boolean {
    const gesture = this.#gesture;
    if (gesture.input === "text" && !(event instanceof KeyboardEvent))
      return event instanceof InputEvent && this.#isText(event, gesture.text) && this.#take(event.type, 1);
    if (!hasStamp(event, this.#pageStamp)) return false;
    if (gesture.input === "key" || gesture.input === "text") {
      if (!(event instanceof KeyboardEvent)) return false;
      const stroke = gesture.input === "key" ? gesture.stroke : gesture.first;
      const keys = [...(stroke?.modifiers ?? []), gesture.input === "text" && UNNAMED_KEY];
      const isMainKey = stroke !== undefined && fitsMask(event.key, stroke.key);
      return (
        (isMainKey || keys.includes(event.key) || event.type === "keypress") &&
        this.#take(`${event.type} ${event.key}`, 1)
      );
    }
    if (!("point" in gesture)) return false;
    if (event instanceof KeyboardEvent)
      return (gesture.modifiers ?? []).includes(event.key) && this.#take(`${event.type} ${event.key}`, 1);
    if (!(event instanceof MouseEvent)) return false;
    const off = Math.max(Math.abs(event.clientX - gesture.point.x), Math.abs(event.clientY - gesture.point.y));
    // In a frame that is scaled, or that moves meanwhile, the click arrives elsewhere. The guard must still get it.
    const isDisplaced = window !== top && hasStamp(event, this.#pageStamp, TIGHT_STAMP_TOLERANCE_MS);
    return (
      (off <= POSITION_TOLERANCE_PX || isDisplaced || !this.#exact) &&
      this.#take(event.type, gesture.input === "click" ? gesture.clicks : 1)
    );
  }

  #isText({ type, inputType, data }: InputEvent, text: string): boolean {
    const fresh = pageTime() - this.#pageStamp < TEXT_EXPECTED_MS;
    const breaksLine = text === "\n" && /^insert(?:Paragraph|LineBreak)$/.test(inputType);
    return fresh && type === "beforeinput" && (breaksLine || (inputType === "insertText" && fitsMask(data, text)));
  }

  #take(name: string, times: number): boolean {
    const count = (this.#counts.get(name) ?? 0) + 1;
    this.#counts.set(name, count);
    return count <= times;
  }
}
