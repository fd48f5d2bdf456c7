import type { Deadline } from "../../primitives/deadline.ts";
import { PillionError } from "../../protocol/errors.ts";
import { type KernelSignal, PROBE_KEY } from "../../protocol/kernel.ts";
import type { PageDocument } from "./document.ts";
import type { Page } from "./page.ts";

const ANSWER_WITHIN_MS = 30;
const MAX_TRIES = 50;
/** Where a prompt of the browser is expected to be in the way, the agent should hear so soon. */
const MAX_TRIES_AT_PROMPT = 24;
/** `Date.now()` is too coarse to tell clocks apart that are closer than this. */
const SAME_CLOCK_MS = 2;

/**
 * How far ahead of an input's stamp a document's clock reads. The two part after the system sleeps, so each
 * document is sent one key that its kernel swallows. That also shows that the tab takes input at all.
 */
export async function clockOffset(page: Page, document: PageDocument, deadline: Deadline): Promise<number> {
  if (document.clockOffset !== undefined && !page.prompts.mayBlockInput) return document.clockOffset;
  const stamp = Date.now();
  const maxTries = page.prompts.mayBlockInput ? MAX_TRIES_AT_PROMPT : MAX_TRIES;
  const answers: { from: PageDocument; pageStamp: number; drift: number }[] = [];
  const listener = (from: PageDocument, signal: KernelSignal): unknown =>
    signal.type === "clock" && answers.push({ from, ...signal });
  page.frames.on("signal", listener);
  try {
    for (let tries = 0; tries < maxTries && answers.length === 0; tries++) {
      // Simulated input is stamped by the kernel itself.
      if (!document.attached) return 0;
      // The focus may be in a frame without a kernel, and after a browser shortcut only a keydown gets through.
      if (tries === maxTries / 2) await document.call("takeFocus", undefined, deadline);
      const probe = { type: tries % 2 ? "rawKeyDown" : "keyUp", key: PROBE_KEY, timestamp: stamp / 1_000 } as const;
      await document.whileResponsive(() => page.root.send("Input.dispatchKeyEvent", probe), deadline);
      await page.notifier.waitFor(() => answers.length > 0, deadline, ANSWER_WITHIN_MS);
    }
  } finally {
    page.frames.off("signal", listener);
  }
  if (!document.attached) return 0;
  const [answer] = answers;
  if (!answer) {
    throw new PillionError("ACTION_FAILED", "The tab takes no input at the moment, so none was sent.", {
      reason: "input_not_delivered",
      retryable: true,
      recovery:
        "The browser may be showing a prompt of its own, as for an app link. Try again, go on in a new tab, or ask the person for help.",
    });
  }
  const apart = answer.from === document ? 0 : (await document.call("clockDrift", undefined, deadline)) - answer.drift;
  document.clockOffset = answer.pageStamp - stamp + (Math.abs(apart) > SAME_CLOCK_MS ? apart : 0);
  return document.clockOffset;
}
