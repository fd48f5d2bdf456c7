import * as z from "zod";
import { LIMITS } from "../../protocol/limits.ts";

/** Fields that several tools share. */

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

export const target = codePoints(LIMITS.targetLength);
export const path = z.string().min(1).max(LIMITS.pathLength);
export const label = z.string().min(1).max(LIMITS.labelLength);

const condition = z
  .strictObject({
    target,
    field: z.enum(["exists", "checked", "text", "value", "attribute"]),
    equals: z.union([z.string().max(LIMITS.valueLength), z.boolean(), z.null()]),
    attribute: codePoints(LIMITS.attributeLength).optional(),
  })
  .check(({ value: { field, equals, attribute }, issues }) => {
    const fault = (path: string, message: string): number =>
      issues.push({ code: "custom", path: [path], message, input: equals });
    const isFlag = field === "exists" || field === "checked";
    if (
      isFlag ? typeof equals !== "boolean" : typeof equals !== "string" && !(field === "attribute" && equals === null)
    ) {
      fault("equals", `${field} is compared with ${isFlag ? "true or false" : "a string"}`);
    }
    if ((field === "attribute") !== (attribute !== undefined))
      fault("attribute", "it names the attribute, and goes with field attribute alone");
  });

export const conditions = z.array(condition).max(LIMITS.conditions);

/** The receipts of a sync, for anything that acts. */
export const receipts = {
  context_id: z.string().optional(),
  observation_id: z.string().optional(),
  ignore_volatile: z.boolean().optional(),
  depends_on: z.array(target).min(1).max(LIMITS.regions).optional(),
  idempotency_key: label.optional(),
};

/** The dispatcher sees to this field, and the tool never gets it. */
export const networkObservation = { network_observation: z.boolean().optional() };

/** Publishes a list of objects by a description alone, where its schema would repeat what the model has read. */
export const OPAQUE_ITEMS = { opaqueItems: true };
