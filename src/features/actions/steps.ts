import * as z from "zod";
import type { CallContext } from "../../core/gate/call-context.ts";
import {
  acceptChanges,
  COMMON_FIELDS,
  CONTEXT_FIELDS,
  confirm,
  idempotencyKey,
  networkObservation,
  view,
} from "../../core/gate/fields.ts";
import type { ArgsOf, Fields, InputOf, Operation, ShellVerb } from "../../core/gate/operation.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import type { ActionEffects } from "./action-watcher.ts";
import type { PreparedStep, StepOutcome, StepReport } from "./batch.ts";
import { accessFor, runSteps } from "./batch.ts";
import type { Performed } from "./perform.ts";
import type { StepArgs } from "./step.ts";
import { STEP_FIELDS, Step, withTargetsOf } from "./step.ts";
import type { StepKind } from "./step-kinds.ts";

/** How an action of `browser_interact` is defined, both as an operation and as one of `steps`. */

type ActionArgs<Own extends Fields> = ArgsOf<Own & typeof STEP_FIELDS>;

/** What an action's `run` returns: usually that of `perform`, with `data` for anything more that the reply should say. */
export type StepResult<Data> = Pick<Performed, "document"> &
  Partial<Performed> &
  Pick<StepReport, "isAnswer"> & { data?: Data };

interface ActionDefinition<Name, Own extends Fields, Prepared, Data> {
  action: Name;
  /** One line, for help and the reference. */
  summary: string;
  /** What the badge says, before the name of the node. */
  doing: string;
  /** Each has a description. The fields of `STEP_FIELDS` are added. */
  fields: Own;
  /** The shell verb has the action's name. */
  shell: Omit<ShellVerb, "name">;
  /** True where the action has no node to check, and so gets the whole-page check. */
  checksPage?(args: Prepared): boolean;
  /** Checks what the schema cannot, before any step runs. `run` gets the result in place of the arguments. */
  prepare?(args: ActionArgs<Own>, call: CallContext): Prepared;
  run(args: Prepared, step: Step): Promise<StepResult<Data>>;
}

/** The fields that belong to the call, however many steps it has. */
export const CALL_FIELDS = {
  ...CONTEXT_FIELDS,
  accept_changes: acceptChanges,
  confirm,
  idempotency_key: idempotencyKey,
  network_observation: networkObservation,
  view,
};

/** An action is an operation of `browser_interact`, and can also be one of `steps`. */
export type Action<Input = unknown, Data = unknown> = Operation<Input, Data> & { step: StepKind };

export function defineAction<
  const Name extends string,
  Own extends Fields,
  Data extends object = object,
  Prepared = ActionArgs<Own>,
>(
  definition: ActionDefinition<Name, Own, Prepared, Data>,
): Action<InputOf<Name, Own & typeof STEP_FIELDS & typeof CALL_FIELDS>, StepOutcome & ActionEffects & Partial<Data>> {
  const { action, summary, shell } = definition;
  const fields = { ...definition.fields, ...STEP_FIELDS };
  const schema = z.strictObject({ ...fields, timeout_ms: COMMON_FIELDS.timeout_ms });
  const variant = definition as ActionDefinition<string, Fields, unknown, object>;
  const step: StepKind = { action, fields, schema, prepare: (args, call) => prepareAction(variant, args, call) };
  const operation = defineOperation({
    action,
    summary,
    fields: { ...step.fields, ...CALL_FIELDS },
    effect: "acts",
    shell: { name: action, ...shell },
    prepare: (args, call) => ({ args, steps: [step.prepare(args, call)] }),
    access: ({ steps }) => accessFor(steps),
    async run({ args, steps }, context) {
      const { steps: outcomes, ...effects } = await runSteps(context, steps, args, { alone: true });
      return { ...outcomes[0], ...effects };
    },
  });
  return { ...operation, step } as Action<never, never>;
}

function prepareAction(
  variant: ActionDefinition<string, Fields, unknown, object>,
  args: StepArgs,
  call: CallContext,
): PreparedStep {
  const prepared = variant.prepare ? variant.prepare(args as ActionArgs<Fields>, call) : args;
  const checksPage = variant.checksPage?.(prepared) ?? false;
  return {
    action: variant.action,
    args,
    checksPage,
    run: (action, watcher, isLast) =>
      withTargetsOf(action, args, async () => {
        const step = new Step(action, watcher, await action.mainDocument(), args, { isLast, checksPage });
        return runAction(variant, prepared, step);
      }),
  };
}

async function runAction(
  variant: ActionDefinition<string, Fields, unknown, object>,
  prepared: unknown,
  step: Step,
): Promise<StepReport> {
  const { tab } = step.action;
  const { document, node, input, reformatted, changes, data, isAnswer } = await variant.run(prepared, step);
  step.watcher.actedIn(document, changes);
  tab.display.doing(node ? `${variant.doing} ${node.name ? `“${node.name}”` : `a ${node.role}`}` : variant.doing);
  return {
    node: node && { ref: tab.refs.name(document, node.ref), role: node.role, name: node.name },
    mayNavigate: input !== undefined && input !== "move" && input !== "none",
    isAnswer,
    data: {
      ...(reformatted !== undefined && { reformatted }),
      ...data,
      ...(input === "none" && { unchanged: true }),
      ...(input === "assign" && { trusted: false }),
    },
  };
}
