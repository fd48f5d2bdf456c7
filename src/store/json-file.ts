import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { hasCode, messageOf, PillionError } from "../protocol/errors.ts";
import { privateDir } from "./home.ts";

function broken(path: string, cause: string): PillionError {
  return new PillionError("INVALID_ARGUMENT", `${path} cannot be used: ${cause}`, {
    reason: "broken_file",
    recovery: `Ask the operator to correct ${path}.`,
  });
}

/** Reads and checks a JSON file; undefined if there is none. */
export function readJsonFile<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  let json: unknown;
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    // A save that was cut short must not pass for a wish to have no site lists.
    if (!text.trim()) throw new Error("it is empty; write {} or delete it.");
    json = JSON.parse(text);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    if (hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA")) throw broken(path, "it is not saved as UTF-8.");
    throw broken(path, error instanceof SyntaxError ? `it is not valid JSON (${error.message}).` : messageOf(error));
  }
  const { data, error } = schema.safeParse(json);
  if (error)
    throw broken(
      path,
      error.issues.map((issue) => `${toDotPath(issue.path) || "its content"}: ${issue.message}`).join("; "),
    );
  return data;
}

/** Replaces a file whole or not at all, readable by its owner only. */
export async function writeJsonFile(path: string, value: unknown, { fsync = true } = {}): Promise<void> {
  privateDir(dirname(path));
  await writeFileAtomic(path, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, fsync });
}
