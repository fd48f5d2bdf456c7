import * as z from "zod";
import { documentChanged } from "../../browser/page/document.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import type { CallContext } from "../../core/gate/call-context.ts";
import { COMMON_FIELDS, CONTEXT_FIELDS, idempotencyKey, networkObservation, view } from "../../core/gate/fields.ts";
import type { ArgsOf, Fields, InputOf, Operation, ShellVerb } from "../../core/gate/operation.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import type { Variant } from "../../core/gate/parse.ts";
import { trace } from "../../primitives/trace.ts";
import { invalid } from "../../protocol/errors.ts";
import { observeNetwork } from "../logs/index.ts";
import type { ActionEffects } from "./action-watcher.ts";
import { ActionWatcher } from "./action-watcher.ts";
import type { Performed } from "./perform.ts";
import type { StepArgs } from "./step.ts";
import { STEP_FIELDS, Step } from "./step.ts";

/** How an action of `browser_interact` is defined, and how one or several are run. */

type ActionArgs<Own extends Fields> = ArgsOf<Own & typeof STEP_FIELDS>;

/** What an action's `run` returns: usually that of `perform`, with `data` for anything more that the reply should say. */
export type StepResult<Data> = Pick<Performed, "document"> & Partial<Performed> & { data?: Data };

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

/** An action as one of `steps`, with its types erased. */
type StepVariant = Variant & ActionDefinition<string, Fields, unknown, object>;

export interface StepOutcome {
  action: string;
  ref?: string;
  role?: string;
  name?: string;
  /** What the field holds, where the page rewrote the value. */
  reformatted?: string;
  /** The node was as asked already, and nothing was sent. */
  unchanged?: true;
  /** The control takes no real input, so its value was set and untrusted events were sent. */
  trusted?: false;
}

/** The fields that belong to the call, however many steps it has. */
export const CALL_FIELDS = {
  ...CONTEXT_FIELDS,
  idempotency_key: idempotencyKey,
  network_observation: networkObservation,
  view,
};

export type CallArgs = ArgsOf<typeof CALL_FIELDS>;

export interface PreparedStep {
  checksPage: boolean;
  variant: StepVariant;
  args: StepArgs;
  prepared: unknown;
}

/** An action is an operation of `browser_interact`, and can also be one of `steps`. */
export type Action<Input = unknown, Data = unknown> = Operation<Input, Data> & { step: StepVariant };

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
  const step = { ...definition, fields, schema } as StepVariant;
  const operation = defineOperation({
    action,
    summary,
    fields: { ...step.fields, ...CALL_FIELDS },
    effect: "acts",
    shell: { name: action, ...shell },
    prepare: (args, call) => ({ args, steps: [prepareStep(step, args, call)] }),
    access: ({ steps }) => accessFor(steps),
    async run({ args, steps }, context) {
      const { steps: outcomes, ...effects } = await runSteps(context, steps, args);
      return { ...outcomes[0], ...effects };
    },
  });
  return { ...operation, step } as Action<never, never>;
}

export function prepareStep(variant: StepVariant, args: StepArgs, call: CallContext): PreparedStep {
  const prepared = variant.prepare ? variant.prepare(args as ActionArgs<Fields>, call) : args;
  return { variant, args, prepared, checksPage: variant.checksPage?.(prepared) ?? false };
}

export function accessFor(steps: PreparedStep[]): "act_on_node" | "act_on_page" {
  return steps.some(({ checksPage }) => checksPage) ? "act_on_page" : "act_on_node";
}

/** Runs steps in order, each with all its checks, up to the first failure or navigation. */
export function runSteps(
  action: ActionContext,
  steps: PreparedStep[],
  { view, network_observation }: CallArgs,
): Promise<ActionEffects & { steps: StepOutcome[] }> {
  if (steps.slice(1).some(({ checksPage }) => checksPage || action.strict)) {
    throw invalid(
      "steps",
      "These steps would need a second sync: under strict each action does, and so does a later step without a target.",
    );
  }
  return observeNetwork(action, network_observation, async () => {
    const watcher = new ActionWatcher(action);
    const outcomes: StepOutcome[] = [];
    try {
      for (const step of steps) {
        if (watcher.navigated && outcomes.length > 0) throw documentChanged();
        outcomes.push(await runStep(action, watcher, step, step === steps.at(-1)));
        await watcher.settle();
      }
    } catch (thrown) {
      if (steps.length === 1) throw thrown;
      const error = action.failed(thrown);
      const effects =
        outcomes.length > 0 && watcher.navigated && error.effect !== "unknown" ? await watcher.report({ view }) : {};
      const rest = steps
        .slice(outcomes.length)
        .map(({ variant }, index) => ({ action: variant.action, status: index === 0 ? "failed" : "skipped" }));
      action.response.partialData = { steps: [...outcomes, ...rest], ...effects };
      throw error.with({
        step: outcomes.length,
        ...(outcomes.length > 0 && error.effect === "none" && { effect_state: "committed" }),
      });
    }
    const { download, ...effects } = await watcher.report({ view });
    // A download that a step has saved is reported by that step.
    return { steps: outcomes, ...effects, ...(download && !outcomes.some((each) => "file" in each) && { download }) };
  });
}

async function runStep(
  action: ActionContext,
  watcher: ActionWatcher,
  { variant, args, prepared, checksPage }: PreparedStep,
  isLast: boolean,
): Promise<StepOutcome> {
  const { tab } = action;
  trace("call", () => `step ${variant.action}`);
  action.checkAccess();
  const step = new Step(action, watcher, await action.mainDocument(), args, { isLast, checksPage });
  const { document, node, input, reformatted, changes, data } = await variant.run(prepared, step);
  watcher.actedIn(document, changes);
  tab.display.doing(node ? `${variant.doing} ${node.name ? `“${node.name}”` : `a ${node.role}`}` : variant.doing);
  return {
    action: variant.action,
    ...(node && { ref: tab.refs.name(document, node.ref), role: node.role, name: node.name }),
    ...(reformatted !== undefined && { reformatted }),
    ...data,
    ...(input === "none" && { unchanged: true }),
    ...(input === "assign" && { trusted: false }),
  };
}
