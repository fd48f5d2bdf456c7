import { keyOf } from "../../browser/links/browsers.ts";
import type { Link } from "../../browser/links/link.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { BrowserSpec } from "../../store/session-file.ts";
import { userAborted } from "../control/tab-control.ts";

const UNTIL_RESUME = Number.MAX_SAFE_INTEGER;

/** How long a browser refuses new sessions. */
export type NewSessionRefusal = "until_resume" | "briefly";

/**
 * The browsers in which the person has pressed Stop, and which refuse new sessions. With the extension that lasts until
 * Resume. Any other browser has no Resume button once the stopped session has ended, so there it runs out.
 */
export class StoppedBrowsers {
  /** Wall-clock times, since they outlive the daemon. */
  readonly #until: Map<string, number>;

  constructor(stored: Record<string, number>) {
    this.#until = new Map(Object.entries(stored));
  }

  stop(browser: BrowserSpec, link?: Link): void {
    const until = browser.mode === "extension" ? UNTIL_RESUME : Date.now() + DURATIONS.stopCooldownMs;
    for (const key of keysOf(browser, link)) this.#until.set(key, until);
  }

  resume(browser: BrowserSpec, link?: Link): void {
    for (const key of keysOf(browser, link)) this.#until.delete(key);
  }

  refusal(browser: BrowserSpec, link?: Link): NewSessionRefusal | undefined {
    const until = Math.max(...keysOf(browser, link).map((key) => this.#until.get(key) ?? 0));
    if (until === UNTIL_RESUME) return "until_resume";
    return Date.now() < until ? "briefly" : undefined;
  }

  requireNotStopped(browser: BrowserSpec, link?: Link): void {
    const refusal = this.refusal(browser, link);
    if (refusal === "briefly") throw userAborted("The person has just stopped an agent in this browser.");
    if (refusal)
      throw userAborted("The person has stopped an agent in this browser, and has not resumed.").with({
        recovery: "End the task. Only the person's Resume, in Pillion's toolbar button, lets agents work here again.",
      });
  }

  toStored(): Record<string, number> {
    return Object.fromEntries([...this.#until].filter(([, until]) => Date.now() < until));
  }
}

/**
 * All launched browsers count as one, so that a throwaway profile is no way round the person's Stop. Nor is another
 * address for the same browser: once there is a link, the browser is also identified by its own ids.
 */
export function keysOf(browser: BrowserSpec, link: Link | undefined): string[] {
  if (browser.mode === "launch") return ["launch"];
  return [keyOf(browser), ...[...(link?.browserIds ?? [])].map((id) => `profile ${id}`)];
}
