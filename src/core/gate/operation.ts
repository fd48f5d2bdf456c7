import * as z from "zod";
import type { Effect, ServerName } from "../../protocol/catalog.ts";
import type { Access } from "./access.ts";
import type { CallContext } from "./call-context.ts";
import { COMMON_FIELDS } from "./fields.ts";
import type { ContextFor } from "./gate.ts";

/** How tools and their operations are defined. Schemas, shell verbs, help, types and the reference all come from this. */

export type Fields = Record<string, z.ZodType>;
type WithCommon<Own extends Fields> = Own & Omit<typeof COMMON_FIELDS, keyof Own>;
export type ArgsOf<Own extends Fields> = z.output<z.ZodObject<WithCommon<Own>>>;

export interface ShellVerb {
  name: string;
  /** Field names in commander's notation: `<required>`, `[optional]`, `<many...>`. */
  positional?: string[];
  /** What may follow the verb, for its help. */
  examples?: string[];
}

interface OperationDefinition<Name, Own extends Fields, Kind extends Access, Prepared, Data> {
  /** The value of the tool's `action` field that selects it. A tool with one operation needs none. */
  action?: Name;
  /** Selects it by its other fields. The first operation that fits is run. */
  when?(args: Record<string, unknown>): boolean;
  /** One line, for help and the reference. */
  summary: string;
  /** Each has a description. The fields of `COMMON_FIELDS` are added. */
  fields: Own;
  /** Its row of the access table. As a function it must stand after `prepare`, for its argument to be typed. */
  access: Kind | ((args: Prepared) => Kind);
  effect: Effect;
  shell?: ShellVerb;
  /** Checks what the schema cannot, before any tab is touched. `run` gets the result in place of the arguments. */
  prepare?(args: ArgsOf<Own>, call: CallContext): Prepared | Promise<Prepared>;
  run(args: Prepared, context: ContextFor<Kind>): Promise<Data>;
}

/** An operation with its types erased, but for those that the Node client publishes. */
export interface Operation<Input = unknown, Data = unknown>
  extends OperationDefinition<string, Fields, Access, unknown, Data> {
  schema: z.ZodType<Record<string, unknown>>;
  /** Never set. It carries the type of what a caller sends. */
  input?: Input;
}

export type InputOf<Name, Own extends Fields> = z.input<z.ZodObject<WithCommon<Own>>> &
  ([Name] extends [string] ? { action: Name } : unknown);

export function defineOperation<
  Own extends Fields,
  Kind extends Access,
  Data,
  const Name extends string | undefined = undefined,
  Prepared = ArgsOf<Own>,
>(definition: OperationDefinition<Name, Own, Kind, Prepared, Data>): Operation<InputOf<Name, Own>, Data> {
  const schema = z.strictObject({ ...COMMON_FIELDS, ...definition.fields });
  return { ...definition, schema } as Operation<InputOf<Name, Own>, Data>;
}

export interface Tool<Name extends string = string, Operations extends readonly Operation[] = readonly Operation[]> {
  name: Name;
  /** What a model reads. Every word of it is paid for in each conversation. */
  description: string;
  servers: ServerName[];
  /** The heading under which `pillion --help` lists its verbs. */
  helpGroup: string;
  operations: Operations;
  /** The field that selects the operation, if it is not `action`. */
  selector?: string;
  defaultAction?: string;
  /** A shell command that has a subcommand for each operation, and is written by hand in `cli/`. */
  command?: string;
  /** A verb for all the operations, or for those named, with the action as its first argument. */
  shell?: ShellVerb & { summary: string; actions?: string[] };
}

export function defineTool<const Name extends string, const Operations extends readonly Operation[]>(
  tool: Tool<Name, Operations>,
): Tool<Name, Operations> {
  return tool;
}

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
type ValueAt<Union, Key> = Union extends unknown ? (Key extends keyof Union ? Union[Key] : never) : never;

/** One object type for a union of them, in which a field is optional unless all have it. */
export type Flatten<Union> = Pick<Union, keyof Union> & {
  [Key in Exclude<KeysOf<Union>, keyof Union>]?: ValueAt<Union, Key>;
};

type Selected<Input, Of extends Tool> = Of["name"] extends "browser_wait"
  ? Omit<Input, "action"> & { type: ValueAt<Input, "action"> }
  : Of["name"] extends "browser_navigate"
    ? Partial<Input>
    : Input;

export type ToolInput<Of extends Tool> = Selected<Flatten<NonNullable<Of["operations"][number]["input"]>>, Of>;
export type ToolData<Of extends Tool> = Flatten<Awaited<ReturnType<Of["operations"][number]["run"]>>>;
