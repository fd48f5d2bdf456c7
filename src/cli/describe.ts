import type { Envelope } from "../protocol/envelope.ts";
import type { ErrorBody } from "../protocol/errors.ts";

type Data = Record<string, unknown>;

/** Fields that hold a page's text, and are printed as it is. */
const PASSAGES = new Set(["view", "changes", "alerts", "content", "source"]);

/** Texts that are compared literally, so that their spaces must show. */
const COMPARED = ["seen", "expected", "actual"];
/** Values that go without saying. */
const USUAL: Data = { control_policy: "target", history_complete: true };

function isData(value: unknown): value is Data {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === "" || (Array.isArray(value) && value.length === 0);
}

/** A reply's heading and data, for a person. */
export function describeReply({ ok, page, data, artifacts = [] }: Envelope): string[] {
  const lines = [
    ...(page && ok ? [`${page.title || "(no title)"} · ${page.url} · tab ${page.tab_id}`] : []),
    ...artifacts.flatMap(({ path }) => (path ? `saved: ${path}` : [])),
    ...(isData(data) ? describeData(data) : []),
  ];
  if (lines.length > 0 || !ok || !isData(data)) return lines;
  return Object.keys(data).map((key) => `${key}: none`);
}

export function describeError({ code, message, details }: ErrorBody): string[] {
  const { recovery, phase: _phase, reason, effect_state, ...facts } = details;
  for (const key of COMPARED) if (typeof facts[key] === "string") facts[key] = JSON.stringify(facts[key]);
  // These reasons repeat the code, or a field that the message names.
  const telling = reason !== code.toLowerCase() && code !== "INVALID_ARGUMENT" && code !== "NOT_FOUND";
  return [
    `${code}${telling ? ` (${reason})` : ""}: ${message}`,
    ...describeFacts({ ...facts, ...(effect_state !== "none" && { effect_state }) }).map((line) => `  ${line}`),
    `Next: ${recovery}`,
  ];
}

function describeData(data: Data): string[] {
  const { sync, result, ...rest } = data;
  const facts: Data = {};
  const passages = result === undefined ? [] : [typeof result === "string" && result ? result : JSON.stringify(result)];
  for (const [key, value] of Object.entries(rest)) {
    if (isEmpty(value) || value === USUAL[key] || (key === "ready" && "context_id" in data)) continue;
    // A saved file says all that the notice of its download does.
    if (key === "download" && "file" in data) continue;
    if (PASSAGES.has(key)) passages.push(typeof value === "string" ? value : JSON.stringify(value));
    else facts[key] = value;
  }
  return [
    ...describeAction(facts),
    ...passages.map((passage) => `\n${passage}`),
    ...(isData(sync) ? describeData(sync) : []),
  ];
}

/** What was done to which node fits on one line. */
function describeAction(facts: Data): string[] {
  const { action, ref, role, name, ...rest } = facts;
  if (action === undefined || role === undefined) return describeFacts(facts);
  return [`${action}: [${[ref, role, name].filter(Boolean).join(" ")}]`, ...describeFacts(rest)];
}

/** A line for each fact. Later lines of a value are indented, so that a page's text cannot pass for a fact. */
export function describeFacts(facts: Data): string[] {
  return Object.entries(facts)
    .filter(([, value]) => !isEmpty(value))
    .flatMap(([key, value]) =>
      Array.isArray(value) && value.some((item) => typeof item === "object")
        ? [`${key}:`, ...value.map((item) => `  ${inline(item)}`)]
        : `${key}: ${inline(value)}`,
    )
    .map((line) => line.replaceAll("\n", "\n    "));
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return value.map(inline).join(", ");
  if (!isData(value)) return String(value);
  return Object.entries(value)
    .map(([key, item]) => `${key}=${typeof item === "string" && /^\S+$/.test(item) ? item : JSON.stringify(item)}`)
    .join(" ");
}
