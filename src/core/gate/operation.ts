import * as z from "zod";
import { invalid } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { ServerName, Verb } from "../../protocol/wire.ts";
import type { Call } from "./call-context.ts";

const common = {
  session: z.string().optional(),
  tab_id: z.string().optional(),
  timeout_ms: z.int().min(1).max(LIMITS.timeoutMs).optional(),
  output_mode: z.enum(["compact", "full"]).optional(),
};

export const COMMON_FIELDS = Object.keys(common);

type Schema<Fields extends z.ZodRawShape> = z.ZodObject<Fields & typeof common, z.core.$strict>;

/** `reads` changes nothing, `manages` changes sessions and tabs, and `acts` may change what a site holds. */
export type Effect = "reads" | "manages" | "acts";

interface Definition<Name extends string, Fields extends z.ZodRawShape, Data> {
  name: Name;
  /** What a model reads. Every word of it is paid for in each conversation. */
  description: string;
  effect: Effect;
  servers: ServerName[];
  fields: Fields;
  verbs: Verb[];
  run(args: z.output<Schema<Fields>>, call: Call): Promise<Data>;
}

export type Tool<
  Name extends string = string,
  Fields extends z.ZodRawShape = z.ZodRawShape,
  Data = unknown,
> = Definition<Name, Fields, Data> & {
  schema: Schema<Fields>;
};

/** The one definition from which the MCP listing, the shell verbs, the client's types and the reference all come. */
export function defineTool<const Name extends string, Fields extends z.ZodRawShape, Data>(
  definition: Definition<Name, Fields, Data>,
): Tool<Name, Fields, Data> {
  return { ...definition, schema: z.strictObject({ ...definition.fields, ...common }) };
}

/** A flat schema cannot say which action needs which field. */
export function need<Value>(value: Value | undefined, field: string, action: string): Value {
  if (value === undefined) throw invalid(field, `${action} needs ${field}.`);
  return value;
}

/** Refuses a field that the action would not use, since the caller expects something of it. */
export function only(args: object, action: string, fields: readonly string[]): void {
  const stray = Object.entries(args).find(
    ([field, value]) =>
      value !== undefined && field !== "action" && !fields.includes(field) && !COMMON_FIELDS.includes(field),
  );
  if (stray)
    throw invalid(
      stray[0],
      `${action} does not take ${stray[0]}${fields.length > 0 ? `; it takes ${fields.join(", ")}` : ""}.`,
    );
}
