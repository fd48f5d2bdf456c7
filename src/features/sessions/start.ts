import * as z from "zod";
import { endpointName } from "../../browser/links/endpoint.ts";
import { isCertificateError } from "../../browser/page/browser-pages.ts";
import { type CallContext, joinSession, type ManagedTabContext } from "../../core/gate/call-context.ts";
import { label, likelyFields, view } from "../../core/gate/fields.ts";
import { act } from "../../core/gate/gate.ts";
import type { ArgsOf } from "../../core/gate/operation.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import { need } from "../../core/gate/parse.ts";
import { type Runtime, randomLetters } from "../../core/runtime.ts";
import { createTab } from "../../core/sessions/open-tabs.ts";
import type { Session } from "../../core/sessions/session.ts";
import { advice, REQUEST_HELP } from "../../protocol/advice.ts";
import { remoteClientOf } from "../../protocol/clients.ts";
import type { Mode } from "../../protocol/envelope.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { readPairing } from "../../store/pairing.ts";
import type { BrowserSpec } from "../../store/session-file.ts";
import {
  type Action,
  accessFor,
  type BatchResult,
  prepareSteps,
  requireOneSync,
  runSteps,
  type StepInput,
  type StepKind,
  stepsField,
} from "../actions/index.ts";
import type { Navigated } from "../navigation/index.ts";
import { openFirstPage, url } from "../navigation/index.ts";
import { type ListedTab, listTabs } from "../tabs/index.ts";

type Started = Navigated & { session: string; mode: Mode; steps?: BatchResult["steps"]; tabs?: ListedTab[] };

export const policy = z.enum(["auto", "target", "strict"]).optional().describe("how much of the page an action checks");

const START_FIELDS = {
  url: url.optional(),
  mode: z.enum(["auto", "extension", "launch", "cdp"]).optional().describe("how to reach a browser"),
  browser: label.optional().describe("which connected browser, as the list of sessions names it"),
  cdp_url: z.string().optional().describe("the http or ws endpoint, for mode cdp"),
  cdp_headers: z
    .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/))
    .meta(likelyFields("Authorization"))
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

export function startOperation<Of extends Action>(kinds: readonly StepKind[]) {
  return defineOperation({
    action: "start",
    summary: "Start a session, open an address and show it",
    fields: { ...START_FIELDS, steps: stepsField<StepInput<Of>>().optional() },
    access: "manage_daemon",
    effect: "acts",
    shell: {
      name: "open",
      positional: ["[url]"],
      examples: ["example.com", "--mode cdp --cdp-url http://127.0.0.1:9222"],
    },
    prepare(args, call) {
      const steps = args.steps && prepareSteps(kinds, { ...args, steps: args.steps }, call);
      if (steps && !args.url && steps[0]?.action !== "goto")
        throw invalid("steps", "Steps need a page: give url, or begin with a goto.");
      if (steps) requireOneSync(steps, args.policy === "strict");
      if (args.tab_id !== undefined)
        throw invalid("tab_id", "start takes no tab; afterwards, read one by its tab_id or adopt it.");
      return { args, steps };
    },
    async run({ args, steps }, call): Promise<Started> {
      const job = steps?.some(({ needsNoView }) => !needsNoView) && JSON.stringify([args.url, args.steps]);
      if (job) refuseBlindRepeat(call, job);
      const { tab, ...started } = await start(steps ? { ...args, view: false } : args, call, steps !== undefined);
      if (!(steps && tab)) return started;
      const { session, mode, context_id, observation_id } = started;
      if (job) unreported.set(tab.session, job);
      call.response.onDelivered(() => unreported.delete(tab.session));
      try {
        const result = await act(tab, accessFor(steps), { context_id, observation_id }, (action) =>
          runSteps(action, steps, args, { alwaysSync: true }),
        );
        return { session, mode, ...withSyncOnTop(result) };
      } catch (error) {
        // The session stays, so that the agent can go on from where the steps stopped.
        call.response.partialData = { session, mode, ...withSyncOnTop(Object(call.response.partialData)) };
        throw error;
      }
    },
  });
}

/** The steps that each session was started with, until its client has had the reply. */
const unreported = new WeakMap<Session, string>();

/** A new session has a new context, so nothing else would keep a client whose connection broke from acting twice. */
function refuseBlindRepeat({ sessions, client }: CallContext, job: string): void {
  const earlier = sessions.all.find((session) => session.starter === client.id && unreported.get(session) === job);
  if (!earlier) return;
  throw new PillionError(
    "CONTEXT_REVOKED",
    "These steps were begun by an earlier start, whose reply you did not get.",
    {
      reason: "unknown_outcome",
      session: earlier.id,
      recovery: "Sync that session to see what was done, and go on there. To start again all the same, stop it first.",
    },
  );
}

/** A start gives the fields of its sync as its own. */
function withSyncOnTop({ sync, changes: _changes, ...rest }: Partial<BatchResult>): Navigated & Pick<Started, "steps"> {
  return { ...rest, ...sync };
}

async function start(
  args: ArgsOf<typeof START_FIELDS>,
  call: CallContext,
  hasSteps: boolean,
): Promise<Started & { tab?: ManagedTabContext }> {
  const { sessions, runtime, client, response, deadline } = call;
  const { url, view } = args;
  // A broken config is reported before a browser is started.
  runtime.requireSite(url ?? "about:blank");
  // An endpoint is reached from this machine, and is believed about the files that it has saved here.
  if (args.mode === "cdp" && remoteClientOf(client.id)) {
    throw new PillionError("FORBIDDEN", "A client on another machine cannot choose an endpoint.", {
      reason: "mode",
      recovery: "Leave out mode and cdp_url.",
    });
  }
  const request = {
    browser: browserFor(args, runtime),
    starter: client.id,
    agent: client.name,
    policy: args.policy === "auto" ? undefined : args.policy,
    workspace: args.workspace_key,
    task: args.task_id,
  };
  const context = joinSession(call, await sessions.start(request, deadline));
  const { session } = context;
  const started = { session: session.id, mode: session.mode };
  try {
    // The agent may have come for one of the person's tabs, and then a blank one would only be in the way.
    if (session.mode === "extension" && !(url || hasSteps || args.show)) {
      session.awaitsFirstTab = true;
      return { ...started, tabs: await listTabs(context) };
    }
    const tab = { ...context, tab: response.about(await createTab(session, args.show, deadline)) };
    return { ...started, tab, ...(url && (await openFirstPage(tab, url, { view }))) };
  } catch (thrown) {
    if (PillionError.from(thrown).facts.reason === "no_new_tabs" && !(url || hasSteps))
      return { ...started, tabs: await listTabs(context) };
    // Nobody has been told of the session, so nobody else would end it.
    response.partialData = undefined;
    await sessions.stop(session, { by: deadline });
    const error = PillionError.from(thrown);
    if (error.facts.reason !== "navigation_failed") throw error;
    const recovery = isCertificateError(String(error.facts.cause))
      ? advice`Only the person may go past it: start without an address, go there, and ask with ${REQUEST_HELP}.`
      : "Check the address and start again.";
    throw error.with({ effect_state: "none", recovery });
  }
}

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
