import { parseStroke } from "../../browser/page/keys.ts";
import { label, target } from "../../core/gate/fields.ts";
import { perform } from "./perform.ts";
import { defineAction } from "./steps.ts";

export const press = defineAction({
  action: "press",
  summary: "Press a key",
  doing: "Pressing a key in",
  fields: {
    key: label.describe("such as Enter or Control+A"),
    target: target.optional().describe("without one, the key goes to the focus"),
  },
  shell: {
    positional: ["<key>", "[target]"],
    examples: ["Enter @e3 --context-id <id>", "Escape --context-id <id>"],
  },
  prepare: ({ key, target }) => ({ stroke: parseStroke(key), target }),
  async run({ stroke, target }, step) {
    if (target !== undefined) return perform(step.on(target), { kind: "press", stroke });
    const focus = await step.onFocus();
    return perform(focus, { kind: "press", stroke, needsKnownFocus: !focus.pageCheck });
  },
});
