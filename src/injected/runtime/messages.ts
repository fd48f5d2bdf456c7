import { toJson } from "../../primitives/text.ts";
import { PillionError, type SerializedError } from "../../protocol/errors.ts";
import type { NumberedSignal } from "../../protocol/fallback.ts";
import { BINDING, type KernelReply, type KernelSignal } from "../../protocol/kernel.ts";

/** How the kernel talks to the daemon: replies to its calls, and signals that it did not ask for. */

/** Enough for what happens between the debugger's leaving and the port's connecting. */
const MAX_KEPT_SIGNALS = 64;

let lastSerial = 0;
let ready: NumberedSignal | undefined;
let kept: NumberedSignal[] = [];
let forward: ((signal: NumberedSignal) => void) | undefined;

function transmit(signal: NumberedSignal): void {
  const binding: unknown = Reflect.get(globalThis, BINDING);
  if (typeof binding === "function") binding(toJson(signal));
  forward?.(signal);
}

/** Tells the daemon something at once. A one-off read of an unmanaged tab has no way to, and sends nothing. */
export function notifyDaemon(message: KernelSignal): void {
  const signal = { ...message, serial: ++lastSerial };
  if (kept.push(signal) > MAX_KEPT_SIGNALS) kept.shift();
  transmit(signal);
}

/** Tells the daemon that this is a document that it does not know yet. */
export function announceDocument(): void {
  const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  ready = { type: "ready", id, url: location.href, contentType: document.contentType, serial: 0 };
  kept = [];
  transmit(ready);
}

/** For a way to the daemon that has just opened. The daemon drops the signals that it has had already. */
export function repeatSignals(): void {
  for (const signal of ready ? [ready, ...kept] : []) transmit(signal);
}

export function forwardSignals(send: (signal: NumberedSignal) => void): void {
  forward = send;
}

/** Runs a request and gives its result or refusal as one JSON string, which crosses faster than an object. */
export async function replyAsJson(refs: { issued: number }, run: () => unknown): Promise<string> {
  return toJson(await replyTo(refs, run));
}

export async function replyTo(refs: { issued: number }, run: () => unknown): Promise<KernelReply> {
  let outcome: { value: unknown } | { error: SerializedError };
  try {
    outcome = { value: (await run()) ?? null };
  } catch (error) {
    outcome = { error: PillionError.from(error).serialize() };
  }
  return { ...outcome, issued: refs.issued, title: document.title };
}

/** What `await` and the debugger take for a promise. */
export interface Thenable<Value> {
  then(resolve: (value: Value) => void): void;
}

/**
 * A call also records things for later, and the agent should not have to wait for that. Such work is put off until the
 * reply has been sent, but runs in the same task, so that no script of the page can come in between.
 */
export class DeferredWork {
  readonly #queue: (() => void)[] = [];
  #isReading = false;

  /** Inside `read`, runs `task` once the reply has been sent. Anywhere else, runs it at once. */
  afterRead(task: () => void): void {
    if (this.#isReading) this.afterReply(task);
    else task();
  }

  /** Only for a call that has awaited nothing but microtasks, as another call may otherwise reply first. */
  afterReply(task: () => void): void {
    this.#queue.push(task);
  }

  read<Result>(read: () => Result): Result {
    this.#isReading = true;
    try {
      return read();
    } finally {
      this.#isReading = false;
    }
  }

  /** The debugger sends its reply from the microtask that follows `resolve`, and the deferred work runs in the one after that. */
  replyFirst<Reply>(reply: Promise<Reply>): Thenable<Reply> {
    return {
      // biome-ignore lint/suspicious/noThenProperty: a promise would be settled before the debugger has begun to wait
      then: async (resolve): Promise<void> => {
        resolve(await reply);
        await undefined;
        for (const task of this.#queue.splice(0)) task();
      },
    };
  }
}
