import type { CdpSession } from "../../browser/cdp.ts";
import { Interrupter } from "../../browser/page/interrupter.ts";
import type { Page } from "../../browser/page/page.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { REVERSE } from "../../protocol/limits.ts";
import { Breakpoints } from "./breakpoints.ts";
import { Hooks } from "./hooks.ts";
import { Pauses } from "./pauses.ts";
import { Credentials } from "./redactor.ts";
import { Scripts } from "./scripts.ts";
import { Traffic } from "./traffic.ts";

const ANSWER_MS = 1_000;

const inspectors = new WeakMap<Page, Inspector>();
const watched = new WeakSet<Session>();

/** All that js-reverse knows about one attachment of a tab, and has put there. */
export class Inspector {
  readonly tab: ManagedTab;
  readonly page: Page;
  readonly credentials = new Credentials();
  readonly scripts: Scripts;
  readonly traffic: Traffic;
  readonly hooks: Hooks;
  readonly breakpoints: Breakpoints;
  readonly pauses: Pauses;
  /** Settles once the scripts that were there already have been reported. */
  readonly ready: Promise<unknown>;

  private constructor(tab: ManagedTab, page: Page) {
    this.tab = tab;
    this.page = page;
    this.scripts = new Scripts(page, this.credentials);
    this.traffic = new Traffic(this);
    this.hooks = new Hooks(this);
    this.breakpoints = new Breakpoints(page);
    this.pauses = new Pauses(this);
    // A suspended tab shows the person's own pages, and only adopting it anew ends that.
    page.root.on("Page.domContentEventFired", () => tab.adoption?.suspension && this.removeAll());
    this.ready = Promise.all([page.keepBodies(), page.targets.each((session) => this.#follow(session))]).catch(ignore);
  }

  static isOn(page: Page): boolean {
    return inspectors.has(page);
  }

  static of(session: Session, tab: ManagedTab, page: Page): Inspector {
    const inspector = inspectors.get(page) ?? new Inspector(tab, page);
    inspectors.set(page, inspector);
    if (!watched.has(session)) watch(session);
    return inspector;
  }

  /** Nothing is recorded after Stop, during a help request, or while the agent's use of the tab is suspended. */
  get mayRecord(): boolean {
    const { control, adoption } = this.tab;
    return control.state !== "stopped" && control.help === undefined && !adoption?.suspension;
  }

  get mayPause(): boolean {
    return this.mayRecord && !this.tab.control.turn.held;
  }

  /** Whether the site lists let the agent at what ran in a document or worker of this address. */
  allows(documentUrl: string): boolean {
    const inherits = /^(?:about:|data:|blob:null|$)/.test(documentUrl);
    return inherits || this.tab.owner.runtime.mayShow(documentUrl);
  }

  /** Leaves the page running, and as it was. The commands go out at once, ahead of a detach. */
  removeAll(): void {
    void this.breakpoints.remove(this.breakpoints.all);
    void this.pauses.resumeAll(briefly(this.hooks.remove(this.hooks.all)));
  }

  #follow(session: CdpSession): Promise<unknown> {
    for (const part of [this.scripts, this.traffic, this.pauses]) part.listen(session);
    Interrupter.of(session).shared = true;
    const enabled = Promise.all([
      // A debugger that a script has switched on already would not report the scripts again.
      session.send("Debugger.disable"),
      session.send("Debugger.enable", { maxScriptsCacheSize: REVERSE.keptBytes }),
      session.send("Debugger.setAsyncCallStackDepth", { maxDepth: 8 }),
    ]);
    // The browser lets commands about breakpoints overtake others, and refuses them until the debugger is on.
    const armed = enabled.then(() => this.breakpoints.applyTo(session));
    if (this.breakpoints.all.length > 0) this.page.targets.delayStart(session, briefly(armed));
    return Promise.all([armed, this.hooks.applyTo(session)]);
  }
}

function briefly(work: Promise<unknown>): Promise<unknown> {
  return Deadline.within(ANSWER_MS, () => work).catch(ignore);
}

function watch(session: Session): void {
  const inspectorOf = ({ page }: ManagedTab): Inspector | undefined => page && inspectors.get(page);
  const all = (): Inspector[] => [...session.tabs.values()].flatMap((tab) => inspectorOf(tab) ?? []);
  watched.add(session);
  session.on("leaving", (tab) => inspectorOf(tab)?.removeAll());
  session.on("stopped", () => {
    for (const inspector of all()) inspector.removeAll();
  });
  session.on("status", () => {
    for (const { mayPause, pauses } of all()) if (!mayPause && !session.stopped) void pauses.resumeAll();
  });
}

/** For a session that the js-reverse server started, whose first page's requests are wanted too. */
export function inspectFromStart(session: Session): void {
  session.onEveryTab((tab) => tab.onAttach((page) => void Inspector.of(session, tab, page)));
}
