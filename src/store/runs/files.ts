import { randomUUID } from "node:crypto";
import { type Dirent, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { diskFull, hasCode, isDiskFull, messageOf, PillionError } from "../../protocol/errors.ts";
import { OWNER_ONLY } from "../disk.ts";
import { renameWithRetrySync } from "../rename.ts";

function diskFailure(path: string, thrown: unknown): PillionError {
  if (thrown instanceof PillionError) return thrown;
  if (isDiskFull(thrown)) return diskFull(path);
  return new PillionError("INTERNAL", `Cannot use ${path}: ${messageOf(thrown)}`, {
    reason: "store_unavailable",
    recovery: "Check that the named path can be read and written by its owner.",
  });
}

export function onDisk<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (thrown) {
    throw diskFailure(path, thrown);
  }
}

/** Like `onDisk`, but a path that does not exist gives undefined. */
export function ifPresent<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (thrown) {
    if (hasCode(thrown, "ENOENT")) return undefined;
    throw diskFailure(path, thrown);
  }
}

export function readBytes(path: string): Buffer | undefined {
  return ifPresent(path, () => readFileSync(path));
}

export function makeFolder(path: string): void {
  onDisk(path, () => mkdirSync(path, { recursive: true, mode: 0o700 }));
}

function namesIn(path: string, wanted: (entry: Dirent) => boolean): string[] {
  const entries = ifPresent(path, () => readdirSync(path, { withFileTypes: true })) ?? [];
  return entries
    .filter(wanted)
    .map((entry) => entry.name)
    .sort();
}

export function filesIn(path: string): string[] {
  return namesIn(path, (entry) => entry.isFile());
}

export function foldersIn(path: string): string[] {
  return namesIn(path, (entry) => entry.isDirectory());
}

/**
 * Makes files and folders appear and vanish whole, by renaming them out of and into one scratch folder.
 * Whatever a kill leaves half done is in that folder, so tidying up needs no walk of the store.
 */
export class Staging {
  readonly #folder: string;

  /** Only for the holder of the writer's lock, as it discards what the last holder left. */
  constructor(folder: string) {
    this.#folder = folder;
    makeFolder(folder);
    for (const name of [...filesIn(folder), ...foldersIn(folder)]) erase(join(folder, name));
  }

  /** `flush` is for records, which a power cut must not leave empty. */
  writeFile(path: string, data: string | Uint8Array, { flush = false }: { flush?: boolean } = {}): void {
    this.#place(path, (draft) => writeFileSync(draft, data, { mode: OWNER_ONLY, flush }));
  }

  createFolder(path: string, fill: (draft: string) => void): void {
    this.#place(path, (draft) => {
      makeFolder(draft);
      fill(draft);
    });
  }

  remove(path: string): void {
    const removed = this.#scratchPath();
    ifPresent(path, () => renameWithRetrySync(path, removed));
    erase(removed);
  }

  #place(path: string, make: (draft: string) => void): void {
    const draft = this.#scratchPath();
    try {
      make(draft);
      // One level only, so that a late write cannot bring back half of a pruned run.
      if (!existsSync(dirname(path))) mkdirSync(dirname(path), { mode: 0o700 });
      renameWithRetrySync(draft, path);
    } catch (thrown) {
      erase(draft);
      throw diskFailure(path, thrown);
    }
  }

  #scratchPath(): string {
    return join(this.#folder, randomUUID());
  }
}

export function erase(path: string): void {
  onDisk(path, () => rmSync(path, { recursive: true, force: true }));
}
