import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import * as z from "zod";
import { unknownName } from "../../primitives/near-match.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { CONFIG_KEYS, configPath, configSchema } from "../../store/config.ts";
import { replaceFile } from "../../store/disk.ts";
import { expandTilde, Home } from "../../store/home.ts";
import { readJsonFile, readJsonSource } from "../../store/json-file.ts";
import { setJsoncKey } from "../../store/jsonc.ts";
import { describeFacts } from "../describe.ts";
import { type Outcome, setAction } from "./command.ts";

const LISTS = ["allow_sites", "deny_sites", "read_only_sites", "ask_sites", "file_roots", "secret_endpoints"];

const KEYS_HELP = `
Keys:
  browser_path        the browser to launch
  allow_sites         list: the only sites that an agent may use
  deny_sites          list: sites that it may not use
  read_only_sites     list: sites that it may only read
  ask_sites           list: sites where you approve whatever may commit
  file_roots          list: folders for uploads and downloads
  adoption            token, or ask to approve each adoption of your tabs
  reveal_credentials  true shows credentials in js-reverse`;

export function addConfig(program: Command): void {
  const config = program.command("config").description("Show or change the settings");
  config.addHelpText("afterAll", KEYS_HELP);
  const show = config.command("show", { isDefault: true }).description("Show the settings in force");
  setAction(show.allowExcessArguments(), async (_options, stray) => {
    const known = config.commands.map((command) => command.name());
    if (stray !== undefined) throw invalid("command", unknownName("command", stray, known));
    return shown(new Home());
  });
  setAction(config.command("set <key> <values...>").description("Set a key"), (_options, key, ...values) =>
    change(key, () => (LISTS.includes(key) ? [...new Set(entries(key, values))] : single(key, values))),
  );
  setAction(config.command("add <key> <values...>").description("Add to a list"), (_options, key, ...values) =>
    change(key, (list) => [...new Set([...list(), ...entries(key, values)])]),
  );
  setAction(config.command("remove <key> <values...>").description("Take from a list"), (_options, key, ...values) =>
    change(key, (list) => without(key, list(), values)),
  );
  setAction(config.command("unset <key>").description("Return a key to its default"), (_options, key) =>
    change(key, () => undefined),
  );
}

function entry(key: string, value: string): string {
  return key === "file_roots" || key === "browser_path" ? resolve(expandTilde(value)) : value;
}

function entries(key: string, values: string[]): string[] {
  return values.map((value) => entry(key, value));
}

function single(key: string, [given = "", ...more]: string[]): unknown {
  if (more.length > 0) throw invalid(key, `${key} takes one value; put quotes around one that has spaces.`);
  const value = entry(key, given);
  if (key === "browser_path" && !existsSync(value)) throw invalid(key, `There is no browser at ${value}.`);
  if (key !== "reveal_credentials") return value;
  if (value !== "true" && value !== "false") throw invalid(key, `${key} is true or false.`);
  return value === "true";
}

/** A site that was meant to leave `allow_sites` must not stay there unnoticed. */
function without(key: string, list: string[], values: string[]): string[] {
  const absent = values.find((value) => !entries(key, list).includes(entry(key, value)));
  if (absent !== undefined) {
    throw new PillionError("NOT_FOUND", `${key} does not list ${absent}.`, {
      reason: key,
      listed: list,
      recovery: "Write the entry as `pillion config` shows it.",
    });
  }
  return list.filter((each) => !entries(key, values).includes(entry(key, each)));
}

function shown(home: Home): Outcome {
  const settings = readJsonFile(configPath(home), configSchema) ?? configSchema.parse({});
  const { browser_path, allow_sites, deny_sites, read_only_sites, ask_sites, file_roots, ...rest } = settings;
  const inWords = {
    browser_path: browser_path ?? "(found by itself)",
    allow_sites: allow_sites ? allow_sites.join(", ") || "(none, so no site opens)" : "(all)",
    deny_sites: deny_sites.join(", ") || "(none)",
    read_only_sites: read_only_sites.join(", ") || "(none)",
    ask_sites: ask_sites.join(", ") || "(none)",
    file_roots: file_roots.join(", ") || "(none)",
    ...rest,
  };
  return { json: { path: configPath(home), ...settings }, lines: [configPath(home), ...describeFacts(inWords)] };
}

async function change(key: string, next: (list: () => string[]) => unknown): Promise<Outcome> {
  const home = new Home();
  // The file is read unchecked, so that a bad key or value in it can be corrected with this command.
  const settings = readJsonFile(configPath(home), z.record(z.string(), z.unknown())) ?? {};
  if (!CONFIG_KEYS.includes(key) && !(key in settings)) throw invalid("key", unknownName("key", key, CONFIG_KEYS));
  const list = (): string[] => {
    if (!LISTS.includes(key)) throw invalid("key", `${key} is not a list; use set.`);
    const stored = z.array(z.string()).safeParse(settings[key] ?? Reflect.get(configSchema.parse({}), key) ?? []);
    // Starting afresh would drop a site that the operator has denied.
    if (!stored.success) throw invalid(key, `${key} in ${configPath(home)} is not a list of strings; use set.`);
    return stored.data;
  };
  const value = next(list);
  const issue = value === undefined ? undefined : configSchema.safeParse({ [key]: value }).error?.issues[0];
  if (issue) throw invalid(key, `${key}: ${issue.message}`);
  home.dir();
  await replaceFile(configPath(home), setJsoncKey(readJsonSource(configPath(home))?.text ?? "{\n}\n", key, value));
  return shown(home);
}
