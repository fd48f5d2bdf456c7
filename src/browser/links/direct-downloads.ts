import { rm, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Protocol } from "devtools-protocol";
import QuickLRU from "quick-lru";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import {
  DOWNLOAD_POLL_MS,
  type DownloadNotice,
  type DownloadState,
  type ExpectedDownload,
  NOTICE_LAG_MS,
} from "../../protocol/files.ts";
import { takeUnderFreeName } from "../../store/output-file.ts";
import { downloadsFolder } from "../../store/system-folders.ts";
import type { CdpSession } from "../cdp.ts";

/** Says whether a frame is one of a tab's own. */
export type OwnsFrame = (frameId: string) => boolean;

interface Expectation {
  owns: OwnsFrame;
  open: boolean;
  state: DownloadState;
  guid?: string;
  /** When it began to be expected. */
  at: number;
}

/**
 * Downloads over a browser's own CDP, which says what frame began each. Its download folder can be set only for the
 * whole browser, so that is done only where no person can be using it; elsewhere the file is fetched from where it lands.
 */
export class DirectDownloads {
  readonly #browser: CdpSession;
  /** The private folder, if downloads may be sent there. */
  #staging: string | undefined;
  #isWatching = false;
  /** The latest downloads that no `download` action has taken, by their ids. */
  readonly #others = new QuickLRU<string, { at: number; opener: string | undefined; state: DownloadState }>({
    maxSize: 50,
  });
  readonly #expectations = new Set<Expectation>();
  /** The ids of downloads that nobody expected, and that went to the private folder all the same. */
  readonly #strays = new Set<string>();
  readonly #openers = new QuickLRU<string, string>({ maxSize: 50 });
  readonly #notifier = new ChangeNotifier();

  constructor(browser: CdpSession) {
    this.#browser = browser;
    browser.on("Browser.downloadWillBegin", (event) => this.#onBegin(event));
    browser.on("Browser.downloadProgress", (event) => void this.#onProgress(event));
    browser.on("Target.targetCreated", ({ targetInfo: { targetId, openerId } }) => {
      if (openerId) this.#openers.set(targetId, openerId);
    });
  }

  find(targetId: string | undefined, { url, name, at }: DownloadNotice): DownloadState {
    if (!this.#isWatching) return { stage: "undecidable" };
    const [nearest] = [...this.#others.values()]
      .filter((each) => each.at > at - NOTICE_LAG_MS)
      .filter(({ state, opener }) => ("url" in state && state.url === url) || (!name && opener && opener === targetId))
      .sort((one, other) => Math.abs(one.at - at) - Math.abs(other.at - at));
    return nearest?.state ?? { stage: "expected" };
  }

  async expect(owns: OwnsFrame, staging: string | undefined): Promise<ExpectedDownload> {
    this.#staging = staging;
    const expectation: Expectation = { owns, open: true, at: Date.now(), state: { stage: "expected" } };
    this.#expectations.add(expectation);
    await this.watch().catch((error: unknown) => {
      this.#expectations.delete(expectation);
      throw error;
    });
    let reported = expectation.state;
    return {
      next: async () => {
        await Deadline.within(DOWNLOAD_POLL_MS, (brief) =>
          this.#notifier.waitFor(() => expectation.state !== reported, brief),
        ).catch(ignore);
        reported = expectation.state;
        return reported;
      },
      stopExpecting: async () => {
        expectation.open = false;
        return expectation.state;
      },
      end: (keepsFile) => this.#end(expectation, keepsFile),
    };
  }

  /** Has the browser report its downloads, and save them privately for as long as one is expected. */
  watch(): Promise<unknown> {
    this.#isWatching = true;
    const downloadPath = this.#expectations.size > 0 ? this.#staging : undefined;
    return this.#browser.send("Browser.setDownloadBehavior", {
      ...(downloadPath ? { behavior: "allowAndName", downloadPath } : { behavior: "default" }),
      eventsEnabled: true,
    });
  }

  #onBegin({ guid, frameId, url, suggestedFilename: name }: Protocol.Browser.DownloadWillBeginEvent): void {
    const opener = this.#openers.get(frameId);
    const expectation = [...this.#expectations].find(
      ({ open, owns }) => open && (owns(frameId) || (opener && owns(opener))),
    );
    const state = { stage: "running", url, name, received: 0, total: 0 } as const;
    if (expectation) {
      Object.assign(expectation, { open: false, guid, state });
      this.#notifier.notify();
      return;
    }
    this.#others.set(guid, { at: Date.now(), opener, state });
    if (this.#staging && this.#expectations.size > 0) this.#strays.add(guid);
  }

  async #onProgress(progress: Protocol.Browser.DownloadProgressEvent): Promise<void> {
    const { guid, state, receivedBytes, totalBytes, filePath } = progress;
    const expectation = [...this.#expectations].find((each) => each.guid === guid);
    const download = expectation ?? this.#others.get(guid);
    if (download?.state.stage !== "running") return;
    const facts = { ...download.state, received: receivedBytes, total: totalBytes };
    const isStray = state !== "inProgress" && this.#strays.delete(guid);
    const staged = this.#staging && (expectation || isStray) ? join(this.#staging, guid) : undefined;
    if (state === "inProgress") download.state = facts;
    else if (state === "canceled") download.state = { ...facts, stage: "failed", cause: "cancelled or interrupted" };
    else {
      const path = staged && isStray ? await sendHome(staged, facts.name) : staged;
      download.state = { ...facts, stage: "complete", path: path ?? (await unlessOlder(filePath, download.at)) };
    }
    this.#notifier.notify();
  }

  async #end(expectation: Expectation, keepsFile: boolean): Promise<void> {
    const { guid } = expectation;
    expectation.open = false;
    if (guid && expectation.state.stage !== "complete")
      await this.#browser.send("Browser.cancelDownload", { guid }).catch(ignore);
    this.#expectations.delete(expectation);
    const { state } = expectation;
    const copy = state.stage === "complete" && !keepsFile && state.path;
    await Promise.all([this.watch(), copy && rm(copy, { force: true })]);
  }
}

/** Puts a download where the browser would have, and returns where it is now. */
async function sendHome(path: string, suggested: string): Promise<string> {
  const saved = await takeUnderFreeName(join(downloadsFolder(), basename(suggested)), path).catch(ignore);
  if (saved) await rm(path).catch(ignore);
  return saved?.path ?? path;
}

/** An endpoint may be on another machine. A file of that path that was here already must be neither taken nor removed. */
async function unlessOlder(path: string | undefined, beganAt: number): Promise<string | undefined> {
  const stats = path === undefined ? undefined : await stat(path).catch(ignore);
  return stats && stats.ctimeMs < beganAt - NOTICE_LAG_MS ? undefined : path;
}
