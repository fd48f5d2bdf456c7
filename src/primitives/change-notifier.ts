import type { Deadline } from "./deadline.ts";

/** Lets code wait for a condition on state that events change, with no polling. */
export class ChangeNotifier {
  readonly #waiters = new Set<() => void>();

  /** The state has changed. */
  notify(): void {
    for (const waiter of this.#waiters) waiter();
  }

  /** The result of `work`, or undefined if the condition holds first. Rejects with `work`, or at the deadline. */
  async resultUnless<Result>(
    work: Promise<Result>,
    condition: () => unknown,
    deadline: Deadline,
  ): Promise<Result | undefined> {
    let ended = false;
    const end = (): void => {
      ended = true;
      this.notify();
    };
    work.then(end, end);
    await this.waitFor(() => ended || condition(), deadline);
    return ended ? work : undefined;
  }

  /** True once the condition holds, false if `ms` pass first. Rejects at the deadline, or with what the condition throws. */
  async waitFor(condition: () => unknown, deadline: Deadline, ms: number = Number.POSITIVE_INFINITY): Promise<boolean> {
    if (condition()) return true;
    const endsAt = performance.now() + ms;
    let wake = (): void => undefined;
    const waiter = (): void => wake();
    const timer = Number.isFinite(ms) ? setTimeout(waiter, ms + 1) : undefined;
    this.#waiters.add(waiter);
    try {
      do {
        if (performance.now() >= endsAt - 1) return false;
        await deadline.race(new Promise<void>((resolve) => (wake = resolve)));
      } while (!condition());
      return true;
    } finally {
      clearTimeout(timer);
      this.#waiters.delete(waiter);
    }
  }
}
