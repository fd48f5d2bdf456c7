import * as z from "zod";
import { target } from "../../core/gate/fields.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import { perform } from "./perform.ts";
import { defineAction } from "./steps.ts";

export const check = defineAction({
  action: "check",
  summary: "Tick or clear a box",
  doing: "Ticking",
  fields: { target, checked: z.boolean().default(true).describe("false clears the box") },
  shell: { positional: ["<target>"], examples: ["@e4 --no-checked --context-id <id>"] },
  async run({ target, checked }, step) {
    const { action, watcher } = step;
    const box = step.on(target);
    const { latest } = action.page.requests;
    try {
      return await perform(box, { kind: "check", checked });
    } catch (error) {
      const node = action.response.actedOn;
      if (!(node && error instanceof PillionError && error.facts.reason === "value_not_kept")) throw error;
      // A switch may move only once its server has agreed, so it is checked again after the request.
      await watcher.settle();
      if (await action.consent.settleWrites())
        await action.waitUpTo(DURATIONS.requestsMs, () => !action.page.requests.awaitsData(latest));
      const asAsked = { target: "", node: { ref: node.ref }, field: "checked", equals: checked } as const;
      await action.callKernel(box.document, "checkConditions", [asAsked]).catch(() => Promise.reject(error));
      return { document: box.document, node, input: "click" };
    }
  },
});
