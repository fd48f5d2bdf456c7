import { hash } from "node:crypto";
import QuickLRU from "quick-lru";

export interface SentRequest {
  /** What the request has in common with its repeats: see `shapeOf`. */
  readonly shape: string;
  readonly startedAt: number;
}

/** A request that starts this soon after another event follows from it. */
const FOLLOWS_MS = 50;
/** A page may take this long to send what the agent's input asked for. */
const AFTER_INPUT_MS = 1_000;
const URL_CHARS = 300;

/** The repeats of a poll differ in their counters and timestamps, so digits are left out. A body may hold a password. */
export function shapeOf(method: string, url: string, body = ""): string {
  return hash("sha1", `${method} ${url.slice(0, URL_CHARS)} ${body}`.replace(/\d+/g, ""), "base64");
}

/** Tells the requests that a page repeats by itself from those that input brings about. */
export class Polls {
  /** How often the page has sent each shape with no input to account for it. */
  readonly #unprompted = new QuickLRU<string, number>({ maxSize: 200 });
  readonly #lastEnded = new QuickLRU<string, { startedAt: number; endedAt: number }>({ maxSize: 200 });
  #lastInputAt = Number.NEGATIVE_INFINITY;

  noteInput(now: number): void {
    this.#lastInputAt = now;
  }

  started({ shape, startedAt }: SentRequest, hasUserGesture: boolean, inFlight: SentRequest[]): void {
    const before = this.#lastEnded.get(shape);
    // What comes straight after an input may be a save, whatever was thought of its like before.
    if (startedAt - this.#lastInputAt < FOLLOWS_MS) this.#unprompted.delete(shape);
    // A long poll outlasts an input, and is sent again as soon as it is answered.
    const outlastedInput = before && before.startedAt < this.#lastInputAt && before.endedAt > this.#lastInputAt;
    const renews = outlastedInput && startedAt - before.endedAt < FOLLOWS_MS;
    // A timer sends the next one whether or not the last has been answered.
    const overtakes = inFlight.some(
      (other) =>
        other.shape === shape && other.startedAt > this.#lastInputAt && startedAt - other.startedAt > FOLLOWS_MS,
    );
    // A page that is loading may ask for several parts of one list in a row.
    const isSpaced = !before || startedAt - before.startedAt > AFTER_INPUT_MS;
    const idle = isSpaced && !hasUserGesture && startedAt - this.#lastInputAt > AFTER_INPUT_MS;
    const evidence = renews ? 2 : Number(overtakes || idle);
    if (evidence > 0) this.#unprompted.set(shape, (this.#unprompted.get(shape) ?? 0) + evidence);
  }

  ended({ shape, startedAt }: SentRequest, endedAt: number): void {
    this.#lastEnded.set(shape, { startedAt, endedAt });
  }

  /** Once is not enough: a page loads its list by itself, and a Refresh button then sends the same request. */
  includes({ shape }: SentRequest): boolean {
    return (this.#unprompted.peek(shape) ?? 0) >= 2;
  }
}
