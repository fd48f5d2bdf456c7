import * as z from "zod";
import { networkObservation, receipts } from "../../core/gate/fields.ts";
import { defineTool, only } from "../../core/gate/operation.ts";
import { invalid } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { listTabs } from "../tabs/tool.ts";
import type { Executed } from "./execute.ts";

export const script = z.string().min(1).max(LIMITS.scriptLength);
export const resultChars = z.int().min(100).max(LIMITS.viewChars);

const OF_SCRIPTS = ["await_promise", "return_by_value"];
const OF_BOTH = ["read_only", "max_chars", "network_observation", ...Object.keys(receipts)];

export const executeJsTool = defineTool({
  name: "browser_execute_js",
  description:
    'Run script in the page for its last value. Needs context_id and observation_id unless read_only. Or command, as JSON: {"cmd":"tabs"|"cdp"|"batch"}.',
  effect: "acts",
  servers: ["browser", "js-reverse"],
  fields: {
    script: script.optional(),
    command: script.optional(),
    read_only: z.boolean().optional(),
    await_promise: z.boolean().optional(),
    return_by_value: z.boolean().optional(),
    max_chars: resultChars.optional(),
    ...receipts,
    ...networkObservation,
  },
  verbs: [
    {
      name: "eval",
      summary: "Run a script in the page; --read-only needs no receipts",
      positional: ["<script>"],
      flags: [...OF_SCRIPTS, ...OF_BOTH],
    },
    { name: "command", summary: "Run a JSON command: tabs, cdp or batch", positional: ["<command>"], flags: OF_BOTH },
  ],
  async run(args, call): Promise<Executed> {
    const { executeCommand, executeScript } = await import("./execute.ts");
    if (args.script !== undefined && args.command === undefined) return executeScript(call, args.script, args);
    if (args.script !== undefined || args.command === undefined)
      throw invalid("script", "Give exactly one of script and command.");
    only(args, "A command", ["command", ...OF_BOTH]);
    return executeCommand(call, args.command, args, () => listTabs(call));
  },
});
