import * as z from "zod";
import { Deadline, ignore } from "../browser/deadline.ts";
import { DEFAULTS } from "../contract/limits.ts";
import { LOG_KINDS, type LogPage, logOf } from "../session/watching/logs.ts";
import { label } from "./fields.ts";
import { listLimit } from "./listing.ts";
import { defineTool } from "./tool.ts";

/** The log of a page that hangs is worth reading too. */
const ANSWER_MS = 500;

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
    const task = await call.task();
    const tab = task.loss ? undefined : await task.usable(call.deadline);
    // This also brings in whatever the page has logged up to now.
    await Deadline.within(ANSWER_MS, (brief) =>
      Promise.allSettled(tab?.frames.documents.map((it) => it.call("reportSensitiveFields", undefined, brief)) ?? []),
    ).catch(ignore);
    return logOf(task).read({ ...query, limit });
  },
});
