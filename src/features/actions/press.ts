import { parseStroke } from "../../browser/page/keys.ts";
import { label, target } from "../../core/gate/fields.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { KeyStroke } from "../../protocol/kernel.ts";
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
    examples: ["Enter @e3 --context-id <id>", "Escape --context-id <id> --observation-id <id>"],
  },
  prepare: ({ key, target }) => ({ stroke: parseStroke(key), target }),
  checksPage: ({ target }) => target === undefined,
  async run({ stroke, target }, step) {
    if (step.action.session.visible && pastes(stroke)) {
      throw new PillionError("FORBIDDEN", "The clipboard is the person's, so the agent does not paste from it.", {
        reason: "method_denied",
        recovery: advice`Enter the text with ${tool("browser_interact", "fill")}.`,
      });
    }
    return perform(target === undefined ? await step.onFocus() : step.on(target), { kind: "press", stroke });
  },
});

function pastes({ key, modifiers }: KeyStroke): boolean {
  if (key === "Insert") return modifiers.includes("Shift");
  return key.toLowerCase() === "v" && (modifiers.includes("Control") || modifiers.includes("Meta"));
}
