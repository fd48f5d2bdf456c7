import * as z from "zod";
import { parseStroke } from "../../browser/page/keys.ts";
import { conditions, label, path, target } from "../../core/gate/fields.ts";
import { need, only } from "../../core/gate/operation.ts";
import type { Runtime } from "../../core/runtime.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DEFAULTS, LIMITS } from "../../protocol/limits.ts";
import { readSecrets } from "../../store/secrets.ts";
import type { Entry } from "./fill.ts";
import type { Operation, Step } from "./steps.ts";

/** The fields of one action, whether it stands alone or in `steps`. */

export const STEP_ACTIONS = [
  "click",
  "hover",
  "fill",
  "type",
  "select",
  "check",
  "press",
  "scroll",
  "drag",
  "upload",
  "download",
] as const;

export const stepFields = {
  target: target.optional(),
  to: target.optional(),
  value: z.string().max(LIMITS.valueLength).optional(),
  values: z.array(z.string()).max(LIMITS.listItems).optional(),
  secret: label.optional(),
  key: label.optional(),
  checked: z.boolean().optional(),
  button: z.enum(["left", "middle", "right"]).optional(),
  click_count: z.int().min(1).max(3).optional(),
  direction: z.enum(["up", "down", "left", "right", "top", "bottom"]).optional(),
  amount: z.number().positive().optional(),
  until_text: label.optional(),
  collect: z.boolean().optional(),
  max_chars: z.int().min(100).max(LIMITS.viewChars).optional(),
  capture_id: z.string().optional(),
  x: z.number().min(0).optional(),
  y: z.number().min(0).optional(),
  files: z.array(path).min(1).max(LIMITS.uploadFiles).optional(),
  mode: z.enum(["input", "drop"]).optional(),
  output: path.optional(),
  overwrite: z.boolean().optional(),
  expect: conditions.optional(),
  as_seen: z.boolean().optional(),
};

export const stepSchema = z.strictObject({
  action: z.enum(STEP_ACTIONS),
  ...stepFields,
  timeout_ms: z.int().min(1).max(LIMITS.timeoutMs).optional(),
});

export type StepFields = z.output<typeof stepSchema>;

const ON_NODE = ["target", "expect", "as_seen"];

export const STEP_TAKES: Record<StepFields["action"], string[]> = {
  click: [...ON_NODE, "button", "click_count", "capture_id", "x", "y"],
  upload: [...ON_NODE, "files", "mode"],
  download: [...ON_NODE, "output", "overwrite"],
  hover: ON_NODE,
  drag: [...ON_NODE, "to"],
  fill: [...ON_NODE, "value", "secret"],
  type: [...ON_NODE, "value", "secret"],
  select: [...ON_NODE, "value", "values"],
  check: [...ON_NODE, "checked"],
  press: [...ON_NODE, "key"],
  scroll: [...ON_NODE, "direction", "amount", "until_text", "collect", "max_chars"],
};

export function toStep(fields: StepFields, runtime: Runtime): Step {
  const { action } = fields;
  only(fields, action, STEP_TAKES[action]);
  const pixel = pixelOf(fields);
  return {
    pixel,
    operation: operationOf(fields, runtime),
    target: pixel || action === "press" || action === "scroll" ? fields.target : need(fields.target, "target", action),
    asSeen: fields.as_seen ?? true,
    expect: fields.expect ?? [],
    readyMs: fields.timeout_ms ?? DEFAULTS.readyTimeoutMs,
  };
}

function pixelOf({ capture_id, x, y, target }: StepFields): Step["pixel"] {
  if (capture_id === undefined && x === undefined && y === undefined) return undefined;
  if (target !== undefined) throw invalid("target", "Give target, or capture_id with x and y, not both.");
  const what = "A click by picture";
  return { captureId: need(capture_id, "capture_id", what), x: need(x, "x", what), y: need(y, "y", what) };
}

function operationOf(fields: StepFields, runtime: Runtime): Operation {
  const { action: kind } = fields;
  switch (kind) {
    case "click":
      return { kind, button: fields.button ?? "left", clicks: fields.click_count ?? 1 };
    case "upload":
      return { kind, files: need(fields.files, "files", kind), mode: fields.mode ?? "input" };
    case "download":
      return { kind, output: fields.output, overwrite: fields.overwrite ?? false };
    case "hover":
      return { kind };
    case "drag":
      return { kind, to: need(fields.to, "to", kind) };
    case "fill":
      return { kind, ...entryOf(fields, runtime) };
    case "type":
      return { kind, ...typeable(entryOf(fields, runtime)) };
    case "select":
      if (fields.value !== undefined && fields.values) throw invalid("values", "Give value or values, not both.");
      return { kind, options: fields.values ?? [need(fields.value, "value", kind)] };
    case "check":
      return { kind, checked: fields.checked ?? true };
    case "press":
      return { kind, stroke: parseStroke(need(fields.key, "key", kind)) };
    case "scroll": {
      const { direction, amount, until_text, collect, max_chars } = fields;
      return { kind, direction, amount, until_text, collect, max_chars };
    }
  }
}

function entryOf({ action, value, secret: name }: StepFields, { home, scrubber }: Runtime): Entry {
  if (name === undefined) return { text: need(value, "value", action).toWellFormed() };
  if (value !== undefined) throw invalid("secret", "Give value or secret, not both.");
  const secrets = readSecrets(home);
  const secret = secrets.find((each) => each.name === name);
  if (!secret) {
    throw new PillionError("NOT_FOUND", "No secret of this name is stored.", {
      reason: "secret",
      secrets: secrets.map((each) => each.name),
      recovery: "Ask the operator to store it with `pillion secret set`, or request help.",
    });
  }
  scrubber.keep(secret.value);
  return { text: secret.value, secretFor: secret.origin };
}

function typeable(entry: Entry): Entry {
  if (entry.text === "") throw invalid("value", "type needs some text; fill with an empty value clears a field.");
  if (entry.text.length <= LIMITS.typedLength) return entry;
  throw new PillionError("LIMIT_EXCEEDED", `type takes at most ${LIMITS.typedLength} characters.`, {
    reason: "value",
    recovery: "Use fill for long text.",
  });
}
