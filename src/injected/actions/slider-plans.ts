import { advice, tool } from "../../protocol/advice.ts";
import { invalid } from "../../protocol/errors.ts";
import { takesText } from "../dom/roles.ts";
import type { Filling } from "./fill-plans.ts";
import { keyGesture, type Outcome, type Plan, type Stage } from "./plan.ts";
import { comesTrue, notKept } from "./read-back.ts";

/** A slider that the page draws itself is set as a person without a mouse sets it: by keys, watching its value. */

/** Up, then down. Each pair is used for as long as it brings the value nearer, the larger steps first. */
const PAGE_KEYS = ["PageUp", "PageDown"] as const;
const ARROW_KEYS = [
  ["ArrowRight", "ArrowLeft"],
  ["ArrowUp", "ArrowDown"],
] as const;
/** How long a key may take to move the value. */
const MOVE_MS = 250;
/** Page keys are tried where the value is further away than this many steps. */
const FAR_STEPS = 20;

export function isSlider(element: Element): boolean {
  return (element.role === "slider" || element.role === "spinbutton") && !takesText(element);
}

function numberIn(element: Element, attribute: string): number {
  return Number.parseFloat(element.getAttribute(attribute) ?? "");
}

export function* fillSlider(slider: Element, { text, dom, actionability }: Filling): Generator<Stage> {
  const wanted = text.trim() === "" ? Number.NaN : Number(text);
  const [min, max] = [numberIn(slider, "aria-valuemin"), numberIn(slider, "aria-valuemax")];
  const now = (): number => numberIn(slider, "aria-valuenow");
  if (Number.isNaN(now())) {
    throw invalid("target", "This slider does not state its value.").with({
      recovery: advice`Use ${tool("browser_interact", "drag")}, or ${tool("browser_interact", "press")} with the arrow keys.`,
    });
  }
  if (!Number.isFinite(wanted) || wanted < min || wanted > max)
    throw invalid("value", `This slider takes a number${min <= max ? ` from ${min} to ${max}` : ""}.`);
  // Steps of a tenth do not add up exactly.
  const distance = (): number => (Math.abs(wanted - now()) < 1e-9 ? 0 : wanted - now());

  /** Presses a key, and returns how far it moved the value. */
  function* press(key: string): Generator<Stage, number> {
    const before = now();
    const outcome = async (): Promise<Outcome> => {
      await comesTrue(dom, () => now() !== before, MOVE_MS);
      return {};
    };
    const plan = (): Plan => {
      actionability.focus(slider);
      return { gesture: keyGesture(key), preliminary: true, outcome };
    };
    yield { element: slider, plan };
    return now() - before;
  }

  /** Returns the size of the keys' step, which is zero if they do nothing. */
  function* approach(
    [up, down]: readonly [string, string],
    times = Number.POSITIVE_INFINITY,
  ): Generator<Stage, number> {
    let [step, isMirrored] = [0, false];
    for (let count = 0; count < times && Math.abs(distance()) > step / 2; count++) {
      const rises = distance() > 0;
      const moved = yield* press(rises === isMirrored ? down : up);
      if (!moved) break;
      step = Math.abs(moved);
      if (moved > 0 === rises) continue;
      // A slider that runs from right to left goes the other way. One that goes wrong twice is given up.
      if (isMirrored) break;
      isMirrored = true;
    }
    return step;
  }

  if (distance() !== 0 && (wanted === min || wanted === max)) yield* press(wanted === min ? "Home" : "End");
  for (const keys of ARROW_KEYS) {
    const step = yield* approach(keys, 1);
    if (step === 0) continue;
    if (Math.abs(distance()) > FAR_STEPS * step) yield* approach(PAGE_KEYS);
    yield* approach(keys);
    break;
  }
  if (distance() !== 0) throw notKept("The slider does not stop at this value.", now());
}
