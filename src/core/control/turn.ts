import { DURATIONS } from "../../protocol/limits.ts";
import type { OngoingInput } from "../../protocol/person.ts";

export type Clock = () => number;

export interface Obstacle {
  reason: OngoingInput | "held" | "recent_input";
  /** When it lifts by itself, if it does. */
  until?: number;
}

/** Whose turn it is in one tab. */
export class Turn {
  readonly #now: Clock;
  /** What the person is in the middle of, for each document that they are busy in. */
  readonly #ongoing = new Map<number, OngoingInput>();
  #lastInput = Number.NEGATIVE_INFINITY;
  #lastScroll = Number.NEGATIVE_INFINITY;
  #held = false;

  constructor(now: Clock) {
    this.#now = now;
  }

  get held(): boolean {
    return this.#held;
  }

  /** The person holds the tab or is in the middle of something, so no timer may end their turn. */
  get occupied(): boolean {
    return this.#held || this.midInput;
  }

  get midInput(): boolean {
    return this.#ongoing.size > 0;
  }

  /** What keeps control with the person; undefined when it is the agent's. */
  obstacle(): Obstacle | undefined {
    if (this.#held) return { reason: "held" };
    const [ongoing] = this.#ongoing.values();
    if (ongoing) return { reason: ongoing };
    const until = this.#lastInput + DURATIONS.recentInputMs;
    return this.#now() < until ? { reason: "recent_input", until } : undefined;
  }

  /** How long the agent's pointer must still wait for the person's scrolling to pause. */
  scrollPause(): number {
    return Math.max(0, this.#lastScroll + DURATIONS.scrollPauseMs - this.#now());
  }

  sinceInput(): number {
    return this.#now() - this.#lastInput;
  }

  input(): void {
    this.#lastInput = this.#now();
  }

  scroll(): void {
    this.#lastScroll = this.#now();
  }

  setOngoingInput(document: number, ongoing: OngoingInput | null): void {
    const before = this.#ongoing.get(document);
    if (ongoing) this.#ongoing.set(document, ongoing);
    else this.#ongoing.delete(document);
    // Letting go of a key or a button is input too.
    if (before === "keys_held" || before === "dragging") this.input();
  }

  hold(): void {
    this.#held = true;
  }

  release(): void {
    this.#held = false;
  }

  /** A dialog takes the person's input, so the page never hears their key or button come up. */
  clearOngoingInput(): void {
    this.#ongoing.clear();
  }

  handBack(): void {
    this.#held = false;
    this.#ongoing.clear();
    this.#lastInput = Number.NEGATIVE_INFINITY;
  }
}
