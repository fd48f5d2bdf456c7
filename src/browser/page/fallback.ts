import { setTimeout as delay } from "node:timers/promises";
import { unresponsive } from "../../primitives/answer-in-time.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import {
  debuggerRefused,
  type FallbackReport,
  type InputCommand,
  isDebuggerRefusal,
  type KernelCall,
} from "../../protocol/fallback.ts";
import { PDF_TYPE } from "../../protocol/files.ts";
import { BINDING, type KernelOptions } from "../../protocol/kernel.ts";
import type { Channel, ScriptAccess } from "../cdp.ts";
import { documentChanged, type PageDocument } from "./document.ts";
import type { Page } from "./page.ts";
import { SettingsLog } from "./settings-log.ts";

/** How long a document may take to connect by either way. */
const CONNECT_MS = 3_000;
const VIEWER_WAITS_MS = [100, 200, 400, 800, 1_600];
/** Commands that only tidy up or wake the tab, and are not worth the debugger's return. */
const DISPENSABLE = /release|Screencast|FocusEmulation|stopLoading|InterceptFileChooser|^Fetch\.|^Runtime\.runIf/;

/**
 * Keeps a page going while the browser refuses the extension's debugger. It does so when a frame loads something that
 * an extension may not debug: another extension's page, the PDF viewer, an app link or a security warning.
 *
 * The kernels outlive the debugger, and with them the refs and all that was shown. Meanwhile they are reached through
 * ports, and they simulate input. The debugger is attached again after a navigation, and when something needs it.
 * It is not brought back for typing, since a password manager answers a field's focus with another frame.
 */
export class Fallback {
  /** The debugger is away. */
  active: boolean;
  /** How many input commands have been simulated. */
  simulatedCommands = 0;
  readonly #page: Page;
  readonly #channel: Channel;
  readonly #settings = new SettingsLog();
  readonly #connected = new WeakSet<PageDocument>();
  #options: KernelOptions | undefined;
  #refusals = 0;
  #reattaching: Promise<boolean> | undefined;
  #inputTarget: PageDocument | undefined;

  constructor(page: Page, channel: Channel) {
    this.#page = page;
    this.#channel = channel;
    this.active = channel.scripts?.refusedFrame !== undefined;
    channel.on("refused", () => this.#onRefused());
    channel.on("fallback", (report) => this.#onReport(report));
  }

  /** Only the extension's debugger is ever refused, and only it has this. */
  get scripts(): ScriptAccess {
    if (!this.#channel.scripts) throw debuggerRefused();
    return this.#channel.scripts;
  }

  start(options: KernelOptions): void {
    this.#options = options;
    const frame = this.#channel.scripts?.refusedFrame;
    if (!frame) return;
    this.#page.navigation.beginAt(frame);
    this.#connect();
  }

  /** Every command to the tab passes through here. */
  send(method: string, params: object | undefined, sessionId: string | undefined): Promise<unknown> {
    if (!this.#channel.scripts) return this.#channel.send(method, params, sessionId);
    const isSetting = !sessionId && this.#settings.note({ method, params });
    const isInput = method.startsWith("Input.");
    const withoutDebugger = async (refusal = debuggerRefused()): Promise<unknown> => {
      if (isSetting || DISPENSABLE.test(method)) return {};
      // Input that may have arrived is never sent again. The kernel says whether it did.
      if (isInput) return refusal.facts.sent ? {} : this.#simulate({ method, params: { ...params } });
      throw refusal;
    };
    const isSimulated = isInput && (this.active || this.#inputTarget?.attached === false);
    if (isSimulated || (this.active && (isSetting || sessionId || DISPENSABLE.test(method)))) return withoutDebugger();
    if (this.active)
      return this.reattach().then((isBack) => (isBack ? this.send(method, params, sessionId) : withoutDebugger()));
    return this.#channel
      .send(method, params, sessionId)
      .catch((error: unknown) => (isDebuggerRefusal(error) ? withoutDebugger(error) : Promise.reject(error)));
  }

  /** Call this before arming a gesture. Real input is worth another try for the pointer. */
  async prepareInput(document: PageDocument, usesPointer: boolean, deadline: Deadline): Promise<void> {
    this.#inputTarget = document;
    if (this.#refusals === 0 && !this.active) return;
    if (usesPointer) await deadline.race(this.reattach());
    if (this.active) return;
    await this.#page.notifier.waitFor(() => document.attached || document.gone || this.active, deadline, CONNECT_MS);
    await deadline.race(this.#page.foreground.wake());
  }

  async #simulate(command: InputCommand): Promise<object> {
    const document = this.#inputTarget;
    if (!document) throw debuggerRefused();
    this.simulatedCommands++;
    await Deadline.within(CONNECT_MS * 2, (deadline) => document.call("simulateInput", command, deadline));
    return {};
  }

  /** Calls a kernel that the debugger has lost. Undefined if the debugger has found it again meanwhile. */
  async callKernel(document: PageDocument, call: KernelCall): Promise<string | undefined> {
    const { frames, notifier } = this.#page;
    const isKnown = (): boolean => document.attached || document.gone || this.#connected.has(document);
    if (!isKnown())
      await Deadline.within(CONNECT_MS * 2, (deadline) => notifier.waitFor(isKnown, deadline, CONNECT_MS));
    if (document.gone) throw documentChanged();
    if (document.attached) return undefined;
    if (this.#connected.has(document)) return this.scripts.callKernel(document.kernelId, call);
    if (document.frame === frames.main) throw unresponsive();
    frames.forget(document);
    throw documentChanged();
  }

  /** Resolves to whether the debugger is attached. */
  reattach(): Promise<boolean> {
    if (!this.active) return this.#reattaching ?? Promise.resolve(true);
    // The browser holds every command back until a pending navigation has ended.
    if (this.#page.loss || this.#page.navigation.isUnderWay()) return Promise.resolve(false);
    this.#reattaching ??= this.#attachAndRestore()
      .catch(() => false)
      .finally(() => {
        this.#reattaching = undefined;
      });
    return this.#reattaching;
  }

  async #attachAndRestore(): Promise<boolean> {
    const { frames, notifier } = this.#page;
    const refusals = this.#refusals;
    if (!(await this.scripts.reattach()) || refusals !== this.#refusals) return false;
    const send = (method: string, params: object | undefined): Promise<unknown> =>
      this.#channel.send(method, params, undefined).catch(ignore);
    const { origin, worldName } = this.scripts;
    frames.acceptKernelsFrom(origin);
    const restored = [
      send("Runtime.addBinding", { name: BINDING, executionContextName: worldName }),
      // If a refusal left the debugger attached but powerless, a frame that waited for it would never start.
      ...this.#settings.commands.map(({ method, params }) =>
        send(method, method === "Target.setAutoAttach" ? { ...params, waitForDebuggerOnStart: false } : params),
      ),
    ];
    this.active = false;
    // What was asked of these meanwhile went nowhere.
    this.#page.foreground.reset();
    this.#page.prompts.releaseChoosers();
    await Promise.all([...restored, frames.refresh(this.#page.root)]);
    // Waking the tab would give its field the focus again, and so bring a password manager's frame back.
    if (!this.#showsPdf()) for (const document of frames.documents) document.callNoWait("dropHiddenFocus", undefined);
    if (!this.active) this.#page.emit("debuggerBack");
    notifier.notify();
    return !this.active;
  }

  /** Gives the debugger up while the browser still lets it go. On a security warning it can neither work nor leave. */
  leave(): void {
    if (!this.active) this.#channel.scripts?.detach().catch(ignore);
  }

  #showsPdf(): boolean {
    return this.#page.frames.all.some(({ contentType }) => contentType === PDF_TYPE);
  }

  #onRefused(): void {
    this.#refusals++;
    this.active = true;
    this.#page.debuggerLeft();
    // The PDF viewer puts the debugger out once, as it loads.
    if (this.#showsPdf()) void this.#recover();
    else this.#connect();
  }

  async #recover(): Promise<void> {
    await this.#reattaching;
    if (await this.reattach()) return;
    this.#connect();
    if (this.#showsPdf()) await this.outwaitViewer();
  }

  /** The browser refuses the debugger for a moment more while its PDF viewer is loading. */
  async outwaitViewer(): Promise<void> {
    for (const ms of VIEWER_WAITS_MS) {
      await delay(ms, undefined, { ref: false });
      if (this.#page.loss || (await this.reattach())) return;
    }
  }

  #connect(): void {
    const { frames, navigation, loss } = this.#page;
    if (loss || !this.#options) return;
    const { moves } = navigation;
    this.scripts.connectPorts(this.#options).then((allowed) => {
      if (!allowed && this.active && navigation.moves === moves && !navigation.isUnderWay()) frames.markUnreachable();
    }, ignore);
  }

  #onReport(report: FallbackReport): void {
    const { frames, navigation } = this.#page;
    if (report.type === "signal") {
      const document = frames.receiveByPort(report, this.#page.root);
      if (document) this.#connected.add(document);
      if (report.signal.type === "ready" && report.signal.contentType === PDF_TYPE) void this.outwaitViewer();
      this.#page.notifier.notify();
    } else if (report.type === "gone") {
      const document = frames.documents.find(({ kernelId }) => kernelId === report.kernelId);
      if (document) this.#connected.delete(document);
      if (document && !document.attached) frames.forget(document);
    } else if (report.type === "frame_loaded") this.#connect();
    else {
      if (report.stage === "aborted") {
        this.#page.prompts.noteAddress(report.url);
        this.#page.emit("download", { url: report.url, at: Date.now() });
      }
      navigation.follow(report);
      if (report.stage === "committed") this.#page.requests.posted = report.byForm;
      if (report.stage === "committed" || report.stage === "aborted") void this.#recover();
    }
  }
}
