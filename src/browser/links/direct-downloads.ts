import { rm } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, parse } from "node:path";
import type { Protocol } from "devtools-protocol";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { DOWNLOAD_BEAT_MS, type DownloadState, type ExpectedDownload } from "../../protocol/files.ts";
import { OutputFile } from "../../store/output-file.ts";
import type { CdpSession } from "../cdp.ts";

/** Says whether a frame is one of a tab's own. */
export type OwnsFrame = (frameId: string) => boolean;

interface Expectation {
  owns: OwnsFrame;
  open: boolean;
  state: DownloadState;
  guid?: string;
}

/**
 * Downloads over a browser's own CDP, which says what frame began each. Its download folder can be set only for the
 * whole browser, so that is done only where no person can be using it; elsewhere the file is fetched from where it lands.
 */
export class DirectDownloads {
  readonly #browser: CdpSession;
  /** The private folder, if downloads may be sent there. */
  readonly #staging: string | undefined;
  readonly #expectations = new Set<Expectation>();
  /** The names of downloads that nobody expected, and that went to the private folder all the same. */
  readonly #strays = new Map<string, string>();
  readonly #openers = new Map<string, string>();
  readonly #notifier = new ChangeNotifier();

  constructor(browser: CdpSession, staging: string | undefined) {
    this.#browser = browser;
    this.#staging = staging;
    browser.on("Browser.downloadWillBegin", (event) => this.#onBegin(event));
    browser.on("Browser.downloadProgress", (event) => this.#onProgress(event));
    browser.on("Target.targetCreated", ({ targetInfo: { targetId, openerId } }) => {
      if (openerId && this.#expectations.size > 0) this.#openers.set(targetId, openerId);
    });
  }

  async expect(owns: OwnsFrame): Promise<ExpectedDownload> {
    const expectation: Expectation = { owns, open: true, state: { stage: "expected" } };
    this.#expectations.add(expectation);
    await this.#steer().catch((error: unknown) => {
      this.#expectations.delete(expectation);
      throw error;
    });
    let reported = expectation.state;
    return {
      next: async () => {
        await Deadline.within(DOWNLOAD_BEAT_MS, (brief) =>
          this.#notifier.waitFor(() => expectation.state !== reported, brief),
        ).catch(ignore);
        reported = expectation.state;
        return reported;
      },
      stopExpecting: async () => {
        expectation.open = false;
        return expectation.state;
      },
      end: () => this.#end(expectation),
    };
  }

  #steer(): Promise<unknown> {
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
    if (expectation) {
      Object.assign(expectation, { open: false, guid });
      expectation.state = { stage: "running", url, name, received: 0, total: 0 };
      this.#notifier.notify();
    } else if (this.#staging && this.#expectations.size > 0) this.#strays.set(guid, name);
  }

  #onProgress({ guid, state, receivedBytes, totalBytes, filePath }: Protocol.Browser.DownloadProgressEvent): void {
    const path = this.#staging ? join(this.#staging, guid) : filePath;
    const stray = this.#strays.get(guid);
    if (state !== "inProgress") this.#strays.delete(guid);
    if (stray && path && state === "completed") void sendHome(path, stray).catch(ignore);
    const expectation = [...this.#expectations].find((each) => each.guid === guid);
    if (expectation?.state.stage !== "running") return;
    const facts = { ...expectation.state, received: receivedBytes, total: totalBytes };
    if (state === "inProgress") expectation.state = facts;
    else if (state === "completed") expectation.state = { ...facts, stage: "complete", path };
    else expectation.state = { ...facts, stage: "failed", cause: "cancelled or interrupted" };
    this.#notifier.notify();
  }

  async #end(expectation: Expectation): Promise<void> {
    const { guid } = expectation;
    expectation.open = false;
    if (guid && expectation.state.stage !== "complete")
      await this.#browser.send("Browser.cancelDownload", { guid }).catch(ignore);
    this.#expectations.delete(expectation);
    if (this.#expectations.size === 0) this.#openers.clear();
    const { state } = expectation;
    await Promise.all([this.#steer(), state.stage === "complete" && state.path && rm(state.path, { force: true })]);
  }
}

const MAX_NAMESAKES = 100;

/** Puts a download where the browser would have, numbered as it would have. */
async function sendHome(path: string, suggested: string): Promise<void> {
  const { name, ext } = parse(basename(suggested));
  for (let copy = 0; copy < MAX_NAMESAKES; copy++) {
    const place = new OutputFile(join(homedir(), "Downloads", `${name}${copy ? ` (${copy})` : ""}${ext}`), false);
    if (await place.take(path).catch(ignore)) return rm(path);
  }
}
