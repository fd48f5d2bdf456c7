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
  readonly #engagements = new Map<number, OngoingInput>();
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
    return this.#held || this.engaged;
  }

  get engaged(): boolean {
    return this.#engagements.size > 0;
  }

  /** What keeps control with the person; undefined when it is the agent's. */
  obstacle(): Obstacle | undefined {
    if (this.#held) return { reason: "held" };
    const [engagement] = this.#engagements.values();
    if (engagement) return { reason: engagement };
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

  engage(document: number, engagement: OngoingInput | null): void {
    const before = this.#engagements.get(document);
    if (engagement) this.#engagements.set(document, engagement);
    else this.#engagements.delete(document);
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
  disengage(): void {
    this.#engagements.clear();
  }

  handBack(): void {
    this.#held = false;
    this.#engagements.clear();
    this.#lastInput = Number.NEGATIVE_INFINITY;
  }
}
