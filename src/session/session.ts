import { EventEmitter } from "eventemitter3";
import { Deadline, ignore } from "../browser/deadline.ts";
import { keyOf } from "../browser/links/browsers.ts";
import type { Link } from "../browser/links/link.ts";
import type { PageDocument } from "../browser/tab/document.ts";
import type { Mode } from "../contract/envelope.ts";
import { messageOf, PillionError } from "../contract/errors.ts";
import { nonce } from "../contract/handshake.ts";
import { NOTE_LENGTH, type PersonCommand } from "../contract/person.ts";
import type { Claim, SessionSummary } from "../contract/relay.ts";
import { clip } from "../contract/text.ts";
import type { Policy } from "../control/contexts.ts";
import { userAborted } from "../control/tab-control.ts";
import type { NewEvent } from "../store/runs/events.ts";
import type { Run } from "../store/runs/run.ts";
import type { BrowserSpec, StoredSession, StoredTab } from "../store/session-file.ts";
import { RefBook } from "./ref-book.ts";
import type { Runtime } from "./runtime.ts";
import type { Owner } from "./tabs/owner.ts";
import { DEFAULT_POLICIES } from "./tabs/policies.ts";
import { TaskTab } from "./tabs/task-tab.ts";

const POPUP_ATTACH_MS = 10_000;

interface SessionEvents {
  /** Something that must outlive the daemon has changed. */
  changed: [];
  status: [];
  /** The person pressed Stop, or cancelled a help request. */
  stopped: [barsBrowser: boolean];
  resumed: [];
  /** A tab is about to leave the session. */
  leaving: [task: TaskTab];
  tab: [task: TaskTab];
}

/** One agent's work in one browser: its tabs, its pin, its refs and its run. */
export class Session extends EventEmitter<SessionEvents> implements Owner {
  readonly id: string;
  readonly runtime: Runtime;
  readonly browser: BrowserSpec;
  /** The client that started it, whose calls may leave `session` out. */
  readonly starter: string;
  readonly workspace: string | undefined;
  readonly task: string | undefined;
  readonly refs: RefBook<PageDocument>;
  readonly tabs = new Map<string, TaskTab>();
  /** The deadlines of the calls and jobs under way, so that Stop can end them. */
  readonly work = new Set<Deadline>();
  /** Popups that have joined and that no reply has reported yet. */
  readonly newPopups: TaskTab[] = [];
  policy: Policy | undefined;
  pinned: string | undefined;
  stopped: boolean;
  lastUsed: number;
  #link: Link | undefined;
  #runId: string | undefined;
  #run: Run | undefined;

  constructor(runtime: Runtime, stored: StoredSession) {
    super();
    this.id = stored.id;
    this.runtime = runtime;
    this.browser = stored.browser;
    this.starter = stored.starter;
    this.workspace = stored.workspace;
    this.task = stored.task;
    this.policy = stored.policy;
    this.pinned = stored.pinned;
    this.stopped = stored.stopped;
    this.lastUsed = runtime.now();
    this.#runId = stored.run;
    this.refs = new RefBook(stored.refCeiling, () => this.changed());
    for (const tab of stored.tabs) this.#add(new TaskTab(this, tab, true));
  }

  get mode(): Mode {
    return this.browser.mode;
  }

  get visible(): boolean {
    return this.#link?.headless === false;
  }

  /** The link, if it is up; nothing is started or awaited for it. */
  get liveLink(): Link | undefined {
    return this.#link?.connected ? this.#link : undefined;
  }

  get run(): Run {
    const { store } = this.runtime;
    this.#run ??= this.#runId
      ? store.run(this.#runId)
      : store.prepare({
          kind: "automatic",
          session: this.id,
          task_id: this.task,
          ...(this.workspace && { workspace_key: this.workspace }),
        });
    // A later daemon finds the session's idempotency keys by this.
    if (this.#runId === undefined) this.changed();
    this.#runId = this.#run.id;
    return this.#run;
  }

  get summary(): SessionSummary {
    const tabs = [...this.tabs.values()];
    const task = tabs.find(({ control }) => control.turn.held) ?? this.tabs.get(this.pinned ?? "") ?? tabs[0];
    const status = task?.display.status ?? {
      state: this.stopped ? "stopped" : "agent",
      waiting: false,
      doing: "No tab",
    };
    return {
      session: this.id,
      title: clip(this.task ?? (task?.page.title || "New task"), 80),
      tabId: task?.id,
      status,
    };
  }

  toStored(): StoredSession {
    const { id, browser, starter, policy, workspace, task, pinned, stopped } = this;
    const tabs = [...this.tabs.values()].filter(({ loss }) => loss !== "closed").map((tab) => tab.toStored());
    return {
      id,
      browser,
      starter,
      run: this.#runId,
      policy,
      workspace,
      task,
      pinned,
      stopped,
      refCeiling: this.refs.ceiling,
      tabs,
    };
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

  statusChanged(): void {
    this.emit("status");
  }

  /** Returns why the event could not be stored, if it could not. The work that it tells of is done either way. */
  record(event: NewEvent): string | undefined {
    try {
      this.run.record(this.runtime.scrubber.json(event));
      return undefined;
    } catch (error) {
      return `This call is not in the session's record: ${messageOf(error)}`;
    }
  }

  requireRunning(): void {
    if (this.stopped) throw userAborted();
  }

  newClaim(): Claim {
    return { owner: this.id, lease: nonce() };
  }

  /** Takes in a tab that the link has just put under `claim`. */
  manage(id: string, origin: StoredTab["origin"], { lease }: Claim): TaskTab {
    const held = origin === "user_adopted" && this.runtime.heldTabs.delete(this.#placeOf(id));
    const stored = { id, origin, lease, keep: false, touched: false, held, policies: DEFAULT_POLICIES };
    const task = this.#add(new TaskTab(this, stored));
    this.changed();
    return task;
  }

  #placeOf(tabId: string): string {
    return `${keyOf(this.browser)} ${tabId}`;
  }

  #add(task: TaskTab): TaskTab {
    if (this.stopped) task.control.stop();
    for (const [id, known] of this.tabs) if (known.loss === "closed" && id !== this.pinned) this.forget(known);
    this.tabs.set(task.id, task);
    this.emit("tab", task);
    return task;
  }

  forget(task: TaskTab): void {
    this.emit("leaving", task);
    if (task.control.heldByHand && task.loss !== "closed") this.runtime.heldTabs.add(this.#placeOf(task.id));
    if (this.tabs.get(task.id) === task) this.tabs.delete(task.id);
    this.changed();
  }

  pin(task: TaskTab): void {
    this.pinned = task.id;
    this.changed();
    this.statusChanged();
  }

  async createTab(show: boolean, deadline: Deadline): Promise<TaskTab> {
    const link = await this.link(deadline);
    const claim = this.newClaim();
    // The tab is recorded even if the call gives up meanwhile, so that it is closed with the session.
    const opened = link.openTab({ ...claim, show, group: clip(this.task ? `Pillion: ${this.task}` : "Pillion", 40) });
    const task = await deadline.race(opened.then((id) => this.manage(id, "agent_created", claim)));
    task.blank = true;
    this.pin(task);
    await task.attached(deadline);
    return task;
  }

  joinPopup(opener: TaskTab, id: string): void {
    const task = this.manage(id, "agent_created", opener.claim);
    task.person.awaitsFirstDocument = true;
    task.control.touched = opener.person.isBehindIt;
    this.newPopups.push(task);
    opener.pulse.beat();
    Deadline.within(POPUP_ATTACH_MS, (deadline) => task.attached(deadline)).catch(ignore);
  }

  /** Carries out what the person pressed. A button in the popup is for all the session's tabs. */
  command(task: TaskTab | undefined, command: PersonCommand, note: string): void {
    const wholeSession = !task || command === "stop" || command === "cancel_help" || command === "resume";
    const tasks = wholeSession ? [...this.tabs.values()] : [task];
    const said = note.trim() ? { note: clip(note.trim(), NOTE_LENGTH) } : {};
    if (command !== "hold" && command !== "hand_back") this.stopped = command !== "resume";
    for (const { control, tab, display, pulse } of tasks) {
      if (command === "hold") control.hold();
      else if (command === "hand_back") control.handBack();
      else if (command === "resume") control.resume();
      else control.stop();
      if (command === "hand_back")
        for (const document of tab?.frames.documents ?? []) document.tell("endEngagement", undefined);
      else tab?.foreground.rest();
      control.activity.add({ kind: command, ...said, at: new Date().toISOString() });
      display.refresh();
      pulse.beat();
    }
    this.record({ type: "control", tab_id: task?.id, change: command === "cancel_help" ? "stop" : command, ...said });
    if (command === "resume") this.emit("resumed");
    else if (this.stopped && command !== "hold" && command !== "hand_back") this.#abort(command === "stop");
    this.lastUsed = this.runtime.now();
    this.changed();
    this.statusChanged();
  }

  #abort(barsBrowser: boolean): void {
    for (const deadline of this.work) deadline.abort(userAborted());
    this.emit("stopped", barsBrowser);
  }

  /** Ends the calls under way, because the session is ending. */
  cancelWork(except: Deadline | undefined): void {
    const reason = new PillionError("CANCELLED", "The session was stopped.", {
      reason: "session_stopped",
      retryable: false,
    });
    for (const deadline of this.work) if (deadline !== except) deadline.abort(reason);
  }

  finishRun(): void {
    try {
      if (this.#runId) this.run.finish();
    } catch (error) {
      this.runtime.log(`The run of session ${this.id} could not be finished: ${messageOf(error)}`);
    }
  }
}
