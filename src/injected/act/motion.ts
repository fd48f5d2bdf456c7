import { PillionError } from "../../protocol/errors.ts";
import { closest } from "../dom/flat-tree.ts";

/** A menu that is still unfolding would move its item from under the pointer between press and release. */

const GEOMETRY = /^(?:transform|translate|scale|rotate|top|right|bottom|left|inset|margin|(?:max)?(?:height|width))/i;
/** What moves for longer than this moves slowly, and is left to the guard. */
const PATIENCE_MS = 1_000;

let waiting: { element: WeakRef<Element>; since: number } | undefined;

function endsSoonAndMoves({ playState, effect, currentTime }: Animation): boolean {
  if (playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
  const left = Number(effect.getComputedTiming().endTime) - Number(currentTime);
  return (
    left <= PATIENCE_MS && effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => GEOMETRY.test(name)))
  );
}

/** Throws while the element, or something around it, is sliding or growing into its place. */
export function requireAtRest(element: Element): void {
  // A transition on the element itself is as a rule its answer to the pointer, and keeps it in reach.
  const moving = closest(element, (each) =>
    each
      .getAnimations()
      .some((animation) => !(each === element && animation instanceof CSSTransition) && endsSoonAndMoves(animation)),
  );
  const since = waiting?.element.deref() === element ? waiting.since : performance.now();
  waiting = moving && performance.now() - since < PATIENCE_MS ? { element: new WeakRef(element), since } : undefined;
  if (waiting)
    throw new PillionError("TARGET_NOT_READY", "The target is still moving into its place.", { reason: "hidden" });
}
