import * as z from "zod";
import type { CallContext } from "../../core/gate/call-context.ts";
import { likelyFields } from "../../core/gate/fields.ts";
import { passGate } from "../../core/gate/gate.ts";
import type { ArgsOf, Fields, Tool } from "../../core/gate/operation.ts";
import type { Variant } from "../../core/gate/parse.ts";
import { parseVariant } from "../../core/gate/parse.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { readStepTool } from "../views/index.ts";
import type { PreparedStep, StepReport } from "./batch.ts";

/** What can stand in `steps`, and how a list of them is parsed. */

/** An action, or one of the steps `goto`, `wait` and `read`. */
export interface StepKind extends Variant {
  action: string;
  /** Checks what the schema cannot, before any step runs. */
  prepare(args: Record<string, unknown>, call: CallContext): PreparedStep;
}

/** The field `steps`. Its items are checked by `prepareSteps`, which can say which of them has a mistake. */
export function stepsField<Step>(): z.ZodArray<z.ZodType<object, Step>> {
  const step = z
    .record(z.string(), z.unknown())
    .meta(likelyFields("action", "target", "value", "key", "url")) as unknown as z.ZodType<object, Step>;
  return z.array(step).min(1).max(LIMITS.steps).describe("actions, and goto, wait and read, each with its own fields");
}

export function prepareSteps(
  kinds: readonly StepKind[],
  { steps, timeout_ms }: { steps: object[]; timeout_ms?: number | undefined },
  call: CallContext,
): PreparedStep[] {
  return steps.map((fields, index) => {
    try {
      if (Reflect.get(fields, "action") === "dialog")
        throw invalid(
          "action",
          "dialog is not a step: a dialog is answered by a call of its own, once a reply has shown it.",
        );
      const { operation, args } = parseVariant(
        { operations: kinds },
        { ...fields, timeout_ms: Reflect.get(fields, "timeout_ms") || timeout_ms },
      );
      return operation.prepare(args, call);
    } catch (thrown) {
      const { code, message, facts } = PillionError.from(thrown);
      throw new PillionError(code, `steps[${index}]: ${message}`, { ...facts, step: index });
    }
  });
}

/**
 * Makes a step of a tool that only reads. It takes the tool's own fields, and goes through the gate as a call of that
 * tool would, so it needs no context and outlasts a navigation. `outcome` picks what the reply keeps of its data.
 */
export function stepFromTool(
  name: string,
  tool: Tool,
  { outcome, ...traits }: { outcome(data: object): object } & Pick<StepReport, "mayNavigate" | "isAnswer">,
): StepKind {
  const selector = tool.selector === undefined ? {} : { [tool.selector]: z.string() };
  return {
    action: name,
    fields: Object.assign(selector, ...tool.operations.map(({ fields }) => fields)),
    schema: z.record(z.string(), z.unknown()),
    prepare(fields, call) {
      const { operation, args } = parseVariant(tool, fields) as {
        operation: Tool["operations"][number];
        args: ArgsOf<Fields>;
      };
      const stray = ["session", "tab_id"].find((field) => field in fields);
      if (stray) throw invalid(stray, `A step does not take ${stray}; the call does.`);
      const prepared = operation.prepare ? operation.prepare(args, call) : args;
      return {
        action: name,
        args: {},
        readArgs: fields,
        checksPage: false,
        needsNoView: true,
        async run(action) {
          const { runtime, sessions, client, response, session, tab, deadline } = action;
          const ready = await prepared;
          const access = typeof operation.access === "function" ? operation.access(ready) : operation.access;
          const address = { session: session.id, tab_id: tab.id };
          const data = await deadline.part(Number(args.timeout_ms ?? Number.POSITIVE_INFINITY), (part) => {
            const inPart = { runtime, sessions, client, response, deadline: part };
            const work = passGate(inPart, access, address, (context) => operation.run(ready, context));
            return tab.notifier.resultUnless(work, () => action.touched, deadline);
          });
          if (data === undefined) action.requireUntouched();
          return { data: outcome(Object(data)), ...traits };
        },
      };
    },
  };
}

export const readStep = stepFromTool("read", readStepTool, {
  outcome: ({ snapshot_id: _id, ...read }: { snapshot_id?: string }) => read,
  mayNavigate: false,
  isAnswer: true,
});
