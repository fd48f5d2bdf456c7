import { z } from "zod";
import { DEFAULTS, LIMITS } from "../contract/limits.ts";
import { readUnmanagedView } from "../session/reading/unmanaged.ts";
import { readView } from "../session/reading/view.ts";
import { label, target } from "./fields.ts";
import { defineTool } from "./tool.ts";

export const extractTool = defineTool({
  name: "browser_extract",
  description:
    "The visible page with [@ref role name] controls, from the viewport on. cursor continues, target reads a subtree, query finds text anywhere.",
  effect: "reads",
  servers: ["browser"],
  fields: {
    scope: z.enum(["viewport", "page"]).optional(),
    max_chars: z.int().min(100).max(LIMITS.viewChars).optional(),
    cursor: z.string().optional(),
    target: target.optional(),
    query: label.optional(),
    interactive_only: z.boolean().optional(),
  },
  verbs: [{ name: "extract", summary: "Show the page with its refs", positional: ["[target]"] }],
  async run({ max_chars: maxChars = DEFAULTS.viewChars, interactive_only: interactiveOnly, ...rest }, call) {
    const options = { ...rest, maxChars, interactiveOnly };
    const found = await call.taskOrOrdinaryTab();
    const { text, cursor, limitations } =
      "control" in found
        ? await readView(found, await found.usable(call.deadline), options, call.deadline)
        : await readUnmanagedView(call, found, options);
    return {
      snapshot_id: call.runtime.ids.next("n"),
      view: text,
      ...(cursor && { cursor }),
      ...(limitations.length > 0 && { limitations }),
    };
  },
});
