import { parseStroke } from "../../browser/page/keys.ts";
import { isWindowsShortcut } from "../../browser/page/mac-keys.ts";
import { label, target } from "../../core/gate/fields.ts";
import { perform } from "./perform.ts";
import { defineAction } from "./steps.ts";

export const press = defineAction({
  action: "press",
  summary: "Press a key",
  doing: "Pressing a key in",
  fields: {
    key: label.describe("such as Enter or ControlOrMeta+A"),
    target: target.optional().describe("without one, the key goes to the focus"),
  },
  shell: {
    positional: ["<key>", "[target]"],
    examples: ["Enter @e3 --context-id <id>", "Escape --context-id <id>"],
  },
  prepare({ key, target }) {
    // This refuses a wrong key before any step runs. What it means depends on the browser, which is not known yet.
    parseStroke(key);
    return { key, target };
  },
  async run({ key, target }, step) {
    const { session, response } = step.action;
    const stroke = parseStroke(key, session.onMac);
    if (session.onMac && isWindowsShortcut(stroke))
      response.warn(
        "The browser is on macOS, where a page's own shortcuts take Meta. ControlOrMeta fits every system.",
      );
    if (target !== undefined) return perform(step.on(target), { kind: "press", stroke });
    const focus = await step.onFocus();
    return perform(focus, { kind: "press", stroke, needsKnownFocus: !focus.pageCheck });
  },
});
