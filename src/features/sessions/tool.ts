import { view } from "../../core/gate/fields.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { pinByName } from "../../core/sessions/find-tab.ts";
import type { Session } from "../../core/sessions/session.ts";
import { type Action, type StepKind, takeDownloads, takeNewPopups, warnOfPrompts } from "../actions/index.ts";
import { sync } from "../views/index.ts";
import { requestHelp, waitUser } from "./help.ts";
import { policy, startOperation } from "./start.ts";

const syncTab = defineOperation({
  action: "sync",
  summary: "Read the page and get a context",
  fields: { policy, view: view.describe("true always returns the whole view, and false never does") },
  access: "sync",
  effect: "reads",
  shell: { name: "sync" },
  async run(args, context) {
    if (args.tab_id !== undefined) await pinByName(context.session, context.tab, context.deadline);
    const synced = await sync(context, args);
    await warnOfPrompts(context, { all: true });
    return { ...synced, ...(await takeNewPopups(context)), ...(await takeDownloads(context)) };
  },
});

const status = defineOperation({
  action: "status",
  summary: "Say who has control of a session",
  fields: {},
  access: "manage_session",
  effect: "reads",
  shell: { name: "status" },
  async run({ tab_id }, { session, response }) {
    const tab = session.tabs.get(tab_id ?? session.pinned ?? "");
    if (tab) response.about(tab);
    return statusOf(session, tab?.id);
  },
});

const list = defineOperation({
  action: "list",
  summary: "List sessions and connected browsers",
  fields: {},
  access: "manage_daemon",
  effect: "reads",
  shell: { name: "sessions" },
  async run(_args, { sessions, client, runtime, deadline }) {
    const hub = await runtime.browsers.hub();
    await hub?.waitForBrowsers([...runtime.browsers.pairedNames], deadline);
    return {
      sessions: sessions.visibleTo(client.id).map((session) => statusOf(session, session.pinned)),
      browsers: hub?.links.map(({ name }) => name) ?? [],
    };
  },
});

const stop = defineOperation({
  action: "stop",
  summary: "End a session and clean up its tabs",
  fields: {},
  access: "manage_session",
  effect: "manages",
  shell: { name: "stop" },
  async run(_args, { sessions, session, response, deadline }) {
    const cleanup = await sessions.stop(session, { by: deadline });
    for (const warning of sessions.leftTabs.warningsFor([...cleanup.kept, ...cleanup.released])) response.warn(warning);
    return cleanup;
  },
});

/** `browser_session`, whose `start` takes these kinds of step. */
export function sessionTool<Of extends Action>(kinds: readonly StepKind[]) {
  return defineTool({
    name: "browser_session",
    description:
      "start: opens url, runs steps (as in browser_interact), syncs; with neither, lists the person's tabs. sync: view or changes, what the person did, and the context_id that actions need. wait_user: until the person is done. request_help (message, targets, until as in expect): for logins, codes, CAPTCHAs; then wait_user.",
    servers: ["browser", "js-reverse"],
    helpGroup: "Sessions",
    operations: [startOperation<Of>(kinds), syncTab, waitUser, requestHelp, status, list, stop],
  });
}

export interface Status {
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
    task_id: session.taskId,
    tab_id: tabId,
    tabs: session.openTabs.map(({ id }) => id),
    control: session.stopped ? "stopped" : tab && !tab.loss ? tab.control.state : session.held ? "held" : "lost",
    suspended: tab?.adoption?.suspension,
  };
}
