import { documentChanged, type PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import { type Action, act, type ContextArgs } from "../../core/gate/action-context.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { mainDocument } from "../../core/tabs/documents.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ScriptOptions } from "../../protocol/script.ts";
import { type ActionEffects, ActionWatcher } from "../actions/action-watcher.ts";
import { PageCheck } from "../actions/page-check.ts";
import { requireNoHelp } from "../screenshots/masking.ts";
import { Execution, type ScriptResult } from "./execution.ts";
import type { Prepared } from "./prepare.ts";

/** The engine ends a busy script this long before the deadline, so that the reply can say so. */
const MARGIN_MS = 50;

function engineLimit(deadline: Deadline): number {
  return Math.max(1, deadline.remainingMs - MARGIN_MS);
}

/** The main document, for what needs no receipts because it changes nothing. */
export async function readableDocument(tab: ManagedTab, deadline: Deadline): Promise<PageDocument> {
  tab.control.requireRunning();
  const main = await mainDocument(tab, await tab.usable(deadline), deadline);
  requireNoHelp(tab);
  return main;
}

export async function readWithScript(
  main: PageDocument,
  script: Prepared,
  options: ScriptOptions,
  deadline: Deadline,
  limitMs: number = Number.POSITIVE_INFINITY,
): Promise<ScriptResult> {
  return main.whileResponsive(() => {
    // Calls are answered in order, so this costs no round trip.
    main.callNoWait("reportSensitiveFields", undefined);
    const execution = new Execution(main, script, options, Math.min(limitMs, engineLimit(deadline)));
    execution.release();
    return execution.result;
  }, deadline);
}

/** Does `work` under the checks of an action that has no recipient node. */
export function actOnPage<Result>(
  call: Call,
  receipts: ContextArgs,
  work: (action: Action, main: PageDocument) => Promise<Result>,
): Promise<Result> {
  return act(call, receipts, "page", async (action) => {
    const { tab, page, deadline } = action;
    const main = await mainDocument(tab, page, deadline);
    tab.display.doing("Running a script");
    main.callNoWait("reportSensitiveFields", undefined);
    await new PageCheck(action, main).verify();
    return work(action, main);
  });
}

/** Sends a script that may act. `onSend` is the last thing to happen before that. */
export function send(
  action: Action,
  main: PageDocument,
  script: Prepared,
  options: ScriptOptions,
  onSend: () => void = () => undefined,
): Execution {
  action.admit();
  onSend();
  action.dispatching();
  return new Execution(main, script, options, engineLimit(action.deadline));
}

/** Waits for a script that may act, and halts it if the person steps in, time runs out or the caller gives up. */
export async function supervise(
  { call, tab, page, deadline }: Action,
  main: PageDocument,
  execution: Execution,
  leaveWhen: (page: Page) => unknown = ignore,
): Promise<ScriptResult | undefined> {
  let over = false;
  void execution.result.catch(ignore).then(() => {
    over = true;
    page.notifier.notify();
  });
  // Once the debugger has left, nothing can halt the script.
  const onLeaving = (leaving: ManagedTab): void => {
    if (leaving === tab && !tab.loss)
      deadline.abort(new PillionError("CANCELLED", "The tab was given back.", { reason: "tab_released" }));
  };
  call.session.on("leaving", onLeaving);
  try {
    await page.notifier.waitFor(() => {
      if (over) return true;
      tab.adoption?.require();
      tab.control.requireTurn();
      if (page.loss) throw page.blocker;
      if (main.gone) throw documentChanged();
      return leaveWhen(page);
    }, deadline);
  } catch (thrown) {
    throw PillionError.from(thrown).with({ script: await execution.halt() });
  } finally {
    call.session.off("leaving", onLeaving);
    execution.release();
  }
  if (!over) return undefined;
  // The script may have filled in a sensitive field itself.
  if (!page.navigation.isUnderWay()) await main.call("reportSensitiveFields", undefined, deadline).catch(ignore);
  return execution.result;
}

/** Runs a script to its end, or to a dialog or breakpoint, which the reply then reports in place of a result. */
export async function runToEnd(
  action: Action,
  main: PageDocument,
  script: Prepared,
  options: ScriptOptions,
): Promise<ScriptResult> {
  const result = await supervise(action, main, send(action, main, script, options), ({ blocker }) => blocker);
  action.confirmed();
  if (!result) action.call.warnings.push("The script is held up, and goes on afterwards; its result is not kept.");
  return result ?? {};
}

/** Does `work` as one action, and tells what came of it as for any other. */
export function withEffects<Result extends object>(
  call: Call,
  receipts: ContextArgs & { view?: boolean | undefined },
  work: (action: Action, main: PageDocument) => Promise<Result>,
): Promise<Result & ActionEffects> {
  return actOnPage(call, receipts, async (action, main) => {
    const watcher = new ActionWatcher(action);
    const result = await work(action, main);
    await watcher.collect();
    await watcher.settle();
    return { ...result, ...(await watcher.report({ view: receipts.view })) };
  });
}
