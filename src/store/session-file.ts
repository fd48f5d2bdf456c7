import { renameSync } from "node:fs";
import * as z from "zod";
import { messageOf } from "../protocol/errors.ts";
import type { Home } from "./home.ts";
import { readJsonFile, writeJsonFile } from "./json-file.ts";

const SCHEMA = "pillion.sessions.v1";

export const tabPoliciesSchema = z.strictObject({
  csp: z.enum(["keep", "bypass"]),
  dialog: z.enum(["native", "capture"]),
  badge: z.boolean(),
  marker: z.boolean(),
  bridge: z.boolean(),
  network: z.boolean(),
});
export type TabPolicies = z.output<typeof tabPoliciesSchema>;

const browserSchema = z.discriminatedUnion("mode", [
  z.object({ mode: z.literal("extension"), name: z.string().optional() }),
  z.object({ mode: z.literal("launch"), headless: z.boolean().optional(), throwaway: z.string().optional() }),
  z.object({
    mode: z.literal("cdp"),
    url: z.string(),
    headers: z.record(z.string(), z.string()).optional(),
    /** Sessions share a connection to an endpoint unless this differs. */
    connection: z.number().optional(),
  }),
]);
/** How to reach a browser. */
export type BrowserSpec = z.output<typeof browserSchema>;

/** What a help request points at, and what ends it. */
const helpWatchSchema = z.object({
  targets: z.array(z.string()),
  until: z.array(
    z.object({
      target: z.string(),
      field: z.enum(["exists", "checked", "text", "value", "attribute"]),
      equals: z.union([z.string(), z.boolean(), z.null()]),
      attribute: z.string().optional(),
    }),
  ),
});
export type HelpRequest = z.output<typeof helpWatchSchema> & { message: string };

const tabSchema = z.object({
  id: z.string(),
  origin: z.enum(["agent_created", "user_adopted"]),
  lease: z.string(),
  keep: z.boolean(),
  touched: z.boolean(),
  held: z.boolean(),
  help: z.string().optional(),
  helpWatch: helpWatchSchema.optional(),
  policies: tabPoliciesSchema,
});
export type StoredTab = z.output<typeof tabSchema>;

const sessionSchema = z.object({
  id: z.string(),
  browser: browserSchema,
  starter: z.string(),
  /** The agent's name, as the person sees it. */
  agent: z.string().optional(),
  run: z.string().optional(),
  policy: z.enum(["target", "strict"]).optional(),
  workspace: z.string().optional(),
  task: z.string().optional(),
  pinned: z.string().optional(),
  stopped: z.boolean(),
  held: z.boolean().optional(),
  /** No ref at or above this number has been issued. */
  refCeiling: z.int(),
  tabs: z.array(tabSchema),
});
export type StoredSession = z.output<typeof sessionSchema>;

/** The person's hold on a session that its agent has ended since. */
const holdSchema = z.object({
  session: z.string(),
  starter: z.string(),
  who: z.string(),
  /** The keys that the browser is known by. */
  browser: z.array(z.string()),
  until: z.number().optional(),
});
export type StoredHold = z.output<typeof holdSchema>;

const fileSchema = z.object({
  schema: z.literal(SCHEMA),
  sessions: z.array(sessionSchema),
  /** Browsers in which the person pressed Stop, and until when new sessions are refused there. */
  bars: z.record(z.string(), z.number()),
  holds: z.array(holdSchema).optional(),
  /** The names of the browsers that have connected through the extension. */
  browsers: z.array(z.string()),
});
export type StoredState = Omit<z.output<typeof fileSchema>, "schema">;

/** Where a session file that could not be read is kept. `pillion doctor` reports it until the operator deletes it. */
export function damagedSessionFile(home: Home): string {
  return home.path("sessions.json.unreadable");
}

/** What must outlive a daemon: sessions, pins, holds and Stop. */
export function readSessionFile(home: Home, warn: (problem: string) => void): StoredState {
  const path = home.path("sessions.json");
  const empty = { sessions: [], bars: {}, browsers: [] };
  try {
    return readJsonFile(path, fileSchema) ?? empty;
  } catch (error) {
    // The daemon must start all the same, and must not write over what it could not read.
    renameSync(path, damagedSessionFile(home));
    warn(`${messageOf(error)} It was set aside as ${damagedSessionFile(home)}.`);
    return empty;
  }
}

export function writeSessionFile(home: Home, state: StoredState): Promise<void> {
  return writeJsonFile(home.path("sessions.json"), { schema: SCHEMA, ...state }, { flush: false });
}
