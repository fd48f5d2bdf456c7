import * as z from "zod";
import { label, target } from "../../core/gate/fields.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { invalid } from "../../protocol/errors.ts";
import { DEFAULTS, LIMITS } from "../../protocol/limits.ts";
import { stepFromTool } from "../actions/index.ts";
import { prepareScript, script } from "../scripts/index.ts";
import { Wait } from "./wait.ts";

const gone = z.boolean().default(false).describe("wait until it has gone");
const quietMs = z.int().min(1).max(LIMITS.timeoutMs).optional().describe("how long it must be quiet");
const count = z.int().min(0).max(LIMITS.listItems);

function quietFor({
  quiet_ms,
  timeout_ms = DEFAULTS.timeoutMs,
}: {
  quiet_ms?: number | undefined;
  timeout_ms?: number | undefined;
}): number {
  if (quiet_ms !== undefined && quiet_ms >= timeout_ms)
    throw invalid("quiet_ms", "quiet_ms must be less than timeout_ms.");
  return quiet_ms ?? DEFAULTS.quietMs;
}

const READS = { access: "read", effect: "reads" } as const;

export const waitTool = defineTool({
  name: "browser_wait",
  description:
    "Wait until a selector, text or url is there (or gone), a read-only script is truthy, or the page is quiet.",
  servers: ["browser"],
  helpGroup: "Reading",
  selector: "type",
  shell: {
    name: "wait",
    summary: "Wait for something in the page",
    positional: ["<type>"],
    examples: ['text --text "Order placed"', "selector --selector .spinner --gone"],
  },
  operations: [
    defineOperation({
      action: "selector",
      summary: "Wait for a node",
      fields: { selector: target, gone },
      ...READS,
      run: ({ selector, gone }, context) => Wait.run(context, (wait) => wait.selector(selector, gone)),
    }),
    defineOperation({
      action: "text",
      summary: "Wait for visible text, in any frame",
      fields: { text: target.regex(/\S/, "it must not be blank").describe("the words to wait for"), gone },
      ...READS,
      run: ({ text, gone }, context) => Wait.run(context, (wait) => wait.text(text, gone)),
    }),
    defineOperation({
      action: "url",
      summary: "Wait for an address",
      fields: { url: target.describe("a part of the address; * is any text"), gone },
      ...READS,
      run: ({ url, gone }, context) => Wait.run(context, (wait) => wait.url(url, gone)),
    }),
    defineOperation({
      action: "function",
      summary: "Wait until a read-only script is truthy",
      fields: { script },
      access: "read_by_script",
      effect: "reads",
      prepare: (args) => prepareScript(args.script, true),
      run: (prepared, context) => Wait.run(context, (wait) => wait.truthy(prepared)),
    }),
    defineOperation({
      action: "dom_stable",
      summary: "Wait until the DOM stops changing",
      fields: {
        quiet_ms: quietMs,
        root_selector: target.optional().describe("watch only this node"),
        ignore_selectors: z.array(target).max(LIMITS.regions).optional().describe("ignore changes within these"),
        ignore_attributes: z.array(label).max(LIMITS.regions).optional().describe("ignore changes of these"),
        mutation_threshold: count.optional().describe("allow this many changes"),
      },
      ...READS,
      run(args, context) {
        const {
          ignore_selectors: ignoreSelectors,
          ignore_attributes: ignoreAttributes,
          mutation_threshold: threshold,
        } = args;
        const request = { of: "dom", quietMs: quietFor(args), ignoreSelectors, ignoreAttributes, threshold } as const;
        return Wait.run(context, (wait) => wait.quiet(request, args.root_selector));
      },
    }),
    defineOperation({
      action: "network_idle",
      summary: "Wait until no requests are in flight",
      fields: {
        quiet_ms: quietMs,
        max_inflight: count.default(0).describe("allow this many requests"),
        ignore_urls: z.array(target).max(LIMITS.regions).default([]).describe("do not count these; * is any text"),
      },
      ...READS,
      run: (args, context) =>
        Wait.run(context, (wait) => wait.networkIdle(quietFor(args), args.max_inflight, args.ignore_urls)),
    }),
    defineOperation({
      action: "resource_quiet",
      summary: "Wait until no more resources are loaded",
      fields: { quiet_ms: quietMs },
      ...READS,
      run: (args, context) => Wait.run(context, (wait) => wait.quiet({ of: "resources", quietMs: quietFor(args) })),
    }),
  ],
});

export const waitStep = stepFromTool("wait", waitTool, { outcome: () => ({}), mayNavigate: true });
