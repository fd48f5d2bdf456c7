import { defineOperation, defineTool } from "../../../core/gate/operation.ts";
import { inspect } from "../inspection.ts";
import { cookiesOf, webStorageOf } from "../storage.ts";
import { bodyChars, limit, READS, rest, TOOL, text } from "./fields.ts";

const VALUE_CHARS = 500;

function storageOperation<const Area extends "cookies" | "local" | "session">(area: Area, summary: string) {
  return defineOperation({
    action: area,
    summary,
    fields: {
      query: text.optional().describe("only entries whose name holds this"),
      limit,
      max_chars: bodyChars.default(VALUE_CHARS),
    },
    ...READS,
    async run({ query = "", limit, max_chars }, context) {
      const inspection = await inspect(context);
      const all = await (area === "cookies" ? cookiesOf(inspection) : webStorageOf(inspection, area, max_chars));
      const entries = all.filter(({ name }) => name.includes(query));
      return { entries: entries.slice(0, limit), ...rest(context, entries.length, limit) };
    },
  });
}

export const storageTool = defineTool({
  name: "js_storage",
  description: "Read the tab's own cookies, localStorage or sessionStorage; query filters names.",
  ...TOOL,
  shell: { name: "js-storage", summary: "Show the tab's cookies or web storage", positional: ["<action>"] },
  operations: [
    storageOperation("cookies", "List the tab's cookies"),
    storageOperation("local", "List localStorage"),
    storageOperation("session", "List sessionStorage"),
  ],
});
