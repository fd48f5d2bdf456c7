import type { Gesture, KeyStroke } from "./kernel.ts";

/** Other frames are told of input that they must swallow. Of a secret they learn only how long it is. */

const MASK = "•";

export function masked(gesture: Gesture): Gesture {
  if (gesture.input === "key") return { ...gesture, stroke: maskedStroke(gesture.stroke) };
  if (gesture.input !== "text" || gesture.text === "\n") return gesture;
  return { ...gesture, text: MASK.repeat(gesture.text.length), first: gesture.first && maskedStroke(gesture.first) };
}

function maskedStroke(stroke: KeyStroke): KeyStroke {
  return stroke.key.length > 1 ? stroke : { key: MASK, modifiers: [...new Set([...stroke.modifiers, "Shift"])] };
}

/** Whether the text or key of an event is the expected one, which may have been masked. */
export function fitsMask(actual: string | null, expected: string): boolean {
  return actual === expected || (actual !== null && MASK.repeat(actual.length) === expected);
}
