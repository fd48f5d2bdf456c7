import * as z from "zod";
import { COMMON_FIELDS } from "../core/gate/fields.ts";
import type { Operation, Tool } from "../core/gate/operation.ts";
import type { CatalogEntry, FieldSchema } from "../protocol/catalog.ts";
import { TOOLS, verbsOf } from "./tools.ts";

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The tools as the CLI and the MCP servers know them. The build runs this, so that neither loads the daemon's code. */
export function catalog(): CatalogEntry[] {
  return TOOLS.map((tool: Tool) => {
    const { name, description, servers, helpGroup, selector = "action", operations } = tool;
    const onlyReads = operations.every(({ effect, fields }) => effect === "reads" && !("overwrite" in fields));
    return {
      name,
      description,
      inputSchema: published(flatSchema(tool, operations)) as CatalogEntry["inputSchema"],
      // To MCP, a tool that is not destructive only adds. Each of the others can overwrite, close or end something.
      annotations: { readOnlyHint: onlyReads, destructiveHint: !onlyReads, openWorldHint: true },
      servers,
      helpGroup,
      selector,
      operations: operations.map(({ action, effect }) => ({ action, effect })),
      verbs: verbsOf(tool).map(({ name, summary, action, positional = [], examples = [], operations: covered }) => {
        return { name, summary, action, positional, examples, fields: shellFields(tool, covered, action) };
      }),
      ...(tool.command && {
        subcommands: operations.map((operation) => {
          const { action, summary } = operation;
          return { action, summary, fields: shellFields(tool, [operation], action) };
        }),
      }),
    };
  });
}

function shellFields(tool: Tool, covered: Operation[], action: string | undefined): Record<string, FieldSchema> {
  const fields = Object.entries(flatSchema(tool, covered).properties)
    .filter(([field]) => action === undefined || field !== (tool.selector ?? "action"))
    .map(([field, schema]) => [field, { ...published(schema), description: schema.description }]);
  return Object.fromEntries(fields);
}

/** An operation's fields, its own ahead of the common ones. */
export function fieldsOf({ schema, fields }: Operation): {
  properties: Record<string, JsonSchema>;
  required: string[];
} {
  const { properties = {}, required = [] } = z.toJSONSchema(schema, { io: "input" });
  const names = new Set([...Object.keys(fields), ...Object.keys(properties)]);
  return { properties: Object.fromEntries([...names].map((name) => [name, properties[name] as JsonSchema])), required };
}

/** One object for several operations, since many MCP clients take no `oneOf`. */
function flatSchema(
  { selector = "action", defaultAction }: Tool,
  operations: readonly Operation[],
): JsonSchema & { properties: Record<string, JsonSchema> } {
  const parts = operations.map((operation) => ({ action: operation.action, ...fieldsOf(operation) }));
  const actions = parts.flatMap(({ action }) => action ?? []);
  const own = operations.flatMap(({ fields }) => Object.keys(fields)).filter((name) => !(name in COMMON_FIELDS));
  const names = [...new Set([...own, ...Object.keys(COMMON_FIELDS)])];
  const merged = names.map((name): [string, JsonSchema] => {
    const uses = parts.flatMap(({ action, properties }) =>
      properties[name] ? [{ action, schema: properties[name] }] : [],
    );
    const values = [...new Set(uses.flatMap(({ schema }) => schema.enum ?? []))];
    return [name, { ...uses[0]?.schema, ...(values.length > 0 && { enum: values }), description: describeUses(uses) }];
  });
  const required = [
    ...(actions.length === parts.length && defaultAction === undefined ? [selector] : []),
    ...names.filter((name) => parts.every((part) => part.required.includes(name))),
  ];
  const selectorField: JsonSchema = { type: "string", enum: actions, description: "what to do" };
  return {
    type: "object",
    properties: { ...(actions.length > 0 && { [selector]: selectorField }), ...Object.fromEntries(merged) },
    ...(required.length > 0 && { required }),
  };
}

/** Where a field means different things to different actions, each meaning names its first action. */
function describeUses(uses: { action: string | undefined; schema: JsonSchema }[]): string {
  const distinct = uses.filter(
    ({ schema }, index) => uses.findIndex((use) => use.schema.description === schema.description) === index,
  );
  return distinct
    .map(({ action, schema }) => (distinct.length > 1 && action ? `${action}: ` : "") + schema.description)
    .join(". ");
}

/** Keeps what a model needs to make a call. Descriptions cost tokens in every conversation, and a refusal names any bound. */
function published(schema: z.core.JSONSchema._JSONSchema): FieldSchema {
  if (typeof schema === "boolean") return {};
  const { type, enum: values, required, items, anyOf, likelyFields } = schema;
  const properties: JsonSchema["properties"] = Array.isArray(likelyFields)
    ? Object.fromEntries(likelyFields.map((name) => [name, { type: "string" }]))
    : schema.properties;
  return {
    // Gemini takes one type for a field, so a field that has several accepts each of them written as the first.
    type: [type ?? anyOf?.[0]?.type].flat()[0],
    enum: values,
    properties:
      properties &&
      Object.fromEntries(
        Object.entries(properties).flatMap(([name, each]) => (Object(each).unlisted ? [] : [[name, published(each)]])),
      ),
    required,
    items: items && (Array.isArray(items) ? { type: "object" } : published(items)),
  } as FieldSchema;
}
