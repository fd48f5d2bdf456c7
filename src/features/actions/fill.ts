import * as z from "zod";
import { target } from "../../core/gate/fields.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { commitWaitMs, ENTRY_FIELDS, entryOf, requireTrustedBrowser } from "./entry.ts";
import { perform } from "./perform.ts";
import { defineAction } from "./steps.ts";

export const fill = defineAction({
  action: "fill",
  summary: "Replace a field's text, or a part of it",
  doing: "Filling in",
  fields: {
    target,
    ...ENTRY_FIELDS,
    replace: z.string().min(1).max(LIMITS.valueLength).optional().describe("change only this text"),
  },
  shell: {
    positional: ["<target>", "[value]"],
    examples: [
      '@e3 "Ada Lovelace" --context-id <id>',
      '@e3 "colour" --replace "color" --context-id <id>',
      "@e4 --secret shop --context-id <id>",
    ],
  },
  prepare: (args, { runtime }) => ({ target: args.target, replace: args.replace, ...entryOf("fill", args, runtime) }),
  async run({ target, ...entry }, step) {
    requireTrustedBrowser(step.action, entry);
    const field = step.on(target);
    const intent = { kind: "fill", ...entry } as const;
    const first = await perform(field, { ...intent, waitMs: commitWaitMs(step.action) });
    // A slider, a cell or a row of boxes takes several gestures, and the kernel knows where each one goes.
    const rest = { ...field, node: undefined, pageCheck: undefined };
    let [latest, input] = [first, first.input];
    for (let round = 1; latest.node.preliminary; round++) {
      latest = await perform(rest, { ...intent, round, waitMs: commitWaitMs(step.action) });
      if (latest.input !== "none") input = latest.input;
    }
    return { ...latest, input, node: first.node };
  },
});
