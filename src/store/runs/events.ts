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
  /** The field or the words that `seen` and `actual` are about. */
  of: fact,
});
export type Failure = z.output<typeof failureSchema>;

/** What the record keeps of an envelope's error. */
export function failureOf({ code, message, details }: ErrorBody): Failure {
  return failureSchema.parse({ ...details, code, message });
}

const page = z.object({ url: text, title: text.optional() });
export type RecordedPage = z.output<typeof page>;

const node = z.object({
  /** As the agent wrote it: a ref, words or a selector. */
  target: text.optional(),
  role: text.optional(),
  label: text.optional(),
  /** The text of the row, card or dialog that it is in. */
  record: text.optional(),
  /** Where no record is known and others have the same label: the line before it in the agent's view. */
  after: text.optional(),
});
export type RecordedNode = z.output<typeof node>;

const entry = node.extend({
  /** The text that was entered, or the options, key, files or address that were given. */
  value: text.optional(),
  /** There was a value, which is or may be a secret. */
  hidden: z.literal(true).optional(),
});
export type RecordedEntry = z.output<typeof entry>;

/** What a call, or one step of a list, did. */
const step = entry.extend({
  action: text.optional(),
  /** The tab's address afterwards. */
  url: text.optional(),
  /** The address of the frame that the target is in, unless that is the page itself. */
  frame: text.optional(),
  /** The name of the stored secret that was entered. */
  secret: text.optional(),
  /** The start of a script, without its strings. */
  script: text.optional(),
  /** The fields that typing went on to after the first. */
  further: z.array(entry).optional(),
  /** Where a drag ended. */
  to: node.optional(),
  /** The other fields that tell what the step meant, such as `checked` or `click_count`. */
  options: z.record(z.string(), fact).optional(),
  /** What came of it, such as `reformatted` or the path of a `file`. */
  result: z.record(z.string(), fact).optional(),
  /** Absent when it succeeded. */
  error: failureSchema.optional(),
  duration_ms: z.number().nonnegative(),
});
export type RecordedStep = z.output<typeof step>;

/** `page` is where it happened. Records of 0.1.0 have none. */
const common = { at: timestamp, tab_id: text.optional(), page: page.optional() };

const callEvent = step.extend({
  type: z.literal("call"),
  ...common,
  tool: text,
  /** For a list of steps: how many it had, and how many were begun. Each of those has an event of its own. */
  steps: z.object({ given: z.int(), begun: z.int() }).optional(),
  /** The step before which the list was stopped. */
  stopped_at: step.omit({ duration_ms: true }).optional(),
  artifacts: z.array(text).optional(),
});

const stepEvent = step.extend({ type: z.literal("step"), ...common });

const activityEvent = z.object({
  type: z.literal("activity"),
  ...common,
  /** What the person did: click, edit, key, drag, paste, navigation. */
  kind: text,
  /** The name of the control they did it to. */
  name: text.optional(),
  record: text.optional(),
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
  /** The start of its script, or `flow <name>`. */
  script: text.optional(),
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
  stepEvent,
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
