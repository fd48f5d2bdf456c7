import * as z from "zod";
import { defineTool } from "../../../core/gate/operation.ts";
import { REVERSE } from "../../../protocol/limits.ts";
import { listLimit } from "../../../tools/listing.ts";
import { inspect } from "../inspection.ts";
import { cookiesOf, webStorageOf } from "../storage.ts";
import { maxChars, rest, text } from "./fields.ts";

const VALUE_CHARS = 500;

export const storageTool = defineTool({
  name: "js_storage",
  description: "Read the tab's own cookies, localStorage or sessionStorage; query filters names.",
  effect: "reads",
  servers: ["js-reverse"],
  fields: {
    action: z.enum(["cookies", "local", "session"]),
    query: text.optional(),
    limit: listLimit.optional(),
    max_chars: maxChars.optional(),
  },
  verbs: [{ name: "js-storage", summary: "Show the tab's cookies or web storage", positional: ["<action>"] }],
  async run({ action, query = "", limit = REVERSE.listed, max_chars: max = VALUE_CHARS }, call): Promise<object> {
    const inspection = await inspect(call);
    const all = await (action === "cookies" ? cookiesOf(inspection) : webStorageOf(inspection, action, max));
    const entries = all.filter(({ name }) => name.includes(query));
    return { entries: entries.slice(0, limit), ...rest(entries.length, limit) };
  },
});
