import { EventEmitter } from "eventemitter3";
import type { ChangeNotifier } from "../../primitives/change-notifier.ts";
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
  readonly #frames: Frames;
  readonly #notifier: ChangeNotifier;
  #owning = 0;

  constructor(frames: Frames, notifier: ChangeNotifier) {
    super();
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
    const trip = this.#pending.get(frameId);
    return trip !== undefined && (trip.started || performance.now() - trip.requestedAt < START_WITHIN_MS);
  }

  hasReached(stage: Stage): boolean {
    return STAGES.indexOf(this.stage) >= STAGES.indexOf(stage);
  }

  /** Runs a navigation of the agent's. To the browser it looks like the person's, so it is recorded here. */
  async own<Result>(navigate: () => Promise<Result>): Promise<Result> {
    this.#request(this.#frames.main.id, "agent");
    this.#owning++;
    try {
      return await navigate();
    } finally {
      this.#owning--;
    }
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
      const trip = this.#pending.get(this.#frames.main.id);
      if (trip && type === "beforeunload") trip.waitsForDialog = true;
    });
    session.on("Page.javascriptDialogClosed", ({ result }) => {
      const trip = this.#pending.get(this.#frames.main.id);
      if (trip?.waitsForDialog && result)
        Object.assign(trip, { requestedAt: performance.now(), waitsForDialog: false });
      else if (trip?.waitsForDialog) this.abandon();
    });
    session.on("Page.loadEventFired", () => this.#reach("load"));
  }

  #startedByHistoryApi(frameId: string): boolean {
    return this.#pending.get(frameId)?.initiator === "browser";
  }

  #request(frameId: string, initiator: Initiator): void {
    this.#pending.set(frameId, { initiator, requestedAt: performance.now(), started: false });
    this.#beatLater();
    this.#notifier.notify();
  }

  #beatLater(): void {
    setTimeout(() => this.#notifier.notify(), START_WITHIN_MS + 5).unref();
  }

  #start(frameId: string): void {
    const trip = this.#pending.get(frameId);
    // A `beforeunload` dialog can hold a navigation up for any length of time.
    if (trip && (trip.started || trip.waitsForDialog || this.isUnderWay(frameId))) trip.started = true;
    else
      this.#pending.set(frameId, {
        initiator: this.#owning > 0 ? "agent" : "browser",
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
    const trip = this.#pending.get(frameId);
    if (frameId === this.#frames.main.id) {
      this.moves++;
      this.stage = restored ? "load" : "commit";
      this.emit("committed", trip?.initiator ?? "page", trip?.requestedAt ?? performance.now());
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
