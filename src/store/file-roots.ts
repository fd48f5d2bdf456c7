import { access, constants, lstat, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { ignore } from "../primitives/trace.ts";
import { hasCode, invalid, PillionError } from "../protocol/errors.ts";
import { expandTilde } from "./home.ts";
import { alreadyExists, OutputFile, unusable } from "./output-file.ts";
import { isProgramFolder } from "./system-folders.ts";

/** A file that may be given to a page. */
export interface SourceFile {
  /** With symlinks resolved. */
  path: string;
  name: string;
  bytes: number;
  modifiedMs: number;
}

/** The one judge of the paths that a caller names. */
export class FileRoots {
  readonly #configured: string[];
  readonly #cwd: string;
  readonly #pillionHome: string | undefined;

  /** Without `pillionHome`, the caller is a remote client: `cwd` is its folder in the home, and all that it may use. */
  constructor(configured: string[], cwd: string, pillionHome: string | undefined) {
    this.#configured = configured;
    this.#cwd = cwd;
    this.#pillionHome = pillionHome;
  }

  async source(given: string, field: string): Promise<SourceFile> {
    const path = await this.#allowed(given, field);
    const stats = await stat(path).catch((error: unknown) => {
      if (!hasCode(error, "ENOENT")) throw unusable(field, path, error);
      throw new PillionError("NOT_FOUND", `There is no file ${path}.`, {
        reason: field,
        recovery: "Correct the path.",
      });
    });
    if (!stats.isFile()) throw invalid(field, `${path} is not an ordinary file.`);
    return { path, name: basename(given), bytes: stats.size, modifiedMs: stats.mtimeMs };
  }

  /** Checks where a file is to go. Nothing is written yet, so call this before the work that makes the file. */
  async output(given: string, overwrite = false): Promise<OutputFile> {
    const path = await this.#allowed(given, "output");
    const existing = await lstat(path).catch(ignore);
    if (namesFolder(given) || (existing && !existing.isFile()))
      throw invalid("output", `${path} is not an ordinary file: name a file.`);
    if (existing && !overwrite) throw alreadyExists(path);
    return new OutputFile(path, overwrite);
  }

  /** The folder that a path names, or undefined if it names a file. Without a path, the first root. */
  async folder(given: string | undefined): Promise<string | undefined> {
    const path = await this.#allowed(given ?? (await this.#roots())[0] ?? ".", "output");
    const existing = await stat(path).catch(ignore);
    return given === undefined || namesFolder(given) || existing?.isDirectory() ? path : undefined;
  }

  async #roots(): Promise<string[]> {
    const cwd = isAbsolute(this.#cwd) ? await resolved(this.#cwd) : undefined;
    const configured = await Promise.all(this.#configured.map((root) => resolved(root).catch(() => root)));
    if (cwd && this.#pillionHome === undefined) return [cwd];
    if (!cwd || (await isUnfitAsRoot(cwd))) return configured;
    // Downloads go to the first root.
    const isWritable = await access(cwd, constants.W_OK).then(() => true, ignore);
    return isWritable ? [cwd, ...configured] : [...configured, cwd];
  }

  async #allowed(given: string, field: string): Promise<string> {
    if (given.includes("\0")) throw invalid(field, "A path cannot hold a NUL character.");
    const roots = await this.#roots();
    const base = isProgramFolder(this.#cwd, process) ? (roots[0] ?? this.#cwd) : this.#cwd;
    const wanted = resolve(base, expandTilde(given));
    // Nothing outside its folder is even looked at for a remote client, which would learn what exists there.
    if (this.#pillionHome === undefined && !partsBelow(base, wanted)) throw outsideOwnFolder();
    const path = await resolved(wanted).catch((error: unknown) => Promise.reject(unusable(field, wanted, error)));
    if (this.#pillionHome !== undefined && partsBelow(await resolved(this.#pillionHome), path))
      throw new PillionError("FORBIDDEN", `${path} is in Pillion's own home.`, { reason: "path_denied" });
    const ways = roots.map((root) => partsBelow(root, path)).filter((parts) => parts !== undefined);
    if (ways.some((parts) => !parts.some((part) => part.startsWith(".")))) return path;
    if (this.#pillionHome === undefined) throw outsideOwnFolder();
    const problem = ways.length > 0 ? "is a dot-file or lies in a dot-folder" : "lies outside the file roots";
    const orAdd = (await isUnfitAsRoot(dirname(path)))
      ? ""
      : `, or ask the operator to run \`pillion config add file_roots ${quoted(dirname(path))}\``;
    const remedy = basename(path).startsWith(".")
      ? "Use a name that does not start with a dot."
      : `Use a path under a file root${orAdd}.`;
    throw new PillionError("FORBIDDEN", `${path} ${problem}.`, { reason: "path_denied", roots, recovery: remedy });
  }
}

/** A folder of programs, or one as wide as the person's home. */
async function isUnfitAsRoot(folder: string): Promise<boolean> {
  return isProgramFolder(folder, process) || partsBelow(folder, await resolved(homedir())) !== undefined;
}

function outsideOwnFolder(): PillionError {
  return new PillionError("FORBIDDEN", "Pillion runs on another machine, where you have one folder and no dot-files.", {
    reason: "path_denied",
    recovery: "Use a plain file name, and move files in and out with browser_files.",
  });
}

function namesFolder(given: string): boolean {
  return given.endsWith("/") || given.endsWith(sep);
}

/** The names that lead from a folder down to a path; undefined if the path is not in it. */
function partsBelow(folder: string, path: string): string[] | undefined {
  const way = relative(folder, path);
  const parts = way.split(sep);
  return parts[0] === ".." || isAbsolute(way) ? undefined : parts;
}

/** Resolves the symlinks in as much of a path as exists. */
async function resolved(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (!hasCode(error, "ENOENT") || path === dirname(path)) throw error;
    return join(await resolved(dirname(path)), basename(path));
  }
}

/** The operator may paste the command, and the agent chose the path. */
function quoted(folder: string): string {
  return /^[\w/\\:.-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
}
