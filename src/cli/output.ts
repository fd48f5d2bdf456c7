import type { Envelope } from "../protocol/envelope.ts";
import { ERROR_CODES } from "../protocol/errors.ts";
import type { Progress } from "../protocol/wire.ts";
import { describeError, describeReply } from "./describe.ts";

/** A terminal shows progress on one line, which is redrawn until something else is printed. */
let progressOnShow = false;

function clearProgress(): void {
  if (progressOnShow) process.stderr.write("\r\u001b[K");
  progressOnShow = false;
}

/** A page must not be able to move the cursor or recolour a terminal. */
function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what is being removed
  return text.replace(/[\u0000-\u0008\u000b-\u001f\u007f-\u009f]/g, "");
}

export function print(lines: string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${printable(lines.join("\n"))}\n`);
}

export function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

/** Prints an outcome, for a person or as JSON, and sets the exit code. */
export function report(envelope: Envelope, json: boolean): void {
  clearProgress();
  if (!envelope.ok) process.exitCode = ERROR_CODES[envelope.error.code].exit;
  if (json) {
    printJson(envelope);
    return;
  }
  print(describeReply(envelope));
  const warnings = (envelope.warnings ?? []).map((warning) => `Warning: ${warning}`);
  print([...warnings, ...(envelope.ok ? [] : describeError(envelope.error))], process.stderr);
}

export function showProgress({ message, done, total }: Progress): void {
  const amount = total ? `${Math.floor((done / total) * 100)}%` : `${(done / 1e6).toFixed(1)} MB`;
  clearProgress();
  progressOnShow = process.stderr.isTTY;
  process.stderr.write(`${printable(message)}: ${amount}${progressOnShow ? "" : "\n"}`);
}
