import * as z from "zod";
import { label } from "../../core/gate/fields.ts";
import { defineTool } from "../../core/gate/operation.ts";
import { learnFields } from "../../core/tabs/stored-secrets.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { listLimit } from "../../tools/listing.ts";
import { LOG_KINDS, type LogPage, logOf } from "./tab-log.ts";

export const logsTool = defineTool({
  name: "browser_logs",
  description: "What the tab has logged and requested, oldest first; cursor continues.",
  effect: "reads",
  servers: ["browser"],
  fields: {
    kinds: z.array(z.enum(LOG_KINDS)).min(1).optional(),
    query: label.optional(),
    cursor: label.optional(),
    limit: listLimit.optional(),
  },
  verbs: [{ name: "logs", summary: "Show console messages, errors and requests" }],
  async run({ limit = DEFAULTS.logEntries, ...query }, call): Promise<LogPage> {
    const tab = await call.task();
    const page = tab.loss ? undefined : await tab.usable(call.deadline);
    // This also brings in whatever the page has logged up to now.
    if (page) await learnFields(page);
    return logOf(tab).read({ ...query, limit });
  },
});
