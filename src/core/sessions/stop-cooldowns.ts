import { keyOf } from "../../browser/links/browsers.ts";
import type { Link } from "../../browser/links/link.ts";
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

  start(browser: BrowserSpec, link?: Link): void {
    for (const key of keysOf(browser, link)) this.#until.set(key, Date.now() + DURATIONS.stopCooldownMs);
  }

  clear(browser: BrowserSpec, link?: Link): void {
    for (const key of keysOf(browser, link)) this.#until.delete(key);
  }

  has(browser: BrowserSpec, link?: Link): boolean {
    return keysOf(browser, link).some((key) => Date.now() < (this.#until.get(key) ?? 0));
  }

  requireNone(browser: BrowserSpec, link?: Link): void {
    if (this.has(browser, link)) throw userAborted("The person has just stopped an agent in this browser.");
  }

  toStored(): Record<string, number> {
    return Object.fromEntries([...this.#until].filter(([, until]) => Date.now() < until));
  }
}

/**
 * All launched browsers count as one, so that a throwaway profile is no way round the person's Stop. Nor is another
 * address for the same browser: once there is a link, the browser is also identified by its own ids.
 */
function keysOf(browser: BrowserSpec, link: Link | undefined): string[] {
  if (browser.mode === "launch") return ["launch"];
  return [keyOf(browser), ...[...(link?.browserIds ?? [])].map((id) => `profile ${id}`)];
}
