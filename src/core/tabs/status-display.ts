import type { PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ControlStatus } from "../../protocol/person.ts";
import type { ManagedTab } from "./managed-tab.ts";
import { statusOfTab } from "./status-words.ts";

/** Nobody reads faster than this, and redrawing for each action would slow the next. */
const DOING_EVERY_MS = 250;
/** How long an action stays on show once it has ended. */
const DONE_SHOWN_MS = 3_000;
/** Drawing the badge would hold up a page's load and its first read, and nobody could press it any sooner. */
const NEW_PAGE_MS = 100;

/** Keeps a tab's badge and its line in the popup current. */
export class StatusDisplay {
  readonly #tab: ManagedTab;
  #doing: { words: string; since: number } | undefined;
  /** The agent has been refused, or is in `wait_user`. */
  #waiting = false;
  #shown = "";
  #isHidden = false;
  #timer: NodeJS.Timeout | undefined;
  #timerDue = 0;

  constructor(tab: ManagedTab) {
    this.#tab = tab;
  }

  get status(): ControlStatus {
    if (this.#tab.control.state === "agent") this.#waiting = false;
    return statusOfTab(this.#tab, this.#doing?.words, this.#waiting);
  }

  /** The agent is working, and needs nothing from the person. */
  get #isRoutine(): boolean {
    return this.status.state === "agent";
  }

  /** Nobody sees a tab that is behind another, so its badge waits until it comes to the front. */
  get #hasBadge(): boolean {
    const { id, owner, policies, control } = this.#tab;
    if (this.#isHidden) return false;
    // Whatever the policy, the person gets the button that the agent is waiting for.
    if (control.turn.held || owner.stopped) return true;
    return policies.values.badge && !(this.#isRoutine && owner.liveLink?.isBehind(id));
  }

  follow(page: Page): void {
    page.frames.on("document", (document) => {
      if (document.frame.parentId || !this.#isRoutine) this.#show(document);
      else setTimeout(() => this.#show(document), NEW_PAGE_MS).unref();
    });
  }

  doing(words: string): void {
    this.#doing = { words: clip(this.#tab.owner.runtime.scrubber.text(words), 80), since: performance.now() };
    this.#refreshIn(DOING_EVERY_MS);
  }

  /** An agent that is refused for the person's sake is waiting for them, so the badge offers Hand back. */
  noteRefusal(thrown: unknown): void {
    if (thrown instanceof PillionError && thrown.code === "USER_ACTIVE") this.agentWaits();
  }

  agentWaits(): void {
    this.#waiting = true;
    this.refresh();
  }

  refresh(): void {
    const { control, page, owner, acting } = this.#tab;
    if (this.#doing && (acting || performance.now() - this.#doing.since < DONE_SHOWN_MS))
      this.#refreshIn(DONE_SHOWN_MS);
    else this.#doing = undefined;
    const until = control.turn.obstacle()?.until;
    if (until !== undefined) this.#refreshIn(until - owner.runtime.now() + 1);
    const appearance = JSON.stringify([this.status, this.#hasBadge]);
    if (appearance === this.#shown) return;
    this.#shown = appearance;
    const main = page?.frames.main.document;
    if (main) this.#show(main);
    owner.statusChanged();
  }

  /** For a tab that has left its session, and whose kernel stays. */
  hide(): void {
    this.#isHidden = true;
    const main = this.#tab.page?.frames.main.document;
    if (main) this.#show(main);
  }

  #show(document: PageDocument): void {
    if (this.#tab.owner.visible) document.callNoWait("showStatus", this.#hasBadge ? this.status : null);
  }

  #refreshIn(ms: number): void {
    const due = performance.now() + ms;
    if (this.#timer && this.#timerDue <= due) return;
    this.end();
    this.#timerDue = due;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.refresh();
    }, ms).unref();
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
