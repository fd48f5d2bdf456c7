import { EventEmitter } from "eventemitter3";
import { keyOf, nameOf } from "../../browser/links/browsers.ts";
import type { Link } from "../../browser/links/link.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { clip, squeeze } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { advice, START } from "../../protocol/advice.ts";
import { agentNameOf, mayReach, remoteClientOf, servesSeveralChats } from "../../protocol/clients.ts";
import { messageOf, PillionError } from "../../protocol/errors.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import type { PersonCommand, PersonRequest } from "../../protocol/person.ts";
import type { BrowserSpec, StoredSession, StoredState } from "../../store/session-file.ts";
import { type Runtime, randomLetters } from "../runtime.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import { cleanUpTabs, type TabCleanup } from "./close-tabs.ts";
import { HeldClients } from "./held-clients.ts";
import { LeftTabs } from "./left-tabs.ts";
import { takePopup } from "./open-tabs.ts";
import { Session } from "./session.ts";
import { SessionSaver } from "./session-saver.ts";
import { StoppedBrowsers } from "./stopped-browsers.ts";
import { summarize } from "./summaries.ts";

const MAX_CHECK_INTERVAL_MS = 30_000;
const LINK_CALL_MS = 5_000;
const AGENT_NAME_LENGTH = 40;

export interface NewSession
  extends Pick<StoredSession, "browser" | "starter" | "agent" | "policy" | "workspace" | "task"> {
  /** The session whose task this one does a part of. */
  helps?: Session;
}

/** All the sessions of a daemon: starting, finding, idling and ending them. */
export class Sessions extends EventEmitter<{ started: [session: Session]; ended: [session: Session] }> {
  readonly runtime: Runtime;
  readonly saver: SessionSaver;
  readonly leftTabs = new LeftTabs();
  readonly #sessions = new Map<string, Session>();
  readonly #stoppedBrowsers: StoppedBrowsers;
  readonly #heldClients: HeldClients;
  /** Sessions that do a part of another's task. */
  readonly #helpers = new WeakSet<Session>();
  /** Browsers for which a session is being started, and which must not be closed under it. */
  readonly #starting = new Set<{ browser: BrowserSpec }>();
  /** Sessions that have run beside another of the same client. */
  readonly #hadSibling = new WeakSet<Session>();
  /** Clients with a session that went idle. The conversation that started it has not been told. */
  readonly #hadIdleSession = new Set<string>();
  /** The tabs that sessions have left open in each browser. */
  readonly #leftOpen = new WeakMap<Link, string[]>();

  constructor(runtime: Runtime, stored: StoredState) {
    super();
    this.runtime = runtime;
    this.#stoppedBrowsers = new StoppedBrowsers(stored.bars);
    this.#heldClients = new HeldClients(stored.holds);
    this.saver = new SessionSaver(runtime, () => ({
      sessions: this.all,
      stoppedBrowsers: this.#stoppedBrowsers.toStored(),
      holds: this.#heldClients.ofEndedSessions,
    }));
    for (const session of stored.sessions)
      this.#track(new Session(runtime, session, this.#stoppedBrowsers, this.leftTabs));
    this.leftTabs.on("ended", ({ owner }, link) => void this.#closeIfUnused(owner.browser, link));
    runtime.browsers.on("link", (link) => this.#onLink(link));
    const interval = Math.min(MAX_CHECK_INTERVAL_MS, DURATIONS.idleMs / 4, DURATIONS.leaseMs / 4);
    setInterval(() => this.#checkIdleAndLeases(), interval).unref();
  }

  get all(): Session[] {
    return [...this.#sessions.values()];
  }

  /** The sessions that this client may know of. */
  visibleTo(clientId: string): Session[] {
    return this.all.filter(({ starter }) => mayReach(clientId, remoteClientOf(starter)?.id));
  }

  /** Whether a call of this session's client that names no session could have meant another, which has ended since. */
  mustBeNamed(session: Session): boolean {
    const { starter } = session;
    return servesSeveralChats(starter) && (this.#hadSibling.has(session) || this.#hadIdleSession.has(starter));
  }

  get(id: string, clientId: string): Session {
    const session = this.visibleTo(clientId).find((each) => each.id === id);
    if (session) return session;
    throw new PillionError("NOT_FOUND", "There is no such session; it may have been stopped, or have gone idle.", {
      reason: "session",
      recovery: advice`Start a session with ${START}.`,
    });
  }

  /** Calls `follow` once for each session that there is or will be. */
  onEverySession(follow: (session: Session) => unknown): void {
    for (const session of this.all) follow(session);
    this.on("started", follow);
  }

  /** The session that manages a tab of this browser, if any does. */
  holderOf(link: Link, tabId: string): { session: Session; tab: ManagedTab } | undefined {
    for (const session of this.#sessionsOn(link)) {
      const tab = session.tabs.get(tabId);
      if (tab) return { session, tab };
    }
    return undefined;
  }

  /** A session that has not connected since the daemon started has its tabs all the same. */
  #sessionsOn(link: Link): Session[] {
    return this.all.filter(({ browser }) => browser.mode === link.mode && nameOf(browser) === link.name);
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
      this.#stoppedBrowsers.requireNotStopped(request.browser);
      const link = await this.runtime.browsers.open(request.browser, deadline);
      const browser: BrowserSpec =
        request.browser.mode === "extension" ? { mode: "extension", name: link.name } : request.browser;
      const paired = this.runtime.browsers
        .extensionsIn(link)
        .map(({ name }): BrowserSpec => ({ mode: "extension", name }));
      const { helps, ...asked } = request;
      const stopped = [browser, ...paired].find((each) => this.#stoppedBrowsers.refusal(each, link));
      const held = helps ? undefined : this.#heldClients.refusal(request.starter, [browser, ...paired], link, this.all);
      if (stopped || held) {
        this.#starting.delete(request);
        void this.#closeIfUnused(browser, link);
        if (stopped) this.#stoppedBrowsers.requireNotStopped(stopped, link);
        if (held) throw held;
      }
      const fresh = { id: `s${randomLetters(6)}`, stopped: false, refCeiling: 1, tabs: [] };
      const stored = { ...asked, ...fresh, browser, agent: this.#distinctAgentName(request) };
      const session = this.#track(new Session(this.runtime, stored, this.#stoppedBrowsers, this.leftTabs));
      if (helps) Object.assign(session, { team: helps.team.add(session), held: helps.held, stopped: helps.stopped });
      if (helps) this.#helpers.add(session);
      session.useLink(link);
      this.emit("started", session);
      this.#publish(link);
      return session;
    } finally {
      this.#starting.delete(request);
    }
  }

  /** Sessions of one agent and task are numbered, so that the person can tell their cards apart. */
  #distinctAgentName({ starter, agent, task, workspace }: NewSession): string {
    const name = agentNameOf(starter, agent && clip(squeeze(agent), AGENT_NAME_LENGTH));
    const alike = this.all.filter((each) => (each.taskId ?? each.workspace) === (task ?? workspace));
    for (let number = 1; ; number++) {
      const candidate = number === 1 ? name : `${name} (${number})`;
      if (!alike.some(({ agentName }) => agentName === candidate)) return candidate;
    }
  }

  #track(session: Session): Session {
    this.#sessions.set(session.id, session);
    const siblings = this.all.filter(({ starter }) => starter === session.starter);
    if (siblings.length > 1) for (const each of siblings) this.#hadSibling.add(each);

    session.on("changed", () => this.saver.save());
    session.on("status", () => this.#publish(session.liveLink));
    session.on("stopped", (refusesNewSessions) => {
      if (!refusesNewSessions) return;
      this.#stoppedBrowsers.stop(session.browser, session.liveLink);
      this.#refreshStopped();
      setTimeout(() => this.#refreshStopped(), DURATIONS.stopCooldownMs + 10).unref();
    });
    session.on("resumed", () => {
      // An agent that is still stopped must not get a new session because another was resumed.
      if (this.all.some(({ stopped, browser }) => stopped && keyOf(browser) === keyOf(session.browser))) return;
      this.#stoppedBrowsers.resume(session.browser, session.liveLink);
      this.#refreshStopped();
    });
    return session;
  }

  /** A stopped session's badge says whether new sessions are refused. */
  #refreshStopped(): void {
    for (const session of this.all) if (session.stopped) session.statusChanged();
  }

  /** Ends a session. `by` is the deadline of the call that asks, which is spared. */
  async stop(session: Session, { by, idle = false }: { by?: Deadline; idle?: boolean } = {}): Promise<TabCleanup> {
    this.#sessions.delete(session.id);
    session.team.delete(session);
    if (by && session.held && !session.stopped && !this.#helpers.has(session)) this.#heldClients.keep(session);
    if (idle) this.#hadIdleSession.add(session.starter);
    session.cancelWork(by);
    this.emit("ended", session);
    const cleanup = await cleanUpTabs(session, { spareEdits: idle });
    session.finishRun(idle);
    this.saver.save();
    this.#publish(session.liveLink);
    const link = session.liveLink;
    if (link?.headless)
      this.#leftOpen.set(link, [...(this.#leftOpen.get(link) ?? []), ...cleanup.kept, ...cleanup.released]);
    await this.#closeIfUnused(session.browser, link);
    return cleanup;
  }

  /** The daemon is ending. Its kernels leave the pages, and the sessions stay on disk for the next one. */
  async suspend(): Promise<void> {
    this.saver.save();
    await this.saver.close();
    for (const session of this.all) session.cancelWork(undefined);
    const tabs = [...this.all.flatMap(({ tabs }) => [...tabs.values()]), ...this.leftTabs.all];
    await Promise.all(tabs.map((tab) => tab.dispose()));
  }

  /** A launched browser stays open for the tabs that were spared, and ends with the last of them. */
  async #closeIfUnused(browser: BrowserSpec, link: Link | undefined): Promise<void> {
    if (browser.mode === "extension" || !link) return;
    const isUsed = (): boolean =>
      [...this.all, ...this.#starting, ...this.leftTabs.all.map(({ owner }) => owner)].some(
        (each) => keyOf(each.browser) === keyOf(browser),
      );
    if (isUsed()) return;
    const tabs =
      browser.mode === "launch" ? await Deadline.within(LINK_CALL_MS, () => link.listTabs()).catch(() => []) : [];
    // On macOS a headless browser also receives the links that the person clicks elsewhere, which nobody can see or close.
    const isWanted = ({ id }: { id: string }): boolean =>
      !link.headless || this.#leftOpen.get(link)?.includes(id) === true;
    if (tabs.some(isWanted)) link.once("tabClosed", () => void this.#closeIfUnused(browser, link));
    else if (!isUsed()) await this.runtime.browsers.close(browser);
  }

  #onLink(link: Link): void {
    link.on("popup", (openerId, tabId) => takePopup(link, this.holderOf(link, openerId), tabId));
    link.on("lease", (tabId, lease) => {
      const tab = this.holderOf(link, tabId)?.tab;
      tab?.adoption?.compare(lease);
      tab?.notifier.notify();
    });
    link.on("front", () => {
      for (const tab of this.#sessionsOn(link).flatMap(({ openTabs }) => openTabs)) tab.display.refresh();
    });
    link.on("person", (id, tabId, request) => this.#onPersonRequest(link, id, tabId, request));
    if (link.mode !== "extension") return;
    this.saver.save();
    // The badge comes back with the attachment, so the person's controls work before the agent calls again.
    for (const session of this.#sessionsOn(link)) {
      session.useLink(link);
      for (const tab of session.tabs.values()) tab.attachInBackground();
    }
    this.#publish(link);
  }

  #onPersonRequest(link: Link, id: string, tabId: string | undefined, request: PersonRequest): void {
    const session = this.#sessionsOn(link).find((each) => each.id === id);
    if (session) session.onPersonRequest(session.tabs.get(tabId ?? ""), request);
    else if (request.type === "command") this.#onCommandWithoutSession(link, id, request.command);
  }

  /** A Stop and a Hold outlast their session, and keep a card in the popup. */
  #onCommandWithoutSession(link: Link, id: string, command: PersonCommand): void {
    const browser: BrowserSpec = { mode: "extension", name: link.name };
    if (command === "resume") this.#stoppedBrowsers.resume(browser);
    else if (command === "stop" || command === "hand_back") {
      if (!this.#heldClients.inBrowser(browser).some(({ session }) => session === id)) return;
      this.#heldClients.end(id);
      const { heldTabs } = this.runtime;
      for (const [tab, session] of heldTabs) if (session === id) heldTabs.delete(tab);
      if (command === "stop") this.#stoppedBrowsers.stop(browser, link);
    }
    this.saver.save();
    this.#publish(link);
  }

  #publish(link: Link | undefined): void {
    if (link?.mode !== "extension") return;
    const browser: BrowserSpec = { mode: "extension", name: link.name };
    link.showSessions(
      summarize(this.#sessionsOn(link), this.#stoppedBrowsers.refusal(browser), this.#heldClients.inBrowser(browser)),
    );
  }

  #checkIdleAndLeases(): void {
    for (const tab of this.leftTabs.all) renewLease(tab.owner.liveLink, tab);
    for (const session of this.all) {
      if (session.busy) session.lastUsed = this.runtime.now();
      if (this.runtime.now() - session.lastUsed > DURATIONS.idleMs) {
        this.stop(session, { idle: true }).catch((error: unknown) =>
          this.runtime.log(`Ending an idle session failed: ${messageOf(error)}`),
        );
      } else for (const tab of session.openTabs) renewLease(session.liveLink, tab);
    }
  }
}

function renewLease(link: Link | undefined, tab: ManagedTab): void {
  link?.renew(tab.id, tab.claim).then(tab.adoption?.expectLeaseState(), ignore);
}
