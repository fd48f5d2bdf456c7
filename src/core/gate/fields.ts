import * as z from "zod";
import { LIMITS } from "../../protocol/limits.ts";

/** Fields that several operations share. */

function codePoints(max: number): z.ZodString {
  return z
    .string()
    .min(1)
    .check((context) => {
      const { value: input } = context;
      const tooLong = input.length > max && (input.length > max * 2 || [...input].length > max);
      if (tooLong) context.issues.push({ code: "too_big", origin: "string", maximum: max, input });
    });
}

export const target = codePoints(LIMITS.targetLength).describe(
  '@e3, button "Save", "Some text", link "Open" in "ORD-42", or CSS',
);
export const path = z.string().min(1).max(LIMITS.pathLength);
export const label = z.string().min(1).max(LIMITS.labelLength);
export const maxChars = z.int().min(100).max(LIMITS.viewChars).describe("cut the reply at this many characters");
export const listLimit = z.int().min(1).max(LIMITS.listItems).describe("return at most this many");
export const view = z.boolean().optional().describe("whether to return the view of a new page");

/** Leaves a field out of the MCP tool list, where it would cost more than it helps. A call can still give it. */
export const UNLISTED = { unlisted: true };

export const COMMON_FIELDS = {
  session: z.string().optional().describe("needed only with several sessions"),
  tab_id: z.string().optional().describe("a tab other than the pinned one"),
  timeout_ms: z.int().min(1).max(LIMITS.timeoutMs).optional().describe("how long the call may take"),
  output_mode: z.enum(["compact", "full"]).optional().meta(UNLISTED).describe("how much of the envelope to return"),
};

const condition = z
  .strictObject({
    target,
    field: z.enum(["exists", "checked", "text", "value", "attribute"]),
    equals: z.union([z.string().max(LIMITS.valueLength), z.boolean(), z.null()]),
    attribute: codePoints(LIMITS.attributeLength).optional(),
  })
  .check(({ value: { field, equals, attribute }, issues }) => {
    const addIssue = (path: string, message: string): number =>
      issues.push({ code: "custom", path: [path], message, input: equals });
    const isFlag = field === "exists" || field === "checked";
    const fits = isFlag
      ? typeof equals === "boolean"
      : typeof equals === "string" || (field === "attribute" && equals === null);
    if (!fits) addIssue("equals", `${field} is compared with ${isFlag ? "true or false" : "a string"}`);
    if ((field === "attribute") !== (attribute !== undefined))
      addIssue("attribute", "it names the attribute, and goes with field attribute alone");
  });

/** `equals` is published as a string, since Gemini takes one type for a field. An unused `attribute` may be a filler. */
function fromPublished(given: z.input<typeof condition>): z.input<typeof condition> {
  if (typeof given !== "object" || given === null) return given;
  const { attribute, ...rest } = given;
  const isFlag = (rest.field === "exists" || rest.field === "checked") && /^(?:true|false)$/.test(String(rest.equals));
  return { ...rest, ...(isFlag && { equals: String(rest.equals) === "true" }), ...(attribute && { attribute }) };
}

export const conditions = z.array(z.preprocess(fromPublished, condition)).max(LIMITS.conditions);

export const contextId = z.string().optional().describe("from the last sync or navigation");

/** What ties an action to a sync. */
export const CONTEXT_FIELDS = {
  context_id: contextId,
  observation_id: z.string().optional().describe("from the last sync; for an action without a target"),
  ignore_volatile: z.boolean().optional().describe("let nodes that change by themselves differ from the sync"),
  depends_on: z
    .array(target)
    .min(1)
    .max(LIMITS.regions)
    .optional()
    .describe("under the strict policy, check only these regions"),
};

export const acceptChanges = label.optional().describe("a refusal's change_id, to accept what it listed");

export const confirm = z.boolean().optional().describe("ask the person first");

/** The dispatcher acts on this field. */
export const idempotencyKey = label
  .optional()
  .describe("a repeat with this key gets the first outcome and sends nothing");

export const networkObservation = z.boolean().optional().describe("also report the requests that follow");

export const OUTPUT_FIELDS = {
  output: path.optional().describe("where to save it, under the working directory or another file root"),
  overwrite: z.boolean().optional().describe("replace an existing file"),
};

/** For an object that takes any fields. Gemini refuses one that lists none, so the likeliest are published, as strings. */
export function likelyFields(...names: string[]): { likelyFields: string[] } {
  return { likelyFields: names };
}

export const pdfPage = z.int().min(1).optional().describe("a PDF's page");
