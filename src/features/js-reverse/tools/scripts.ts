import * as z from "zod";
import { defineTool, need, only } from "../../../core/gate/operation.ts";
import { REVERSE } from "../../../protocol/limits.ts";
import { listLimit } from "../../../tools/listing.ts";
import { inspect } from "../inspection.ts";
import { describeHits, findText, listScripts, readSource } from "../reading.ts";
import { dropped, maxChars, position, rest, text } from "./fields.ts";

const FIELDS = {
  list: ["script", "query", "limit"],
  search: ["script", "query", "limit"],
  source: ["script", "line", "column", "pretty", "max_chars"],
};

export const scriptsTool = defineTool({
  name: "js_scripts",
  description:
    "Scripts of all frames and workers. script is s3 (as served), s3:pretty, or s3:<file> from its source map (list with script names them). search finds exact text; source reads from line and column.",
  effect: "reads",
  servers: ["js-reverse"],
  fields: {
    action: z.enum(["list", "search", "source"]),
    script: text.optional(),
    query: text.optional(),
    ...position,
    pretty: z.boolean().optional(),
    limit: listLimit.optional(),
    max_chars: maxChars.optional(),
  },
  verbs: [{ name: "js-scripts", summary: "List, search or read the page's scripts", positional: ["<action>"] }],
  async run(args, call): Promise<object> {
    const { action, script, query, line = 1, column = 1, limit = REVERSE.listed } = args;
    only(args, action, FIELDS[action]);
    const inspection = await inspect(call);
    if (action === "source")
      return readSource(
        inspection,
        need(script, "script", action),
        { line, column },
        { pretty: args.pretty, maxChars: args.max_chars },
      );
    if (action === "list") {
      const scripts = await listScripts(inspection, script, query ?? "");
      return {
        scripts: scripts.slice(0, limit),
        ...rest(scripts.length, limit),
        ...dropped(inspection.scripts.dropped),
      };
    }
    const { hits, total } = await findText(inspection, need(query, "query", action), script, limit);
    return { matches: describeHits(inspection, hits), ...rest(total, limit), ...dropped(inspection.scripts.dropped) };
  },
});
