import type { Flatten } from "../../core/gate/operation.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { accessFor, runSteps } from "./batch.ts";
import { answerDialog } from "./dialog.ts";
import { prepareSteps, type StepKind, stepsField } from "./step-kinds.ts";
import type { Action } from "./steps.ts";
import { CALL_FIELDS } from "./steps.ts";

/** What the Node client lets a step be. */
export type StepInput<Of extends Action> =
  Flatten<NonNullable<Of["input"]>> | { action: "goto" | "wait" | "read"; [field: string]: unknown };

/** `browser_interact`, for these actions and kinds of step. Other features define some of them. */
export function interactTool<const Actions extends readonly Action[]>(actions: Actions, kinds: readonly StepKind[]) {
  return defineTool({
    name: "browser_interact",
    description:
      'Act with real input on target: @ref, button "Save", "Some text", link "Open" in "row text", or CSS. Returns changes, or sync after a navigation. fill sets value (with replace: only that text); type and press (key) go to the focus without target; scroll finds until_text or collects a list; drag takes to (and side) or path [{x,y}]. Mouse actions take x, y from the corner of target, or in a capture_id. upload takes files; download saves target or url to output. export_rows writes a whole list to output (.csv, .json), turning pages by next. steps: up to 200 of these, and goto (url), wait (as browser_wait), read (as browser_extract).',
    servers: ["browser"],
    helpGroup: "Acting, with --context-id",
    operations: [...actions, answerDialog, stepsOperation<Actions[number]>(kinds)],
  });
}

function stepsOperation<Of extends Action>(kinds: readonly StepKind[]) {
  return defineOperation({
    when: (args) => args.steps !== undefined,
    summary: "Run a JSON list of actions, across pages",
    fields: { steps: stepsField<StepInput<Of>>(), ...CALL_FIELDS },
    effect: "acts",
    shell: {
      name: "steps",
      positional: ["<steps>"],
      examples: [`'[{"action":"check","target":"@e3"},{"action":"click","target":"@e4"}]' --context-id <id>`],
    },
    prepare: (args, call) => ({ args, steps: prepareSteps(kinds, args, call) }),
    access: ({ steps }) => accessFor(steps),
    run: ({ args, steps }, action) => runSteps(action, steps, args),
  });
}
