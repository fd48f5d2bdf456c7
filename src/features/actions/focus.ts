import * as z from "zod";
import { target } from "../../core/gate/fields.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { type Performed, perform } from "./perform.ts";
import { defineAction } from "./steps.ts";

/** The two actions that say where the next keys go. */

export const focus = defineAction({
  action: "focus",
  summary: "Give a node the keyboard focus",
  doing: "Going to",
  fields: { target },
  shell: { positional: ["<target>"] },
  run: async ({ target }, step) => withoutInput(await perform(step.on(target), { kind: "focus" })),
});

export const selectText = defineAction({
  action: "select_text",
  summary: "Select the one occurrence of a text",
  doing: "Selecting text in",
  fields: { target, value: z.string().min(1).max(LIMITS.valueLength).describe("the text") },
  shell: { positional: ["<target>", "<value>"] },
  run: async ({ target, value }, step) =>
    withoutInput(await perform(step.on(target), { kind: "select_text", text: value })),
});

/** Neither sends input, so the reply has nothing to say about its being trusted. */
function withoutInput({ input: _input, ...rest }: Performed): Omit<Performed, "input"> {
  return rest;
}
