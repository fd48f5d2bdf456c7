import { ignore } from "../../primitives/trace.ts";
import type { CdpSession } from "../cdp.ts";

/** Long enough for a model to think between two actions without its menus closing, short enough to save the battery. */
const SLEEP_AFTER_MS = 60_000;

/**
 * Makes a background tab behave as one in front. Left alone it acknowledges clicks and drops them; with focus
 * emulation and a tiny screencast whose frames are never acknowledged, it draws and takes input.
 */
export class Foreground {
  readonly #session: CdpSession;
  #awake: Promise<unknown> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(session: CdpSession) {
    this.#session = session;
  }

  wake(): Promise<unknown> {
    this.#timer = this.#timer?.refresh() ?? setTimeout(() => this.sleep(), SLEEP_AFTER_MS).unref();
    this.#awake ??= Promise.all([
      this.#session.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
      this.#session.send("Page.startScreencast", { format: "jpeg", quality: 0, maxWidth: 16, maxHeight: 16 }),
    ]).catch(() => {
      this.#awake = undefined;
    });
    return this.#awake;
  }

  /** The debugger has left, which undid the emulation. */
  reset(): void {
    this.#awake = undefined;
  }

  /** While focus is emulated the page sees no blur, so this is also called when the person steps in. */
  sleep(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#awake) return;
    this.#awake = undefined;
    this.#session.send("Emulation.setFocusEmulationEnabled", { enabled: false }).catch(ignore);
    this.#session.send("Page.stopScreencast").catch(ignore);
  }
}
