import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { Deadline } from "../../primitives/deadline.ts";
import type { Conversion, Converted } from "./markdown-thread.ts";

/**
 * Markdown is made in a thread of its own: it takes seconds on a large page, which must hold up neither the daemon nor
 * the person's tab, and a page that enforces Trusted Types would not let the converter parse HTML.
 */

/** How long the thread, and its memory, are kept for a further scan. */
const IDLE_MS = 20_000;
/** The engine collects garbage sooner in a small heap, and the converter makes a great deal. */
const resourceLimits = { maxOldGenerationSizeMb: 400, maxYoungGenerationSizeMb: 24 };

let idle: { worker: Worker; timer: NodeJS.Timeout } | undefined;

export async function convert(conversion: Conversion, deadline: Deadline): Promise<Converted> {
  clearTimeout(idle?.timer);
  const worker = idle?.worker ?? new Worker(join(import.meta.dirname, "markdown.cjs"), { resourceLimits });
  idle = undefined;
  worker.unref();
  worker.postMessage(conversion);
  try {
    const [converted] = await deadline.race(once(worker, "message"));
    rest(worker);
    return converted;
  } catch (error) {
    void worker.terminate();
    throw error;
  }
}

function rest(worker: Worker): void {
  const dismiss = (): void => {
    clearTimeout(idle?.timer);
    void idle?.worker.terminate();
    idle = undefined;
  };
  dismiss();
  idle = { worker, timer: setTimeout(dismiss, IDLE_MS).unref() };
}
