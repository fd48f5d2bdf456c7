import * as z from "zod";
import { defineTool } from "../core/gate/operation.ts";
import { diff } from "../features/views/snapshots.ts";
import { maxChars } from "../features/views/tools.ts";
import { DEFAULTS } from "../protocol/limits.ts";

export const diffTool = defineTool({
  name: "browser_diff",
  description:
    "What changed between snapshot_ids from (default: the last) and to (default: now), with passing messages.",
  effect: "reads",
  servers: ["browser"],
  fields: { from: z.string().optional(), to: z.string().optional(), max_chars: maxChars },
  verbs: [{ name: "diff", summary: "Show what has changed since a snapshot", positional: ["[from]", "[to]"] }],
  async run({ from, to, max_chars = DEFAULTS.viewChars }, call) {
    const differences = await diff(await call.task(), { from, to, maxChars: max_chars }, call.deadline);
    return { schema: "pillion.semantic-diff.v1", ...differences };
  },
});
