/** Keeps an event from the page's handlers, and cancels what the browser would do about it. */
export function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Runs `cleanUp` when the signal aborts. Each part of the kernel uses it on the kernel's lifetime. */
export function onAbort(signal: AbortSignal, cleanUp: () => void): void {
  signal.addEventListener("abort", cleanUp, { once: true });
}

const simulated = new WeakSet<Event>();

export function markSimulated(event: Event): void {
  simulated.add(event);
}

/** Whether the kernel itself has made this event, in place of real input. A page cannot forge that. */
export function isSimulated(event: Event): boolean {
  return simulated.has(event);
}
