import catalog from "built:catalog";
import { type Command, Option } from "commander";
import type { CatalogEntry, FieldSchema, Verb } from "../protocol/wire.ts";
import { callTool, parseJson } from "./call.ts";
import { examplesOf, fieldHelp, groupOf } from "./verb-help.ts";

const COMMON_FLAGS = ["session", "tab_id", "timeout_ms", "output_mode"];

/** Adds the catalog's shell verbs. Only the one that is being run gets its flags, which keeps a call quick. */
export function addVerbs(program: Command, running: string | undefined): void {
  for (const entry of catalog) {
    for (const verb of entry.verbs) {
      const command = program.command(verb.name).description(verb.summary).helpGroup(groupOf(entry.name));
      for (const name of verb.positional ?? []) command.argument(name);
      if (verb.name === running) equip(command, entry, verb);
    }
  }
}

function equip(command: Command, { name: tool, inputSchema: { properties } }: CatalogEntry, verb: Verb): void {
  const schemaOf = (field: string): FieldSchema => properties[field] ?? {};
  const helpOf = (field: string): string => fieldHelp(verb.name, field, schemaOf(field));
  const readers = new Map<string, () => unknown>();
  for (const [index, argument] of command.registeredArguments.entries()) {
    argument.description = helpOf(argument.name());
    readers.set(argument.name(), () => command.processedArgs[index]);
  }
  for (const field of [...(verb.flags ?? Object.keys(properties)), ...COMMON_FLAGS]) {
    if (readers.has(field) || field in (verb.fixed ?? {})) continue;
    command.optionsGroup(COMMON_FLAGS.includes(field) ? "For every verb:" : "Options:");
    const option = addFlag(command, field, schemaOf(field), helpOf(field));
    readers.set(field, () => command.getOptionValue(option.attributeName()));
  }
  const readArgs = (): object => ({
    ...Object.fromEntries([...readers].map(([field, read]) => [field, typed(field, read(), schemaOf(field))])),
    ...verb.fixed,
  });
  command
    .option("--json", "print the envelope")
    .helpOption("-h, --help", "show this help")
    .addHelpText("after", examplesOf(verb.name))
    .action(() => callTool(tool, readArgs, command.getOptionValue("json") === true));
}

function placeholderOf({ type, enum: choices, items }: FieldSchema): string {
  if (choices) return "choice";
  if (type === "array" && items?.type === "string") return "values...";
  if (type === "array" || type === "object") return "json";
  return type === "string" ? "text" : "number";
}

function addFlag(command: Command, field: string, schema: FieldSchema, help: string): Option {
  const flag = field.replaceAll("_", "-");
  const isSwitch = schema.type === "boolean";
  const option = new Option(isSwitch ? `--${flag}` : `--${flag} <${placeholderOf(schema)}>`, help);
  command.addOption(field === "session" ? option.env("PILLION_SESSION") : option);
  if (isSwitch) command.addOption(new Option(`--no-${flag}`).hideHelp());
  return option;
}

/** A word that is no number stays as it is, for the daemon to refuse by name. */
function typed(field: string, value: unknown, { type }: FieldSchema): unknown {
  if (typeof value !== "string" || type === "string") return value;
  if (type !== "integer" && type !== "number") return parseJson(field, value);
  return value.trim() && Number.isFinite(Number(value)) ? Number(value) : value;
}
