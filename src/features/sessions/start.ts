import * as z from "zod";
import { endpointName } from "../../browser/links/endpoint.ts";
import { joinSession } from "../../core/gate/call-context.ts";
import { label, view } from "../../core/gate/fields.ts";
import type { ArgsOf } from "../../core/gate/operation.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import { need } from "../../core/gate/parse.ts";
import { type Runtime, randomLetters } from "../../core/runtime.ts";
import { createTab } from "../../core/sessions/open-tabs.ts";
import type { Mode } from "../../protocol/envelope.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { readPairing } from "../../store/pairing.ts";
import type { BrowserSpec } from "../../store/session-file.ts";
import type { Navigated } from "../navigation/index.ts";
import { openFirstPage, url } from "../navigation/index.ts";

export const policy = z.enum(["auto", "target", "strict"]).optional().describe("how much of the page an action checks");

const START_FIELDS = {
  url: url.optional(),
  mode: z.enum(["auto", "extension", "launch", "cdp"]).optional().describe("how to reach a browser"),
  browser: label.optional().describe("which connected browser, as the list of sessions names it"),
  cdp_url: z.string().optional().describe("the http or ws endpoint, for mode cdp"),
  cdp_headers: z
    .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/))
    .optional()
    .describe("headers to send to the endpoint"),
  profile: z.enum(["lasting", "throwaway"]).optional().describe("whether a launched browser keeps its logins"),
  show: z.boolean().default(false).describe("bring the tab to the front"),
  headless: z.boolean().optional().describe("launch without a window, where nobody can step in"),
  policy,
  workspace_key: label.optional().describe("the workspace that the session belongs to"),
  task_id: label.optional().describe("the task that the session belongs to"),
  view,
};

export const start = defineOperation({
  action: "start",
  summary: "Start a session, open an address and show it",
  fields: START_FIELDS,
  access: "manage_daemon",
  effect: "acts",
  shell: {
    name: "open",
    positional: ["[url]"],
    examples: ["example.com", "--mode cdp --cdp-url http://127.0.0.1:9222"],
  },
  async run(args, call): Promise<Navigated & { session: string; mode: Mode }> {
    const { sessions, runtime, client, response, deadline } = call;
    const { url, view } = args;
    if (args.tab_id !== undefined)
      throw invalid("tab_id", "start opens a tab of its own; afterwards, sync with tab_id or adopt one.");
    // A broken config is reported before a browser is started.
    runtime.requireSite(url ?? "about:blank");
    const request = {
      browser: browserFor(args, runtime),
      starter: client.id,
      policy: args.policy === "auto" ? undefined : args.policy,
      workspace: args.workspace_key,
      task: args.task_id,
    };
    const context = joinSession(call, await sessions.start(request, deadline));
    const { session } = context;
    try {
      const tab = response.about(await createTab(session, args.show, deadline));
      return {
        session: session.id,
        mode: session.mode,
        ...(url && (await openFirstPage({ ...context, tab }, url, { view }))),
      };
    } catch (thrown) {
      // Nobody has been told of the session, so nobody else would end it.
      response.partialData = undefined;
      await sessions.stop(session, { by: deadline });
      const error = PillionError.from(thrown);
      throw error.facts.reason === "navigation_failed"
        ? error.with({ effect_state: "none", recovery: "Check the address and start again." })
        : error;
    }
  },
});

/** Configuration decides the mode, never a failure. */
function browserFor(args: ArgsOf<typeof START_FIELDS>, runtime: Runtime): BrowserSpec {
  const mode = args.mode && args.mode !== "auto" ? args.mode : readPairing(runtime.home) ? "extension" : "launch";
  const owners = {
    browser: "extension",
    cdp_url: "cdp",
    cdp_headers: "cdp",
    profile: "launch",
    headless: "launch",
  } as const;
  for (const [field, owner] of Object.entries(owners)) {
    if (owner !== mode && Reflect.get(args, field) !== undefined)
      throw invalid(field, `${field} is for mode ${owner}, and the mode here is ${mode}.`);
  }
  if (mode === "extension") return { mode, name: args.browser };
  if (mode === "launch")
    return {
      mode,
      headless: args.headless,
      throwaway: args.profile === "throwaway" ? `throwaway-${randomLetters(8)}` : undefined,
    };
  const url = need(args.cdp_url, "cdp_url", "Mode cdp");
  endpointName(url);
  for (const value of Object.values(args.cdp_headers ?? {})) runtime.scrubber.learn(value.length >= 16 ? value : "");
  return { mode, url, headers: args.cdp_headers };
}
