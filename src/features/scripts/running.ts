import * as z from "zod";
import { documentChanged, type PageDocument } from "../../browser/page/document.ts";
import type { PreparedScript, ScriptResult } from "../../browser/page/script-execution.ts";
import { ScriptExecution } from "../../browser/page/script-execution.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import type { CallContext } from "../../core/gate/call-context.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DEFAULTS, LIMITS } from "../../protocol/limits.ts";
import type { ScriptOptions } from "../../protocol/script.ts";
import { amountsInOtherFrames, PageCheck } from "../actions/index.ts";

export const script = z.string().min(1).max(LIMITS.scriptLength).describe("JavaScript");

export interface ResultArgs {
  await_promise?: boolean | undefined;
  return_by_value?: boolean | undefined;
  max_chars?: number | undefined;
}

export function scriptOptions(args: ResultArgs): ScriptOptions {
  const { await_promise: awaits = true, return_by_value = true, max_chars: maxChars = DEFAULTS.scriptChars } = args;
  return { awaits, as: return_by_value ? "value" : "description", maxChars };
}

/** The parser is loaded on first use. */
export async function prepareScript(text: string, readOnly: boolean): Promise<PreparedScript> {
  return (await import("./prepare.ts")).prepare(text, readOnly);
}

/** Fields with a credential's name are hidden too, as far as they can be told. */
export function scrubResult(
  { response: { scrubber } }: CallContext,
  { result, truncated }: ScriptResult,
): ScriptResult {
  return { ...(result !== undefined && { result: scrubber.data(result) }), ...(truncated && { truncated }) };
}

/** The engine ends a busy script in time for the reply to say so. */
function engineLimitMs({ deadline }: CallContext): number {
  return Math.max(1, deadline.waitBudgetMs);
}

/** Runs a script in which the engine refuses side effects. One that loops freezes the tab, so `limitMs` ends it. */
export function readWithScript(
  context: TabContext,
  main: PageDocument,
  prepared: PreparedScript,
  options: ScriptOptions,
  limitMs: number,
): Promise<ScriptResult> {
  return main.whileResponsive(() => {
    // Calls are answered in order, so this costs no round trip.
    main.callNoWait("reportSensitiveFields", undefined);
    const execution = new ScriptExecution(main, prepared, options, Math.min(limitMs, engineLimitMs(context)));
    execution.release();
    return execution.result;
  }, context.deadline);
}

/** Asks the person about a script that may act, where a site mode or `confirm` calls for that. */
export function approveScript(action: ActionContext, code: string): Promise<void> {
  return action.consent.requireForCode([action.page.frames.main], async () => {
    const main = await action.mainDocument();
    const amounts = await Promise.all([
      action.callKernel(main, "amountsAround", null),
      amountsInOtherFrames(action, main),
    ]);
    const note = "A script can do all that you can do on this site, also later.";
    return { question: { action: "Run this script", code, note, amounts: [...new Set(amounts.flat())] } };
  });
}

/** Makes the whole-page check for a script that may act, and returns the document to run it in. */
export async function checkPageForScript(action: ActionContext): Promise<PageDocument> {
  const main = await action.mainDocument();
  action.tab.display.doing("Running a script");
  main.callNoWait("reportSensitiveFields", undefined);
  await new PageCheck(action, main).verify();
  action.passed("whole_page");
  return main;
}

/** Sends a script that may act. `onSend` is the last thing to happen before that. */
export function sendScript(
  action: ActionContext,
  main: PageDocument,
  prepared: PreparedScript,
  options: ScriptOptions,
  onSend?: () => void,
): ScriptExecution {
  action.checkAccess();
  onSend?.();
  action.dispatching();
  return new ScriptExecution(main, prepared, options, engineLimitMs(action));
}

/**
 * Waits for a script that may act, and halts it if the person steps in, time runs out or the caller gives up.
 * Resolves to undefined if `stopWaiting` holds first.
 */
export async function awaitScript(
  action: ActionContext,
  main: PageDocument,
  execution: ScriptExecution,
  stopWaiting?: () => unknown,
): Promise<ScriptResult | undefined> {
  const { session, tab, page, deadline } = action;
  let ended = false;
  const onEnd = (): void => {
    ended = true;
    page.notifier.notify();
  };
  execution.result.then(onEnd, onEnd);
  // Once the debugger has left, nothing can halt the script.
  const onLeaving = (leaving: ManagedTab): void => {
    if (leaving === tab && !tab.loss)
      deadline.abort(new PillionError("CANCELLED", "The tab was given back.", { reason: "tab_released" }));
  };
  session.on("leaving", onLeaving);
  try {
    await page.notifier.waitFor(() => {
      if (ended) return true;
      action.requireTurn();
      if (page.loss) throw page.blocker;
      if (main.gone) throw documentChanged();
      return stopWaiting?.();
    }, deadline);
  } catch (thrown) {
    throw PillionError.from(thrown).with({ script: await execution.halt() });
  } finally {
    session.off("leaving", onLeaving);
    execution.release();
  }
  if (!ended) return undefined;
  // The script may have filled in a sensitive field itself.
  if (!page.navigation.isUnderWay()) await main.call("reportSensitiveFields", undefined, deadline).catch(ignore);
  return execution.result;
}
