import * as z from "zod";
import { OPAQUE_ITEMS } from "../../core/gate/fields.ts";
import type { Flatten } from "../../core/gate/operation.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { parseVariant } from "../../core/gate/parse.ts";
import { PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { answerDialog } from "./dialog.ts";
import type { Action } from "./steps.ts";
import { accessFor, CALL_FIELDS, prepareStep, runSteps } from "./steps.ts";

/** `browser_interact`, for these actions. Other features define some of them. */
export function interactTool<const Actions extends readonly Action[]>(actions: Actions) {
  return defineTool({
    name: "browser_interact",
    description:
      "Act on target (@ref or CSS) with real input. Refused if its label, record or price is not as you saw it, or expect fails. Returns changes, or sync after a navigation. fill replaces value and never submits; press takes key (without target: observation_id); scroll finds until_text or collects a long list; drag drops target on to. click also takes a screenshot's capture_id, x, y (with observation_id). upload takes files; download saves to output. steps: up to 50 actions with these same fields.",
    servers: ["browser"],
    helpGroup: "Acting, with --context-id",
    operations: [...actions, answerDialog, stepsOperation<Actions[number]>(actions)],
  });
}

function stepsOperation<Of extends Action>(actions: readonly Action[]) {
  const choice = { operations: actions.map(({ step }) => step) };
  const step = z.record(z.string(), z.unknown()) as unknown as z.ZodType<object, Flatten<NonNullable<Of["input"]>>>;
  return defineOperation({
    when: (args) => args.steps !== undefined,
    summary: "Run a JSON list of actions",
    fields: {
      steps: z
        .array(step)
        .min(1)
        .max(LIMITS.steps)
        .meta(OPAQUE_ITEMS)
        .describe("the actions, each with its own fields"),
      ...CALL_FIELDS,
    },
    effect: "acts",
    shell: {
      name: "steps",
      positional: ["<steps>"],
      examples: [`'[{"action":"check","target":"@e3"},{"action":"click","target":"@e4"}]' --context-id <id>`],
    },
    prepare: (args, call) => ({
      args,
      steps: args.steps.map((fields, index) =>
        inStep(index, () => {
          const { operation, args: parsed } = parseVariant(choice, { timeout_ms: args.timeout_ms, ...fields });
          return prepareStep(operation, parsed, call);
        }),
      ),
    }),
    access: ({ steps }) => accessFor(steps),
    run: ({ args, steps }, action) => runSteps(action, steps, args),
  });
}

/** Says which step a mistake is in. */
function inStep<Result>(index: number, check: () => Result): Result {
  try {
    return check();
  } catch (thrown) {
    const { code, message, facts } = PillionError.from(thrown);
    throw new PillionError(code, `steps[${index}]: ${message}`, { ...facts, step: index });
  }
}
