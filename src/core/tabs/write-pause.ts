import type { PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import { ignore } from "../../primitives/trace.ts";
import type { PauseState } from "../../protocol/bridge.ts";
import type { Policies } from "./policies.ts";
import type { UnapprovedInput } from "./unapproved-input.ts";
import { addressesAround } from "./write-rules.ts";

/**
 * No request can be held while the debugger is away, as it is beside a password manager's frame. If there are entries
 * that nobody has approved then, the writes of the documents that are not open wait in the page.
 */
export class WritePause {
  readonly #page: Page;
  readonly #policies: Policies;
  readonly #input: UnapprovedInput;
  /** What each document was last told. Undefined until the first pause, so that other tabs pay nothing. */
  #told: WeakMap<PageDocument, PauseState> | undefined;
  #isUnwatched = false;
  #isDeclined = false;

  constructor(page: Page, policies: Policies, input: UnapprovedInput) {
    this.#page = page;
    this.#policies = policies;
    this.#input = input;
    input.on("changed", () => this.update());
    page.on("debuggerLeft", () => {
      this.#isUnwatched = true;
      this.update();
    });
    page.on("debuggerBack", () => void this.#onDebuggerBack().catch(ignore));
    // A page that Back returns to may still be paused. Its entries count again once its address is known.
    page.frames.on("document", () => page.navigation.isUnderWay() || this.update());
    page.navigation.on("committed", () => this.update());
  }

  /** Call this when the entries, or what the person has allowed, may have changed. */
  update(): void {
    const pauses = this.#isUnwatched && this.#input.awaitsPerson;
    if (pauses) this.#told ??= new WeakMap();
    if (!this.#told) return;
    const { modes } = this.#policies;
    for (const document of this.#page.frames.documents) {
      const isPaused = pauses && addressesAround(this.#page, document.frame).some((each) => modes.of(each) !== "open");
      const state = isPaused ? (this.#isDeclined ? "declined" : "on") : "off";
      if (this.#told.get(document) === state) continue;
      this.#told.set(document, state);
      document.callNoWait("pauseWrites", state);
    }
  }

  /** The person has said no to the entries, so what waits in the page is never sent. */
  decline(): void {
    this.#isDeclined = true;
    this.update();
  }

  async #onDebuggerBack(): Promise<void> {
    // A frame in another process is filtered a moment after the page.
    if (this.#told) await this.#policies.enforceSites();
    this.#isUnwatched = this.#page.fallback.active;
    this.update();
  }
}
