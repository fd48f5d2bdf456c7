import { resolve } from "node:path";
import type { Command } from "commander";
import * as z from "zod";
import { invalid } from "../../contract/errors.ts";
import { unknownName } from "../../contract/near-match.ts";
import { CONFIG_KEYS, configPath, configSchema } from "../../store/config.ts";
import { expandTilde, Home } from "../../store/home.ts";
import { readJsonFile, writeJsonFile } from "../../store/json-file.ts";
import { describeData } from "../output.ts";
import { type Outcome, runs } from "./command.ts";

type Settings = Record<string, unknown>;

const LISTS = ["allow_sites", "deny_sites", "file_roots"];

export function addConfig(program: Command): void {
  const config = program.command("config").description("Show or change the operator's settings");
  runs(config.command("show", { isDefault: true }).description("Show the settings in force"), async () =>
    shown(new Home()),
  );
  runs(config.command("set <key> <values...>").description("Set a key"), (_options, key, ...values) =>
    change(key, () => (LISTS.includes(key) ? entries(key, values) : single(key, values))),
  );
  runs(config.command("add <key> <values...>").description("Add to a list"), (_options, key, ...values) =>
    change(key, (list) => [...new Set([...list(), ...entries(key, values)])]),
  );
  runs(config.command("remove <key> <values...>").description("Take from a list"), (_options, key, ...values) =>
    change(key, (list) => list().filter((each) => ![...values, ...entries(key, values)].includes(each))),
  );
  runs(config.command("unset <key>").description("Return a key to its default"), (_options, key) =>
    change(key, () => undefined),
  );
}

function entries(key: string, values: string[]): string[] {
  return key === "file_roots" || key === "browser_path" ? values.map((path) => resolve(expandTilde(path))) : values;
}

function single(key: string, values: string[]): unknown {
  if (values.length > 1) throw invalid(key, `${key} takes one value; put quotes around one that has spaces.`);
  const [value] = entries(key, values);
  return value === "true" || value === "false" ? value === "true" : value;
}

function shown(home: Home): Outcome {
  const settings = readJsonFile(configPath(home), configSchema) ?? configSchema.parse({});
  return { json: { path: configPath(home), ...settings }, lines: [configPath(home), ...describeData(settings)] };
}

async function change(key: string, next: (list: () => string[]) => unknown): Promise<Outcome> {
  const home = new Home();
  // The file is read unchecked, so that a bad key or value in it can be mended with this command.
  const settings: Settings = readJsonFile(configPath(home), z.record(z.string(), z.unknown())) ?? {};
  if (!CONFIG_KEYS.includes(key) && !(key in settings)) throw invalid("key", unknownName("key", key, CONFIG_KEYS));
  const list = (): string[] => {
    if (!LISTS.includes(key)) throw invalid("key", `${key} is not a list; use set.`);
    return z
      .array(z.string())
      .catch([])
      .parse(settings[key] ?? Reflect.get(configSchema.parse({}), key));
  };
  const value = next(list);
  const issue = value === undefined ? undefined : configSchema.safeParse({ [key]: value }).error?.issues[0];
  if (issue) throw invalid(key, `${key}: ${issue.message}`);
  await writeJsonFile(configPath(home), { ...settings, [key]: value });
  return shown(home);
}
