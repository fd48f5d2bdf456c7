import { createHash, randomBytes } from "node:crypto";
import { readdirSync, realpathSync, rmSync } from "node:fs";
import { basename } from "node:path";
import * as z from "zod";
import type { RemoteClient } from "../protocol/clients.ts";
import { invalid } from "../protocol/errors.ts";
import { FileRoots } from "./file-roots.ts";
import type { Home } from "./home.ts";
import { readJsonFile, writeJsonFile } from "./json-file.ts";

/** The bearer tokens of remote clients. Each has a file of its own, so that two commands never undo each other's change. */

const SCHEMA = "pillion.token.v1";
const TOKEN = /^pillion_([0-9a-f]{12})_[\w-]{43}$/;

const tokenSchema = z.object({
  schema: z.literal(SCHEMA),
  id: z.string().regex(/^[0-9a-f]{12}$/),
  name: z.string(),
  /** The token itself is never stored. */
  sha256: z.string(),
  created_at: z.string(),
});
export type StoredToken = z.output<typeof tokenSchema>;

function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

export function tokenWithId(home: Home, id: string): StoredToken | undefined {
  return readJsonFile(home.path("tokens", `${id}.json`), tokenSchema);
}

export function listTokens(home: Home): StoredToken[] {
  return readdirSync(home.dir("tokens"))
    .filter((file) => file.endsWith(".json"))
    .flatMap((file) => tokenWithId(home, basename(file, ".json")) ?? [])
    .sort((one, other) => one.name.localeCompare(other.name));
}

export async function createToken(home: Home, name: string): Promise<string> {
  if (!/^[\p{L}\p{N}][\p{L}\p{N} ._@-]{0,39}$/u.test(name))
    throw invalid("name", "A token's name has up to 40 letters, digits, spaces and the signs . _ @ -");
  if (listTokens(home).some((each) => each.name === name))
    throw invalid("name", `A token named ${name} exists already: revoke it, or choose another name.`);
  const id = randomBytes(6).toString("hex");
  const token = `pillion_${id}_${randomBytes(32).toString("base64url")}`;
  const stored: StoredToken = { schema: SCHEMA, id, name, sha256: hashOf(token), created_at: new Date().toISOString() };
  await writeJsonFile(home.path("tokens", `${id}.json`), stored);
  return token;
}

/** The file is read each time, so a revoked token fails at once. Only hashes are compared, so the time taken tells nothing. */
export function clientWithToken(home: Home, token: string): RemoteClient | undefined {
  const id = TOKEN.exec(token)?.[1];
  const stored = id === undefined ? undefined : tokenWithId(home, id);
  return stored?.sha256 === hashOf(token) ? stored : undefined;
}

export function revokeToken(home: Home, { id }: RemoteClient): void {
  rmSync(home.path("tokens", `${id}.json`));
}

/** Where a remote client's uploads come from and its downloads go. */
export function remoteFolder(home: Home, { id }: RemoteClient): string {
  return realpathSync.native(home.dir("remote", id));
}

export function remoteFiles(home: Home, client: RemoteClient): FileRoots {
  return new FileRoots([], remoteFolder(home, client), undefined);
}
