import * as z from "zod";
import { label } from "../../core/gate/fields.ts";
import { parseArguments } from "../../core/gate/parse.ts";
import { unknownName } from "../../primitives/near-match.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { columnKey } from "./rows.ts";
import { fillStep, type Values } from "./template.ts";

/** The stored format `pillion.flow.v1`. Every release must go on reading it. */

export const FLOW_SCHEMA = "pillion.flow.v1";

export const flowName = z
  .string()
  .max(80)
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]*$/u, "it must be letters, digits, - and _");

const paramName = label.regex(/^[^{}\s](?:[^{}]*[^{}\s])?$/, "it must have no braces, and no space at either end");

const step = z.looseObject({
  action: z.string().describe("An action of browser_interact, or goto, wait, read, dialog or tab."),
  commit: z.boolean().optional().describe("Whether the step may save something. By default, the action decides."),
});

export const flowSchema = z.strictObject({
  $schema: z.string().optional(),
  schema: z.literal(FLOW_SCHEMA),
  name: flowName.describe("With the site of the first step, it says which journal holds the rows that are done."),
  description: z.string().optional(),
  params: z.array(paramName).max(100).default([]).describe("The names that steps use as {{name}}."),
  key: z.array(paramName).min(1).optional().describe("The parameters that identify a row. By default, all do."),
  example: z.record(z.string(), z.string()).optional().describe("The values that were recorded. No run uses them."),
  timeout_ms: z.int().min(1).max(LIMITS.timeoutMs).optional().describe("For each step without one of its own."),
  steps: z.array(step).min(1).max(LIMITS.steps).describe("The first is a goto."),
});

export type Flow = z.output<typeof flowSchema>;
export type FlowStep = Flow["steps"][number];

/** These tie a step to one moment of one session, or switch a check off. */
export const NOT_IN_FLOWS = ["as_seen", "accept_changes", "capture_id"];

/** Checks all that can be told without the values of a row. */
export function parseFlow(json: unknown): Flow {
  const declared: unknown = Reflect.get(Object(json), "schema");
  if (typeof declared === "string" && /^pillion\.flow\.v(?!1$)\d+$/.test(declared)) {
    throw new PillionError("VERSION_MISMATCH", `It is ${declared}, and this release reads ${FLOW_SCHEMA}.`, {
      reason: "newer_record",
      recovery: "Upgrade Pillion.",
    });
  }
  if (typeof json !== "object" || json === null || Array.isArray(json)) throw invalid("flow", "It is no JSON object.");
  const flow = parseArguments(flowSchema, json);
  const keys = flow.params.map(columnKey);
  const twice = flow.params.find((name, index) => keys.indexOf(columnKey(name)) !== index);
  if (twice) throw invalid("params", `params names ${twice} twice.`);
  const stray = flow.key?.find((name) => !flow.params.includes(name));
  if (stray) throw invalid("key", `key: ${unknownName("parameter", stray, flow.params)}`);
  if (flow.steps[0]?.action !== "goto" || typeof flow.steps[0].url !== "string")
    throw invalid("steps", "steps[0] must be a goto with a url, so that every row starts from the same page.");
  for (const [index, each] of flow.steps.entries()) {
    inStep(index, () => {
      const field = NOT_IN_FLOWS.find((name) => name in each);
      if (field) throw invalid(field, `A flow runs under every check, and does not take ${field}.`);
      fillStep(each, sampleValues(flow));
    });
  }
  return flow;
}

/** Values that fit anywhere, for checking a flow's steps apart from any row. */
export function sampleValues({ params }: Pick<Flow, "params">): Values {
  return Object.fromEntries(params.map((name) => [name, "x"]));
}

/** Runs `work`, and puts `place` in front of the message of whatever it throws. */
export function naming<Result>(place: string, work: () => Result): Result {
  try {
    return work();
  } catch (thrown) {
    const { code, message, facts } = PillionError.from(thrown);
    throw new PillionError(code, `${place}: ${message}`, facts);
  }
}

export function inStep<Result>(index: number, work: () => Result): Result {
  return naming(`steps[${index}]`, work);
}

/** JSON with one step on each line, which is how people read and edit a flow. */
export function formatFlow({ steps, ...head }: Flow): string {
  const inline = (value: unknown): string => JSON.stringify(value, null, 1).replace(/\n */g, " ");
  const fields = Object.entries(head).flatMap(([name, value]) =>
    value === undefined ? [] : `  "${name}": ${inline(value)},`,
  );
  return ["{", ...fields, '  "steps": [', steps.map((each) => `    ${inline(each)}`).join(",\n"), "  ]", "}", ""].join(
    "\n",
  );
}
