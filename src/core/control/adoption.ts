import { PillionError } from "../../protocol/errors.ts";
import type { Claim, LeaseState } from "../../protocol/relay.ts";

export const SUSPENSIONS = {
  out_of_band_navigation: "The person navigated, or the tab left its origin without the agent's doing.",
  connection_changed: "The connection to the browser was made anew.",
  lease_changed: "The tab's owner or lease is no longer the one recorded.",
  generation_regressed: "The tab's count of documents went backwards.",
  policy_missing: "The browser no longer manages the tab.",
} as const;

export type Suspension = keyof typeof SUSPENSIONS;

/** Whether the agent may still use a tab that it adopted. A suspension lasts until the tab is adopted again. */
export class Adoption {
  readonly #claim: Claim;
  readonly #onSuspended: (() => void) | undefined;
  #generation = 0;
  #suspension: Suspension | undefined;

  constructor(claim: Claim, onSuspended?: () => void) {
    this.#claim = claim;
    this.#onSuspended = onSuspended;
  }

  get suspension(): Suspension | undefined {
    return this.#suspension;
  }

  suspend(reason: Suspension): void {
    if (this.#suspension) return;
    this.#suspension = reason;
    this.#onSuspended?.();
  }

  /** For a lease state that has been asked for. News of a later document may overtake the answer, which is harmless. */
  expectLeaseState(): (state: LeaseState | null) => void {
    const known = this.#generation;
    return (state) => this.compare(state, known);
  }

  /** Compares the browser's lease state for the tab with what the daemon has recorded. */
  compare(state: LeaseState | null, known: number = this.#generation): void {
    if (!state) this.suspend("policy_missing");
    else if (state.owner !== this.#claim.owner || state.lease !== this.#claim.lease) this.suspend("lease_changed");
    else if (state.generation < known) this.suspend("generation_regressed");
    else if (state.outOfBand) this.suspend("out_of_band_navigation");
    else this.#generation = Math.max(this.#generation, state.generation);
  }

  refusal(): PillionError | undefined {
    const reason = this.#suspension;
    return reason && new PillionError("ADOPTED_TAB_SUSPENDED", SUSPENSIONS[reason], { reason });
  }
}
