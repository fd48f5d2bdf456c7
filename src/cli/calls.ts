import catalog from "built:catalog";
import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { Connection } from "../client/connection.ts";
import { failure } from "../contract/envelope.ts";
import { invalid, messageOf, PillionError } from "../contract/errors.ts";
import type { CatalogEntry, FieldSchema, Verb } from "../contract/wire.ts";
import { Home } from "../store/home.ts";
import { report, showProgress } from "./output.ts";

/** `pillion call` and the shell verbs, which the catalog defines. */

const COMMON_FLAGS = ["session", "tab_id", "timeout_ms", "output_mode"];

/** Fields have no descriptions in the MCP list, where each word costs tokens. A terminal has room for them. */
const FLAG_HELP: Record<string, string> = {
  context_id: "from open, sync or the last navigation; every action needs it",
  observation_id: "from the last sync; for an action without a target",
  expect: `conditions, such as '[{"target":"#total","field":"text","equals":"$20"}]'`,
  as_seen: "refuse a target that has changed since it was shown",
  secret: "the name of an entry of `pillion secret set`, in place of the value",
  ignore_volatile: "let nodes that change by themselves differ from the sync",
  depends_on: "under the strict policy, check only these regions",
  idempotency_key: "a repeat with this key gets the first outcome and sends nothing",
  network_observation: "also report the requests that follow",
  view: "show the whole page",
  query: "find nodes and text anywhere in the page",
  cursor: "go on from an earlier reply",
  session: "needed only with several sessions",
  tab_id: "another tab than the pinned one",
  timeout_ms: "at most 50000",
};

async function callTool(tool: string, args: () => unknown, json: boolean): Promise<void> {
  // All shells count as one client, so that a lone session need not be named each time.
  const connection = new Connection(new Home(), "cli");
  try {
    report(await connection.call(tool, args(), { onProgress: showProgress }), json);
  } catch (thrown) {
    report(failure(PillionError.from(thrown)), json);
  }
  await connection.close();
}

function parseJson(field: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's message quotes the text, which may hold a password.
    const where = /position \d+/.exec(messageOf(error))?.[0];
    throw invalid(field, `The ${field} are not valid JSON${where ? ` at ${where}` : ""}.`).with({
      recovery: `Put double quotes around names and strings, and single quotes around the whole: '{"action":"list"}'.`,
    });
  }
}

export function addCall(program: Command): void {
  program
    .command("call")
    .description("Call any tool and print its envelope")
    .argument("<tool>", catalog.map(({ name }) => name).join(", "))
    .argument("[json]", "its arguments; - reads them from standard input", "{}")
    .addOption(new Option("--json").hideHelp())
    .action((tool: string, text: string) =>
      callTool(
        tool,
        () => parseJson("arguments", text === "-" ? new TextDecoder().decode(readFileSync(0)) : text),
        true,
      ),
    );
}

/** Adds the verbs. Only the one that is being run gets its flags, which keeps a call quick. */
export function addVerbs(program: Command, running: string | undefined): void {
  for (const entry of catalog) {
    for (const verb of entry.verbs) {
      const command = program.command(verb.name).summary(verb.summary);
      for (const name of verb.positional ?? []) command.argument(name);
      if (verb.name === running) equip(command, entry, verb);
    }
  }
}

function equip(
  command: Command,
  { name: tool, description, inputSchema: { properties } }: CatalogEntry,
  verb: Verb,
): void {
  const positional = (verb.positional ?? []).map((name) => name.replace(/[^\w]/g, ""));
  const offered = [...new Set([...(verb.flags ?? Object.keys(properties)), ...COMMON_FLAGS])];
  const flags = offered.filter((field) => !positional.includes(field) && !(field in (verb.fixed ?? {})));
  const options = new Map(flags.map((field) => [field, addFlag(command, field, properties[field] ?? {})]));
  for (const [index, argument] of command.registeredArguments.entries())
    argument.description = properties[positional[index] ?? ""]?.enum?.join(", ") ?? "";
  command
    .description(`${verb.summary}.\n\nTool ${tool}: ${description}`)
    .option("--json", "print the envelope")
    .action(() => {
      const given = [
        ...positional.map((field, index): [string, unknown] => [field, command.processedArgs[index]]),
        ...[...options].map(([field, option]): [string, unknown] => [
          field,
          command.getOptionValue(option.attributeName()),
        ]),
      ];
      const args = (): object => ({
        ...Object.fromEntries(
          given
            .filter(([, value]) => value !== undefined)
            .map(([field, value]) => [field, typed(field, value, properties[field] ?? {})]),
        ),
        ...verb.fixed,
      });
      return callTool(tool, args, command.getOptionValue("json") === true);
    });
}

function addFlag(command: Command, field: string, { type, enum: choices, items }: FieldSchema): Option {
  const flag = field.replaceAll("_", "-");
  const kind =
    type === "array" && items?.type === "string"
      ? "values..."
      : type === "array" || type === "object"
        ? "json"
        : type === "string"
          ? "text"
          : "number";
  const option = new Option(
    type === "boolean" ? `--${flag}` : `--${flag} <${choices ? "choice" : kind}>`,
    [FLAG_HELP[field], type === "boolean" ? `or --no-${flag}` : choices?.join(", ")].filter(Boolean).join("; "),
  );
  command.addOption(field === "session" ? option.env("PILLION_SESSION") : option);
  if (type === "boolean") command.addOption(new Option(`--no-${flag}`).hideHelp());
  return option;
}

function typed(field: string, value: unknown, { type }: FieldSchema): unknown {
  if (typeof value !== "string" || type === "string") return value;
  if (type !== "integer" && type !== "number") return parseJson(field, value);
  return value.trim() && Number.isFinite(Number(value)) ? Number(value) : value;
}
