import * as z from "zod";
import { target } from "../core/gate/fields.ts";
import { defineTool } from "../core/gate/operation.ts";
import { scan } from "../features/views/scan.ts";
import { maxChars } from "../features/views/tools.ts";
import { DEFAULTS } from "../protocol/limits.ts";

export const scanTool = defineTool({
  name: "browser_scan",
  description: "Readable content without refs. markdown is the main content, or all of target. cursor continues.",
  effect: "reads",
  servers: ["browser"],
  fields: {
    format: z.enum(["markdown", "text", "html"]).optional(),
    target: target.optional(),
    max_chars: maxChars,
    cursor: z.string().optional(),
  },
  verbs: [{ name: "scan", summary: "Show the page's content as Markdown, text or HTML", positional: ["[target]"] }],
  run: ({ format = "markdown", max_chars = DEFAULTS.viewChars, target, cursor }, call) =>
    scan(call, { format, maxChars: max_chars, target, cursor }),
});
