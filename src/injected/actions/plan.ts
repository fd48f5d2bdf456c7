import type { PillionError } from "../../protocol/errors.ts";
import type { Gesture } from "../../protocol/kernel.ts";

export interface Outcome {
  fault?: PillionError | undefined;
  reformatted?: string | undefined;
}

/** How one intent is carried out on one node. */
export interface Plan {
  gesture: Gesture;
  /** The gesture only prepares the node, and the intent must be carried out again. */
  preliminary?: boolean;
  /** Runs inside the guard, once the checks have passed and just before the page sees the event that acts. */
  prepare?(): void;
  /** Reads back whether the node is as asked. */
  outcome?(): Outcome;
}
