import { KERNEL_PORT, portEvents } from "../protocol/fallback.ts";
import type { KernelOptions } from "../protocol/kernel.ts";

/** Runs in each frame while the browser refuses the debugger, and passes messages between the kernel and the worker. */

declare const boot: KernelOptions;

const CONNECTED = "pillionPortName";

function connect({ portName, disposeEventName }: KernelOptions): void {
  const events = portEvents(portName);
  const port = chrome.runtime.connect({ name: KERNEL_PORT });
  const listening = new AbortController();
  const options = { signal: listening.signal };
  const toWorker = (event: Event): void => port.postMessage((event as CustomEvent<string>).detail);
  const toKernel = (detail: string): void => {
    // `document.open()` may have removed the listener since the last message.
    addEventListener(events.fromKernel, toWorker, options);
    dispatchEvent(new CustomEvent(events.toKernel, { detail }));
  };
  const end = (): void => {
    listening.abort();
    port.disconnect();
    if (Reflect.get(globalThis, CONNECTED) === portName) Reflect.deleteProperty(globalThis, CONNECTED);
  };
  Reflect.set(globalThis, CONNECTED, portName);
  port.onMessage.addListener(toKernel);
  port.onDisconnect.addListener(end);
  addEventListener(disposeEventName, end, options);
  addEventListener("pagehide", ({ isTrusted }) => isTrusted && end(), options);
  toKernel(JSON.stringify({ type: "connect" }));
}

if (Reflect.get(globalThis, CONNECTED) !== boot.portName) connect(boot);
