import { BINDING, type KernelSignal } from "../protocol/kernel.ts";

/** Tells the daemon something at once. A one-off read of an ordinary tab has no binding, and says nothing. */
export function signal(message: KernelSignal): void {
  const send: unknown = Reflect.get(globalThis, BINDING);
  if (typeof send === "function") send(JSON.stringify(message));
}

const lifetime = new AbortController();

/** Aborts when the kernel withdraws, which takes every listener, observer and mark with it. */
export const alive: AbortSignal = lifetime.signal;

export function withdraw(): void {
  lifetime.abort();
}

export function onWithdraw(undo: () => void): void {
  alive.addEventListener("abort", undo);
}
