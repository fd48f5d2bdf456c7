import type { Link } from "../../browser/links/link.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { BrowserSpec, StoredHold } from "../../store/session-file.ts";
import { heldByPerson } from "../control/tab-control.ts";
import type { Session } from "./session.ts";
import { keysOf } from "./stopped-browsers.ts";

/**
 * Keeps the client of a held session from starting another in that browser, also once it has ended the held one. With
 * the extension that lasts until Hand back. Any other browser has no button for it by then, so there it runs out.
 */
export class HeldClients {
  #ofEndedSessions: StoredHold[];

  constructor(stored: StoredHold[] = []) {
    this.#ofEndedSessions = stored;
  }

  get ofEndedSessions(): StoredHold[] {
    return this.#ofEndedSessions.filter(({ until = Number.POSITIVE_INFINITY }) => Date.now() < until);
  }

  inBrowser(browser: BrowserSpec): StoredHold[] {
    return this.ofEndedSessions.filter((hold) => isIn(hold, keysOf(browser, undefined)));
  }

  /** Call this for a held session that its agent ends. */
  keep(session: Session): void {
    const until = session.mode === "extension" ? undefined : Date.now() + DURATIONS.stopCooldownMs;
    this.#ofEndedSessions = [...this.ofEndedSessions, { ...holdOf(session), until }];
  }

  end(sessionId: string): void {
    this.#ofEndedSessions = this.ofEndedSessions.filter(({ session }) => session !== sessionId);
  }

  /** `browsers` are all the names of the browser that the client asks for. */
  refusal(client: string, browsers: BrowserSpec[], link: Link, sessions: Session[]): Error | undefined {
    const keys = browsers.flatMap((browser) => keysOf(browser, link));
    const bars = (hold: StoredHold): boolean => hold.starter === client && isIn(hold, keys);
    const live = sessions.find((each) => each.held && !each.stopped && bars(holdOf(each)));
    if (live) {
      const where = live.mode === "extension" ? "Pillion's toolbar button" : "that task's tab, or have closed its tabs";
      const recovery = `Tell the person that they hold your other task, and start again once they have pressed Hand back in ${where}.`;
      return heldByPerson().with({ session: live.id, recovery });
    }
    const ended = this.ofEndedSessions.find(bars);
    if (!ended) return undefined;
    const when = ended.until ? "in two minutes" : "once they have pressed Hand back in Pillion's toolbar button";
    return heldByPerson().with({ recovery: `Tell the person that they held your last task, and start again ${when}.` });
  }
}

function holdOf({ id, starter, label, browser, liveLink }: Session): StoredHold {
  return { session: id, starter, who: label, browser: keysOf(browser, liveLink) };
}

function isIn({ browser }: StoredHold, keys: string[]): boolean {
  return browser.some((key) => keys.includes(key));
}
