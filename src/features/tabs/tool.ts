import * as z from "zod";
import { emulate } from "../../browser/page/emulation.ts";
import type { SessionContext } from "../../core/gate/call-context.ts";
import { resolveSession } from "../../core/gate/call-context.ts";
import { contextId, label } from "../../core/gate/fields.ts";
import { checkTabAccess, enterPage } from "../../core/gate/gate.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import type { Closing } from "../../core/sessions/close-tabs.ts";
import { askToClose } from "../../core/sessions/close-tabs.ts";
import { pinByName } from "../../core/sessions/find-tab.ts";
import { createTab } from "../../core/sessions/open-tabs.ts";
import type { Session } from "../../core/sessions/session.ts";
import { advice, field } from "../../protocol/advice.ts";
import type { OwnershipOrigin } from "../../protocol/envelope.ts";
import { invalid } from "../../protocol/errors.ts";
import { tabPoliciesSchema } from "../../store/session-file.ts";
import type { Navigated } from "../navigation/index.ts";
import { openFirstPage, url } from "../navigation/index.ts";
import { adoptExisting, closeAdopted, inspectAdoption, inspectCloseAdopted, releaseAdopted } from "./adoption.ts";

export interface ListedTab {
  tab_id: string;
  title: string;
  url: string;
  ownership_origin: OwnershipOrigin;
  pinned?: true;
  suspended?: true;
}

/** Another session's tabs are left out, and so are the person's on sites that the operator denies. */
export async function listTabs({ session, sessions, runtime, deadline }: SessionContext): Promise<ListedTab[]> {
  const link = await session.link(deadline);
  return (await deadline.race(link.listTabs())).flatMap(({ id, title, url }): ListedTab[] => {
    const holder = sessions.holderOf(link, id);
    const shown = !runtime.siteRefusal(url);
    if (holder ? holder.session !== session : !shown) return [];
    const listed: ListedTab = {
      tab_id: id,
      title: shown ? title : "",
      url: shown ? url : "",
      ownership_origin: holder?.tab.origin ?? "user_unmanaged",
      ...(session.pinned === id && holder && { pinned: true }),
      ...(holder?.tab.adoption?.suspension && { suspended: true }),
    };
    return [listed];
  });
}

const show = z.boolean().default(false).describe("bring the tab to the front");
const side = z.int().min(50).max(10_000).optional().describe("of the viewport, in CSS pixels");

const list = defineOperation({
  action: "list",
  summary: "List the browser's tabs",
  fields: {},
  access: "find_tabs",
  effect: "reads",
  shell: { name: "tabs" },
  run: async (_args, context) => ({ tabs: await listTabs(context) }),
});

const create = defineOperation({
  action: "create",
  summary: "Open a tab and pin the session to it",
  fields: { url: url.optional(), show },
  access: "add_tab",
  effect: "acts",
  async run({ url, show, tab_id }, context): Promise<Navigated & { tab_id: string }> {
    const { session, runtime, response, deadline } = context;
    if (tab_id !== undefined) throw invalid("tab_id", "create does not take tab_id.");
    if (url) runtime.requireSite(url);
    const tab = response.about(await createTab(session, show, deadline));
    return { tab_id: tab.id, ...(url && (await openFirstPage({ ...context, tab }, url))) };
  },
});

const select = defineOperation({
  action: "select",
  summary: "Pin the session to one of its tabs",
  fields: { tab_id: z.string().describe("the tab"), show },
  access: "attend",
  effect: "manages",
  async run({ show }, context) {
    const { session, tab, deadline } = context;
    if (show) checkTabAccess(context, "show_tab");
    await pinByName(session, tab, deadline);
    if (show) await deadline.race((await session.link(deadline)).showTab(tab.id));
    return { tab_id: tab.id };
  },
});

const close = defineOperation({
  action: "close",
  summary: "Close one of the session's own tabs",
  fields: { context_id: contextId.describe("needed if the person has used the tab") },
  access: "close_tab",
  effect: "acts",
  async run({ context_id }, context): Promise<Closing> {
    const { session, tab, deadline } = context;
    if (tab.origin !== "agent_created")
      throw invalid(
        "tab_id",
        "The person opened this tab: closing it takes inspect_close_adopted, then close_adopted.",
      );
    if (tab.loss === "closed") return { closed: [tab.id] };
    // Only an attached tab shows whether the person has used it. If so, the agent must have synced since.
    if (tab.loss !== "crashed") await enterPage(context, "close_tab");
    const stale = tab.control.touched && !tab.loss && tab.control.contexts.refusal(context_id);
    if (stale) throw stale;
    return askToClose(session, tab, deadline);
  },
});

const keep = defineOperation({
  action: "keep",
  summary: "Leave a tab open after the session",
  fields: { keep: z.boolean().default(true).describe("false lets the tab close with its session again") },
  access: "give_up_tab",
  effect: "manages",
  async run({ keep }, { session, tab }) {
    tab.keep = keep;
    session.changed();
    return { keep };
  },
});

const policies = tabPoliciesSchema.shape;

const setPolicy = defineOperation({
  action: "set_policy",
  summary: "Change a tab's policies",
  fields: {
    csp: policies.csp.optional().describe("what to do with the page's content security policy"),
    dialog: policies.dialog.optional().describe("capture dismisses dialogs and logs them"),
    badge: policies.badge.optional().describe("show the person's buttons"),
    marker: policies.marker.optional().describe("mark the nodes that have refs in the DOM"),
    bridge: policies.bridge.optional().describe("let the page post messages to the logs"),
    network: policies.network.optional().describe("track requests"),
  },
  access: "configure_tab",
  effect: "manages",
  async run(changes, { tab, page, response, deadline }) {
    await deadline.race(tab.policies.change(page, changes));
    if (changes.csp) response.warn("The browser applies csp from the next load of a page.");
    return { policies: tab.policies.values };
  },
});

const emulateDevice = defineOperation({
  action: "emulate",
  summary: "Emulate a device, a size or a colour scheme",
  fields: {
    device: label.optional().describe("such as iPhone 15"),
    width: side,
    height: side,
    pixel_ratio: z.number().min(0.5).max(4).optional().describe("of the screen"),
    color_scheme: z.enum(["light", "dark"]).optional().describe("the scheme that the page is told to prefer"),
  },
  access: "configure_tab",
  effect: "manages",
  async run(emulation, { page, deadline }) {
    await deadline.race(emulate(page, emulation));
    return {};
  },
});

const finalizeTask = defineOperation({
  action: "finalize_task",
  summary: "Stop this session, or all those of a task or workspace",
  fields: {
    task_id: label.optional().describe("stop the sessions of this task"),
    workspace_key: label.optional().describe("stop the sessions of this workspace"),
  },
  access: "manage_daemon",
  effect: "manages",
  async run(args, call) {
    const { task_id: task, workspace_key: workspace } = args;
    const { sessions, response, deadline } = call;
    const own = (): Session => resolveSession(call, args).session;
    // Two workspaces may each have a task of one name, and the caller means its own.
    const scope = workspace ?? (args.session === undefined ? undefined : own().workspace);
    const chosen =
      task === undefined && workspace === undefined
        ? [own()]
        : sessions
            .visibleTo(call.client.id)
            .filter((each) => each.workspace === scope && (task === undefined || each.taskId === task));
    if (chosen.length === 0)
      response.warn(
        advice`No session matches. A task that was started with a ${field("workspace_key")} is named with that too.`,
      );
    const cleanups = await Promise.all(chosen.map((session) => sessions.stop(session, { by: deadline })));
    const givenBack = cleanups.flatMap(({ kept, released }) => [...kept, ...released]);
    for (const warning of sessions.leftTabs.warningsFor(givenBack)) response.warn(warning);
    return {
      sessions: chosen.map(({ id }) => id),
      closed: cleanups.flatMap(({ closed }) => closed),
      kept: cleanups.flatMap(({ kept }) => kept),
      released: cleanups.flatMap(({ released }) => released),
    };
  },
});

export const tabLifecycleTool = defineTool({
  name: "browser_tab_lifecycle",
  description:
    "Tabs. The person's own can only be read until inspect_adoption, then adopt_existing with its token; release_adopted gives one back. keep leaves a tab open after the session.",
  servers: ["browser", "js-reverse"],
  helpGroup: "Scripts, runs and tabs",
  shell: {
    name: "tab",
    summary: "Create, select, close, adopt or release a tab",
    positional: ["<action>", "[tab_id]"],
    examples: ["create --url example.com", "inspect_adoption <tab>", "adopt_existing <tab> --adoption-token <token>"],
  },
  operations: [
    list,
    create,
    select,
    close,
    keep,
    setPolicy,
    emulateDevice,
    inspectAdoption,
    adoptExisting,
    releaseAdopted,
    inspectCloseAdopted,
    closeAdopted,
    finalizeTask,
  ],
});
