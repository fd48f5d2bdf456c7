import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import type * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { hasCode, messageOf, PillionError } from "../protocol/errors.ts";
import { replaceFile } from "./disk.ts";
import { privateDir } from "./home.ts";
import { parseJsonc } from "./jsonc.ts";

function broken(path: string, cause: string): PillionError {
  return new PillionError("INVALID_ARGUMENT", `${path} cannot be used: ${cause}`, {
    reason: "broken_file",
    recovery: `Ask the operator to correct ${path}.`,
  });
}

/** The text of a JSON file, which may have comments, and its unchecked value. Undefined if there is no such file. */
export function readJsonSource(path: string): { text: string; json: unknown } | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    // A save that was cut short must not be read as "no site lists".
    if (!text.trim()) throw new Error("it is empty; write {} or delete it.");
    return { text, json: parseJsonc(text) };
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    if (hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA")) throw broken(path, "it is not saved as UTF-8.");
    throw broken(path, messageOf(error));
  }
}

/** Reads and checks a JSON file; undefined if there is none. */
export function readJsonFile<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  const source = readJsonSource(path);
  if (!source) return undefined;
  const { data, error } = schema.safeParse(source.json);
  if (!error) return data;
  const causes = error.issues.map((issue) => `${toDotPath(issue.path) || "its content"}: ${issue.message}`);
  throw broken(path, causes.join("; "));
}

export async function writeJsonFile(path: string, value: unknown, options?: { flush: boolean }): Promise<void> {
  privateDir(dirname(path));
  await replaceFile(path, `${JSON.stringify(value, null, 2)}\n`, options);
}
