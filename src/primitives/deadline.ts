import { PillionError } from "../protocol/errors.ts";

/** A wait that should end in a reply, and not in `TIMEOUT`, leaves this much time for it, or a fifth of a short limit. */
const REPLY_RESERVE_MS = 500;

/**
 * When a frozen process wakes, its input is handled before its timers, so work would go on past the limit. A deadline
 * that is overdue by this much does not wait for its timer. A shorter delay leaves the timers to fire in their order.
 */
const FROZEN_MS = 500;

export function timedOut(limitMs: number): PillionError {
  return new PillionError("TIMEOUT", `The call did not finish within ${limitMs} ms.`, { reason: "timeout_ms" });
}

/** The one time limit and abort signal of a call, passed to everything that it waits for. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #timer: NodeJS.Timeout;
  readonly #endsAt: number;
  readonly #reserveMs: number;
  readonly #limitMs: number;
  #ended = false;

  constructor(limitMs: number, remainingMs: number = limitMs) {
    this.#limitMs = limitMs;
    this.#endsAt = performance.now() + remainingMs;
    this.#reserveMs = Math.min(REPLY_RESERVE_MS, remainingMs / 5);
    this.#timer = setTimeout(() => this.abort(timedOut(limitMs)), remainingMs).unref();
  }

  /** Continues a limit that began in the caller's process. Throws `TIMEOUT` if none of it is left. */
  static resume(limitMs: number, remainingMs: number): Deadline {
    if (remainingMs <= 0) throw timedOut(limitMs);
    return new Deadline(limitMs, Math.min(limitMs, remainingMs));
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

  /** Runs a part of a call under a shorter limit. Whatever ends the call ends the part too. */
  async part<Result>(ms: number, work: (deadline: Deadline) => Promise<Result>): Promise<Result> {
    const part = new Deadline(Math.ceil(Math.min(ms, this.waitBudgetMs)));
    try {
      return await this.race(work(part));
    } finally {
      part.abort(this.signal.reason ?? timedOut(ms));
      part.end();
    }
  }

  get signal(): AbortSignal {
    this.#abortIfOverdue();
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
    this.#ended = true;
    clearTimeout(this.#timer);
  }

  race<Result>(work: Promise<Result>): Promise<Result> {
    work.then(this.#abortIfOverdue, this.#abortIfOverdue);
    return abortable(work, this.signal);
  }

  readonly #abortIfOverdue = (): void => {
    if (!this.#ended && performance.now() > this.#endsAt + FROZEN_MS) this.abort(timedOut(this.#limitMs));
  };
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
