import { Deadline, ignore } from "../browser/deadline.ts";
import type { Tab } from "../browser/tab/tab.ts";
import { PillionError } from "../contract/errors.ts";
import type { Obstacle } from "../control/turn.ts";
import type { Call } from "./call.ts";
import type { TaskTab } from "./tabs/task-tab.ts";
import { conditionsByDocument, locate, type StatedCondition, tryLocate } from "./targets.ts";

export interface HelpRequest {
  message: string;
  targets: string[];
  until: StatedCondition[];
}

export interface Waited {
  ready: boolean;
  reason?: Obstacle["reason"];
  next: string;
}

const RECHECK_MS = 250;
const ROUND_MS = 5_000;
/** `wait_user` answers this long before its deadline, so that running out of time is an answer and not an error. */
const MARGIN_MS = 20;

/** Holds the tab for the person and tells them why. It returns at once; `wait_user` awaits the outcome. */
export async function requestHelp(call: Call, request: HelpRequest): Promise<void> {
  const { session, deadline } = call;
  session.requireRunning();
  const task = await call.task();
  const tab = await task.attached(deadline);
  if (!session.visible) {
    throw new PillionError("BROWSER_UNAVAILABLE", "The browser is headless, so there is nobody to ask.", {
      reason: "headless",
      retryable: false,
      recovery:
        "End the task and report what is needed, or start a session with headless false (on Linux the server needs DISPLAY).",
    });
  }
  const main = tab.blocker ? undefined : await tab.frames.mainDocument(deadline);
  if (main) {
    for (const { document, node } of request.targets.map((target) => locate(task, main, target)))
      await task.ask(document, "boxOf", node, deadline);
    // A condition that can never be checked is an error now, not a wait without end.
    await holds(task, tab, request.until, deadline);
  }
  task.control.requestHelp(request.message);
  tab.foreground.rest();
  task.display.agentWaits();
  session.changed();
  session.record({ type: "control", tab_id: task.id, change: "help_request", note: request.message });
  void attend(task, request);
  await deadline.race((await session.link(deadline)).notify(task.id, request.message));
}

async function holds(task: TaskTab, tab: Tab, until: StatedCondition[], deadline: Deadline): Promise<boolean> {
  const main = tab.frames.main.document;
  // On a page that is still arriving, anything is absent.
  if (
    !main ||
    until.length === 0 ||
    !tab.navigation.hasReached("domcontentloaded") ||
    tab.navigation.isUnderWay() ||
    tab.frames.main.failed
  )
    return false;
  try {
    for (const [document, conditions] of conditionsByDocument(task, main, until))
      await task.ask(document, "checkConditions", conditions, deadline);
    return true;
  } catch (error) {
    if (error instanceof PillionError && error.code === "INVALID_ARGUMENT") throw error;
    return false;
  }
}

const attended = new WeakMap<TaskTab, HelpRequest>();

/** For as long as the request lasts, across navigations: keeps its targets outlined and looks out for its conditions. */
async function attend(task: TaskTab, request: HelpRequest): Promise<void> {
  attended.set(task, request);
  const lasts = (): boolean => attended.get(task) === request && task.control.help !== undefined && !task.loss;
  const outlined = new WeakSet<object>();
  while (lasts()) {
    await Deadline.within(ROUND_MS, async (deadline) => {
      const { tab } = task;
      const main = tab?.frames.main.document;
      if (tab && main && !outlined.has(main)) {
        outlined.add(main);
        outline(task, tab, request.targets);
      }
      if (tab && (await holds(task, tab, request.until, deadline)) && lasts()) {
        task.control.helpArrived();
        task.owner.changed();
        task.display.refresh();
        task.pulse.beat();
      }
      await task.pulse.until(
        () => !lasts() || task.tab?.frames.main.document !== main,
        deadline,
        request.until.length > 0 ? RECHECK_MS : ROUND_MS / 2,
      );
    }).catch(ignore);
  }
  if (task.tab && attended.get(task) === request) outline(task, task.tab, []);
}

function outline(task: TaskTab, { frames }: Tab, targets: string[]): void {
  const main = frames.main.document;
  const located = main ? targets.flatMap((target) => tryLocate(task, main, target) ?? []) : [];
  for (const document of frames.documents) {
    document.tell(
      "highlight",
      located.filter((each) => each.document === document).map(({ node }) => node),
    );
  }
}

/** Returns as soon as control is back with the agent, or with `ready: false` when time is up. */
export async function waitForPerson(call: Call): Promise<Waited> {
  const { session, deadline } = call;
  session.requireRunning();
  const task = await call.task();
  const { control } = task;
  for (;;) {
    control.requireRunning();
    await task.attached(deadline);
    const obstacle = control.turn.obstacle();
    if (!obstacle) {
      const again = "The tab is suspended: adopt it again with inspect_adoption and adopt_existing.";
      return { ready: true, next: task.adoption?.suspension ? again : "Call sync, and work from the page as it is." };
    }
    const left = deadline.remainingMs - MARGIN_MS;
    if (left <= 0)
      return { ready: false, reason: obstacle.reason, next: "The person is not done: call wait_user again." };
    task.display.agentWaits();
    const lifts = (obstacle.until ?? Number.POSITIVE_INFINITY) - call.runtime.now();
    await task.pulse.until(
      () => !task.tab || control.turn.obstacle()?.reason !== obstacle.reason,
      deadline,
      Math.min(left, lifts),
    );
  }
}
