import { EventEmitter } from "eventemitter3";
import { nameOf } from "../../browser/links/browsers.ts";
import type { Link } from "../../browser/links/link.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { agentNameOf } from "../../protocol/clients.ts";
import type { Mode } from "../../protocol/envelope.ts";
import { PillionError } from "../../protocol/errors.ts";
import { nonce } from "../../protocol/handshake.ts";
import { type Corner, NOTE_LENGTH, type PersonCommand, type PersonRequest } from "../../protocol/person.ts";
import type { Claim } from "../../protocol/relay.ts";
import { hideInNote } from "../../scrubber/notes.ts";
import { holdsPlaceholder } from "../../scrubber/placeholder.ts";
import type { NewEvent } from "../../store/runs/events.ts";
import type { Run } from "../../store/runs/run.ts";
import type { BrowserSpec, StoredSession, StoredTab } from "../../store/session-file.ts";
import type { Activity } from "../control/activity.ts";
import { SessionClipboard } from "../control/clipboard.ts";
import type { Policy } from "../control/contexts.ts";
import { userAborted } from "../control/tab-control.ts";
import type { Runtime } from "../runtime.ts";
import type { TabOwner } from "../tabs/managed-tab.ts";
import { ManagedTab } from "../tabs/managed-tab.ts";
import { DEFAULT_POLICIES } from "../tabs/policies.ts";
import { RefMap } from "../tabs/ref-map.ts";
import type { LeftTabs } from "./left-tabs.ts";
import { SessionRecord } from "./session-record.ts";
import { ShownControls } from "./shown-controls.ts";
import type { NewSessionRefusal, StoppedBrowsers } from "./stopped-browsers.ts";

interface SessionEvents {
  /** Something that must outlive the daemon has changed. */
  changed: [];
  status: [];
  /** The person pressed Stop, or cancelled a help request. */
  stopped: [refusesNewSessions: boolean];
  resumed: [];
  /** A tab is about to leave the session. */
  leaving: [task: ManagedTab];
  tab: [task: ManagedTab];
  /** An action, or one of `steps`, with its fields as they were given. One that fails is never done. */
  stepBegan: [tab: ManagedTab, action: string, args: Record<string, unknown>];
  stepDone: [];
}

const NO_NOTE = { text: "", hidesSecret: false };

/** One agent's work in one browser: its tabs, its pin, its refs and its run. */
export class Session extends EventEmitter<SessionEvents> implements TabOwner {
  readonly id: string;
  readonly runtime: Runtime;
  readonly browser: BrowserSpec;
  /** The client that started it, whose calls may leave `session` out. */
  readonly starter: string;
  /** The MCP client, token or shell that started it, as the person is told. */
  readonly agentName: string;
  readonly workspace: string | undefined;
  readonly taskId: string | undefined;
  readonly refs: RefMap<PageDocument>;
  readonly clipboard = new SessionClipboard();
  readonly shownControls = new ShownControls();
  readonly tabs = new Map<string, ManagedTab>();
  /** Those of all sessions. */
  readonly leftTabs: LeftTabs;

  /** Popups that have joined and that no reply has reported yet. */
  readonly newPopups: ManagedTab[] = [];
  policy: Policy | undefined;
  pinned: string | undefined;
  /** It was started without a tab, and gets a blank one when a call first needs it. */
  awaitsFirstTab = false;
  /** That tab, while it is being opened. */
  firstTab: Promise<ManagedTab> | undefined;
  stopped: boolean;
  /** The person has pressed Hold, which is for all of the session's tabs and for any that it would open. */
  held = false;
  /** What the person has typed for the agent and not yet handed back. It is never stored. */
  note = NO_NOTE;
  badgeCorner: Corner | undefined;
  /** The sessions that do one task together, as those of a parallel flow do. The person's buttons are for all of them. */
  team = new Set<Session>([this]);
  lastUsed: number;
  readonly #stoppedBrowsers: StoppedBrowsers;
  readonly #holdNotifier = new ChangeNotifier();
  /** A hand-back that came while the session had no tab to tell the agent of it. */
  #untoldActivity: Activity | undefined;
  readonly #record: SessionRecord;
  /** The deadlines of the calls and jobs under way, so that Stop can end them. */
  readonly #work = new Set<Deadline>();
  #link: Link | undefined;

  constructor(runtime: Runtime, stored: StoredSession, stoppedBrowsers: StoppedBrowsers, leftTabs: LeftTabs) {
    super();
    this.leftTabs = leftTabs;
    this.id = stored.id;
    this.runtime = runtime;
    this.browser = stored.browser;
    this.starter = stored.starter;
    this.agentName = stored.agent ?? agentNameOf(stored.starter, undefined);
    this.#stoppedBrowsers = stoppedBrowsers;
    this.workspace = stored.workspace;
    this.taskId = stored.task;
    this.policy = stored.policy;
    this.pinned = stored.pinned;
    this.stopped = stored.stopped;
    this.lastUsed = runtime.now();
    this.#record = new SessionRecord(runtime, { ...stored, agent: this.agentName }, () => this.changed());
    this.refs = new RefMap(stored.refCeiling, () => this.changed());
    this.held = stored.held ?? false;
    for (const tab of stored.tabs) this.#add(new ManagedTab(this, tab, true));
    this.#endHoldWithoutButton();
  }

  get label(): string {
    const task = this.taskId ?? this.workspace;
    return task ? `${this.agentName} · ${clip(task, 80)}` : this.agentName;
  }

  get refusesNewSessions(): NewSessionRefusal | undefined {
    return this.#stoppedBrowsers.refusal(this.browser, this.liveLink);
  }

  get mode(): Mode {
    return this.browser.mode;
  }

  get visible(): boolean {
    return this.#link?.headless === false;
  }

  get onMac(): boolean {
    return this.#link?.onMac ?? false;
  }

  /** The link, if it is up; nothing is started or awaited for it. */
  get liveLink(): Link | undefined {
    return this.#link?.connected ? this.#link : undefined;
  }

  get run(): Run {
    return this.#record.run;
  }

  get openTabs(): ManagedTab[] {
    return [...this.tabs.values()].filter(({ loss }) => loss !== "closed");
  }

  /** Whether a call, a job or the person is at work in it, so that it must not go idle. */
  get busy(): boolean {
    return this.held || this.#work.size > 0 || this.openTabs.some(({ control }) => control.turn.occupied);
  }

  toStored(): StoredSession {
    const { id, browser, starter, policy, workspace, taskId: task, pinned, stopped, held, agentName: agent } = this;
    const state = {
      run: this.#record.runId,
      refCeiling: this.refs.ceiling,
      tabs: this.openTabs.map((tab) => tab.toStored()),
    };
    return { id, browser, starter, agent, policy, workspace, task, pinned, stopped, held, ...state };
  }

  async link(deadline: Deadline): Promise<Link> {
    return this.liveLink ?? this.useLink(await this.runtime.browsers.open(this.browser, deadline));
  }

  useLink(link: Link): Link {
    this.#link = link;
    return link;
  }

  changed(): void {
    this.emit("changed");
  }

  /** One tab's badge may speak of another tab, so all are brought up to date. Those that say the same are left alone. */
  statusChanged(): void {
    this.#endHoldWithoutButton();
    for (const { display } of this.openTabs) display.refresh();
    this.emit("status");
  }

  /** Without the extension's popup, a session that has no tab has no Hand back either. */
  #endHoldWithoutButton(): void {
    if (!this.held || this.mode === "extension" || [...this.team].some(({ openTabs }) => openTabs.length > 0)) return;
    this.held = false;
    this.#holdNotifier.notify();
  }

  /** Resolves to whether the session is free of the person's hold, at once or within `ms`. */
  waitForHandBack(deadline: Deadline, ms?: number): Promise<boolean> {
    return this.#holdNotifier.waitFor(() => !this.held, deadline, ms);
  }

  /** An event that names only its tab gets that tab's page. Returns why it could not be stored, if it could not. */
  record(event: NewEvent): string | undefined {
    // What the person does in a tab that has been given back is no part of the session.
    if (event.type === "activity" && !this.tabs.has(event.tab_id ?? "")) return undefined;
    // A stopped agent can still read its record, and must not learn from it where the person has gone.
    const tab = this.stopped ? undefined : this.tabs.get(event.tab_id ?? "");
    return this.#record.add({ ...event, page: event.page ?? tab?.recordedPage });
  }

  beginWork(deadline: Deadline): void {
    this.#work.add(deadline);
  }

  endWork(deadline: Deadline): void {
    this.#work.delete(deadline);
    this.lastUsed = this.runtime.now();
  }

  /** Calls `follow` once for each tab that the session has or gets. */
  onEveryTab(follow: (tab: ManagedTab) => unknown): void {
    for (const tab of this.tabs.values()) follow(tab);
    this.on("tab", follow);
  }

  newClaim(): Claim {
    return { owner: this.id, lease: nonce() };
  }

  /** Takes in a tab that the link has just put under `claim`. */
  manage(id: string, origin: StoredTab["origin"], { lease }: Claim): ManagedTab {
    this.leftTabs.forget(this.liveLink, id);
    const held = origin === "user_adopted" && this.runtime.heldTabs.delete(this.#tabKey(id));
    const stored = { id, origin, lease, keep: false, touched: false, held, policies: DEFAULT_POLICIES };
    const tab = this.#add(new ManagedTab(this, stored));
    this.changed();
    return tab;
  }

  #tabKey(tabId: string): string {
    return `${nameOf(this.browser)} ${tabId}`;
  }

  #add(tab: ManagedTab): ManagedTab {
    if (this.stopped) tab.control.stop();
    for (const [id, known] of this.tabs) if (known.loss === "closed" && id !== this.pinned) this.forget(known);
    this.tabs.set(tab.id, tab);
    this.held ||= tab.control.heldByHand;
    if (this.held) for (const { control } of this.openTabs) if (!control.heldByHand) control.hold();
    if (this.#untoldActivity) tab.control.activity.add(this.#untoldActivity);
    this.#untoldActivity = undefined;
    this.emit("tab", tab);
    return tab;
  }

  forget(tab: ManagedTab): void {
    this.emit("leaving", tab);
    if (tab.control.heldByHand && tab.loss !== "closed") this.runtime.heldTabs.set(this.#tabKey(tab.id), this.id);
    if (this.tabs.get(tab.id) === tab) this.tabs.delete(tab.id);
    this.changed();
    this.statusChanged();
  }

  pin(tab: ManagedTab): void {
    this.pinned = tab.id;
    this.awaitsFirstTab = false;
    this.changed();
    this.statusChanged();
  }

  /** Carries out what the person did with the badge of `tab`, with a card in the popup, or by a shortcut. */
  onPersonRequest(tab: ManagedTab | undefined, request: PersonRequest): void {
    if (request.type === "note") {
      const text = hideInNote(this.runtime.scrubber.text(clip(request.text, NOTE_LENGTH)));
      this.note = { text, hidesSecret: holdsPlaceholder(text) };
    } else if (request.type === "corner") this.badgeCorner = request.corner;
    else if (request.command === "done") this.#endRequest(tab);
    // Without a hold, Hand back ends only the person's turn in the tab where they press it.
    else if (request.command === "hand_back" && !this.held) this.#applyCommand("hand_back", tab);
    else for (const member of this.team) member.#applyCommand(request.command, member === this ? tab : undefined);
    for (const member of this.team) member.statusChanged();
  }

  #endRequest(tab: ManagedTab | undefined): void {
    if (!tab || (tab.control.help === undefined && !tab.control.recording)) return;
    tab.person.applyCommand("done", { kind: "hand_back" });
    this.record({ type: "control", tab_id: tab.id, change: "hand_back" });
    this.changed();
  }

  #applyCommand(command: Exclude<PersonCommand, "done">, tab: ManagedTab | undefined): void {
    const stops = command === "stop" || command === "cancel_help";
    const note = command === "hand_back" ? this.note.text.trim() : "";
    const said = note ? { note } : {};
    const tabs = command === "hand_back" && !this.held && tab ? [tab] : this.openTabs;
    if (stops || command === "resume") this.stopped = stops;
    else this.held = command === "hold";
    if (command === "hand_back") this.note = NO_NOTE;
    if (command === "hold" && tab) tab.control.touched = true;
    for (const each of tabs) each.person.applyCommand(command, { kind: command, ...said });
    if (note && tabs.length === 0) this.#untoldActivity = { kind: command, note, at: new Date().toISOString() };
    this.record({ type: "control", tab_id: tab?.id, change: stops ? "stop" : command, ...said });
    if (stops) {
      for (const deadline of this.#work) deadline.abort(userAborted());
      this.emit("stopped", command === "stop");
    } else if (command === "resume") this.emit("resumed");
    this.#holdNotifier.notify();
    this.lastUsed = this.runtime.now();
    this.changed();
  }

  /** Ends the calls under way, because the session is ending. */
  cancelWork(except: Deadline | undefined): void {
    const reason = new PillionError("CANCELLED", "The session was stopped.", {
      reason: "session_stopped",
      retryable: false,
    });
    for (const deadline of this.#work) if (deadline !== except) deadline.abort(reason);
  }

  finishRun(idle: boolean): void {
    this.#record.finish({ stopped: this.stopped, idle });
  }
}
