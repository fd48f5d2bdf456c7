import { setMaxListeners } from "node:events";
import { EventEmitter } from "eventemitter3";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { abortable, type Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { KernelOptions } from "../../protocol/kernel.ts";
import type { CdpSession, Channel, ChannelEvents } from "../cdp.ts";
import { connectionLost } from "../links/link.ts";
import { Foreground } from "./foreground.ts";
import { Frames } from "./frames.ts";
import { Navigation } from "./navigation.ts";
import { Requests } from "./requests.ts";
import { Targets } from "./targets.ts";

export interface Dialog {
  type: string;
  message: string;
  default_value?: string;
}

export type Loss = ChannelEvents["detached"][0] | "crashed";

interface PageEvents {
  lost: [loss: Loss];
  dialog: [dialog: Dialog];
  dialogClosed: [dialog: Dialog, accepted: boolean];
}

/** Pillion reads no response bodies unless js-reverse asks, so the browser need keep next to none. */
const LEAN_NETWORK = { maxTotalBufferSize: 1_024, maxResourceBufferSize: 1_024, maxPostDataSize: 1 };
const FULL_NETWORK = { maxTotalBufferSize: 50e6, maxResourceBufferSize: 10e6, maxPostDataSize: 1e6 };

export function tabLost(loss: Loss): PillionError {
  if (loss === "disconnected") return connectionLost();
  const messages = { closed: "The tab was closed.", crashed: "The tab has crashed." };
  const message = loss === "closed" || loss === "crashed" ? messages[loss] : "The debugger was detached from the tab.";
  const recovery = {
    closed: undefined,
    cancelled: undefined,
    crashed: "Sync with this tab_id, which brings the tab back blank, and look for what had been submitted.",
    detached:
      "Sync with this tab_id; if that fails, another extension such as a password manager has a frame in the page: leave it alone until it has gone.",
  }[loss];
  return new PillionError("TAB_LOST", message, { reason: loss === "closed" ? "closed" : "detached", recovery });
}

/** One attached tab over CDP, the same on every link. It ends when the debugger leaves. */
export class Page extends EventEmitter<PageEvents> {
  /** Beats whenever anything about the tab changes. */
  readonly notifier: ChangeNotifier;
  readonly targets: Targets;
  readonly frames: Frames;
  readonly navigation: Navigation;
  readonly requests: Requests;
  readonly foreground: Foreground;
  dialog: Dialog | undefined;
  loss: Loss | undefined;
  /** How many windows the page has asked for, and the downloads that it has begun. */
  windowsOpened = 0;
  latestDownload: { url: string; name: string } | undefined;
  readonly #blocks = new Map<string, PillionError>();
  #unblocked = freshController();
  #tracksNetwork = false;
  #buffers = LEAN_NETWORK;

  constructor(channel: Channel, notifier: ChangeNotifier = new ChangeNotifier()) {
    super();
    this.notifier = notifier;
    this.targets = new Targets(channel);
    this.frames = new Frames(notifier, () => this.#unblocked.signal);
    this.navigation = new Navigation(this.frames, notifier);
    this.requests = new Requests(notifier);
    this.foreground = new Foreground(this.root);
    channel.on("detached", (reason) => this.lose(reason));
  }

  get root(): CdpSession {
    return this.targets.root;
  }

  /** Why the page cannot answer now: a dialog, a breakpoint, or the loss of the tab. */
  get blocker(): PillionError | undefined {
    return this.#unblocked.signal.reason;
  }

  async start(boot: KernelOptions, deadline: Deadline): Promise<void> {
    const { root, targets } = this;
    root.on("Inspector.targetCrashed", () => this.lose("crashed"));
    root.on("Page.javascriptDialogOpening", ({ type, message, defaultPrompt }) =>
      this.#openDialog({
        type,
        message: clip(message, 2_000),
        ...(defaultPrompt && { default_value: clip(defaultPrompt, 500) }),
      }),
    );
    root.on("Page.javascriptDialogClosed", ({ result }) => this.#closeDialog(result));
    const started = Promise.all([
      root.send("Inspector.enable").catch(ignore),
      this.frames.start(targets, boot),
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
    session.on("Page.frameRequestedNavigation", ({ disposition }) => {
      if (disposition === "newTab" || disposition === "newWindow") this.windowsOpened++;
    });
    session.on("Page.windowOpen", () => {
      this.windowsOpened++;
    });
    session.on("Page.downloadWillBegin", ({ url, suggestedFilename }) => {
      this.latestDownload = { url: clip(url, 300), name: suggestedFilename };
    });
    return this.#tracksNetwork ? session.send("Network.enable", this.#buffers) : undefined;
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
    await Promise.allSettled(switched);
    if (!on) this.requests.forgetAll();
  }

  /** From now on the browser keeps the bodies of the requests that are tracked. */
  async keepBodies(): Promise<void> {
    this.#buffers = FULL_NETWORK;
    if (this.#tracksNetwork)
      await Promise.allSettled(this.targets.all.map((session) => session.send("Network.enable", this.#buffers)));
  }

  /** Fails whatever waits on the page with `error`, now and until `unblock` is called with the same name. */
  block(name: string, error: PillionError): void {
    this.#blocks.set(name, error);
    this.#unblocked.abort(error);
    this.notifier.notify();
  }

  unblock(name: string): void {
    if (!this.#blocks.delete(name)) return;
    this.#unblocked = freshController();
    const [other] = this.#blocks.values();
    if (other) this.#unblocked.abort(other);
    this.notifier.notify();
  }

  lose(loss: Loss): void {
    if (this.loss) return;
    const error = tabLost(loss);
    this.loss = loss;
    this.dialog = undefined;
    this.foreground.sleep();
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

  #closeDialog(accepted: boolean): void {
    const { dialog } = this;
    this.dialog = undefined;
    this.unblock("dialog");
    if (dialog) this.emit("dialogClosed", dialog, accepted);
  }
}

function freshController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
