import type { Protocol } from "devtools-protocol";
import { EventEmitter } from "eventemitter3";
import type { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { ignore } from "../../primitives/trace.ts";
import { isDebuggerRefusal, type MainFrame, type NavigationReport } from "../../protocol/fallback.ts";
import type { CdpSession } from "../cdp.ts";
import { isCertificateError } from "./browser-pages.ts";
import type { Fallback } from "./fallback.ts";
import type { Frames } from "./frames.ts";
import { isLeaveQuestion } from "./leaving.ts";

export const STAGES = ["commit", "domcontentloaded", "load"] as const;
export type Stage = (typeof STAGES)[number];

/** `browser` is the address bar, reload or back: the person, since the agent records its own. */
export type Initiator = "agent" | "page" | "browser";

/** A navigation that the page asked for and that has not begun by then was called off. */
const START_WITHIN_MS = 500;

interface PendingNavigation {
  initiator: Initiator;
  requestedAt: number;
  started: boolean;
  waitsForDialog?: boolean;
  /** Without the debugger, the browser says who started a navigation only once it has committed. */
  isGuess?: boolean;
  loaderId?: string;
  netError?: string | undefined;
}

/** Which frames are on their way to a new document, who sent them, and how far the main one has loaded. */
export class Navigation extends EventEmitter<{
  committed: [initiator: Initiator, requestedAt: number];
  traversed: [];
}> {
  /** Counts every move of the main frame, within its document too. */
  moves = 0;
  stage: Stage = "load";
  /** The main frame's latest move to another document was by Back or Forward. */
  isFromHistory = false;
  readonly #pending = new Map<string, PendingNavigation>();
  readonly #root: CdpSession;
  readonly #frames: Frames;
  readonly #notifier: ChangeNotifier;
  readonly #fallback: Fallback;
  #agentNavigations = 0;
  #previousUrl: string | undefined;
  #url: string | undefined;

  constructor(root: CdpSession, frames: Frames, fallback: Fallback, notifier: ChangeNotifier) {
    super();
    this.#root = root;
    this.#frames = frames;
    this.#fallback = fallback;
    this.#notifier = notifier;
    frames.on("prerenderShown", (frame) => {
      const pending = this.#pending.get(frames.main.id);
      if (pending) this.#pending.set(frame.id, pending);
      this.#pending.delete(frames.main.id);
      root.deliver("Page.frameNavigated", { frame, type: "BackForwardCacheRestore" });
    });
    frames.on("signal", (document, signal) => {
      if (signal.type === "leaving" && !document.attached) this.#confirmPageRequest();
      if (signal.type !== "traversal") return;
      if (signal.byPage) this.#request(frames.main.id, "page");
      else if (signal.sameDocument && this.initiator !== "agent") this.emit("traversed");
    });
  }

  /** Who started the main frame's present navigation. */
  get initiator(): Initiator | undefined {
    return this.#pending.get(this.#frames.main.id)?.initiator;
  }

  isUnderWay(frameId: string = this.#frames.main.id): boolean {
    const pending = this.#pending.get(frameId);
    return pending !== undefined && (pending.started || performance.now() - pending.requestedAt < START_WITHIN_MS);
  }

  hasReached(stage: Stage): boolean {
    return STAGES.indexOf(this.stage) >= STAGES.indexOf(stage);
  }

  /** Runs a navigation of the agent's. To the browser it looks like the person's, so it is recorded here. */
  async asAgent<Result>(navigate: () => Promise<Result>): Promise<Result> {
    this.#request(this.#frames.main.id, "agent");
    this.#agentNavigations++;
    try {
      return await navigate();
    } finally {
      this.#agentNavigations--;
    }
  }

  /** Resolves once the server has answered, to the network error if there was one. */
  async goto(url: string): Promise<string | undefined> {
    if (this.#fallback.active) return this.#loadWithoutDebugger(url);
    return this.#root.send("Page.navigate", { url }).then(
      ({ errorText }) => errorText || undefined,
      (error: unknown) => this.#afterRefusal(error, url),
    );
  }

  /** A command that the debugger had taken is not sent again. */
  async #afterRefusal(error: unknown, url: string | undefined): Promise<undefined> {
    if (!isDebuggerRefusal(error)) throw error;
    return error.facts.sent ? undefined : this.#loadWithoutDebugger(url);
  }

  async #loadWithoutDebugger(url: string | undefined): Promise<undefined> {
    // The browser reports the start only once the old page has been asked, which may take a while.
    this.#start(this.#frames.main.id);
    await this.#fallback.scripts.navigate(url).catch((error: unknown) => {
      this.abandon();
      throw error;
    });
    return undefined;
  }

  /** The way to the history entry that is `offset` steps from the present one, and its address where that is known. */
  async historyStep(offset: -1 | 1): Promise<{ url?: string; go(): Promise<undefined> } | undefined> {
    const history = await this.#root
      .send("Page.getNavigationHistory")
      .catch((error: unknown) => (isDebuggerRefusal(error) ? undefined : Promise.reject(error)));
    if (!history) return this.#historyStepWithoutDebugger(offset);
    const entry = history.entries[history.currentIndex + offset];
    const go = (entryId: number): Promise<undefined> =>
      this.#root.send("Page.navigateToHistoryEntry", { entryId }).then(() => undefined);
    return entry && { url: entry.url, go: () => go(entry.id) };
  }

  /** `chrome.tabs.goBack` is no help here: it skips the pages that no person has touched. */
  #historyStepWithoutDebugger(offset: -1 | 1): { url?: string; go(): Promise<undefined> } | undefined {
    const { document, failed } = this.#frames.main;
    if (document && !failed) return { go: async () => void document.callNoWait("traverseHistory", offset) };
    const url = offset === -1 ? this.#previousUrl : undefined;
    return url === undefined ? undefined : { url, go: () => this.#loadWithoutDebugger(url) };
  }

  /** Whether a form led to the main document. If the debugger cannot say, it may have. */
  async cameByForm(): Promise<boolean> {
    if (this.#fallback.active) await this.#fallback.outwaitViewer();
    const history = await this.#root.send("Page.getNavigationHistory").catch(ignore);
    return !history || history.entries[history.currentIndex]?.transitionType === "form_submit";
  }

  async reload(): Promise<undefined> {
    if (this.#fallback.active) return this.#loadWithoutDebugger(undefined);
    return this.#root.send("Page.reload").then(
      () => undefined,
      (error: unknown) => this.#afterRefusal(error, undefined),
    );
  }

  /** For a tab whose debugger was refused from the start. */
  beginAt({ id, url, failed }: MainFrame): void {
    const frame = { id, url, ...(failed && { unreachableUrl: url }) };
    this.#frames.setMain(frame as Protocol.Page.Frame, this.#root);
  }

  /** The debugger reports no more of the navigations that are under way. The browser still does of the main one. */
  debuggerLeft(): void {
    for (const frameId of this.#pending.keys()) if (frameId !== this.#frames.main.id) this.#finish(frameId);
  }

  /** Takes what the browser says without the debugger, and passes it on as the event that the debugger would send. */
  follow(report: NavigationReport): void {
    const { id, document } = this.#frames.main;
    const pending = this.#pending.get(id);
    if (report.stage === "started") {
      if (this.isUnderWay()) this.#start(id);
      else this.#pending.set(id, { initiator: "page", isGuess: true, requestedAt: performance.now(), started: true });
    } else if (report.stage === "aborted") this.#finish(id);
    else if (report.stage === "moved")
      this.#root.deliver("Page.navigatedWithinDocument", { frameId: id, url: report.url, navigationType: "other" });
    else if (report.stage === "committed") {
      const { url, error, byBrowser } = report;
      if (pending?.isGuess && byBrowser) pending.initiator = "browser";
      if (document) this.#frames.forget(document);
      const frame = { id, url, loaderId: `${id}-${this.moves}`, ...(error && { unreachableUrl: url }) };
      this.#root.deliver("Page.frameNavigated", { frame, type: error ? "BackForwardCacheRestore" : "Navigation" });
      this.#frames.main.netError = error;
    } else if (!this.hasReached(report.stage)) this.#reach(report.stage);
    this.#notifier.notify();
  }

  #confirmPageRequest(): void {
    const pending = this.#pending.get(this.#frames.main.id);
    if (pending?.started) pending.isGuess = false;
    else if (pending?.initiator !== "agent" || !this.isUnderWay()) this.#request(this.#frames.main.id, "page");
  }

  stopLoading(): void {
    this.#root.send("Page.stopLoading").catch(ignore);
  }

  /** The main frame stays where it is after all. */
  abandon(): void {
    this.#finish(this.#frames.main.id);
  }

  listen(session: CdpSession): void {
    session.on(
      "Page.frameRequestedNavigation",
      ({ frameId, disposition }) => disposition === "currentTab" && this.#request(frameId, "page"),
    );
    session.on("Page.frameStartedLoading", ({ frameId }) => this.#start(frameId));
    session.on("Page.frameStartedNavigating", ({ frameId, navigationType, loaderId }) => {
      if (/same/i.test(navigationType)) return;
      if (frameId === this.#frames.main.id) this.isFromHistory = /^(?:history|restore)/.test(navigationType);
      this.#start(frameId);
      Object.assign(this.#pending.get(frameId) ?? {}, { loaderId });
    });
    session.on("Page.frameStoppedLoading", ({ frameId }) => this.#stop(frameId));
    session.on("Page.frameDetached", ({ frameId, reason }) => reason === "remove" && this.#finish(frameId));
    session.on("Page.downloadWillBegin", ({ frameId }) => this.#finish(frameId));
    session.on("Page.navigatedWithinDocument", ({ frameId, navigationType }) => {
      if (frameId === this.#frames.main.id) this.moves++;
      // `pushState` may be called while a real navigation is pending.
      if (navigationType !== "historyApi" || !this.#pending.get(frameId)?.started || this.#startedByHistoryApi(frameId))
        this.#finish(frameId);
    });
    session.on("Page.frameNavigated", ({ frame, type }) => this.#commit(frame.id, type === "BackForwardCacheRestore"));
    if (session.kind !== "page") return;
    session.on("Network.loadingFailed", ({ requestId, errorText }) => {
      const pending = this.#pending.get(this.#frames.main.id);
      if (pending?.loaderId !== requestId) return;
      pending.netError = errorText;
      if (isCertificateError(errorText)) this.#fallback.leave();
    });
    session.on("Page.domContentEventFired", () => this.#reach("domcontentloaded"));
    session.on("Page.javascriptDialogOpening", (opening) => {
      // The kernel asks before the browser has heard of the page's navigation.
      if (isLeaveQuestion(opening) && opening.type === "confirm") this.#request(this.#frames.main.id, "page");
      const pending = this.#pending.get(this.#frames.main.id);
      if (pending && isLeaveQuestion(opening)) pending.waitsForDialog = true;
    });
    session.on("Page.javascriptDialogClosed", ({ result }) => {
      const pending = this.#pending.get(this.#frames.main.id);
      if (pending?.waitsForDialog && result)
        Object.assign(pending, { requestedAt: performance.now(), waitsForDialog: false });
      else if (pending?.waitsForDialog) this.abandon();
    });
    session.on("Page.loadEventFired", () => this.#reach("load"));
  }

  #startedByHistoryApi(frameId: string): boolean {
    return this.#pending.get(frameId)?.initiator === "browser";
  }

  #request(frameId: string, initiator: Initiator): void {
    this.#url ??= this.#frames.main.url;
    this.#pending.set(frameId, { initiator, requestedAt: performance.now(), started: false });
    this.#notifyLater();
    this.#notifier.notify();
  }

  #notifyLater(): void {
    setTimeout(() => this.#notifier.notify(), START_WITHIN_MS + 5).unref();
  }

  #start(frameId: string): void {
    const pending = this.#pending.get(frameId);
    // A `beforeunload` dialog can hold a navigation up for any length of time.
    if (pending && (pending.started || pending.waitsForDialog || this.isUnderWay(frameId))) pending.started = true;
    else
      this.#pending.set(frameId, {
        initiator: this.#agentNavigations > 0 ? "agent" : "browser",
        requestedAt: performance.now(),
        started: true,
      });
    this.#notifier.notify();
  }

  #stop(frameId: string): void {
    if (frameId === this.#frames.main.id) this.#reach("load");
    if (this.#pending.get(frameId)?.started) this.#finish(frameId);
  }

  #commit(frameId: string, restored: boolean): void {
    const pending = this.#pending.get(frameId);
    if (frameId === this.#frames.main.id) {
      const { main } = this.#frames;
      if (main.url !== this.#url) this.#previousUrl = this.#url;
      this.#url = main.url;
      main.netError = pending?.netError;
      this.moves++;
      this.stage = restored ? "load" : "commit";
      this.emit("committed", pending?.initiator ?? "page", pending?.requestedAt ?? performance.now());
    }
    this.#finish(frameId);
  }

  #reach(stage: Stage): void {
    this.stage = stage;
    this.#notifier.notify();
  }

  #finish(frameId: string): void {
    this.#pending.delete(frameId);
    this.#notifier.notify();
  }
}
