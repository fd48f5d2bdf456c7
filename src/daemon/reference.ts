import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { COMMON_FIELDS } from "../core/gate/fields.ts";
import type { Tool } from "../core/gate/operation.ts";
import { TOOL_WORDING, wordAdvice } from "../protocol/advice.ts";
import { ERROR_CODES } from "../protocol/errors.ts";
import { DEFAULTS, DURATIONS, LIMITS, REVERSE, SNAPSHOTS } from "../protocol/limits.ts";
import { fieldsOf } from "./catalog.ts";
import { TOOLS, verbsOf } from "./tools.ts";

type JsonSchema = z.core.JSONSchema._JSONSchema;

const FIGURES = { LIMITS, SNAPSHOTS, REVERSE, DEFAULTS, DURATIONS };

const code = (text: unknown): string => `\`${text}\``;
const number = (value: number): string => value.toLocaleString("en-US");

function table(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function typeOf(schema: JsonSchema | JsonSchema[] | undefined): string {
  if (typeof schema !== "object" || Array.isArray(schema)) return "any JSON";
  const { type, enum: values, items, properties, anyOf, maximum, maxItems, maxLength } = schema;
  if (values) return values.map(code).join(", ");
  if (anyOf) return anyOf.map(typeOf).join(" or ");
  if (properties) return `{ ${Object.keys(properties).map(code).join(", ")} }`;
  const most = [maximum, maxItems, maxLength].find((bound) => bound !== undefined && bound < Number.MAX_SAFE_INTEGER);
  const bound = most === undefined ? "" : ` (up to ${number(most)})`;
  return type === "array" ? `list${bound} of ${typeOf(items)}` : `${type ?? "any JSON"}${bound}`;
}

function fieldTable(fields: [string, z.core.JSONSchema.JSONSchema][], required: string[] = []): string {
  const meaningOf = ({ description, default: usual }: z.core.JSONSchema.JSONSchema): string =>
    `${description}${usual === undefined || Array.isArray(usual) ? "" : `; by default ${code(usual)}`}`;
  return table(
    ["Field", "Takes", "Meaning"],
    fields.map(([field, each]) => [
      code(field) + (required.includes(field) ? " (required)" : ""),
      typeOf(each),
      meaningOf(each),
    ]),
  );
}

/** The fields that all of a tool's operations share are listed once, above them. */
function toolSections(tool: Tool): string[] {
  const { name, description, servers, operations } = tool;
  const parts = operations.map((operation) => {
    const { properties, required } = fieldsOf(operation);
    return { operation, required, fields: Object.entries(properties).filter(([field]) => field in operation.fields) };
  });
  const takes = (fields: unknown[], field: unknown): boolean => fields.some((each) => isDeepStrictEqual(each, field));
  const shared =
    parts[0]?.fields.filter((field) => parts.length > 1 && parts.every(({ fields }) => takes(fields, field))) ?? [];
  const verbs = verbsOf(tool).map((verb) => code(["pillion", verb.name, ...(verb.positional ?? [])].join(" ")));
  if (tool.command) verbs.push(code(`pillion ${tool.command} <action>`));
  return [
    `### ${code(name)}`,
    description,
    `Servers: ${servers.join(", ")}. Shell: ${verbs.join(", ")}.`,
    ...(shared.length > 0 ? ["Each of its operations takes:", fieldTable(shared)] : []),
    ...parts.flatMap(({ operation: { action, summary }, fields, required }) => {
      const own = fields.filter((field) => !takes(shared, field));
      const heading = parts.length === 1 ? [] : [`${action ? `**${code(action)}**: ` : ""}${summary}.`];
      return [...heading, ...(own.length > 0 ? [fieldTable(own, required)] : [])];
    }),
  ];
}

/** The comments in the source are the meanings, so that the two cannot differ. */
function figures(name: keyof typeof FIGURES): string {
  const source = readFileSync(join(import.meta.dirname, "../../src/protocol/limits.ts"), "utf8");
  const declaration = source
    .slice(source.indexOf(`export const ${name} `))
    .split("\n}", 1)
    .join();
  const meaningOf = (key: string): string => new RegExp(`/\\*\\* (.*) \\*/\\s+${key}:`).exec(declaration)?.[1] ?? "";
  const inWords = (key: string): string =>
    key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/ ms$/, " (ms)");
  return table(
    ["Of", "Value", "Meaning"],
    Object.entries(FIGURES[name]).map(([key, value]) => [inWords(key), number(value), meaningOf(key)]),
  );
}

/** The reference page. The build writes it, and a test holds docs/reference.md to it. */
export function reference(): string {
  const errors = Object.entries(ERROR_CODES).map(([name, { exit, recovery }]) => [
    code(name),
    String(exit),
    wordAdvice(recovery, TOOL_WORDING),
  ]);
  const sections = [
    "# Reference",
    "Generated from the tool definitions. The other pages explain how the tools work together.",
    "## Tools",
    "Every tool takes these fields. A shell verb takes each field as a flag: `context_id` is `--context-id`.",
    fieldTable(Object.entries(COMMON_FIELDS).map(([field, schema]) => [field, z.toJSONSchema(schema)])),
    ...TOOLS.flatMap(toolSections),
    "## Errors",
    table(["Code", "Exit code", "Usual recovery"], errors),
    "## Limits",
    "Input past a limit is refused with `LIMIT_EXCEEDED`, unless its meaning says otherwise.",
    figures("LIMITS"),
    "### Snapshots",
    "The oldest go first, and their ids and cursors are then `NOT_FOUND`.",
    figures("SNAPSHOTS"),
    "### js-reverse, for each tab",
    "Where the oldest have gone, a list says how many in `dropped`.",
    figures("REVERSE"),
    "## Defaults",
    figures("DEFAULTS"),
    "## Timers",
    figures("DURATIONS"),
  ];
  return `${sections.join("\n\n")}\n`;
}
