import { randomUUID } from "node:crypto";
import { chmod, constants, copyFile, link, lstat, mkdir, realpath, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, parse } from "node:path";
import { ignore } from "../primitives/trace.ts";
import { advice, field } from "../protocol/advice.ts";
import { hasCode, invalid, messageOf, PillionError } from "../protocol/errors.ts";
import { renameWithRetry } from "./rename.ts";

export interface Saved {
  path: string;
  bytes: number;
}

export function alreadyExists(path: string): PillionError {
  return invalid("output", `${path} exists already.`).with({
    recovery: advice`Choose another ${field("output")}, or pass ${field("overwrite", true)}.`,
  });
}

export function unusable(field: string, path: string, cause: unknown): PillionError {
  return invalid(field, `${path} cannot be used: ${messageOf(cause)}`);
}

/** A checked place for one file, which appears there whole or not at all, readable by its owner only. */
export class OutputFile {
  readonly path: string;
  readonly #overwrite: boolean;

  /** Get one from `FileRoots.output`. */
  constructor(path: string, overwrite: boolean) {
    this.path = path;
    this.#overwrite = overwrite;
  }

  write(content: string | Uint8Array | AsyncIterable<string | Uint8Array>): Promise<Saved> {
    return this.#publish((draft) => writeFile(draft, content, { mode: 0o600, flag: "wx" }));
  }

  /** Gives the place to a finished file, which stays where it is as well. */
  take(finished: string): Promise<Saved> {
    return this.#publish(async (draft) => {
      await link(finished, draft).catch(() => copyFile(finished, draft, constants.COPYFILE_EXCL));
      await chmod(draft, 0o600);
    });
  }

  async #publish(fill: (draft: string) => Promise<void>): Promise<Saved> {
    const folder = dirname(this.path);
    const draft = join(folder, `.pillion-${randomUUID()}`);
    try {
      await mkdir(folder, { recursive: true });
      if ((await realpath(folder)) !== folder)
        throw new PillionError("FORBIDDEN", `${folder} has become a link.`, { reason: "path_denied" });
      await fill(draft);
      const { size } = await stat(draft);
      await (this.#overwrite ? renameWithRetry(draft, this.path) : this.#claim(draft));
      return { path: this.path, bytes: size };
    } catch (error) {
      if (hasCode(error, "EEXIST")) throw alreadyExists(this.path);
      throw error instanceof Error && "syscall" in error ? unusable("output", this.path, error) : error;
    } finally {
      await rm(draft, { force: true }).catch(ignore);
    }
  }

  /** Unlike a rename, a link fails if the name has been taken meanwhile. */
  async #claim(draft: string): Promise<void> {
    await link(draft, this.path).catch(async () => {
      // Some file systems have no links.
      await writeFile(this.path, "", { flag: "wx" });
      await renameWithRetry(draft, this.path);
    });
  }
}

/** Gives a finished file this path, or numbers the name as a browser would until it is free. */
export async function takeUnderFreeName(wanted: string, finished: string): Promise<Saved> {
  const { dir, name, ext } = parse(wanted);
  for (let copy = 0; ; copy++) {
    const path = join(dir, `${name}${copy ? ` (${copy})` : ""}${ext}`);
    if (!(await lstat(path).catch(ignore))) return new OutputFile(path, false).take(finished);
  }
}
