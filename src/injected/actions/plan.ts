import type { PillionError } from "../../protocol/errors.ts";
import type { Gesture } from "../../protocol/kernel.ts";
import type { Check } from "../checks/check.ts";

export interface Outcome {
  error?: PillionError | undefined;
  reformatted?: string | undefined;
  /** What could not be confirmed, in Pillion's own words. */
  warning?: string | undefined;
}

/** How one intent is carried out on one node. */
export interface Plan {
  gesture: Gesture;
  /** What is to get the input, where that is a part of the target: its handle, or the control at a point on it. */
  recipient?: Element;
  /** For each node, the highlight that has come over it at the agent's hover, and now takes its clicks. */
  highlights?: WeakMap<Element, Element>;
  /** Takes the action's checks, for a gesture that comes later and has to repeat them. */
  keepChecks?(checks: Check[]): void;
  /** More gestures may follow, so the intent must be carried out again. */
  preliminary?: boolean;
  /** Runs once the page has answered the focus that planning gave the node, as an editor does by restoring its caret. */
  afterFocus?(): void;
  /** Runs with the checks until the page has seen the event that acts. Throws if the plan no longer fits the page. */
  verify?(): void;
  /** Runs inside the guard, once the checks have passed and just before the page sees the event that acts. */
  prepare?(event?: Event): void;
  /** Reads back whether the node is as asked. */
  outcome?(): Outcome | Promise<Outcome>;
}

/** One of the gestures of a `fill`. It is planned only when its turn has come, and again if its node was not ready. */
export interface Stage {
  element: Element;
  plan(): Plan;
}

export function keyGesture(key: string): Gesture {
  return { input: "key", stroke: { key, modifiers: [] } };
}
