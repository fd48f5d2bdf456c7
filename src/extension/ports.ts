import { unresponsive } from "../primitives/answer-in-time.ts";
import { PillionError } from "../protocol/errors.ts";
import { type FallbackReport, type FromKernel, KERNEL_PORT, type ToKernel } from "../protocol/fallback.ts";
import type { RelayApi } from "../protocol/relay.ts";
import { sendToDaemon } from "./daemon-link.ts";
import { managedTab, requireManaged } from "./managed-tabs.ts";

/** Reaches the kernels of a managed tab with `chrome.scripting`, which works where the debugger is refused. */

const PING_EVERY_MS = 500;
/** A page that shows a dialog answers nothing, and without the debugger that is the only sign of one. */
const UNANSWERED_PINGS = 3;

export function report(tabId: number, news: FallbackReport): void {
  sendToDaemon({ event: "fallback", tabId: String(tabId), report: news });
}

function documentGone(): PillionError {
  return new PillionError("CONTEXT_REVOKED", "The page was replaced.", { reason: "document_changed" });
}

/** The port to one frame. */
class FramePort {
  readonly tabId: number;
  /** Known from the kernel's first signal. */
  kernelId = "";
  readonly #port: chrome.runtime.Port;
  readonly #waiting = new Map<number, { resolve(reply: string): void; reject(error: PillionError): void }>();
  #unansweredPings = 0;

  constructor(port: chrome.runtime.Port, tabId: number) {
    this.tabId = tabId;
    this.#port = port;
    const watchdog = setInterval(() => this.#ping(), PING_EVERY_MS);
    port.onMessage.addListener((message: string) => this.#receive(JSON.parse(message)));
    port.onDisconnect.addListener(() => {
      // The browser logs an error that nobody reads, such as that the page has entered the back/forward cache.
      void chrome.runtime.lastError;
      clearInterval(watchdog);
      ports.delete(this);
      report(tabId, { type: "gone", kernelId: this.kernelId });
      this.#failAll(documentGone());
    });
  }

  call(call: Extract<ToKernel, { type: "call" }>): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#waiting.set(call.serial, { resolve, reject });
      this.#send(call);
    });
  }

  #send(message: ToKernel): void {
    this.#port.postMessage(JSON.stringify(message));
  }

  #receive(message: FromKernel): void {
    this.#unansweredPings = 0;
    if (message.type === "reply") {
      this.#waiting.get(message.serial)?.resolve(message.reply);
      this.#waiting.delete(message.serial);
    } else if (message.type === "signal") {
      const { signal } = message;
      if (signal.type === "ready") this.kernelId = signal.id;
      report(this.tabId, { type: "signal", kernelId: this.kernelId, isMain: this.#port.sender?.frameId === 0, signal });
    }
  }

  #ping(): void {
    if (this.#waiting.size === 0) return;
    if (this.#unansweredPings++ >= UNANSWERED_PINGS) this.#failAll(unresponsive());
    else this.#send({ type: "ping" });
  }

  #failAll(error: PillionError): void {
    for (const { reject } of this.#waiting.values()) reject(error);
    this.#waiting.clear();
  }
}

const ports = new Set<FramePort>();

/** Gives each frame a kernel, unless it has one, and a port. False if the browser allows no script in the main frame. */
export async function connectPorts({ tabId, options }: Parameters<RelayApi["connectPorts"]>[0]): Promise<boolean> {
  const where = { target: { tabId: requireManaged(tabId)[0], allFrames: true }, injectImmediately: true };
  const func = (boot: object): void => void Object.assign(globalThis, { boot });
  return Promise.all([
    chrome.scripting.executeScript({ ...where, func, args: [options] }),
    chrome.scripting.executeScript({ ...where, files: ["kernel.js", "port-script.js"] }),
  ]).then(
    () => true,
    () => false,
  );
}

export async function callKernel({ tabId, kernelId, call }: Parameters<RelayApi["callKernel"]>[0]): Promise<string> {
  const [id] = requireManaged(tabId);
  const port = [...ports].findLast((each) => each.tabId === id && each.kernelId === kernelId);
  if (!port) throw documentGone();
  return port.call({ type: "call", ...call });
}

export function acceptPorts(): void {
  chrome.runtime.onConnect.addListener((port) => {
    if (port.name !== KERNEL_PORT) return;
    const tabId = port.sender?.tab?.id ?? -1;
    if (managedTab(tabId)) ports.add(new FramePort(port, tabId));
    else port.disconnect();
  });
}
