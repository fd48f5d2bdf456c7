import type { EffectState } from "../../protocol/errors.ts";

/** Follows the inputs of one call, so that a failure at any moment has a true `effect_state`. */
export class EffectTracker {
  /** How many inputs have been confirmed. */
  confirmations = 0;
  #inFlight = false;
  #committed = false;

  get state(): EffectState {
    if (this.#inFlight) return "unknown";
    return this.#committed ? "committed" : "none";
  }

  sent(): void {
    this.#inFlight = true;
  }

  confirmed(): void {
    this.#inFlight = false;
    this.#committed = true;
    this.confirmations++;
  }

  hadNoEffect(): void {
    this.#inFlight = false;
  }
}
