import type { Obstacle } from "../../core/control/turn.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { locate } from "../../core/tabs/documents.ts";
import { holds } from "../../core/tabs/help-watcher.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { HelpRequest } from "../../store/session-file.ts";

export interface Waited {
  ready: boolean;
  reason?: Obstacle["reason"];
  next: string;
}

/** `wait_user` answers this long before its deadline, so that running out of time is an answer and not an error. */
const MARGIN_MS = 20;

/** Holds the tab for the person and tells them why. It returns at once; `wait_user` awaits the outcome. */
export async function requestHelp(call: Call, request: HelpRequest): Promise<void> {
  const { session, deadline } = call;
  session.requireRunning();
  const tab = await call.task();
  const page = await tab.attached(deadline);
  if (!session.visible) {
    throw new PillionError("BROWSER_UNAVAILABLE", "The browser is headless, so there is nobody to ask.", {
      reason: "headless",
      retryable: false,
      recovery:
        "End the task and report what is needed, or start a session with headless false (on Linux the server needs DISPLAY).",
    });
  }
  const main = page.blocker ? undefined : await page.frames.mainDocument(deadline);
  if (main) {
    for (const { document, node } of request.targets.map((target) => locate(tab, main, target)))
      await tab.callKernel(document, "boxOf", node, deadline);
    // A condition that can never be checked is an error now, not a wait without end.
    await holds(tab, page, request.until, deadline);
  }
  tab.help.begin(request);
  page.foreground.sleep();
  tab.display.agentWaits();
  session.changed();
  session.record({ type: "control", tab_id: tab.id, change: "help_request", note: request.message });
  await deadline.race((await session.link(deadline)).notify(tab.id, request.message));
}

/** Returns as soon as control is back with the agent, or with `ready: false` when time is up. */
export async function waitForPerson(call: Call): Promise<Waited> {
  const { session, deadline } = call;
  session.requireRunning();
  const tab = await call.task();
  const { control } = tab;
  for (;;) {
    control.requireRunning();
    await tab.attached(deadline);
    const obstacle = control.turn.obstacle();
    if (!obstacle) {
      const again = "The tab is suspended: adopt it again with inspect_adoption and adopt_existing.";
      return { ready: true, next: tab.adoption?.suspension ? again : "Call sync, and work from the page as it is." };
    }
    const left = deadline.remainingMs - MARGIN_MS;
    if (left <= 0)
      return { ready: false, reason: obstacle.reason, next: "The person is not done: call wait_user again." };
    tab.display.agentWaits();
    const lifts = (obstacle.until ?? Number.POSITIVE_INFINITY) - call.runtime.now();
    await tab.notifier.waitFor(
      () => !tab.page || control.turn.obstacle()?.reason !== obstacle.reason,
      deadline,
      Math.min(left, lifts),
    );
  }
}
