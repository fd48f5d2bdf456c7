import * as z from "zod";
import { clip, toJson } from "../../primitives/text.ts";
import { type ErrorBody, invalid, PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";

const MAX_TEXT = 2000;

function bounded(value: string): string {
  return clip(value.toWellFormed(), MAX_TEXT);
}

/** Text is cut rather than refused, so that a page cannot keep an action out of the record with a long label. */
export const text = z.string().transform(bounded);
export const timestamp = z.iso.datetime();
export const jobState = z.enum(["pending", "running", "completed", "failed", "cancelled", "interrupted"]);
export type JobState = z.output<typeof jobState>;

export type Fact = string | number | boolean | null;

function toFact(value: unknown): Fact {
  if (value === null || typeof value === "boolean" || typeof value === "number") return value;
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return bounded(value.join(", "));
  return bounded(typeof value === "string" ? value : toJson(value));
}

const fact = z
  .unknown()
  .transform((value) => (value === undefined ? undefined : toFact(value)))
  .optional();

export const failureSchema = z.object({
  // Not an enum: a later release may add codes without changing the format.
  code: text,
  reason: text.optional(),
  message: text.optional(),
  effect_state: z.enum(["none", "unknown", "committed"]),
  seen: fact,
  expected: fact,
  actual: fact,
});
export type Failure = z.output<typeof failureSchema>;

/** What the record keeps of an envelope's error. */
export function failureOf({ code, message, details }: ErrorBody): Failure {
  return failureSchema.parse({ ...details, code, message });
}

const common = { at: timestamp, tab_id: text.optional() };

const callEvent = z.object({
  type: z.literal("call"),
  ...common,
  tool: text,
  action: text.optional(),
  url: text.optional(),
  /** The role and label of the node acted on. */
  role: text.optional(),
  label: text.optional(),
  /** Absent when the call succeeded. */
  error: failureSchema.optional(),
  duration_ms: z.number().nonnegative(),
  artifacts: z.array(text).optional(),
});

const activityEvent = z.object({
  type: z.literal("activity"),
  ...common,
  /** What the person did: click, edit, key, drag, paste, navigation. */
  kind: text,
  /** The name of the control they did it to. */
  name: text.optional(),
  url: text.optional(),
});

const controlEvent = z.object({
  type: z.literal("control"),
  ...common,
  change: z.enum(["hold", "hand_back", "stop", "resume", "help_request"]),
  /** The person's note on handing back, or the agent's request for help. */
  note: text.optional(),
});

const approvalEvent = z.object({
  type: z.literal("approval"),
  ...common,
  state: z.enum(["asked", "allowed", "declined"]),
  /** How far a yes goes: `once`, `control`, `site` or `flow`. */
  scope: text.optional(),
  site: text,
  /** What the card said. */
  action: text,
  record: text.optional(),
  amounts: text.optional(),
  /** How many rows a yes for a flow covers. */
  rows: z.int().optional(),
});

const jobEvent = z.object({
  type: z.literal("job"),
  ...common,
  job_id: text,
  state: jobState,
  error: failureSchema.optional(),
});

const noteEvent = z.object({
  type: z.literal("note"),
  ...common,
  text: z.string(),
  data: z.unknown().optional(),
  artifacts: z.array(text).optional(),
});

export const eventSchema = z.discriminatedUnion("type", [
  callEvent,
  activityEvent,
  controlEvent,
  approvalEvent,
  jobEvent,
  noteEvent,
]);

export type RunEvent = z.output<typeof eventSchema>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

type Undated<Event> = Event extends unknown ? Omit<Event, "at"> & { at?: string } : never;

/** An event to record, already scrubbed of secrets. `at` defaults to now. */
export type NewEvent = Undated<z.input<typeof eventSchema>>;

/** Checks what is about to be written, so that the store never acknowledges what it could not read back. */
export function checked<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  throw invalid(error.issues[0]?.path.join(".") ?? "record", `This cannot be stored: ${z.prettifyError(error)}`);
}

export function toEvent(input: NewEvent, now: string): RunEvent {
  const event = checked(eventSchema, { ...input, at: input.at ?? now });
  // A note is the caller's own, who can shorten it better than a cut would.
  if (event.type === "note" && Buffer.byteLength(toJson(event)) > LIMITS.noteBytes) {
    throw new PillionError("LIMIT_EXCEEDED", `A note may have ${LIMITS.noteBytes} bytes, its data included.`, {
      reason: "note_size",
    });
  }
  return event;
}
