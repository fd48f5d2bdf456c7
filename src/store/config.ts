import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { EventEmitter } from "eventemitter3";
import * as z from "zod";
import { unknownName } from "../primitives/near-match.ts";
import { parseSite } from "../primitives/site-rules.ts";
import { expandTilde, type Home } from "./home.ts";
import { readJsonFile } from "./json-file.ts";
import { Sites } from "./sites.ts";
import { downloadsFolder } from "./system-folders.ts";

const path = z
  .string()
  .trim()
  .transform(expandTilde)
  .refine(isAbsolute, "write a full path, or one that starts with ~");
const site = z.string().refine(parseSite, "write a site such as example.com, localhost:3000 or https://example.com");

const fields = {
  browser_path: path.optional(),
  allow_sites: z.array(site).optional(),
  deny_sites: z.array(site).default([]),
  read_only_sites: z.array(site).default([]),
  ask_sites: z.array(site).default([]),
  file_roots: z.array(path).prefault(() => [downloadsFolder()]),
  secret_endpoints: z.array(z.string().trim().toLowerCase()).default([]),
  adoption: z.enum(["token", "ask"]).default("token"),
  reveal_credentials: z.boolean().default(false),
};

export const CONFIG_KEYS = Object.keys(fields);

/** A misspelt `deny_sites` must not pass for no list at all, so an unknown key is an error. */
export const configSchema = z.strictObject(fields, {
  error: (issue) =>
    issue.code === "unrecognized_keys" ? unknownName("key", issue.keys[0] ?? "", CONFIG_KEYS) : undefined,
});

export type Config = z.output<typeof configSchema> & { sites: Sites };

export function configPath(home: Home): string {
  return home.path("config.json");
}

/** The operator's settings, read again whenever the file changes. */
export class ConfigFile extends EventEmitter<{ modesChanged: [] }> {
  readonly #path: string;
  #cached: { stamp: string; config: Config } | undefined;

  constructor(home: Home) {
    super();
    this.#path = configPath(home);
  }

  current(): Config {
    const stats = statSync(this.#path, { throwIfNoEntry: false });
    const stamp = `${stats?.mtimeMs} ${stats?.size} ${stats?.ino}`;
    if (this.#cached?.stamp !== stamp) {
      const settings = readJsonFile(this.#path, configSchema) ?? configSchema.parse({});
      const before = this.#cached?.config;
      const config = { ...settings, sites: new Sites(settings.allow_sites, settings.deny_sites) };
      this.#cached = { stamp, config };
      const modesOf = (each: Config): string => JSON.stringify([each.ask_sites, each.read_only_sites]);
      if (before && modesOf(before) !== modesOf(config)) this.emit("modesChanged");
    }
    return this.#cached.config;
  }

  /** The last valid settings, for event handlers, which have no caller to report a broken file to. */
  lastValid(): Config {
    try {
      return this.current();
    } catch (error) {
      if (this.#cached) return this.#cached.config;
      throw error;
    }
  }
}
