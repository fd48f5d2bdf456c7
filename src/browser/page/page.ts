import { setMaxListeners } from "node:events";
import type { Protocol } from "devtools-protocol";
import { EventEmitter } from "eventemitter3";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { abortable, type Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { ADOPT_EXISTING, type Advice, advice, field, INSPECT_ADOPTION, SYNC } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { DownloadNotice } from "../../protocol/files.ts";
import type { KernelOptions } from "../../protocol/kernel.ts";
import type { Departure } from "../../protocol/prompts.ts";
import { LEAN_NETWORK } from "../../protocol/relay-savings.ts";
import type { CdpSession, Channel, ChannelEvents } from "../cdp.ts";
import { connectionLost } from "../links/link.ts";
import { Fallback } from "./fallback.ts";
import { Foreground } from "./foreground.ts";
import { Frames } from "./frames.ts";
import { isLeaveQuestion, Leaving } from "./leaving.ts";
import { Navigation } from "./navigation.ts";
import { Prompts } from "./prompts.ts";
import { Requests } from "./requests.ts";
import { Targets } from "./targets.ts";

export interface Dialog {
  type: string;
  message: string;
  default_value?: string;
}

/** What can keep a page from answering. */
export type Blocker = "dialog" | "paused" | "lost";

export type Loss = ChannelEvents["detached"][0] | "crashed" | "released";

interface PageEvents {
  lost: [loss: Loss];
  debuggerLeft: [];
  /** It is attached again, and has its settings back. */
  debuggerBack: [];
  download: [notice: DownloadNotice];
  dialog: [dialog: Dialog];
  dialogClosed: [dialog: Dialog, accepted: boolean, answer: string];
}

const FULL_NETWORK = { maxTotalBufferSize: 50e6, maxResourceBufferSize: 10e6, maxPostDataSize: 1e6 };

/** The function by which a page posts a string to the logs, under the `bridge` policy. */
export const BRIDGE = "pillionBridge";

export function tabLost(loss: Loss): PillionError {
  if (loss === "disconnected") return connectionLost();
  const attachAgain = advice`Call ${SYNC} with this ${field("tab_id")}, which attaches it again.`;
  const [message, recovery] = {
    closed: ["The tab was closed."],
    cancelled: ["The person cancelled debugging."],
    crashed: [
      "The tab has crashed.",
      advice`Call ${SYNC} with this ${field("tab_id")}, which brings the tab back blank, and look for what had been submitted.`,
    ],
    detached: ["The debugger was detached from the tab.", attachAgain],
    released: [
      "The browser has made the tab an ordinary one: Pillion's extension was reloaded, or the tab's lease lapsed.",
      advice`Adopt it with ${INSPECT_ADOPTION} and ${ADOPT_EXISTING}, or create a tab.`,
    ],
  }[loss] as [string, Advice?];
  return new PillionError("TAB_LOST", message, { reason: loss === "closed" ? "closed" : "detached", recovery });
}

/** A crashed tab answers nothing until it has been navigated. */
export async function loadBlankPage(channel: Channel): Promise<void> {
  await channel.send("Page.navigate", { url: "about:blank" }, undefined);
}

/** The page of one attached tab over CDP, the same on every link. It outlasts a debugger that the browser refuses, and ends with the attachment. */
export class Page extends EventEmitter<PageEvents> {
  /** Notifies whenever anything about the page changes. */
  readonly notifier: ChangeNotifier;
  readonly fallback: Fallback;
  readonly targets: Targets;
  readonly frames: Frames;
  readonly navigation: Navigation;
  readonly requests: Requests;
  readonly foreground: Foreground;
  readonly prompts: Prompts;
  readonly #leaving: Leaving;
  #hasWindow = false;
  dialog: Dialog | undefined;
  /** The frame that opened the latest dialog. */
  dialogFrameId = "";
  loss: Loss | undefined;
  /** How many windows the page has asked for, and the downloads that it has begun. */
  windowsOpened = 0;
  downloadsBegun = 0;
  /** The downloads that the agent has yet to be told of. */
  readonly downloads: DownloadNotice[] = [];
  /** The requests that the site filter holds up. */
  filteredRequests: Protocol.Fetch.RequestPattern[] = [];
  /** A download is under way, for which each response is held up. */
  savesInlineFiles = false;
  readonly #blocks = new Map<Blocker, PillionError>();
  #unblocked = freshController();
  #tracksNetwork = false;
  #bridged = false;
  #buffers = LEAN_NETWORK;

  constructor(channel: Channel, notifier: ChangeNotifier = new ChangeNotifier()) {
    super();
    this.notifier = notifier;
    const fallback = new Fallback(this, channel);
    this.fallback = fallback;
    this.targets = new Targets(channel, (method, params, sessionId) => fallback.send(method, params, sessionId));
    this.frames = new Frames(notifier, {
      unblocked: () => this.#unblocked.signal,
      callByPort: (document, call) => fallback.callKernel(document, call),
    });
    this.navigation = new Navigation(this.root, this.frames, fallback, notifier);
    this.requests = new Requests(notifier);
    this.foreground = new Foreground(this.root);
    this.prompts = new Prompts(this);
    this.#leaving = new Leaving(this);
    channel.on("detached", (reason) => this.lose(reason));
  }

  get root(): CdpSession {
    return this.targets.root;
  }

  /** Why the page cannot answer now: a dialog, a breakpoint, or the loss of the tab. */
  get blocker(): PillionError | undefined {
    return this.#unblocked.signal.reason;
  }

  blockedBy(name: Blocker): PillionError | undefined {
    return this.#blocks.get(name);
  }

  async start(options: KernelOptions, deadline: Deadline): Promise<void> {
    const { root, targets } = this;
    root.on("Inspector.targetCrashed", () => this.lose("crashed"));
    root.on("Page.javascriptDialogOpening", (opening) => {
      this.dialogFrameId = opening.frameId;
      const { type, message, defaultPrompt } = isLeaveQuestion(opening)
        ? { ...opening, type: "beforeunload", message: "" }
        : opening;
      this.#openDialog({
        type,
        message: clip(message, 2_000),
        ...(defaultPrompt && { default_value: clip(defaultPrompt, 500) }),
      });
    });
    root.on("Page.javascriptDialogClosed", ({ result, userInput }) => this.#closeDialog(result, userInput));
    this.#hasWindow = options.hasWindow;
    this.fallback.start(options);
    const started = Promise.all([
      root.send("Inspector.enable").catch(ignore),
      this.frames.start(targets, options),
      targets.each((session) => this.#follow(session)),
      targets.follow(),
    ]);
    await abortable(started, deadline.signal, this.#unblocked.signal).catch((error: unknown) => {
      // A dialog that was open already holds the rest up, and can be answered meanwhile.
      if (!this.dialog) throw error;
    });
  }

  #follow(session: CdpSession): Promise<unknown> | undefined {
    this.navigation.listen(session);
    this.requests.listen(session);
    this.prompts.listen(session);
    const onWindow = ({ url }: { url: string }): void => {
      this.windowsOpened++;
      this.emit("download", { url, at: Date.now() });
    };
    session.on(
      "Page.frameRequestedNavigation",
      (request) => request.disposition.startsWith("new") && onWindow(request),
    );
    session.on("Page.windowOpen", onWindow);
    session.on("Page.downloadWillBegin", ({ url, suggestedFilename }) => {
      this.downloadsBegun++;
      this.emit("download", { url, name: suggestedFilename, at: Date.now() });
    });
    if (this.#bridged && session.kind !== "worker") session.send("Runtime.addBinding", { name: BRIDGE }).catch(ignore);
    return this.#tracksNetwork ? session.send("Network.enable", this.#buffers) : undefined;
  }

  async setBridge(on: boolean): Promise<void> {
    this.#bridged = on;
    const sessions = this.targets.all.filter(({ kind }) => kind !== "worker");
    const method = on ? "Runtime.addBinding" : "Runtime.removeBinding";
    await Promise.all(sessions.map((session) => session.send(method, { name: BRIDGE }).catch(ignore)));
    if (on) return;
    // Removing a binding leaves its function in the page.
    const expression = `delete globalThis.${BRIDGE}`;
    await Promise.all(sessions.map((session) => session.send("Runtime.evaluate", { expression }).catch(ignore)));
  }

  async bypassCsp(enabled: boolean): Promise<void> {
    await this.root.send("Page.setBypassCSP", { enabled });
  }

  async answerDialog(accept: boolean, promptText: string = this.dialog?.default_value ?? ""): Promise<void> {
    if (this.#leaving.isAsking) this.#leaving.answer(accept);
    else await this.root.send("Page.handleJavaScriptDialog", { accept, promptText });
  }

  /** Closes a dialog that has just opened, before anything has to wait for it. An alert has no Cancel. */
  dismissDialog(): void {
    this.answerDialog(this.dialog?.type === "alert", "").catch(ignore);
    this.dialog = undefined;
  }

  /** Resolves to whether the page may be left. Where nobody can be disturbed, the browser itself is left to ask. */
  async mayLeave(departure: Departure): Promise<boolean> {
    return !(this.#hasWindow || this.fallback.active) || this.#leaving.ask(departure);
  }

  /** Closes the tab as the person would. Resolves to false if the page asks first, with a `beforeunload` dialog. */
  requestClose(closeUnasked: () => Promise<void>, asksByKernel = false): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.once("dialog", () => resolve(false)).once("lost", () => resolve(true));
      if (this.#hasWindow || this.fallback.active || asksByKernel)
        this.#leaving
          .ask({})
          .then((allowed) => (allowed ? closeUnasked() : undefined))
          .catch(reject);
      else this.root.send("Page.close").catch(ignore);
    });
  }

  get tracksNetwork(): boolean {
    return this.#tracksNetwork;
  }

  async trackNetwork(on: boolean): Promise<void> {
    if (on === this.#tracksNetwork) return;
    this.#tracksNetwork = on;
    const switched = this.targets.all.map((session) =>
      on ? session.send("Network.enable", this.#buffers) : session.send("Network.disable"),
    );
    await Promise.all(switched.map((each) => each.catch(ignore)));
    if (!on) this.requests.forgetAll();
  }

  /** What a service worker sends for a page is not paused, so the page's requests go round it from now on. */
  async bypassServiceWorkers(): Promise<void> {
    if (this.fallback.active) return;
    await Promise.allSettled(
      this.targets.all.map((session) => session.send("Network.setBypassServiceWorker", { bypass: true })),
    );
  }

  /** Empties a page that is about to be closed, so that none of its scripts runs on the way out. */
  async discard(): Promise<void> {
    // Opening a document anew removes its listeners. A frame would still hear of its removal, so the innermost go first.
    for (const { session, world } of this.frames.documents.toReversed())
      await session.send("Runtime.evaluate", { expression: "void document.open()", contextId: world.id }).catch(ignore);
    const frames = this.targets.all.filter(({ kind }) => kind !== "worker");
    await Promise.all(frames.map((session) => session.send("Emulation.setScriptExecutionDisabled", { value: true })));
  }

  /** From now on the browser keeps the bodies of the requests that are tracked. */
  async keepBodies(): Promise<void> {
    this.#buffers = FULL_NETWORK;
    if (this.#tracksNetwork)
      await Promise.allSettled(this.targets.all.map((session) => session.send("Network.enable", this.#buffers)));
  }

  /** Fails whatever waits on the page with `error`, now and until `unblock` is called with the same name. */
  block(name: Blocker, error: PillionError): void {
    this.#blocks.set(name, error);
    this.#unblocked.abort(error);
    this.notifier.notify();
  }

  unblock(name: Blocker): void {
    if (!this.#blocks.delete(name)) return;
    this.#unblocked = freshController();
    const [other] = this.#blocks.values();
    if (other) this.#unblocked.abort(other);
    this.notifier.notify();
  }

  /** The browser has put the debugger out. The page goes on, without what only the debugger knew. */
  debuggerLeft(): void {
    for (const document of this.frames.documents) document.attached = false;
    this.targets.forgetChildren();
    this.foreground.reset();
    this.requests.forgetAll();
    this.navigation.debuggerLeft();
    this.prompts.releaseChoosers();
    if (!this.#leaving.isAsking) {
      this.dialog = undefined;
      this.unblock("dialog");
    }
    this.unblock("paused");
    this.emit("debuggerLeft");
    this.notifier.notify();
  }

  lose(loss: Loss): void {
    if (this.loss) return;
    const error = tabLost(loss);
    this.loss = loss;
    this.dialog = undefined;
    this.foreground.sleep();
    this.prompts.releaseChoosers();
    for (const name of this.#blocks.keys()) this.unblock(name);
    this.block("lost", error);
    this.frames.end(error);
    this.emit("lost", loss);
  }

  #openDialog(dialog: Dialog): void {
    this.dialog = dialog;
    this.emit("dialog", dialog);
    if (this.dialog)
      this.block(
        "dialog",
        new PillionError("DIALOG_OPEN", `The page has a ${dialog.type} dialog open.`, { reason: dialog.type, dialog }),
      );
  }

  #closeDialog(accepted: boolean, answer = ""): void {
    const { dialog } = this;
    this.dialog = undefined;
    this.unblock("dialog");
    if (dialog) this.emit("dialogClosed", dialog, accepted, answer);
  }
}

function freshController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
