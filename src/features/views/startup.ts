import type { PageDocument } from "../../browser/page/document.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { Startup } from "../../protocol/reading.ts";

export const STILL_STARTING = advice`The page shows next to nothing, and may still be starting: use ${tool("browser_wait")} for text that you expect.`;

const RECHECK_MS = 100;
/** An application draws itself in several passes, and has finished when it pauses for this long. */
const QUIET_MS = 300;
const MAX_DRAWING_MS = 1_500;

export function isStarting({ page }: TabContext, startup: Startup | undefined): boolean {
  return startup === "starting" || (startup === "if_loading" && page.requests.awaitsData(0));
}

/** Waits for an application to draw itself: for some seconds, and for longer while it is still fetching its parts. */
export async function waitForStartup(context: TabContext, main: PageDocument): Promise<void> {
  const { page, deadline } = context;
  const began = performance.now();
  const limit = began + Math.min(DURATIONS.startupMs, deadline.waitBudgetMs / 2);
  let activeAt = began;
  let { latest } = page.requests;
  for (let now = began; now < limit && now < activeAt + DURATIONS.idleStartupMs; now = performance.now()) {
    await context.callKernel(main, "nextChange", RECHECK_MS);
    const startup = await context.callKernel(main, "startup", undefined);
    const isFetching = page.requests.latest > latest || page.requests.awaitsData(0);
    ({ latest } = page.requests);
    if (isFetching) activeAt = performance.now();
    // Between two requests the network is idle for a moment.
    if (startup === "starting" || (startup === "if_loading" && performance.now() < activeAt + QUIET_MS)) continue;
    const ms = Math.max(0, Math.min(MAX_DRAWING_MS, limit - performance.now()));
    await context.callKernel(main, "awaitQuiet", { of: "dom", quietMs: QUIET_MS, ignoreAttributes: ["*"], ms });
    if (!isStarting(context, await context.callKernel(main, "startup", undefined))) return;
  }
}
