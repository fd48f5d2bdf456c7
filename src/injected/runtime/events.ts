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

/** Runs `then` once the page's handlers have had an event, unless one of them has cancelled it. */
export function afterPage(event: Event, then: () => void): void {
  const done = new AbortController();
  const check = (each: Event): void => {
    if (each === event && !event.cancelBubble && event.currentTarget !== window) return;
    done.abort();
    if (each === event && !event.defaultPrevented) then();
  };
  for (const node of event.composedPath()) node.addEventListener(event.type, check, { signal: done.signal });
}
