import type { ActionContext } from "../../core/gate/action-context.ts";
import { StepRecord } from "../../core/sessions/step-record.ts";
import { PillionError } from "../../protocol/errors.ts";
import { failureOf } from "../../store/runs/events.ts";

export interface StepInRecord {
  done(outcome: object): void;
  failed(thrown: unknown): void;
}

/** Gives one step of a list or a flow an event of its own in the session's record, which is written as the step ends. */
export function beginStep(action: ActionContext, name: string, args: Record<string, unknown>): StepInRecord {
  const { session, tab, response } = action;
  const began = performance.now();
  const hasSentNothing = action.watchForEffect();
  const call = response.record;
  const step = new StepRecord(name, args);
  step.page = tab.recordedPage;
  call.stepsBegun++;
  response.record = step;

  function end(outcome: object | undefined, error?: PillionError): void {
    response.record = call;
    const problem = session.record({
      type: "step",
      tab_id: tab.id,
      ...step.fields(session, outcome, error?.facts.ref),
      url: tab.recordedPage.url,
      error: error && failureOf(error.toBody()),
      duration_ms: Math.round(performance.now() - began),
    });
    if (problem) response.warn(problem);
  }
  return {
    done: (outcome) => end(outcome),
    failed(thrown) {
      // The effect of the call includes that of the steps before this one.
      const error = PillionError.from(thrown);
      end(undefined, hasSentNothing() ? error : action.failed(error));
    },
  };
}
