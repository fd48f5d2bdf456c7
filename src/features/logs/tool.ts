import * as z from "zod";
import { label, listLimit } from "../../core/gate/fields.ts";
import { enterPage } from "../../core/gate/gate.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { learnSensitiveFields } from "../../core/tabs/stored-secrets.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { LOG_KINDS, logOf } from "./tab-log.ts";

export const logsTool = defineTool({
  name: "browser_logs",
  description: "What the tab has logged and requested, oldest first; cursor continues.",
  servers: ["browser"],
  helpGroup: "Reading",
  operations: [
    defineOperation({
      summary: "Show console messages, errors and requests",
      fields: {
        kinds: z.array(z.enum(LOG_KINDS)).min(1).optional().describe("only these kinds of entry"),
        query: label.optional().describe("only entries that hold this text"),
        cursor: label.optional().describe("go on from an earlier reply"),
        limit: listLimit.default(DEFAULTS.logEntries),
      },
      access: "read_records",
      effect: "reads",
      shell: { name: "logs" },
      async run(query, context) {
        // The answer also shows that whatever the page has logged up to now has arrived.
        if (!context.tab.loss) await learnSensitiveFields((await enterPage(context, "read_records")).page);
        return logOf(context.tab).read(query);
      },
    }),
  ],
});
