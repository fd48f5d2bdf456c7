import * as z from "zod";

import { clip } from "../../primitives/text.ts";
import { invalid, messageOf, PillionError } from "../../protocol/errors.ts";
import { overLimit, sizeFault } from "../../protocol/json-size.ts";
import { LIMITS } from "../../protocol/limits.ts";

/** The `command` of `browser_execute_js`: strict JSON, of which only listed methods and parameters pass. */

const NODE = ["nodeId", "backendNodeId"];

/**
 * Each of these only reads, and only from this tab. Parameters that name another world, frame or object are left
 * out: the kernel's world holds the person's controls.
 */
const READING_METHODS = new Map<string, string[]>([
  ["CSS.enable", []],
  ["CSS.getComputedStyleForNode", ["nodeId"]],
  ["CSS.getInlineStylesForNode", ["nodeId"]],
  ["CSS.getMatchedStylesForNode", ["nodeId"]],
  ["CSS.getMediaQueries", []],
  ["CSS.getPlatformFontsForNode", ["nodeId"]],
  ["DOM.describeNode", [...NODE, "depth"]],
  ["DOM.enable", []],
  ["DOM.getAttributes", ["nodeId"]],
  ["DOM.getBoxModel", NODE],
  ["DOM.getContentQuads", NODE],
  ["DOM.getDocument", ["depth"]],
  ["DOM.getNodeForLocation", ["x", "y"]],
  ["DOM.getOuterHTML", NODE],
  ["DOM.querySelector", ["nodeId", "selector"]],
  ["DOM.querySelectorAll", ["nodeId", "selector"]],
  ["Page.getFrameTree", []],
  ["Page.getLayoutMetrics", []],
  ["Performance.disable", []],
  ["Performance.enable", []],
  ["Performance.getMetrics", []],
]);

/** This one is never passed on: it is run as a `script` is. */
const EVALUATE = "Runtime.evaluate";
const evaluation = z.strictObject({
  expression: z.string().max(LIMITS.scriptLength),
  awaitPromise: z.boolean().optional(),
  returnByValue: z.boolean().optional(),
});

const tabs = z.strictObject({ cmd: z.literal("tabs") });
const cdp = z.strictObject({
  cmd: z.literal("cdp"),
  method: z.string(),
  params: z.record(z.string(), z.unknown()).optional(),
});
const batch = z.strictObject({
  cmd: z.literal("batch"),
  commands: z
    .array(z.discriminatedUnion("cmd", [tabs, cdp]))
    .min(1)
    .max(LIMITS.commands),
});
const anyCommand = z.discriminatedUnion("cmd", [tabs, cdp, batch]);

export type Command =
  | { kind: "tabs" }
  | { kind: "read"; method: string; params: object }
  | ({ kind: "evaluate" } & z.output<typeof evaluation>);

function parseAs<Value>(schema: z.ZodType<Value>, json: unknown): Value {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const [issue] = error.issues;
  const message = clip(`${z.core.toDotPath(["command", ...(issue?.path ?? [])])}: ${issue?.message}.`, 300);
  throw issue?.code === "too_big" ? overLimit("command", message) : invalid("command", message);
}

function denied(message: string, allowed: string[]): PillionError {
  return new PillionError("FORBIDDEN", message, {
    reason: "method_denied",
    allowed,
    recovery: "Use the browser tools for input, navigation, pictures, tabs and files.",
  });
}

function checkAllowed(command: z.output<typeof tabs | typeof cdp>): Command {
  if (command.cmd === "tabs") return { kind: "tabs" };
  const { method, params = {} } = command;
  const allowed = method === EVALUATE ? Object.keys(evaluation.shape) : READING_METHODS.get(method);
  if (!allowed) throw denied(`The method ${clip(method, 64)} is not allowed.`, [EVALUATE, ...READING_METHODS.keys()]);
  const stray = Object.keys(params).find((name) => !allowed.includes(name));
  if (stray !== undefined) throw denied(`${method} is not allowed with ${clip(stray, 64)}.`, allowed);
  return method === EVALUATE ? { kind: "evaluate", ...parseAs(evaluation, params) } : { kind: "read", method, params };
}

/** Checks the whole of a command, so that a batch with one bad part does not start. */
export function parseCommand(text: string): { isBatch: boolean; commands: Command[] } {
  const tooLarge = sizeFault(text);
  if (tooLarge) throw tooLarge;
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    // The parser's message quotes the text, which may hold a password.
    const where = /position \d+/.exec(messageOf(error))?.[0];
    throw invalid("command", `command is not valid JSON${where ? ` at ${where}` : ""}; JavaScript goes in script.`);
  }
  const command = parseAs(anyCommand, json);
  const isBatch = command.cmd === "batch";
  return { isBatch, commands: (isBatch ? command.commands : [command]).map(checkAllowed) };
}
