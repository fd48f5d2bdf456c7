import * as z from "zod";
import { nearMatch, unknownName } from "../../primitives/near-match.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { COMMON_FIELDS } from "./fields.ts";
import type { Fields } from "./operation.ts";
import { isEmpty, withoutFillers } from "./unused-fields.ts";

/** Turns a call's JSON into typed arguments, and names the first mistake in words that say how to fix it. */

const REQUIRED = "it is required";
const anyObject = z.record(z.string(), z.unknown());

/** One of several sets of fields that a call can have: an operation of a tool, or an action in `steps`. */
export interface Variant {
  action?: string | undefined;
  when?(args: Record<string, unknown>): boolean;
  fields: Fields;
  schema: z.ZodType<Record<string, unknown>>;
}

export interface Choice<Option extends Variant> {
  operations: readonly Option[];
  selector?: string | undefined;
  defaultAction?: string | undefined;
}

/** Picks the variant that the call asks for, and parses the call's other fields by it. `sent` is the call without fillers. */
export function parseVariant<Option extends Variant>(
  { operations, selector = "action", defaultAction }: Choice<Option>,
  raw: unknown,
): { operation: Option; args: Record<string, unknown>; sent: Record<string, unknown> } {
  const given = parseArguments(anyObject, raw);
  const known = new Set(operations.flatMap(({ fields }) => Object.keys(fields)));
  const actions = [...new Set(operations.flatMap(({ action }) => action ?? []))];
  const allFields = [...(actions.length > 0 ? [selector] : []), ...known, ...Object.keys(COMMON_FIELDS)];
  // A misspelt field explains a missing one, so it is reported first.
  const unknown = Object.keys(given).find((name) => !allFields.includes(name));
  if (unknown !== undefined) throw invalid(unknown.slice(0, 64), unknownName("field", unknown, allFields));

  const { [selector]: named, ...rest } = given;
  const { [selector]: asked = defaultAction, ...filled } = Object.fromEntries(
    Object.entries(given).filter(([, value]) => !isEmpty(value)),
  );
  const operation = operations.find((each) => each.action === asked && (each.when?.(filled) ?? true));
  if (!operation) throw invalid(selector, `${selector}: ${describeChoice(asked, actions)}.`);

  const { action = "This call", fields } = operation;
  // Spreading both into one object would leave kilobytes of hidden classes in the old generation at each call.
  const taken = new Map([...Object.entries(COMMON_FIELDS), ...Object.entries(fields)]);
  const present = withoutFillers(
    rest,
    (name) => taken.has(name),
    (name, value) => taken.get(name)?.safeParse(value).success === true,
  );
  const stray = Object.keys(present).find((name) => !taken.has(name));
  if (stray !== undefined) {
    const takes = Object.keys(fields).join(", ");
    throw invalid(stray, `${action} does not take ${stray}${takes && `; it takes ${takes}`}.`);
  }
  const sent = isEmpty(named) ? present : { [selector]: named, ...present };
  return { operation, args: parseArguments(operation.schema, present, operation.action), sent };
}

/** `action` is named in the message about a missing field. */
export function parseArguments<Output>(schema: z.ZodType<Output>, args: unknown, action?: string): Output {
  const { data, error } = schema.safeParse(args ?? {}, { error: describe, reportInput: false });
  if (!error) return data;
  const issue = error.issues.find(({ code }) => code === "unrecognized_keys") ?? error.issues[0];
  const path = z.core.toDotPath(issue?.path ?? []);
  if (issue?.code === "unrecognized_keys") {
    const field = [path, issue.keys[0]?.slice(0, 64)].filter(Boolean).join(".");
    throw invalid(field, path ? `${path}: ${issue.message}` : issue.message);
  }
  if (issue?.code === "too_big") {
    throw new PillionError("LIMIT_EXCEEDED", `${path} is over its limit of ${issue.maximum}.`, {
      reason: path,
      limit: Number(issue.maximum),
    });
  }
  if (!path) throw invalid("arguments", "The arguments must be a JSON object.");
  const missing = action !== undefined && issue?.message === REQUIRED;
  throw invalid(path, missing ? `${action} needs ${path}.` : `${path}: ${issue?.message}.`);
}

/** For a field that only some uses of an operation need. */
export function need<Value>(value: Value | undefined, field: string, what: string): Value {
  if (value === undefined) throw invalid(field, `${what} needs ${field}.`);
  return value;
}

function describeChoice(given: unknown, known: string[]): string {
  const near = typeof given === "string" && nearMatch(given, known);
  return `it must be one of ${known.join(", ")}${near ? ` (did you mean ${near}?)` : ""}`;
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject)
    return unknownName("field", issue.keys[0] ?? "", Object.keys(issue.inst.shape));
  if (issue.code === "invalid_type")
    return issue.input === undefined ? REQUIRED : `it must be of type ${issue.expected}`;
  if (issue.code === "too_small" && issue.origin !== "number") return "it must not be empty";
  return issue.code === "invalid_value" ? describeChoice(issue.input, issue.values.map(String)) : undefined;
}
