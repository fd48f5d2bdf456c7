import { documentChanged } from "../../browser/page/document.ts";
import { act, type Basis, type ContextArgs } from "../../core/gate/action-context.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { type ActionEffects, ActionWatcher } from "./action-watcher.ts";
import { changesBehindDialog } from "./confirmation.ts";
import { hasRecipient, runStep, type Step, type StepOutcome } from "./steps.ts";

export interface Interacted extends ActionEffects {
  steps: StepOutcome[];
}

function basisOf(call: Call, steps: Step[]): Basis {
  const second =
    call.session.policy === "strict" ? steps.length > 1 : steps.slice(1).some((step) => !hasRecipient(step));
  if (second) {
    throw invalid(
      "steps",
      "These steps would need a second sync: under strict each action does, and so does a later step without a target.",
    );
  }
  if (!steps.every(hasRecipient)) return "page";
  return steps.every(({ operation }) => operation.kind === "scroll") ? "context" : "node";
}

/** Runs actions in order, each with all its checks, up to the first failure or navigation. */
export function interact(
  call: Call,
  steps: Step[],
  options: ContextArgs & { view?: boolean | undefined },
): Promise<Interacted> {
  return act(call, options, basisOf(call, steps), async (action) => {
    const watcher = new ActionWatcher(action);
    const outcomes: StepOutcome[] = [];
    try {
      for (const step of steps) {
        if (watcher.navigated && outcomes.length > 0) throw documentChanged();
        outcomes.push(await runStep(action, step, watcher, step === steps.at(-1)));
        await watcher.settle();
      }
    } catch (thrown) {
      if (steps.length === 1) throw thrown;
      const error = action.failed(thrown);
      const told =
        outcomes.length > 0 && watcher.navigated && error.effect !== "unknown"
          ? await watcher.report({ view: options.view })
          : {};
      const rest = steps
        .slice(outcomes.length)
        .map(({ operation }, index) => ({ action: operation.kind, status: index === 0 ? "failed" : "skipped" }));
      call.partial = { steps: [...outcomes, ...rest], ...told };
      throw error.with({
        step: outcomes.length,
        ...(outcomes.length > 0 && error.effect === "none" && { effect_state: "committed" }),
      });
    }
    const { download, ...told } = await watcher.report({ view: options.view });
    // A download that a step has saved is told there.
    return { steps: outcomes, ...told, ...(download && !outcomes.some(({ file }) => file) && { download }) };
  });
}

/** Answers an open dialog. The page cannot be looked at meanwhile, so control is all that is checked. */
export async function answerDialog(
  call: Call,
  accept: boolean,
  promptText: string | undefined,
  view: boolean | undefined,
): Promise<ActionEffects> {
  return act(call, {}, "dialog", async (action) => {
    const { page, tab, deadline } = action;
    if (!page.dialog)
      throw new PillionError("NOT_FOUND", "No dialog is open.", {
        reason: "dialog",
        recovery: "Call sync to see the page.",
      });
    const { dialog } = page;
    const watcher = new ActionWatcher(action);
    action.dispatching();
    tab.person.answering = true;
    await deadline.race(
      page.root.send("Page.handleJavaScriptDialog", { accept, promptText: promptText ?? dialog.default_value ?? "" }),
    );
    await page.notifier.waitFor(() => page.dialog !== dialog, deadline);
    action.confirmed();
    const late = await changesBehindDialog(action);
    if (late) watcher.heard(late.document, late.changes);
    await watcher.collect();
    await watcher.settle();
    return watcher.report({ view });
  });
}
