import type { Envelope, Failure } from "../contract/envelope.ts";
import { ERROR_CODES } from "../contract/errors.ts";
import type { Progress } from "../contract/wire.ts";

/** Fields that hold a page's text, and are printed as it is. */
const PASSAGES = new Set(["result", "view", "changes", "content", "source"]);

/** A page must not be able to move the cursor or recolour a terminal. */
function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what is being removed
  return text.replace(/[\u0000-\u0008\u000b-\u001f\u007f-\u009f]/g, "");
}

export function describeData(data: unknown): string[] {
  if (typeof data !== "object" || data === null) return data === undefined ? [] : [String(data)];
  const entries = Object.entries(data).filter(
    ([, value]) => value !== undefined && value !== "" && !(Array.isArray(value) && value.length === 0),
  );
  const facts = entries
    .filter(([key]) => !PASSAGES.has(key) && key !== "sync")
    .flatMap(([key, value]) => describeField(key, value));
  const passages = entries
    .filter(([key]) => PASSAGES.has(key))
    .map(([, value]) => `\n${typeof value === "string" ? value : JSON.stringify(value)}`);
  return [...facts, ...passages, ...describeData(Reflect.get(data, "sync"))];
}

function describeField(key: string, value: unknown): string[] {
  if (!Array.isArray(value) || value.every((item) => typeof item !== "object")) return [`${key}: ${inline(value)}`];
  return [`${key}:`, ...value.map((item) => `  ${inline(item)}`)];
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return value.map(inline).join(", ");
  if (typeof value !== "object" || value === null) return String(value);
  return Object.entries(value)
    .map(([key, item]) => `${key}=${typeof item === "string" && /^\S+$/.test(item) ? item : JSON.stringify(item)}`)
    .join(" ");
}

function describeFailure({ error: { code, message, details } }: Failure): string[] {
  const { recovery, phase: _phase, ...facts } = details;
  const telling = code === "INVALID_ARGUMENT" ? [] : describeData(facts).map((line) => `  ${line}`);
  return [`${code}: ${message}`, ...telling, `Next: ${recovery}`];
}

export function print(lines: string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${printable(lines.join("\n"))}\n`);
}

/** Prints an outcome, for a person or as JSON, and sets the exit code. */
export function report(envelope: Envelope, json: boolean): void {
  if (!envelope.ok) process.exitCode = ERROR_CODES[envelope.error.code].exit;
  if (json) {
    process.stdout.write(`${JSON.stringify(envelope)}\n`);
    return;
  }
  const { page, data, warnings = [], artifacts = [] } = envelope;
  const heading = page && envelope.ok ? [`${page.title || "(no title)"} · ${page.url} · tab ${page.tab_id}`] : [];
  print([...heading, ...artifacts.flatMap(({ path }) => (path ? `saved: ${path}` : [])), ...describeData(data)]);
  print(
    [...warnings.map((warning) => `Warning: ${warning}`), ...(envelope.ok ? [] : describeFailure(envelope))],
    process.stderr,
  );
}

export function showProgress({ message, done, total }: Progress): void {
  const amount = total ? `${Math.floor((done / total) * 100)}%` : `${(done / 1e6).toFixed(1)} MB`;
  const ending = process.stderr.isTTY && done !== total ? "\r" : "\n";
  process.stderr.write(`${printable(message)}: ${amount}${ending}`);
}
