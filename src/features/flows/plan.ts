import * as z from "zod";
import type { CallContext } from "../../core/gate/call-context.ts";
import { COMMON_FIELDS } from "../../core/gate/fields.ts";
import { parseVariant } from "../../core/gate/parse.ts";
import type { PreparedStep, StepKind } from "../actions/index.ts";
import { mayCommit } from "./commits.ts";
import { type Flow, type FlowStep, inStep } from "./format.ts";
import { fillStep, type Values } from "./template.ts";

/** Turns a flow and a row into steps that are ready to run. */

/** A confirmation that has not come by then is not coming, as the step before it has waited for the server. */
export const WAIT_MS = 15_000;

/** In a session these are calls of their own, since a list of steps stays in one tab and ends at a dialog. */
const dialog = z.strictObject({
  accept: z.boolean(),
  message: z.string(),
  value: z.string().optional(),
  timeout_ms: COMMON_FIELDS.timeout_ms,
});
const tab = z.strictObject({ tab: z.enum(["popup", "opener"]), timeout_ms: COMMON_FIELDS.timeout_ms });

export type DialogStep = z.output<typeof dialog>;
export type TabStep = z.output<typeof tab>;

export type PlannedStep = { source: FlowStep; mayCommit: boolean } & (
  | { kind: "batch"; prepared: PreparedStep }
  | { kind: "dialog"; args: DialogStep }
  | { kind: "tab"; args: TabStep }
);

const BETWEEN_BATCHES = [
  { action: "dialog", fields: dialog.shape, schema: dialog },
  { action: "tab", fields: tab.shape, schema: tab },
];

export function planRow(flow: Flow, values: Values, kinds: readonly StepKind[], call: CallContext): PlannedStep[] {
  return flow.steps.map((template, index) =>
    inStep(index, (): PlannedStep => {
      const source = fillStep(template, values);
      const { commit: _commit, ...fields } = source;
      const timeout_ms = flow.timeout_ms ?? (source.action === "wait" ? WAIT_MS : undefined);
      const { operation, args } = parseVariant(
        { operations: [...BETWEEN_BATCHES, ...kinds] },
        { timeout_ms, ...fields },
      );
      const common = { source, mayCommit: mayCommit(source) };
      if ("prepare" in operation) return { ...common, kind: "batch", prepared: operation.prepare(args, call) };
      if (operation.action === "dialog") return { ...common, kind: "dialog", args: args as DialogStep };
      return { ...common, kind: "tab", args: args as TabStep };
    }),
  );
}
