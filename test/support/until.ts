import { setTimeout as sleep } from "node:timers/promises";

/** How long test support waits for anything; under the test timeout, so that its own message is the one shown. */
export const WAIT_LIMIT_MS = 15_000;

const POLL_MS = 20;

type Falsy = false | 0 | "" | null | undefined;

/** Polls until `probe` gives something truthy, and returns that. For conditions that no event announces. */
export async function until<T>(probe: () => T | Falsy | Promise<T | Falsy>, timeoutMs = WAIT_LIMIT_MS): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  let cause: unknown;
  do {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(POLL_MS);
  } while (performance.now() < deadline);
  throw new Error(`Still not true after ${timeoutMs} ms: ${probe}`, { cause });
}
