import * as z from "zod";
import { endpointName } from "../../browser/links/endpoint.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { conditions, label, OPAQUE_ITEMS, target } from "../../core/gate/fields.ts";
import { defineTool, need, only } from "../../core/gate/operation.ts";
import { randomLetters } from "../../core/runtime.ts";
import type { TabCleanup } from "../../core/sessions/close-tabs.ts";
import { pinByName } from "../../core/sessions/find-tab.ts";
import { createTab } from "../../core/sessions/open-tabs.ts";
import type { Session } from "../../core/sessions/session.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { NOTE_LENGTH } from "../../protocol/person.ts";
import { readPairing } from "../../store/pairing.ts";
import type { BrowserSpec } from "../../store/session-file.ts";
import { takePopups } from "../actions/action-watcher.ts";
import { addressOf } from "../navigation/address.ts";
import { type Navigated, navigate } from "../navigation/navigate.ts";
import { sync } from "../views/sync.ts";
import { requestHelp, type Waited, waitForPerson } from "./help.ts";

const fields = {
  action: z.enum(["start", "sync", "wait_user", "request_help", "status", "list", "stop"]),
  url: z.string().optional(),
  mode: z.enum(["auto", "extension", "launch", "cdp"]).optional(),
  browser: label.optional(),
  cdp_url: z.string().optional(),
  cdp_headers: z.record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/)).optional(),
  profile: z.enum(["lasting", "throwaway"]).optional(),
  show: z.boolean().optional(),
  headless: z.boolean().optional(),
  policy: z.enum(["auto", "target", "strict"]).optional(),
  workspace_key: label.optional(),
  task_id: label.optional(),
  view: z.boolean().optional(),
  message: z.string().min(1).max(NOTE_LENGTH).optional(),
  targets: z.array(target).max(16).optional(),
  until: conditions.meta(OPAQUE_ITEMS).optional(),
};

type Args = z.output<z.ZodObject<typeof fields>> & { tab_id?: string | undefined };

const START = [
  "url",
  "mode",
  "browser",
  "cdp_url",
  "cdp_headers",
  "profile",
  "show",
  "headless",
  "policy",
  "workspace_key",
  "task_id",
  "view",
];
const TAKES: Record<Args["action"], string[]> = {
  start: START,
  sync: ["policy", "view"],
  wait_user: [],
  request_help: ["message", "targets", "until"],
  status: [],
  list: [],
  stop: [],
};

export type SessionData = Navigated &
  Partial<Waited & TabCleanup & Status> & { sessions?: Status[]; browsers?: string[] };

export const sessionTool = defineTool({
  name: "browser_session",
  description:
    "start (with url: also opens it and syncs). sync: view or changes, what the person did, and the context_id that actions need. wait_user: until the person is done. request_help (message, targets, until as in expect): for logins, codes, CAPTCHAs; then wait_user.",
  effect: "manages",
  servers: ["browser", "js-reverse"],
  fields,
  verbs: [
    {
      name: "open",
      summary: "Start a session, open an address and show it",
      fixed: { action: "start" },
      positional: ["[url]"],
      flags: START,
    },
    { name: "sync", summary: "Look at the page and get a context", fixed: { action: "sync" }, flags: TAKES.sync },
    { name: "wait-user", summary: "Wait until the person is done", fixed: { action: "wait_user" }, flags: [] },
    {
      name: "request-help",
      summary: "Ask the person to do something",
      fixed: { action: "request_help" },
      positional: ["<message>"],
      flags: TAKES.request_help,
    },
    { name: "status", summary: "Say who has control of a session", fixed: { action: "status" }, flags: [] },
    { name: "sessions", summary: "List sessions and connected browsers", fixed: { action: "list" }, flags: [] },
    { name: "stop", summary: "End a session and tidy its tabs", fixed: { action: "stop" }, flags: [] },
  ],
  async run(args, call): Promise<SessionData> {
    only(args, args.action, TAKES[args.action]);
    switch (args.action) {
      case "start":
        return start(args, call);
      case "sync": {
        const tab = await call.task();
        if (args.tab_id !== undefined) await pinByName(call.session, tab, call.deadline);
        const synced = await sync(call.session, tab, args, call.deadline);
        const popups = await takePopups(call);
        return { ...synced, ...(popups.length > 0 && { popups }) };
      }
      case "wait_user":
        return waitForPerson(call);
      case "request_help":
        await requestHelp(call, {
          message: need(args.message, "message", args.action),
          targets: args.targets ?? [],
          until: args.until ?? [],
        });
        return { next: "The person has been asked: call wait_user." };
      case "status": {
        const tab = call.session.tabs.get(args.tab_id ?? call.session.pinned ?? "");
        if (tab) call.about(tab);
        return statusOf(call.session, tab?.id);
      }
      case "list": {
        const hub = await call.runtime.browsers.hub();
        await hub?.gather([...call.runtime.browsers.known], call.deadline);
        return {
          sessions: call.sessions.all.map((session) => statusOf(session, session.pinned)),
          browsers: hub?.links.map(({ name }) => name) ?? [],
        };
      }
      case "stop":
        return call.sessions.stop(call.session, { by: call.deadline });
    }
  },
});

async function start(args: Args, call: Call): Promise<SessionData> {
  const { sessions, runtime, deadline } = call;
  if (args.tab_id !== undefined)
    throw invalid("tab_id", "start opens a tab of its own; afterwards, sync with tab_id or adopt one.");
  const url = args.url === undefined ? undefined : addressOf(args.url);
  const { sites } = runtime.config.current();
  if (url) sites.require(url);
  const policy = args.policy === "auto" ? undefined : args.policy;
  const request = {
    browser: browserFor(args, call),
    starter: call.client.id,
    policy,
    workspace: args.workspace_key,
    task: args.task_id,
  };
  const session = call.bind(await sessions.start(request, deadline));
  try {
    call.about(await createTab(session, args.show ?? false, deadline));
    return {
      session: session.id,
      mode: session.mode,
      ...(url && (await navigate(call, { action: "goto", url }, args.view === undefined ? {} : { view: args.view }))),
    };
  } catch (thrown) {
    // Nobody has been told of the session, so nobody else would end it.
    call.partial = undefined;
    await sessions.stop(session, { by: deadline });
    const error = PillionError.from(thrown);
    throw error.facts.reason === "navigation_failed"
      ? error.with({ effect_state: "none", recovery: "Check the address and start again." })
      : error;
  }
}

/** Configuration decides the mode, never a failure. */
function browserFor(args: Args, { runtime }: Call): BrowserSpec {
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

interface Status {
  session: string;
  mode: Session["mode"];
  browser: string | undefined;
  workspace_key: string | undefined;
  task_id: string | undefined;
  tab_id: string | undefined;
  tabs: string[];
  /** `agent`, `person`, `held`, `help` or `stopped`; `lost` if the tab is gone. */
  control: string;
  suspended: string | undefined;
}

function statusOf(session: Session, tabId: string | undefined): Status {
  const tab = session.tabs.get(tabId ?? "");
  return {
    session: session.id,
    mode: session.mode,
    browser: session.browser.mode === "extension" ? session.browser.name : undefined,
    workspace_key: session.workspace,
    task_id: session.task,
    tab_id: tabId,
    tabs: session.openTabs.map(({ id }) => id),
    control: session.stopped ? "stopped" : tab && !tab.loss ? tab.control.state : "lost",
    suspended: tab?.adoption?.suspension,
  };
}
