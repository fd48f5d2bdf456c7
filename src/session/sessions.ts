import { EventEmitter } from "eventemitter3";
import { Deadline, ignore } from "../browser/deadline.ts";
import { keyOf } from "../browser/links/browsers.ts";
import { ExtensionLink } from "../browser/links/extension-link.ts";
import type { Link } from "../browser/links/link.ts";
import { messageOf, PillionError } from "../contract/errors.ts";
import { DURATIONS, LIMITS } from "../contract/limits.ts";
import type { PersonCommand } from "../contract/person.ts";
import { REVERSE_CLIENT } from "../contract/wire.ts";
import { userAborted } from "../control/tab-control.ts";
import type { BrowserSpec, StoredSession, StoredState } from "../store/session-file.ts";
import { inspectFromStart } from "./reverse/inspector.ts";
import { type Runtime, randomLetters } from "./runtime.ts";
import { Session } from "./session.ts";
import { SessionSaver } from "./session-saver.ts";
import { type Tidied, tidyTabs } from "./tabs/cleanup.ts";
import type { TaskTab } from "./tabs/task-tab.ts";

const MAX_SWEEP_INTERVAL_MS = 30_000;
const LINK_CALL_MS = 5_000;
/** The popup's line for a browser that Stop has barred, once the stopped session itself has ended. */
const BARRED = "barred";

export type NewSession = Pick<StoredSession, "browser" | "starter" | "policy" | "workspace" | "task">;

/** All the sessions of a daemon: starting, finding, idling and ending them. */
export class Sessions extends EventEmitter<{ started: [session: Session]; ended: [session: Session] }> {
  readonly runtime: Runtime;
  readonly saver: SessionSaver;
  readonly #sessions = new Map<string, Session>();
  /** Browsers in which the person pressed Stop, and until when. */
  readonly #bars: Map<string, number>;
  /** Browsers for which a session is being started, and which must not be closed under it. */
  readonly #starting = new Set<{ browser: BrowserSpec }>();

  constructor(runtime: Runtime, stored: StoredState) {
    super();
    this.runtime = runtime;
    this.#bars = new Map(Object.entries(stored.bars));
    this.saver = new SessionSaver(runtime, () => ({ sessions: this.all, bars: this.#bars }));
    for (const session of stored.sessions) this.#track(new Session(runtime, session));
    runtime.browsers.on("link", (link) => this.#onLink(link));
    const interval = Math.min(MAX_SWEEP_INTERVAL_MS, DURATIONS.idleMs / 4, DURATIONS.leaseMs / 4);
    setInterval(() => this.#sweep(), interval).unref();
  }

  get all(): Session[] {
    return [...this.#sessions.values()];
  }

  get(id: string): Session {
    const session = this.#sessions.get(id);
    if (session) return session;
    throw new PillionError("NOT_FOUND", "There is no such session; it may have been stopped, or have gone idle.", {
      reason: "session",
      recovery: "Start a session with browser_session start.",
    });
  }

  /** The session that manages a tab of this browser, if any does. */
  holderOf(link: Link, tabId: string): { session: Session; task: TaskTab } | undefined {
    for (const session of this.#on(link)) {
      const task = session.tabs.get(tabId);
      if (task) return { session, task };
    }
    return undefined;
  }

  #on(link: Link): Session[] {
    const isOn = ({ browser, liveLink }: Session): boolean =>
      liveLink
        ? liveLink.mode === link.mode && liveLink.name === link.name
        : browser.mode === "extension" && browser.name === link.name;
    return this.all.filter(isOn);
  }

  async start(request: NewSession, deadline: Deadline): Promise<Session> {
    if (this.#sessions.size + this.#starting.size >= LIMITS.sessions) {
      throw new PillionError("LIMIT_EXCEEDED", `A daemon has at most ${LIMITS.sessions} sessions.`, {
        reason: "sessions",
        recovery: "Stop a session that is no longer needed.",
      });
    }
    this.#starting.add(request);
    try {
      this.#requireUnbarred(request.browser);
      const link = await this.runtime.browsers.open(request.browser, deadline);
      const browser: BrowserSpec =
        request.browser.mode === "extension" ? { mode: "extension", name: link.name } : request.browser;
      this.#requireUnbarred(browser);
      const stored = { ...request, browser, id: `s${randomLetters(6)}`, stopped: false, refCeiling: 1, tabs: [] };
      const session = this.#track(new Session(this.runtime, stored));
      session.useLink(link);
      this.emit("started", session);
      return session;
    } finally {
      this.#starting.delete(request);
    }
  }

  #requireUnbarred(browser: BrowserSpec): void {
    if (Date.now() < (this.#bars.get(barKey(browser)) ?? 0))
      throw userAborted("The person has just stopped an agent in this browser.");
  }

  #track(session: Session): Session {
    this.#sessions.set(session.id, session);
    if (session.starter.startsWith(REVERSE_CLIENT)) inspectFromStart(session);
    session.on("changed", () => this.saver.save());
    session.on("status", () => this.#publish(session.liveLink));
    session.on("stopped", (bars) => bars && this.#bars.set(barKey(session.browser), Date.now() + DURATIONS.stopBarMs));
    session.on("resumed", () => this.#bars.delete(barKey(session.browser)));
    return session;
  }

  /** Ends a session. `by` is the deadline of the call that asks, which is spared. */
  async stop(session: Session, { by, idle = false }: { by?: Deadline; idle?: boolean } = {}): Promise<Tidied> {
    this.#sessions.delete(session.id);
    session.cancelWork(by);
    this.emit("ended", session);
    const tidied = await tidyTabs(session, { spareEdits: idle });
    session.finishRun();
    this.saver.save();
    this.#publish(session.liveLink);
    await this.#closeIfUnused(session.browser, session.liveLink);
    return tidied;
  }

  /** The daemon is ending. Its kernels leave the pages, and the sessions stay on disk for the next one. */
  async suspend(): Promise<void> {
    this.saver.save();
    await this.saver.close();
    for (const session of this.all) session.cancelWork(undefined);
    await Promise.all(this.all.flatMap(({ tabs }) => [...tabs.values()].map((task) => task.withdraw())));
  }

  /** A launched browser stays open for the tabs that were spared, and ends with the last of them. */
  async #closeIfUnused(browser: BrowserSpec, link: Link | undefined): Promise<void> {
    if (browser.mode === "extension" || !link) return;
    const isUsed = (): boolean =>
      [...this.all, ...this.#starting].some((each) => keyOf(each.browser) === keyOf(browser));
    if (isUsed()) return;
    const tabs =
      browser.mode === "launch" ? await Deadline.within(LINK_CALL_MS, () => link.listTabs()).catch(() => []) : [];
    if (tabs.length > 0) link.once("tabClosed", () => void this.#closeIfUnused(browser, link));
    else if (!isUsed()) await this.runtime.browsers.close(browser);
  }

  #onLink(link: Link): void {
    link.on("popup", (openerId, tabId) => {
      const holder = this.holderOf(link, openerId);
      if (holder) holder.session.joinPopup(holder.task, tabId);
      else link.release(tabId).catch(ignore);
    });
    link.on("ledger", (tabId, ledger) => {
      const task = this.holderOf(link, tabId)?.task;
      task?.adoption?.compare(ledger);
      task?.pulse.beat();
    });
    link.on("command", (id, command, note) => this.#onCommand(link, id, command, note));
    if (!(link instanceof ExtensionLink)) return;
    this.saver.save();
    // The badge comes back with the attachment, so the person's controls work before the agent calls again.
    for (const session of this.#on(link)) {
      session.useLink(link);
      for (const task of session.tabs.values())
        Deadline.within(LINK_CALL_MS, (deadline) => task.attached(deadline)).catch(ignore);
    }
    this.#publish(link);
  }

  #onCommand(link: Link, id: string, command: PersonCommand, note: string): void {
    const session = this.#on(link).find((each) => each.id === id);
    if (session) session.command(undefined, command, note);
    else if (command === "resume") this.#bars.delete(barKey({ mode: "extension", name: link.name }));
    this.saver.save();
    this.#publish(link);
  }

  #publish(link: Link | undefined): void {
    if (link?.mode !== "extension") return;
    const summaries = this.#on(link).map(({ summary }) => this.runtime.scrubber.json(summary));
    const barred = Date.now() < (this.#bars.get(barKey({ mode: "extension", name: link.name })) ?? 0);
    if (barred && !summaries.some(({ status }) => status.state === "stopped")) {
      summaries.push({
        session: BARRED,
        title: "New sessions",
        tabId: undefined,
        status: { state: "stopped", waiting: false, doing: "Refused for two minutes" },
      });
    }
    link.showSessions(summaries);
  }

  #sweep(): void {
    for (const [key, until] of this.#bars) if (until < Date.now()) this.#bars.delete(key);
    for (const session of this.all) {
      const tasks = [...session.tabs.values()];
      if (session.work.size > 0 || tasks.some(({ control }) => control.turn.occupied))
        session.lastUsed = this.runtime.now();
      if (this.runtime.now() - session.lastUsed > DURATIONS.idleMs) {
        this.stop(session, { idle: true }).catch((error: unknown) =>
          this.runtime.log(`Ending an idle session failed: ${messageOf(error)}`),
        );
      } else for (const task of tasks) renewLease(session.liveLink, task);
    }
  }
}

function renewLease(link: Link | undefined, task: TaskTab): void {
  if (task.loss !== "closed") link?.renew(task.id, task.claim).then((ledger) => task.adoption?.compare(ledger), ignore);
}

/** A throwaway profile is no way round the person's Stop. */
function barKey(browser: BrowserSpec): string {
  return browser.mode === "launch" ? "launch" : keyOf(browser);
}
