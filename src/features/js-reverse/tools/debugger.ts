import * as z from "zod";
import { type Action, act, type ContextArgs } from "../../../core/gate/action-context.ts";
import { receipts } from "../../../core/gate/fields.ts";
import { defineTool, need, only } from "../../../core/gate/operation.ts";
import { PillionError } from "../../../protocol/errors.ts";
import { type Inspection, inspect } from "../inspection.ts";
import { evaluate, frameOf, type PauseState, pauseState, requirePause, scopesOf } from "../paused-page.ts";
import { describeBreakpoint, triggerOf } from "./breaking.ts";
import { position, text } from "./fields.ts";

const FIELDS = {
  break: ["script", "line", "column", "text", "url", "event", "exception", "condition", "log"],
  list: [],
  remove: ["id"],
  pause: [],
  wait: [],
  stack: [],
  scopes: ["frame"],
  evaluate: ["expression", "frame", "read_only"],
  step_over: [],
  step_into: [],
  step_out: [],
  resume: [],
};
const STEPS = { step_over: "stepOver", step_into: "stepInto", step_out: "stepOut" } as const;
/** How long `pause` and a step wait for the page to run a statement. */
const STATEMENT_MS = 2_000;
/** Kept back from the deadline, so that `wait` can answer. */
const RESERVE_MS = 500;

/** A paused page can give no new context, so what is done there needs only the turn, as the answer to a dialog does. */
function control<Result>(
  { call, inspector }: Inspection,
  contextArgs: ContextArgs,
  work: (action: Action) => Promise<Result>,
): Promise<Result> {
  return act(call, contextArgs, inspector.pauses.current ? "dialog" : "context", work);
}

async function untilPaused(inspection: Inspection, ms: number, depth?: number): Promise<PauseState> {
  const { page, call, inspector } = inspection;
  await page.notifier.waitFor(() => page.blocker, call.deadline, Math.min(ms, call.deadline.remainingMs - RESERVE_MS));
  if (page.blocker && (page.loss || !inspector.pauses.current)) throw page.blocker;
  return pauseState(inspection, depth);
}

/** A stop that comes later than this would surprise the caller, and is passed over. */
function untilStatement(inspection: Inspection, depth?: number): Promise<PauseState> {
  return untilPaused(inspection, STATEMENT_MS, depth).finally(() => {
    inspection.inspector.pauses.wanted = false;
  });
}

export const debuggerTool = defineTool({
  name: "js_debugger",
  description:
    "break at one of: script and line, text in a script, request url, event, exception; log makes it a logpoint. break and pause need context_id. wait awaits a pause. While paused: stack, scopes, evaluate, step, resume; it resumes itself after 60 s idle.",
  effect: "acts",
  servers: ["js-reverse"],
  fields: {
    action: z.keyof(z.object(FIELDS)),
    script: text.optional(),
    ...position,
    text: text.optional(),
    url: text.optional(),
    event: text.optional(),
    exception: z.enum(["uncaught", "all"]).optional(),
    condition: text.optional(),
    log: text.optional(),
    id: text.optional(),
    frame: z.int().min(0).optional(),
    expression: text.optional(),
    read_only: z.boolean().optional(),
    context_id: receipts.context_id,
  },
  verbs: [
    {
      name: "js-debugger",
      summary: "Set breakpoints, step and read variables",
      positional: ["<action>", "[expression]"],
    },
  ],
  async run(args, call): Promise<object> {
    const { action, id, condition, log } = args;
    only(args, action, [...FIELDS[action], "context_id"]);
    const inspection = await inspect(call);
    const { breakpoints, pauses, tab, page } = inspection.inspector;
    pauses.prolong();
    switch (action) {
      case "break": {
        const trigger = await triggerOf(inspection, args);
        const breakpoint = await control(inspection, args, () => breakpoints.add({ trigger, condition, log }));
        if (trigger.on === "line" && !breakpoint.actual)
          call.warnings.push("The page has no code there now; the breakpoint holds if the script is loaded again.");
        return describeBreakpoint(inspection, breakpoint);
      }
      case "list":
        return { breakpoints: await Promise.all(breakpoints.all.map((each) => describeBreakpoint(inspection, each))) };
      case "remove": {
        const leaving = breakpoints.all.filter((each) => (id ?? each.id) === each.id);
        if (id !== undefined && leaving.length === 0)
          throw new PillionError("NOT_FOUND", "This tab has no such breakpoint.", { reason: "id" });
        await breakpoints.remove(leaving);
        return { removed: leaving.map((each) => each.id) };
      }
      case "pause":
        return control(inspection, args, async () => {
          if (!pauses.current) {
            pauses.wanted = true;
            await call.deadline.race(page.root.send("Debugger.pause"));
          }
          const state = await untilStatement(inspection);
          if (!state.paused)
            call.warnings.push("The page is idle, so there is nothing to pause: break at an event instead.");
          return state;
        });
      case "wait":
        return untilPaused(inspection, Number.POSITIVE_INFINITY);
      case "stack":
        return pauseState(inspection);
      case "scopes": {
        const pause = requirePause(inspection);
        return { scopes: await scopesOf(inspection, pause, frameOf(pause, args.frame)) };
      }
      case "evaluate": {
        const expression = need(args.expression, "expression", action);
        const pause = requirePause(inspection);
        const frame = frameOf(pause, args.frame);
        if (args.read_only ?? true) return evaluate(inspection, pause, frame, expression, true);
        return control(inspection, args, async (step) => {
          tab.control.admit(args.context_id);
          step.dispatching();
          const result = await evaluate(inspection, pause, frame, expression, false);
          step.confirmed();
          if (step.strict) tab.control.contexts.revoke("spent");
          return result;
        });
      }
      case "resume":
        if (pauses.current) await pauses.proceed(pauses.current, "resume");
        return pauseState(inspection);
      default: {
        const pause = requirePause(inspection);
        return control(inspection, args, async () => {
          await pauses.proceed(pause, STEPS[action]);
          return untilStatement(inspection, 1);
        });
      }
    }
  },
});
