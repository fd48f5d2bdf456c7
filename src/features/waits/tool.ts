import * as z from "zod";
import { label, target } from "../../core/gate/fields.ts";
import { defineTool, need, only } from "../../core/gate/operation.ts";
import { invalid } from "../../protocol/errors.ts";
import { DEFAULTS, LIMITS } from "../../protocol/limits.ts";
import { script } from "../scripts/execute-tool.ts";
import { wait } from "./wait.ts";

const TAKES = {
  selector: ["selector", "gone"],
  text: ["text", "gone"],
  url: ["url", "gone"],
  function: ["script"],
  dom_stable: ["quiet_ms", "root_selector", "ignore_selectors", "ignore_attributes", "mutation_threshold"],
  network_idle: ["quiet_ms", "max_inflight", "ignore_urls"],
  resource_quiet: ["quiet_ms"],
};

const count = z.int().min(0).max(LIMITS.listItems);

export const waitTool = defineTool({
  name: "browser_wait",
  description:
    "Wait until a selector, text or url is there (or gone), a read-only script is truthy, or the page is quiet.",
  effect: "reads",
  servers: ["browser"],
  fields: {
    type: z.enum(["selector", "text", "url", "function", "dom_stable", "network_idle", "resource_quiet"]),
    selector: target.optional(),
    text: target.regex(/\S/, "it must not be blank").optional(),
    url: target.optional(),
    gone: z.boolean().optional(),
    script: script.optional(),
    quiet_ms: z.int().min(1).max(LIMITS.timeoutMs).optional(),
    root_selector: target.optional(),
    ignore_selectors: z.array(target).max(LIMITS.regions).optional(),
    ignore_attributes: z.array(label).max(LIMITS.regions).optional(),
    mutation_threshold: count.optional(),
    max_inflight: count.optional(),
    ignore_urls: z.array(target).max(LIMITS.regions).optional(),
  },
  verbs: [{ name: "wait", summary: "Wait for something in the page", positional: ["<type>"] }],
  async run({ type, ...args }, call) {
    const { gone = false, quiet_ms: quietMs = DEFAULTS.quietMs } = args;
    only(args, type, TAKES[type]);
    if (args.quiet_ms !== undefined && quietMs >= (args.timeout_ms ?? DEFAULTS.timeoutMs))
      throw invalid("quiet_ms", "quiet_ms must be less than timeout_ms.");
    return wait(call, (until) => {
      switch (type) {
        case "selector":
        case "text":
        case "url":
          return until[type](need(args[type], type, type), gone);
        case "function":
          return until.truth(need(args.script, "script", type));
        case "dom_stable": {
          const { ignore_selectors: ignoreSelectors, ignore_attributes: ignoreAttributes } = args;
          const rule = { quietMs, ignoreSelectors, ignoreAttributes, threshold: args.mutation_threshold };
          return until.quiet({ of: "dom", ...rule }, args.root_selector);
        }
        case "resource_quiet":
          return until.quiet({ of: "resources", quietMs }, undefined);
        case "network_idle":
          return until.networkIdle(quietMs, args.max_inflight ?? 0, args.ignore_urls ?? []);
      }
    });
  },
});
