import * as z from "zod";
import type { Call } from "../../core/gate/call-context.ts";
import { label, receipts } from "../../core/gate/fields.ts";
import { defineTool, need, only } from "../../core/gate/operation.ts";
import { askToClose, releaseTab, type TabCleanup } from "../../core/sessions/close-tabs.ts";
import { pinByName } from "../../core/sessions/find-tab.ts";
import { createTab } from "../../core/sessions/open-tabs.ts";
import type { OwnershipOrigin } from "../../protocol/envelope.ts";
import { invalid } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import { type TabPolicies, tabPoliciesSchema } from "../../store/session-file.ts";
import { addressOf } from "../navigation/address.ts";
import { type Navigated, navigate } from "../navigation/navigate.ts";
import { sync } from "../views/sync.ts";
import { adopt, adoptedTab, closeAdopted, inspectAdoption, inspectClosing } from "./adoption.ts";
import { emulate } from "./emulation.ts";

const policyFields = tabPoliciesSchema.partial().shape;

const TAKES = {
  list: [],
  create: ["url", "show"],
  select: ["show"],
  close: ["context_id"],
  keep: ["keep"],
  set_policy: Object.keys(policyFields),
  emulate: ["device", "width", "height", "pixel_ratio", "color_scheme"],
  inspect_adoption: [],
  adopt_existing: ["adoption_token"],
  release_adopted: [],
  inspect_close_adopted: [],
  close_adopted: ["close_token"],
  finalize_task: ["task_id", "workspace_key"],
} satisfies Record<string, string[]>;

const side = z.int().min(50).max(10_000).optional();

const fields = {
  action: z.enum(Object.keys(TAKES) as (keyof typeof TAKES)[]),
  url: z.string().optional(),
  show: z.boolean().optional(),
  context_id: receipts.context_id,
  keep: z.boolean().optional(),
  ...policyFields,
  device: label.optional(),
  width: side,
  height: side,
  pixel_ratio: z.number().min(0.5).max(4).optional(),
  color_scheme: z.enum(["light", "dark"]).optional(),
  adoption_token: z.string().optional(),
  close_token: z.string().optional(),
  task_id: label.optional(),
  workspace_key: label.optional(),
};

type Args = z.output<z.ZodObject<typeof fields>> & { tab_id?: string | undefined; session?: string | undefined };

interface ListedTab {
  tab_id: string;
  title: string;
  url: string;
  ownership_origin: OwnershipOrigin;
  pinned?: true;
  suspended?: true;
}

export type TabData = Navigated &
  Partial<TabCleanup> & {
    tabs?: ListedTab[];
    tab_id?: string;
    keep?: boolean;
    policies?: TabPolicies;
    adoption_token?: string;
    close_token?: string;
    expires_in_ms?: number;
    sessions?: string[];
    next?: string;
  };

export const tabLifecycleTool = defineTool({
  name: "browser_tab_lifecycle",
  description:
    "Tabs. The person's own can only be read until inspect_adoption, then adopt_existing with its token; release_adopted gives one back. keep leaves a tab open after the session.",
  effect: "acts",
  servers: ["browser", "js-reverse"],
  fields,
  verbs: [
    { name: "tabs", summary: "List the browser's tabs", fixed: { action: "list" }, flags: [] },
    { name: "tab", summary: "Create, select, close, adopt or release a tab", positional: ["<action>", "[tab_id]"] },
  ],
  async run(args, call): Promise<TabData> {
    const { action } = args;
    const { deadline } = call;
    only(args, action, TAKES[action]);
    const tabId = (): string => need(args.tab_id, "tab_id", action);
    switch (action) {
      case "list":
        return { tabs: await listTabs(call) };
      case "create":
        return create(args, call);
      case "select":
        return select(tabId(), args.show ?? false, call);
      case "close":
        return close(args, call);
      case "keep": {
        const tab = await call.task();
        tab.keep = args.keep ?? true;
        call.session.changed();
        return { keep: tab.keep };
      }
      case "set_policy":
      case "emulate": {
        const tab = await call.task();
        const page = await tab.usable(deadline);
        tab.control.requireTurn();
        if (action === "set_policy") await deadline.race(tab.policies.change(page, args));
        else await deadline.race(emulate(page, args));
        if (args.csp) call.warnings.push("The browser applies csp from the next load of a page.");
        return action === "set_policy" ? { policies: tab.policies.values } : {};
      }
      case "inspect_adoption":
        return { adoption_token: await inspectAdoption(call, tabId()), expires_in_ms: DURATIONS.tokenMs };
      case "adopt_existing": {
        const tab = await adopt(call, tabId(), need(args.adoption_token, "adoption_token", action));
        return { tab_id: tab.id, ...(await sync(call.session, tab, {}, deadline)) };
      }
      case "release_adopted": {
        const tab = await adoptedTab(call);
        call.aboutUnmanaged({ ...tab.info, id: tab.id });
        if (tab.policies.unprotected)
          call.warnings.push("This page was loaded with csp bypassed, and stays so until it is reloaded.");
        await releaseTab(call.session, tab, await call.session.link(deadline));
        return { released: [tab.id] };
      }
      case "inspect_close_adopted":
        return { close_token: await inspectClosing(call), expires_in_ms: DURATIONS.tokenMs };
      case "close_adopted":
        return closeAdopted(call, need(args.close_token, "close_token", action));
      case "finalize_task":
        return finalize(args, call);
    }
  },
});

/** Another session's tabs are left out, and so are those on sites that the operator denies. */
export async function listTabs({ session, sessions, runtime, deadline }: Call): Promise<ListedTab[]> {
  const link = await session.link(deadline);
  const { sites } = runtime.config.current();
  return (await deadline.race(link.listTabs())).flatMap(({ id, title, url }): ListedTab[] => {
    const holder = sessions.holderOf(link, id);
    const shown = sites.allows(url);
    if (holder ? holder.session !== session : !shown) return [];
    const flags = {
      ...(session.pinned === id && holder && { pinned: true as const }),
      ...(holder?.tab.adoption?.suspension && { suspended: true as const }),
    };
    return [
      {
        tab_id: id,
        title: shown ? title : "",
        url: shown ? url : "",
        ownership_origin: holder?.tab.origin ?? "user_unmanaged",
        ...flags,
      },
    ];
  });
}

async function create(args: Args, call: Call): Promise<TabData> {
  if (args.tab_id !== undefined) throw invalid("tab_id", "create does not take tab_id.");
  const url = args.url === undefined ? undefined : addressOf(args.url);
  if (url) call.runtime.config.current().sites.require(url);
  call.session.requireRunning();
  const tab = call.about(await createTab(call.session, args.show ?? false, call.deadline));
  return { tab_id: tab.id, ...(url && (await navigate(call, { action: "goto", url }, {}))) };
}

async function select(tabId: string, show: boolean, call: Call): Promise<TabData> {
  const { session, deadline } = call;
  const tab = await call.task();
  await pinByName(session, tab, deadline);
  if (show) {
    session.requireRunning();
    await deadline.race((await session.link(deadline)).showTab(tabId));
  }
  return { tab_id: tabId };
}

async function close({ context_id }: Args, call: Call): Promise<TabData> {
  const { session, deadline } = call;
  const tab = await call.task();
  if (tab.origin !== "agent_created")
    throw invalid("tab_id", "The person opened this tab: closing it takes inspect_close_adopted, then close_adopted.");
  // Only an attached tab tells what the person has done in it. That goes with it, so the agent must have looked since.
  if (tab.loss !== "closed" && tab.loss !== "crashed") await tab.attached(deadline);
  if (tab.control.touched && !tab.loss) tab.control.admit(context_id);
  else tab.control.requireTurn();
  return tab.loss === "closed" ? { closed: [tab.id] } : askToClose(session, tab, deadline);
}

async function finalize(
  { task_id: task, workspace_key: workspace, session: named }: Args,
  call: Call,
): Promise<TabData> {
  const byName = task !== undefined || workspace !== undefined;
  // Two workspaces may each have a task of one name, and the caller means its own.
  const scope = workspace ?? (named === undefined ? undefined : call.session.workspace);
  const chosen = byName
    ? call.sessions.all.filter((each) => each.workspace === scope && (task === undefined || each.task === task))
    : [call.session];
  if (chosen.length === 0)
    call.warnings.push("No session matches. A task that was started with a workspace_key is named with that too.");
  const tidied = await Promise.all(chosen.map((session) => call.sessions.stop(session, { by: call.deadline })));
  return {
    sessions: chosen.map(({ id }) => id),
    closed: tidied.flatMap(({ closed }) => closed),
    kept: tidied.flatMap(({ kept }) => kept),
    released: tidied.flatMap(({ released }) => released),
  };
}
