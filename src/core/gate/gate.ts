import { trace } from "../../primitives/trace.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { TabInfo } from "../../protocol/relay.ts";
import { findTab, manageEndpointTab, notManaged } from "../sessions/find-tab.ts";
import { createTab } from "../sessions/open-tabs.ts";
import { ManagedTab } from "../tabs/managed-tab.ts";
import { ACCESS, type Access, type AccessWithScope, requireAccess } from "./access.ts";
import { ActionContext, type ContextArgs } from "./action-context.ts";
import {
  type Address,
  type CallContext,
  type ManagedTabContext,
  resolveSession,
  type SessionContext,
  type UnmanagedTabContext,
} from "./call-context.ts";
import { probesFor, TabContext } from "./tab-context.ts";

/** The one way from a call to a tab: it resolves session and tab once, and applies the access table. */

interface ContextByScope {
  daemon: CallContext;
  session: SessionContext;
  tab: ManagedTabContext;
  page: TabContext;
  any_tab: TabContext | UnmanagedTabContext;
  action: ActionContext;
}

/** What an operation with this access is given. */
export type ContextFor<Kind extends Access> = ContextByScope[(typeof ACCESS)[Kind]["scope"]];

export async function passGate<Kind extends Access, Result>(
  call: CallContext,
  access: Kind,
  args: Address & ContextArgs,
  operation: (context: ContextFor<Kind>) => Promise<Result>,
): Promise<Result> {
  const run = operation as (context: ContextByScope[keyof ContextByScope]) => Promise<Result>;
  const { scope } = ACCESS[access];
  if (scope === "daemon") return run(call);

  const context = resolveSession(call, args);
  const { session, response, runtime, deadline } = context;
  // After a restart only a call brings the badge back, and the person needs it to press Resume or Hand back.
  if ((session.stopped || session.held) && access !== "manage_session")
    for (const tab of session.openTabs) tab.attachInBackground();
  requireAccess(access, probesFor(session));
  if (scope === "session") return run(context);

  const found = await resolveTab(context, args.tab_id);
  if (!(found instanceof ManagedTab)) {
    if (scope === "any_tab") {
      requireAccess(access, { site_denied: () => runtime.siteRefusal(found.url) });
      return run({ ...context, unmanaged: found });
    }
    // Only on a CDP endpoint does a tab need no adoption.
    if (session.mode !== "cdp" || session.stopped) throw notManaged();
    requireAccess("add_tab", probesFor(session));
  }
  const tab = response.about(
    found instanceof ManagedTab ? found : await manageEndpointTab(session, found.id, deadline),
  );
  trace("call", () => `session ${session.id}, tab ${tab.id}, access ${access}`);

  const inTab = { ...context, tab };
  if (scope === "action") return act(inTab, access as AccessWithScope<"action">, args, run);
  if (scope !== "tab") return run(await enterPage(inTab, access, args.context_id));
  checkTabAccess(inTab, access);
  return run(inTab);
}

/** The tab that the call names, or else the pinned one. */
async function resolveTab(context: SessionContext, tabId: string | undefined): Promise<ManagedTab | TabInfo> {
  const { session, sessions, response, deadline } = context;
  const tab = session.tabs.get(tabId ?? session.pinned ?? "");
  if (tab) return response.about(tab);
  if (tabId === undefined && session.awaitsFirstTab && !session.stopped) {
    session.firstTab ??= createTab(session, false, deadline).finally(() => {
      session.firstTab = undefined;
    });
    return session.firstTab;
  }
  if (tabId === undefined)
    throw new PillionError("TAB_LOST", "The session's tab is gone, or has been given back.", { reason: "closed" });
  const info = await findTab(sessions, session, tabId, deadline);
  response.aboutUnmanaged(info);
  return info;
}

/** Applies a row of the access table to a tab as it is, attached or not. */
export function checkTabAccess({ session, tab }: ManagedTabContext, access: Access): void {
  requireAccess(access, probesFor(session, tab));
}

/** Stop and suspension are known without the page, and a tab in either state must not be attached for the agent. */
function attach({ session, tab, deadline }: ManagedTabContext, access: Access): ReturnType<ManagedTab["attached"]> {
  const { stopped, suspended } = probesFor(session, tab);
  requireAccess(access, { stopped, suspended });
  return tab.attached(deadline);
}

/** Attaches the tab if need be, and applies the row. */
export async function enterPage(context: ManagedTabContext, access: Access, contextId?: string): Promise<TabContext> {
  const entered = new TabContext(context, await attach(context, access), access, contextId);
  entered.checkAccess();
  return entered;
}

/**
 * Runs an action: applies the row, waits for the tab's turn, applies the row again, and then does the work. Any failure
 * of the work gets its `effect_state` from what was dispatched.
 */
export async function act<Result>(
  context: ManagedTabContext,
  access: AccessWithScope<"action">,
  args: ContextArgs,
  work: (action: ActionContext) => Promise<Result>,
): Promise<Result> {
  const { session, tab, deadline } = context;
  if (args.depends_on && session.policy !== "strict")
    throw invalid("depends_on", "depends_on is for the strict policy; under target, use expect.");
  if (args.ignore_volatile && session.policy === "strict")
    throw invalid("ignore_volatile", "Under strict nothing is waived; narrow the check with depends_on.");

  const action = new ActionContext(context, await attach(context, access), access, args);
  action.checkAccess();
  let endTurn: (() => void) | undefined;
  try {
    if (!action.freesPage) endTurn = await action.waitingFor("the tab's earlier action", tab.takeTurn(deadline));
    if (!action.freesPage && action.consent.writes.isHolding) await action.consent.clearHeld(access === "navigate");
    action.checkAccess();
    if (access === "act_on_page" || (action.strict && args.observation_id !== undefined && !action.freesPage))
      tab.control.contexts.requireObservation(args.observation_id);
    action.passed("control");
    void action.page.prompts.beginAgentsTurn();
    if (!action.freesPage)
      await deadline.race(Promise.all([action.page.foreground.wake(), tab.policies.enforceSites()]));
    return await work(action);
  } catch (thrown) {
    tab.display.noteRefusal(thrown);
    throw action.failed(thrown);
  } finally {
    action.spendContext();
    endTurn?.();
  }
}
