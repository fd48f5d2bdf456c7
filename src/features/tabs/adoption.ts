import * as z from "zod";
import type { Link } from "../../browser/links/link.ts";
import type { TokenScope } from "../../core/control/tokens.ts";
import { tokenInvalid } from "../../core/control/tokens.ts";
import type { SessionContext } from "../../core/gate/call-context.ts";
import { enterPage } from "../../core/gate/gate.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import { askToClose, releaseTab } from "../../core/sessions/close-tabs.ts";
import { findTab, requireUnheld } from "../../core/sessions/find-tab.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import { sync } from "../views/index.ts";

/** Taking one of the person's own tabs into a session, and giving it back. */

const tabId = z.string().describe("the person's tab, as the list of tabs names it");

export const inspectAdoption = defineOperation({
  action: "inspect_adoption",
  summary: "Get the token for adopting one of the person's tabs",
  fields: { tab_id: tabId },
  access: "find_tabs",
  effect: "reads",
  async run({ tab_id }, context) {
    await requireAdoptable(context, tab_id);
    return { adoption_token: await issueToken(context, "adopt", tab_id), expires_in_ms: DURATIONS.tokenMs };
  },
});

export const adoptExisting = defineOperation({
  action: "adopt_existing",
  summary: "Adopt that tab where it is, and sync",
  fields: { tab_id: tabId, adoption_token: z.string().describe("from inspect_adoption") },
  access: "find_tabs",
  effect: "manages",
  async run({ tab_id, adoption_token }, context) {
    const tab = await adopt(context, tab_id, adoption_token);
    return { tab_id: tab.id, ...(await sync({ ...context, tab }, {})) };
  },
});

export const releaseAdopted = defineOperation({
  action: "release_adopted",
  summary: "Give an adopted tab back, and leave it open",
  fields: {},
  access: "give_up_tab",
  effect: "manages",
  async run(_args, { session, tab, response, deadline }) {
    requireAdopted(tab);
    response.aboutUnmanaged({ ...tab.info, id: tab.id });
    if (tab.policies.cspBypassed)
      response.warn("This page was loaded with csp bypassed, and stays so until it is reloaded.");
    await releaseTab(session, tab, await session.link(deadline));
    return { released: [tab.id] };
  },
});

export const inspectCloseAdopted = defineOperation({
  action: "inspect_close_adopted",
  summary: "Get the token for closing an adopted tab",
  fields: {},
  access: "read_records",
  effect: "reads",
  async run(_args, context) {
    requireAdopted(context.tab);
    await enterPage(context, "read_records");
    return { close_token: await issueToken(context, "close", context.tab.id), expires_in_ms: DURATIONS.tokenMs };
  },
});

export const closeAdopted = defineOperation({
  action: "close_adopted",
  summary: "Close an adopted tab",
  fields: { close_token: z.string().describe("from inspect_close_adopted") },
  access: "configure_tab",
  effect: "acts",
  async run({ close_token }, context) {
    const { session, tab, runtime, deadline } = context;
    requireAdopted(tab);
    const link = await session.link(deadline);
    const document = runtime.tokens.redeem(close_token, scopeOf(session, link, "close", tab.id));
    if ((await deadline.race(link.identify(tab.id))) !== document) throw tokenInvalid("document_changed");
    context.checkAccess();
    return askToClose(session, tab, deadline);
  },
});

function requireAdopted({ origin }: ManagedTab): void {
  if (origin !== "user_adopted")
    throw invalid("tab_id", "This tab was not adopted; the session's own tabs are ended with close.");
}

function scopeOf(
  { workspace, taskId }: Session,
  link: Link,
  purpose: TokenScope["purpose"],
  tabId: string,
): TokenScope {
  return { purpose, browser: `${link.mode} ${link.name}`, tabId, workspace, task: taskId };
}

/** The token is bound to the document that the tab shows now. */
async function issueToken(
  { session, runtime, deadline }: SessionContext,
  purpose: TokenScope["purpose"],
  tabId: string,
): Promise<string> {
  const link = await session.link(deadline);
  return runtime.tokens.issue(scopeOf(session, link, purpose, tabId), await deadline.race(link.identify(tabId)));
}

async function requireAdoptable(context: SessionContext, tabId: string): Promise<void> {
  const { session, sessions, runtime, response, deadline } = context;
  const info = await findTab(sessions, session, tabId, deadline);
  const known = session.tabs.get(tabId);
  if (known) response.about(known);
  else response.aboutUnmanaged(info);
  if (known?.origin === "agent_created" && !known.loss)
    throw invalid("tab_id", "This is one of the session's own tabs, and needs no adoption.");
  runtime.requireSite(info.url);
}

async function adopt(context: SessionContext, tabId: string, token: string): Promise<ManagedTab> {
  const { session, sessions, runtime, response, deadline } = context;
  const link = await session.link(deadline);
  // A new kernel would not know that the person is in the middle of an edit.
  const control = session.tabs.get(tabId)?.control;
  if (control?.turn.midInput) throw control.turnRefusal();
  const document = runtime.tokens.redeem(token, scopeOf(session, link, "adopt", tabId));
  await requireAdoptable(context, tabId);

  const claim = session.newClaim();
  const ask = runtime.config.current().adoption === "ask";
  const adopted = link.adopt({ ...claim, tabId, document, ask, task: session.taskId ?? session.id });
  // The person may approve after the call has given up, and the tab must not be left claimed then.
  adopted.then(() => (deadline.signal.aborted ? link.release(tabId) : undefined)).catch(ignore);
  await deadline.race(adopted);
  requireUnheld(sessions, session, tabId);

  const earlier = session.tabs.get(tabId);
  if (earlier) session.forget(earlier);
  const tab = response.about(session.manage(tabId, "user_adopted", claim));
  if (earlier) await carryOver(earlier, tab);
  await tab.attached(deadline).catch(async (error: unknown) => {
    if (earlier) throw error;
    await releaseTab(session, tab, link);
    throw PillionError.from(error).with({
      recovery:
        "The tab is still the person's own; it may be busy or have a dialog open, so adopt it again once it works.",
    });
  });
  session.pin(tab);
  return tab;
}

/** Adopting a suspended tab again does not end a help request, and loses none of what the person did. */
async function carryOver(earlier: ManagedTab, tab: ManagedTab): Promise<void> {
  const help = earlier.help.resumable;
  if (help) tab.help.begin(help);
  for (const entry of earlier.control.activity.peek().activity) tab.control.activity.add(entry);
  await earlier.dispose();
}
