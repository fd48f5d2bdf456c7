import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { Deadline } from "../../browser/deadline.ts";
import { PillionError } from "../../contract/errors.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Content } from "./scan.ts";

/**
 * Markdown is made in a thread of its own: it takes seconds on a large page, which must hold up neither the daemon nor
 * the person's tab, and a page that enforces Trusted Types would not let the converter parse HTML.
 */

export interface Conversion {
  html: string;
  /** Keeps menus, footers and the like. */
  whole: boolean;
}

/** How long the thread, and its memory, are kept for a further scan. */
const IDLE_MS = 20_000;

let idle: { worker: Worker; timer: NodeJS.Timeout } | undefined;

export async function toMarkdown(conversion: Conversion, deadline: Deadline): Promise<Content> {
  if (conversion.html.length > LIMITS.markdownSource) {
    throw new PillionError(
      "LIMIT_EXCEEDED",
      `Markdown is made from at most ${LIMITS.markdownSource} characters of HTML.`,
      {
        reason: "markdownSource",
        recovery: "Scan with format text, or a part of the page by target.",
      },
    );
  }
  clearTimeout(idle?.timer);
  const worker = idle?.worker ?? new Worker(join(import.meta.dirname, "markdown.cjs"));
  idle = undefined;
  worker.unref();
  worker.postMessage(conversion);
  try {
    const [content] = await deadline.race(once(worker, "message"));
    rest(worker);
    return content;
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
