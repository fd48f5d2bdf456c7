import catalog from "built:catalog";
import { type Command, Option } from "commander";
import type { CatalogEntry, FieldSchema, Verb } from "../protocol/catalog.ts";
import { callTool, parseJson } from "./call.ts";

const COMMON_FLAGS = ["session", "tab_id", "timeout_ms", "output_mode"];

/** Adds the catalog's shell verbs. Only the one that is being run gets its flags, which keeps a call quick. */
export function addVerbs(program: Command, running: string | undefined): void {
  for (const entry of catalog) {
    for (const verb of entry.verbs) {
      const command = program.command(verb.name).description(verb.summary).helpGroup(`${entry.helpGroup}:`);
      for (const name of verb.positional) command.argument(name);
      if (verb.name === running) addFields(command, entry, verb);
    }
  }
}

function addFields(
  command: Command,
  { name: tool, selector }: CatalogEntry,
  { name, action, fields, examples }: Verb,
): void {
  const readers = new Map<string, () => unknown>();
  for (const [index, argument] of command.registeredArguments.entries()) {
    argument.description = helpOf(fields[argument.name()]);
    readers.set(argument.name(), () => command.processedArgs[index]);
  }
  // An argument that may be left out can also be given as a flag.
  const required = command.registeredArguments
    .filter((each) => each.required || each.variadic)
    .map((each) => each.name());
  const readFlags = addFlags(command, fields, required);
  const given = (): [string, () => unknown][] => [...readers].filter(([, read]) => read() !== undefined);
  const readArgs = (): object => ({
    ...readFlags(),
    ...Object.fromEntries(given().map(([field, read]) => [field, typed(field, read(), fields[field] ?? {})])),
    ...(action !== undefined && { [selector]: action }),
  });
  const hasSwitch = Object.values(fields).some(({ type }) => type === "boolean");
  const exampleLines = examples.map((example) => `  pillion ${name} ${example}`);
  command
    .option("--json", "print the envelope")
    .addHelpText("after", hasSwitch ? "\nTo set a switch to false, write --no- before its name." : "")
    .helpOption("-h, --help", "show this help")
    .addHelpText("after", exampleLines.length > 0 ? ["", "For example:", ...exampleLines].join("\n") : "")
    .action(() => callTool(tool, readArgs, command.getOptionValue("json") === true));
}

/** Adds a flag for each field but those left out, and gives the function that reads their values. */
export function addFlags(
  command: Command,
  fields: Verb["fields"],
  leftOut: string[],
  heading = "Options:",
): () => object {
  const flags = Object.entries(fields)
    .filter(([field]) => !leftOut.includes(field))
    .map(([field, schema]) => {
      command.optionsGroup(COMMON_FLAGS.includes(field) ? "For every verb:" : heading);
      return { field, schema, name: addFlag(command, field, schema).attributeName() };
    });
  return () =>
    Object.fromEntries(
      flags.map(({ field, schema, name }) => [field, typed(field, command.getOptionValue(name), schema)]),
    );
}

function helpOf({ description, enum: choices, items }: FieldSchema = {}): string {
  return [description, (choices ?? items?.enum)?.join(", ")].filter(Boolean).join(": ");
}

function placeholderOf({ type, enum: choices, items }: FieldSchema): string {
  if (choices) return "choice";
  if (type === "array" && items?.type === "string") return "values...";
  if (type === "array" || type === "object") return "json";
  return type === "string" ? "text" : "number";
}

function addFlag(command: Command, field: string, schema: FieldSchema): Option {
  const flag = field.replaceAll("_", "-");
  const isSwitch = schema.type === "boolean";
  const option = new Option(isSwitch ? `--${flag}` : `--${flag} <${placeholderOf(schema)}>`, helpOf(schema));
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
