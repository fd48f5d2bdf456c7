import { keyOf } from "../../browser/links/browsers.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { BrowserSpec } from "../../store/session-file.ts";
import { userAborted } from "../control/tab-control.ts";

/** The browsers in which the person has pressed Stop, and which refuse new sessions for a while. */
export class StopCooldowns {
  /** Wall-clock times, since they outlive the daemon. */
  readonly #until: Map<string, number>;

  constructor(stored: Record<string, number>) {
    this.#until = new Map(Object.entries(stored));
  }

  raise(browser: BrowserSpec): void {
    this.#until.set(barKey(browser), Date.now() + DURATIONS.stopCooldownMs);
  }

  lift(browser: BrowserSpec): void {
    this.#until.delete(barKey(browser));
  }

  has(browser: BrowserSpec): boolean {
    return Date.now() < (this.#until.get(barKey(browser)) ?? 0);
  }

  requireNone(browser: BrowserSpec): void {
    if (this.has(browser)) throw userAborted("The person has just stopped an agent in this browser.");
  }

  toStored(): Record<string, number> {
    return Object.fromEntries([...this.#until].filter(([, until]) => Date.now() < until));
  }
}

/** A throwaway profile is no way round the person's Stop. */
function barKey(browser: BrowserSpec): string {
  return browser.mode === "launch" ? "launch" : keyOf(browser);
}
