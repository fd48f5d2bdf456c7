import { PillionError } from "../protocol/errors.ts";

/** A wait that should end in a reply, and not in `TIMEOUT`, leaves this much time for it, or a fifth of a short limit. */
const REPLY_RESERVE_MS = 500;

/** The one time limit and abort signal of a call, passed to everything that it waits for. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #timer: NodeJS.Timeout;
  readonly #endsAt: number;
  readonly #reserveMs: number;

  constructor(ms: number) {
    this.#endsAt = performance.now() + ms;
    this.#reserveMs = Math.min(REPLY_RESERVE_MS, ms / 5);
    const timedOut = (): void =>
      this.abort(new PillionError("TIMEOUT", `The call did not finish within ${ms} ms.`, { reason: "timeout_ms" }));
    this.#timer = setTimeout(timedOut, ms).unref();
  }

  /** Runs work that belongs to no call, such as cleaning up, under a limit of its own. */
  static async within<Result>(ms: number, work: (deadline: Deadline) => Promise<Result>): Promise<Result> {
    const deadline = new Deadline(ms);
    try {
      return await deadline.race(work(deadline));
    } finally {
      deadline.end();
    }
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get remainingMs(): number {
    return Math.max(0, this.#endsAt - performance.now());
  }

  /** How long the call may still wait and have time left to say how things stand. */
  get waitBudgetMs(): number {
    return Math.max(0, this.remainingMs - this.#reserveMs);
  }

  abort(reason: PillionError): void {
    this.#controller.abort(reason);
  }

  end(): void {
    clearTimeout(this.#timer);
  }

  race<Result>(work: Promise<Result>): Promise<Result> {
    return abortable(work, this.signal);
  }
}

/** Settles as `work` does, or rejects with the reason of the first signal to abort. */
export function abortable<Result>(work: Promise<Result>, ...signals: AbortSignal[]): Promise<Result> {
  return new Promise((resolve, reject) => {
    const release = (): void => {
      for (const signal of signals) signal.removeEventListener("abort", abort);
    };
    const abort = (): void => {
      release();
      reject(signals.find(({ aborted }) => aborted)?.reason);
    };
    work.then(resolve, reject).finally(release);
    if (signals.some(({ aborted }) => aborted)) abort();
    else for (const signal of signals) signal.addEventListener("abort", abort);
  });
}
