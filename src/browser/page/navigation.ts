import { EventEmitter } from "eventemitter3";
import type { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { ignore } from "../../primitives/trace.ts";
import type { CdpSession } from "../cdp.ts";
import type { Frames } from "./frames.ts";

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
}

/** Which frames are on their way to a new document, who sent them, and how far the main one has loaded. */
export class Navigation extends EventEmitter<{
  committed: [initiator: Initiator, requestedAt: number];
  traversed: [];
}> {
  /** Counts every move of the main frame, within its document too. */
  moves = 0;
  stage: Stage = "load";
  readonly #pending = new Map<string, PendingNavigation>();
  readonly #root: CdpSession;
  readonly #frames: Frames;
  readonly #notifier: ChangeNotifier;
  #agentNavigations = 0;

  constructor(root: CdpSession, frames: Frames, notifier: ChangeNotifier) {
    super();
    this.#root = root;
    this.#frames = frames;
    this.#notifier = notifier;
    frames.on("signal", (_document, signal) => {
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
    return (await this.#root.send("Page.navigate", { url })).errorText || undefined;
  }

  /** The history entry that is `offset` steps from the present one. */
  async historyEntry(offset: number): Promise<{ id: number; url: string } | undefined> {
    const { currentIndex, entries } = await this.#root.send("Page.getNavigationHistory");
    return entries[currentIndex + offset];
  }

  async goToEntry(entryId: number): Promise<undefined> {
    await this.#root.send("Page.navigateToHistoryEntry", { entryId });
    return undefined;
  }

  async reload(): Promise<undefined> {
    await this.#root.send("Page.reload");
    return undefined;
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
    session.on(
      "Page.frameStartedNavigating",
      ({ frameId, navigationType }) => /same/i.test(navigationType) || this.#start(frameId),
    );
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
    session.on("Page.domContentEventFired", () => this.#reach("domcontentloaded"));
    session.on("Page.javascriptDialogOpening", ({ type }) => {
      const pending = this.#pending.get(this.#frames.main.id);
      if (pending && type === "beforeunload") pending.waitsForDialog = true;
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
