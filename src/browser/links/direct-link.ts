import readerSource from "built:reader";
import type { Protocol } from "devtools-protocol";
import { answerInTime } from "../../primitives/answer-in-time.ts";
import { ignore } from "../../primitives/trace.ts";
import { advice, field, SYNC } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { DownloadNotice, DownloadState, ExpectedDownload } from "../../protocol/files.ts";
import { WORLD } from "../../protocol/kernel.ts";
import { documentChanged, type Lease, leaseStateOf, NavigationTracker, newLease } from "../../protocol/lease.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { Claim, LeaseState, OneOffRead, TabInfo } from "../../protocol/relay.ts";
import { CdpError, CdpSession, type Channel } from "../cdp.ts";
import { Connection, type Transport } from "./connection.ts";
import { DirectDownloads } from "./direct-downloads.ts";
import { type AdoptRequest, type DownloadRequest, Link, noSuchTab } from "./link.ts";

/** Target ids have 32 digits, which every reply would pay for in tokens. */
const TAB_ID_LENGTH = 8;

function tabIdOf(targetId: string): string {
  return targetId.slice(0, TAB_ID_LENGTH).toLowerCase();
}

function isTab({ type, subtype, url }: Protocol.Target.TargetInfo): boolean {
  return type === "page" && !subtype && !url.startsWith("devtools:");
}

/** A browser that is reached by CDP directly: over a pipe for `launch`, over a WebSocket for `cdp`. */
export class DirectLink extends Link {
  readonly mode: "launch" | "cdp";
  readonly name: string;
  headless = false;
  connected = true;
  /** Where a browser that cannot open Pillion's home saves the downloads that are expected. */
  staging: string | undefined;
  readonly #transport: Transport;
  readonly #connection: Connection;
  readonly #targets = new Map<string, string>();
  readonly #leases = new Map<string, Lease>();
  readonly #detachers = new Map<string, () => Promise<unknown>>();
  /** No person can be using this browser. */
  #unattended = false;
  readonly #downloads: DirectDownloads;

  private constructor(mode: "launch" | "cdp", name: string, transport: Transport) {
    super();
    this.mode = mode;
    this.name = name;
    this.#transport = transport;
    this.#connection = new Connection(transport, () => {
      this.connected = false;
      this.emit("closed");
    });
    this.#downloads = new DirectDownloads(this.browser);
    this.browser.on("Target.targetCreated", ({ targetInfo }) => this.#onTarget(targetInfo));
    this.browser.on("Target.targetDestroyed", ({ targetId }) => {
      const tabId = tabIdOf(targetId);
      this.#leases.delete(tabId);
      this.#detachers.delete(tabId);
      if (this.#targets.delete(tabId)) this.emit("tabClosed");
    });
  }

  static async over(transport: Transport, mode: "launch" | "cdp", name: string): Promise<DirectLink> {
    const link = new DirectLink(mode, name, transport);
    const [{ userAgent, product }] = await Promise.all([
      link.browser.send("Browser.getVersion"),
      link.browser.send("Target.setDiscoverTargets", {
        discover: true,
        filter: [{ type: "page" }, { type: "service_worker" }],
      }),
      // On an endpoint this would undo what another client has set, so there it waits for the first `download`.
      mode === "launch" && link.#downloads.watch().catch(ignore),
      // A browser with no tabs has an id too. Old browsers and some services do not give it.
      mode === "cdp" &&
        link.browser
          .send("Target.getBrowserContexts")
          .then(({ defaultBrowserContextId }) => link.#noteProfile(defaultBrowserContextId), ignore),
    ]);
    link.onMac = userAgent.includes("Macintosh");
    link.headless = userAgent.includes("Headless");
    link.#unattended = (mode === "launch" && link.headless) || product.startsWith("Headless");
    if (Number(/\/(\d+)/.exec(product)?.[1]) >= LIMITS.oldestBrowser) return link;
    await link.close();
    throw new PillionError(
      "VERSION_MISMATCH",
      `Pillion needs Chrome, Edge or Chromium ${LIMITS.oldestBrowser} or later, and this is ${product}.`,
      {
        reason: "browser",
        recovery: "Ask the operator to upgrade the browser.",
      },
    );
  }

  get browser(): CdpSession {
    return this.#connection.browser;
  }

  /** Each open profile has a random id, which is the same on every connection until the browser exits. */
  #noteProfile(browserContextId: string | undefined): void {
    if (browserContextId) this.browserIds.add(browserContextId);
  }

  #onTarget(info: Protocol.Target.TargetInfo): void {
    this.#noteProfile(info.browserContextId);
    if (info.type === "service_worker" && info.url.startsWith("chrome-extension:")) this.workerIds.add(info.targetId);
    if (!isTab(info)) return;
    const tabId = tabIdOf(info.targetId);
    this.#targets.set(tabId, info.targetId);
    const opener = info.openerId && tabIdOf(info.openerId);
    const lease = opener && this.#leases.get(opener);
    if (!opener || !lease) return;
    this.#leases.set(tabId, newLease(lease, info.url));
    this.emit("popup", opener, tabId);
  }

  #targetOf(tabId: string): string {
    const targetId = this.#targets.get(tabId);
    if (!targetId) throw noSuchTab(tabId);
    return targetId;
  }

  async listTabs(): Promise<TabInfo[]> {
    const { targetInfos } = await this.browser.send("Target.getTargets");
    return targetInfos.filter(isTab).map(({ targetId, title, url }) => ({ id: tabIdOf(targetId), title, url }));
  }

  async openTab({ show, ...claim }: Claim & { show: boolean }): Promise<string> {
    const url = "about:blank";
    const first = this.#targets.size === 0;
    const { targetId } = await this.browser
      .send("Target.createTarget", { url, background: !show && !first })
      .catch((error: unknown) => {
        // Electron has only the windows that its application opens.
        if (!(error instanceof CdpError && /not supported/i.test(error.message))) throw error;
        throw new PillionError("BROWSER_UNAVAILABLE", "This browser opens no new tabs.", {
          reason: "no_new_tabs",
          retryable: false,
          recovery: advice`Start without ${field("url")}, and call ${SYNC} with the ${field("tab_id")} of a listed tab.`,
        });
      });
    const tabId = tabIdOf(targetId);
    this.#targets.set(tabId, targetId);
    this.#leases.set(tabId, newLease(claim, url));
    return tabId;
  }

  /** Runs `use` in a session that ends with it. */
  async #withTemporarySession<Result>(
    tabId: string,
    use: (session: CdpSession, frame: Protocol.Page.Frame) => Promise<Result>,
  ): Promise<Result> {
    const { channel, detach } = await this.#connection.attach(this.#targetOf(tabId));
    try {
      const session = new CdpSession("page", (method, params) => channel.send(method, params, undefined));
      return await use(session, (await answerInTime(session.send("Page.getFrameTree"))).frameTree.frame);
    } finally {
      await detach().catch(ignore);
    }
  }

  identify(tabId: string): Promise<string> {
    return this.#withTemporarySession(tabId, async (_session, { loaderId }) => loaderId);
  }

  async adopt({ tabId, document, owner, lease }: AdoptRequest): Promise<void> {
    const frame = await this.#withTemporarySession(tabId, async (_session, main) => main);
    if (frame.loaderId !== document) throw documentChanged();
    this.#leases.set(tabId, newLease({ owner, lease }, frame.url));
  }

  /** No extension keeps the leases here, so a tab of the previous daemon simply gets a new one. */
  async renew(tabId: string, claim: Claim): Promise<LeaseState | null> {
    if (!this.#targets.has(tabId)) return null;
    const lease = this.#leases.get(tabId) ?? newLease(claim, "");
    this.#leases.set(tabId, lease);
    return leaseStateOf(lease);
  }

  permit(tabId: string, ms: number): void {
    const lease = this.#leases.get(tabId);
    if (lease) lease.permitUntil = Date.now() + ms;
  }

  async attach(tabId: string): Promise<Channel> {
    await this.#detachers.get(tabId)?.().catch(ignore);
    const { channel, detach } = await this.#connection.attach(this.#targetOf(tabId));
    this.#detachers.set(tabId, detach);
    const tracker = new NavigationTracker();
    channel.on("event", (method, params, sessionId) => {
      const lease = this.#leases.get(tabId);
      if (lease && !sessionId && tracker.observe(lease, method, params)) this.emit("lease", tabId, leaseStateOf(lease));
    });
    return channel;
  }

  async release(tabId: string): Promise<void> {
    const detach = this.#detachers.get(tabId);
    this.#leases.delete(tabId);
    this.#detachers.delete(tabId);
    await detach?.().catch(ignore);
  }

  async closeTab(tabId: string): Promise<void> {
    const targetId = this.#targets.get(tabId);
    if (!targetId) return;
    const gone = new Promise<void>((resolve) => {
      const check = (): void => {
        if (this.#targets.has(tabId) && this.connected) return;
        this.off("tabClosed", check).off("closed", check);
        resolve();
      };
      this.on("tabClosed", check).on("closed", check);
    });
    await this.browser.send("Target.closeTarget", { targetId }).catch((error: unknown) => {
      if (this.#targets.has(tabId)) throw error;
    });
    await gone;
  }

  async showTab(tabId: string): Promise<void> {
    await this.browser.send("Target.activateTarget", { targetId: this.#targetOf(tabId) });
  }

  read(tabId: string, read: OneOffRead): Promise<string> {
    return this.#withTemporarySession(tabId, async (session, frame) => {
      const { executionContextId } = await session.send("Page.createIsolatedWorld", {
        frameId: frame.id,
        worldName: `${WORLD}-read`,
      });
      const { result } = await session.send("Runtime.callFunctionOn", {
        functionDeclaration: `function(read){${readerSource};return pillionRead(read)}`,
        executionContextId,
        arguments: [{ value: read }],
        awaitPromise: true,
      });
      return String(result.value);
    });
  }

  expectDownload(_tabId: string, { ownsFrame, staging }: DownloadRequest): Promise<ExpectedDownload> {
    return this.#downloads.expect(ownsFrame, this.#unattended ? (this.staging ?? staging) : undefined);
  }

  async findDownload(tabId: string, notice: DownloadNotice): Promise<DownloadState> {
    return this.#downloads.find(this.#targets.get(tabId), notice);
  }

  showSessions(): void {
    // Only the extension has a popup; here the badge is all.
  }

  notify(tabId: string): Promise<void> {
    return this.showTab(tabId);
  }

  close(): Promise<void> {
    return this.#transport.close();
  }
}
