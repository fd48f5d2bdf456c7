import * as z from "zod";
import { defineOperation, defineTool } from "../../../core/gate/operation.ts";
import { inspect } from "../inspection.ts";
import { describeHits, findText, listScripts, readSource } from "../reading.ts";
import { bodyChars, column, dropped, limit, line, READS, rest, scriptId, TOOL, text } from "./fields.ts";

export const scriptsTool = defineTool({
  name: "js_scripts",
  description:
    "Scripts of all frames and workers. script is s3 (as served), s3:pretty, or s3:<file> from its source map (list with script names them). search finds exact text; source reads from line and column.",
  ...TOOL,
  shell: { name: "js-scripts", summary: "List, search or read the page's scripts", positional: ["<action>"] },
  operations: [
    defineOperation({
      action: "list",
      summary: "List the scripts, or the files of one script's source map",
      fields: {
        script: scriptId.optional(),
        query: text.optional().describe("only those whose address holds this"),
        limit,
      },
      ...READS,
      async run({ script, query = "", limit }, context) {
        const inspection = await inspect(context);
        const scripts = await listScripts(inspection, script, query);
        return {
          scripts: scripts.slice(0, limit),
          ...rest(context, scripts.length, limit),
          ...dropped(inspection.scripts.dropped),
        };
      },
    }),
    defineOperation({
      action: "search",
      summary: "Find text in the scripts",
      fields: { script: scriptId.optional(), query: text.describe("the exact text"), limit },
      ...READS,
      async run({ script, query, limit }, context) {
        const inspection = await inspect(context);
        const { hits, total } = await findText(inspection, query, script, limit);
        return {
          matches: describeHits(inspection, hits),
          ...rest(context, total, limit),
          ...dropped(inspection.scripts.dropped),
        };
      },
    }),
    defineOperation({
      action: "source",
      summary: "Read a script from a position on",
      fields: {
        script: scriptId,
        line: line.default(1),
        column: column.default(1),
        pretty: z.boolean().optional().describe("with white space added"),
        max_chars: bodyChars.optional(),
      },
      ...READS,
      run: async ({ script, line, column, pretty, max_chars: maxChars }, context) =>
        readSource(await inspect(context), script, { line, column }, { pretty, maxChars }),
    }),
  ],
});
