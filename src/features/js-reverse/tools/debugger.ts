import * as z from "zod";
import { ActionContext } from "../../../core/gate/action-context.ts";
import { contextId } from "../../../core/gate/fields.ts";
import { act } from "../../../core/gate/gate.ts";
import { defineOperation, defineTool } from "../../../core/gate/operation.ts";
import type { TabContext } from "../../../core/gate/tab-context.ts";
import { PillionError } from "../../../protocol/errors.ts";
import type { Breakpoint } from "../breakpoints.ts";
import type { Inspection } from "../inspection.ts";
import { inspect } from "../inspection.ts";
import type { PauseState } from "../paused-page.ts";
import { evaluate, frameOf, pauseState, requirePause, scopesOf } from "../paused-page.ts";
import { describeBreakpoint, triggerOf } from "./breakpoint-fields.ts";
import { column, line, MANAGES, READS, scriptId, TOOL, text } from "./fields.ts";

/** How long `pause` and a step wait for the page to run a statement. */
const STATEMENT_MS = 2_000;

const CONTROLS = { access: "step_debugger", effect: "acts" } as const;
const context_id = contextId.describe("needed to break or pause in a running page, and to evaluate with side effects");
const frame = z.int().min(0).optional().describe("the frame of the stack, from 0");

async function inspectDebugger(context: TabContext): Promise<Inspection> {
  const inspection = await inspect(context);
  inspection.inspector.pauses.postponeResume();
  return inspection;
}

/** A paused page can give no new context. In one that is running, `work` is an action like any other. */
function whetherPausedOrNot<Result>(
  action: ActionContext,
  { inspector }: Inspection,
  work: () => Promise<Result>,
): Promise<Result> {
  return inspector.pauses.current ? work() : act(action, "act_on_node", action.contextArgs, work);
}

async function untilPaused(inspection: Inspection, ms: number, depth?: number): Promise<PauseState> {
  const { page, context, inspector } = inspection;
  await context.waitUpTo(ms, () => page.blocker);
  if (page.blocker && (page.loss || !inspector.pauses.current)) throw page.blocker;
  return pauseState(inspection, depth);
}

/** A stop that comes later than this would surprise the caller, and is skipped. */
function untilStatement(inspection: Inspection, depth?: number): Promise<PauseState> {
  return untilPaused(inspection, STATEMENT_MS, depth).finally(() => {
    inspection.inspector.pauses.wanted = false;
  });
}

const setBreakpoint = defineOperation({
  action: "break",
  summary: "Set a breakpoint or a logpoint",
  fields: {
    script: scriptId.optional(),
    line: line.optional(),
    column: column.optional(),
    text: text.optional().describe("break at this text in a script"),
    url: text.optional().describe("break on a request to this address"),
    event: text.optional().describe("break on this DOM event"),
    exception: z.enum(["uncaught", "all"]).optional().describe("break on exceptions"),
    condition: text.optional().describe("stop only if this is true"),
    log: text.optional().describe("record this expression, and do not stop"),
    context_id,
  },
  ...CONTROLS,
  async run({ condition, log, ...where }, action) {
    const inspection = await inspectDebugger(action);
    const trigger = await triggerOf(inspection, where);
    const add = (): Promise<Breakpoint> => inspection.inspector.breakpoints.add({ trigger, condition, log });
    const breakpoint = await whetherPausedOrNot(action, inspection, add);
    if (trigger.on === "line" && !breakpoint.actual)
      action.response.warn("The page has no code there now; the breakpoint holds if the script is loaded again.");
    return describeBreakpoint(inspection, breakpoint);
  },
});

const list = defineOperation({
  action: "list",
  summary: "List the breakpoints",
  fields: { context_id },
  ...READS,
  async run(_args, context) {
    const inspection = await inspectDebugger(context);
    const { all } = inspection.inspector.breakpoints;
    return { breakpoints: await Promise.all(all.map((each) => describeBreakpoint(inspection, each))) };
  },
});

const remove = defineOperation({
  action: "remove",
  summary: "Remove a breakpoint, or all of them",
  fields: { id: text.optional().describe("only this breakpoint"), context_id },
  ...MANAGES,
  async run({ id }, context) {
    const { breakpoints } = (await inspectDebugger(context)).inspector;
    const leaving = breakpoints.all.filter((each) => (id ?? each.id) === each.id);
    if (id !== undefined && leaving.length === 0)
      throw new PillionError("NOT_FOUND", "This tab has no such breakpoint.", { reason: "id" });
    await breakpoints.remove(leaving);
    return { removed: leaving.map((each) => each.id) };
  },
});

const pause = defineOperation({
  action: "pause",
  summary: "Pause at the page's next statement",
  fields: { context_id },
  ...CONTROLS,
  async run(_args, action) {
    const inspection = await inspectDebugger(action);
    const { pauses } = inspection.inspector;
    return whetherPausedOrNot(action, inspection, async () => {
      if (!pauses.current) {
        pauses.wanted = true;
        await action.deadline.race(action.page.root.send("Debugger.pause"));
      }
      const state = await untilStatement(inspection);
      if (!state.paused)
        action.response.warn("The page is idle, so there is nothing to pause: break at an event instead.");
      return state;
    });
  },
});

const wait = defineOperation({
  action: "wait",
  summary: "Wait for a pause",
  fields: { context_id },
  ...READS,
  run: async (_args, context) => untilPaused(await inspectDebugger(context), Number.POSITIVE_INFINITY),
});

const stack = defineOperation({
  action: "stack",
  summary: "Show where the page is paused",
  fields: { context_id },
  ...READS,
  run: async (_args, context) => pauseState(await inspectDebugger(context)),
});

const scopes = defineOperation({
  action: "scopes",
  summary: "Show the variables of a paused frame",
  fields: { frame, context_id },
  ...READS,
  async run(args, context) {
    const inspection = await inspectDebugger(context);
    const paused = requirePause(inspection);
    return { scopes: await scopesOf(inspection, paused, frameOf(paused, args.frame)) };
  },
});

const evaluateExpression = defineOperation({
  action: "evaluate",
  summary: "Evaluate an expression in a paused frame",
  fields: {
    expression: text.describe("what to evaluate"),
    frame,
    read_only: z.boolean().default(true).describe("false lets the expression change the page"),
    context_id,
  },
  access: ({ read_only }) => (read_only ? "read_debugger" : "step_debugger"),
  effect: "acts",
  async run(args, context) {
    const inspection = await inspectDebugger(context);
    const paused = requirePause(inspection);
    const pausedFrame = frameOf(paused, args.frame);
    if (!(context instanceof ActionContext)) return evaluate(inspection, paused, pausedFrame, args.expression, true);
    const { contexts } = context.tab.control;
    const stale = contexts.refusal(args.context_id);
    if (stale) throw stale;
    // The pause may be in any frame or worker.
    await context.consent.requireForCode(context.page.frames.all, () => {
      requirePause(inspection);
      const question = { action: "Run this in the paused page", code: args.expression };
      return { question, isOver: () => !inspection.inspector.pauses.current };
    });
    context.dispatching();
    const result = await evaluate(inspection, paused, pausedFrame, args.expression, false);
    context.confirmed();
    if (context.strict) contexts.revoke("spent");
    return result;
  },
});

function stepOperation<const Name extends string>(
  name: Name,
  how: "stepOver" | "stepInto" | "stepOut",
  summary: string,
) {
  return defineOperation({
    action: name,
    summary,
    fields: { context_id },
    ...CONTROLS,
    async run(_args, action) {
      const inspection = await inspectDebugger(action);
      await inspection.inspector.pauses.proceed(requirePause(inspection), how);
      return untilStatement(inspection, 1);
    },
  });
}

const resume = defineOperation({
  action: "resume",
  summary: "Let the page go on",
  fields: { context_id },
  ...MANAGES,
  async run(_args, context) {
    const inspection = await inspectDebugger(context);
    const { pauses } = inspection.inspector;
    if (pauses.current) await pauses.proceed(pauses.current, "resume");
    return pauseState(inspection);
  },
});

export const debuggerTool = defineTool({
  name: "js_debugger",
  description:
    "break at one of: script and line, text in a script, request url, event, exception; log makes it a logpoint. break and pause need context_id. wait awaits a pause. While paused: stack, scopes, evaluate, step, resume; it resumes itself after 60 s idle.",
  ...TOOL,
  shell: {
    name: "js-debugger",
    summary: "Set breakpoints, step and read variables",
    positional: ["<action>", "[expression]"],
  },
  operations: [
    setBreakpoint,
    list,
    remove,
    pause,
    wait,
    stack,
    scopes,
    evaluateExpression,
    stepOperation("step_over", "stepOver", "Run to the next statement"),
    stepOperation("step_into", "stepInto", "Step into a call"),
    stepOperation("step_out", "stepOut", "Run to the end of the function"),
    resume,
  ],
});
