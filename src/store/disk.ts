import { randomUUID } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, statfsSync } from "node:fs";
import { realpath, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ignore } from "../primitives/trace.ts";
import { diskFull, isDiskFull, type PillionError } from "../protocol/errors.ts";
import { renameWithRetry } from "./rename.ts";

export const OWNER_ONLY = 0o600;

/** With less free space than this, a program that fails to start has most likely failed to write. */
const MIN_FREE_BYTES = 64 * 1024;

/**
 * Replaces a file whole or not at all, readable by its owner only. The write-file-atomic package overlooks a short
 * write, so on a full disk it would put half a file in place of a whole one.
 */
export async function replaceFile(path: string, text: string, { flush } = { flush: true }): Promise<void> {
  // A symbolic link, such as one into a repository of dotfiles, stays a link.
  const target = await realpath(path).catch(() => path);
  const draft = `${target}.${randomUUID()}`;
  try {
    await writeFile(draft, text, { mode: OWNER_ONLY, flush });
    await renameWithRetry(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(ignore);
    throw isDiskFull(error) ? diskFull(path) : error;
  }
}

/** On Windows, `fs.cpSync` of several Node versions fails on a path beyond ASCII, such as `C:\Users\José`. */
export function copyFolder(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true }))
    (entry.isDirectory() ? copyFolder : copyFileSync)(join(from, entry.name), join(to, entry.name));
}

/** Explains the failure of a child process, which on a full disk cannot even log why it failed. */
export function fullDiskError(folder: string): PillionError | undefined {
  try {
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize < MIN_FREE_BYTES ? diskFull(folder) : undefined;
  } catch (error) {
    return ignore(error);
  }
}
