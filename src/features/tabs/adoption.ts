import { type Grant, tokenInvalid } from "../../core/control/tokens.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { askToClose, type Closing, releaseTab } from "../../core/sessions/close-tabs.ts";
import { findTab, notManaged, requireUnheld } from "../../core/sessions/find-tab.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";

async function grantFor(call: Call, purpose: Grant["purpose"], tabId: string): Promise<Grant> {
  const { session, deadline } = call;
  session.requireRunning();
  const link = await session.link(deadline);
  return { purpose, browser: `${link.mode} ${link.name}`, tabId, workspace: session.workspace, task: session.task };
}

/** The first half of adopting or closing: looks at the tab, and gives a token for it as it is now. */
async function inspect(call: Call, purpose: Grant["purpose"], tabId: string): Promise<string> {
  const grant = await grantFor(call, purpose, tabId);
  const link = await call.session.link(call.deadline);
  return call.runtime.tokens.issue(grant, await call.deadline.race(link.identify(tabId)));
}

async function adoptable(call: Call, tabId: string): Promise<void> {
  const { session, sessions, deadline, runtime } = call;
  const info = await findTab(sessions, session, tabId, deadline);
  const known = session.tabs.get(tabId);
  if (known) call.about(known);
  else call.aboutUnmanaged(info);
  if (known?.origin === "agent_created" && !known.loss)
    throw invalid("tab_id", "This is one of the session's own tabs, and needs no adoption.");
  runtime.config.current().sites.require(info.url);
}

export async function inspectAdoption(call: Call, tabId: string): Promise<string> {
  await adoptable(call, tabId);
  return inspect(call, "adopt", tabId);
}

export async function adopt(call: Call, tabId: string, token: string): Promise<ManagedTab> {
  const { session, sessions, deadline, runtime } = call;
  const grant = await grantFor(call, "adopt", tabId);
  // A new kernel would not know that the person is in the middle of an edit.
  const current = session.tabs.get(tabId);
  if (current?.control.turn.engaged) current.control.requireTurn();
  const document = runtime.tokens.redeem(token, grant);
  await adoptable(call, tabId);
  const link = await session.link(deadline);
  const claim = session.newClaim();
  const ask = runtime.config.current().adoption === "ask";
  const adopted = link.adopt({ ...claim, tabId, document, ask, task: session.task ?? session.id });
  // The person may approve after the call has given up, and the tab must not be left claimed then.
  adopted.then(() => (deadline.signal.aborted ? link.release(tabId) : undefined)).catch(ignore);
  await deadline.race(adopted);
  requireUnheld(sessions, session, tabId);
  const earlier = session.tabs.get(tabId);
  if (earlier) session.forget(earlier);
  const tab = call.about(session.manage(tabId, "user_adopted", claim));
  if (earlier) await succeed(earlier, tab);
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

/** Adopting a suspended tab again is no way round a help request, and loses none of what the person did. */
async function succeed(earlier: ManagedTab, tab: ManagedTab): Promise<void> {
  const help = earlier.help.lasting;
  if (help) tab.help.begin(help);
  for (const entry of earlier.control.activity.peek().activity) tab.control.activity.add(entry);
  await earlier.dispose();
}

export async function adoptedTab(call: Call): Promise<ManagedTab> {
  const tab = await call.taskOrOrdinaryTab();
  if (!("control" in tab)) throw notManaged();
  if (tab.origin !== "user_adopted")
    throw invalid("tab_id", "This tab was not adopted; the session's own tabs are ended with close.");
  return tab;
}

export async function inspectClosing(call: Call): Promise<string> {
  const tab = await adoptedTab(call);
  await tab.usable(call.deadline);
  return inspect(call, "close", tab.id);
}

export async function closeAdopted(call: Call, token: string): Promise<Closing> {
  const { session, deadline, runtime } = call;
  const tab = await adoptedTab(call);
  const document = runtime.tokens.redeem(token, await grantFor(call, "close", tab.id));
  const link = await session.link(deadline);
  if ((await deadline.race(link.identify(tab.id))) !== document) throw tokenInvalid("document_changed");
  const page = await tab.usable(deadline);
  tab.control.requireTurn();
  if (page.blocker) throw page.blocker;
  return askToClose(session, tab, deadline);
}
