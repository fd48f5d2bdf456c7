import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { nearMatch, unknownName } from "../../primitives/near-match.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";

/** Checks a call's arguments, and names the first fault in words that say how to mend it. */
export function parseArguments<Output>(schema: z.ZodType<Output>, args: unknown): Output {
  const { data, error } = schema.safeParse(args ?? {}, { error: describe, reportInput: false });
  if (!error) return data;
  // A misspelt field explains a missing one.
  const issue = error.issues.find(({ code }) => code === "unrecognized_keys") ?? error.issues[0];
  const path = toDotPath(issue?.path ?? []);
  if (issue?.code === "unrecognized_keys")
    throw invalid(
      [path, issue.keys[0]?.slice(0, 64)].filter(Boolean).join("."),
      path ? `${path}: ${issue.message}` : issue.message,
    );
  if (issue?.code === "too_big")
    throw new PillionError("LIMIT_EXCEEDED", `${path} is over its limit of ${issue.maximum}.`, {
      reason: path,
      limit: Number(issue.maximum),
    });
  throw path
    ? invalid(path, `${path}: ${issue?.message}.`)
    : invalid("arguments", "The arguments must be a JSON object.");
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject)
    return unknownName("field", issue.keys[0] ?? "", Object.keys(issue.inst.shape));
  if (issue.code === "invalid_type")
    return issue.input === undefined ? "it is required" : `it must be of type ${issue.expected}`;
  if (issue.code === "too_small" && issue.origin !== "number") return "it must not be empty";
  if (issue.code !== "invalid_value") return undefined;
  const known = issue.values.map(String);
  const near = typeof issue.input === "string" && nearMatch(issue.input, known);
  return `it must be one of ${known.join(", ")}${near ? ` (did you mean ${near}?)` : ""}`;
}
