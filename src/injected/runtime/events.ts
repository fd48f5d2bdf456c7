/** Keeps an event from the page's handlers, and cancels what the browser would do about it. */
export function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Runs `cleanUp` when the signal aborts. Each part of the kernel uses it on the kernel's lifetime. */
export function onAbort(signal: AbortSignal, cleanUp: () => void): void {
  signal.addEventListener("abort", cleanUp, { once: true });
}
