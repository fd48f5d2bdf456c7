import { Mutex } from "async-mutex";
import QuickLRU from "quick-lru";
import * as z from "zod";
import type { Link } from "../../browser/links/link.ts";
import type { TokenScope } from "../../core/control/tokens.ts";
import { tokenInvalid } from "../../core/control/tokens.ts";
import { requireAccess } from "../../core/gate/access.ts";
import type { SessionContext } from "../../core/gate/call-context.ts";
import { enterPage } from "../../core/gate/gate.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import { probesFor } from "../../core/gate/tab-context.ts";
import { askToClose, releaseTab } from "../../core/sessions/close-tabs.ts";
import { findTab, ownedElsewhere, requireUnheld } from "../../core/sessions/find-tab.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { ADOPT_EXISTING, advice, INSPECT_ADOPTION } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import { sync } from "../views/index.ts";

/** Taking one of the person's own tabs into a session, and giving it back. */

/** One adoption of a tab at a time, as a second claim would take the tab from under the first. */
const adoptionLocks = new QuickLRU<string, Mutex>({ maxSize: 256 });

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
  access: "add_tab",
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
    for (const warning of session.leftTabs.warningsFor([tab.id])) response.warn(warning);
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
    await requireDocument(context, link, tab.id, document);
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
  await session.leftTabs.requireNotLeft(await session.link(deadline), tabId);
}

async function adopt(context: SessionContext, tabId: string, token: string): Promise<ManagedTab> {
  const { session, sessions, runtime, response, deadline } = context;
  const link = await session.link(deadline);
  const before = session.tabs.get(tabId);
  requireNoInput(before);
  const document = runtime.tokens.redeem(token, scopeOf(session, link, "adopt", tabId));
  await requireAdoptable(context, tabId);
  const key = `${link.mode} ${link.name} ${tabId}`;
  const lock = adoptionLocks.get(key) ?? new Mutex();
  adoptionLocks.set(key, lock);
  /** By another call of this session. */
  const adoptedMeanwhile = (): ManagedTab | undefined => {
    const present = session.tabs.get(tabId);
    return present === before ? undefined : present;
  };

  if (runtime.config.current().adoption === "ask") {
    await requireDocument(context, link, tabId, document);
    // An adoption that is under way ends the cards for its tab. A card that came just after it would never be ended.
    while (lock.isLocked()) await deadline.race(lock.waitForUnlock());
    requireUnheld(sessions, session, tabId);
    if (!adoptedMeanwhile()) await askPerson(context, link, { tabId, document, token });
  }

  const adoptOnce = async (): Promise<ManagedTab> => {
    const adopted = adoptedMeanwhile();
    return adopted ? response.about(adopted) : takeTab(context, link, tabId, document);
  };
  return deadline.race(lock.runExclusive(adoptOnce));
}

async function requireDocument(
  { deadline }: SessionContext,
  link: Link,
  tabId: string,
  document: string,
): Promise<void> {
  if ((await deadline.race(link.identify(tabId))) !== document) throw tokenInvalid("document_changed");
}

/** A new kernel would not know that the person is in the middle of an edit. */
function requireNoInput(tab: ManagedTab | undefined): void {
  if (tab?.control.turn.midInput) throw tab.control.turnRefusal();
}

/** Returns once the person has allowed it. Their card outlasts this call, and their answer is kept for the next. */
async function askPerson(
  context: SessionContext,
  link: Link,
  { tabId, document, token }: { tabId: string; document: string; token: string },
): Promise<void> {
  const { session, runtime, deadline } = context;
  const question = { session: session.id, who: session.label, tabId, document, waitMs: deadline.waitBudgetMs };
  // Until there is an answer nothing has been done with the token, and a call that is cancelled may be made again.
  runtime.tokens.setUsed(token, false);
  const answer = await deadline.race(link.askAdoption(question));
  if (answer === "pending") {
    throw new PillionError("USER_ACTIVE", "The person has not yet answered the request for this tab.", {
      reason: "approval_pending",
      recovery: advice`Tell them to answer in Pillion's toolbar button. Then repeat ${INSPECT_ADOPTION} and ${ADOPT_EXISTING}: their answer is kept.`,
    });
  }
  runtime.tokens.setUsed(token, true);
  if (answer === "allowed") return;
  if (answer === "denied") {
    throw new PillionError("FORBIDDEN", "The person did not allow this tab to be adopted.", {
      reason: "method_denied",
      recovery: "Work in a tab of your own, or report that you need this one.",
    });
  }
  await requireDocument(context, link, tabId, document);
  // The card was withdrawn for the same document, so another session has been given the tab.
  throw ownedElsewhere();
}

async function takeTab(context: SessionContext, link: Link, tabId: string, document: string): Promise<ManagedTab> {
  const { session, sessions, response, deadline } = context;
  // Much may have happened while the person decided.
  await session.leftTabs.requireNotLeft(link, tabId);
  deadline.signal.throwIfAborted();
  requireAccess("add_tab", probesFor(session));
  requireUnheld(sessions, session, tabId);
  const present = session.tabs.get(tabId);
  requireNoInput(present);
  // Adopting detaches the debugger, which sends what is held and forgets what nobody has approved.
  if (present?.page && present.policies.writesOf(present.page).mayStillWrite) {
    if (!present.adoption?.suspension) {
      session.pin(present);
      return response.about(present);
    }
    const writes = present.policies.writesOf(present.page);
    await Promise.all([writes.refuseHeld(), writes.input.outwaitLeftPages()]);
  }
  const claim = session.newClaim();
  await link.adopt({ ...claim, tabId, document });
  if (deadline.signal.aborted) {
    await link.release(tabId);
    throw deadline.signal.reason;
  }

  const earlier = session.tabs.get(tabId);
  if (earlier) session.forget(earlier);
  const tab = response.about(session.manage(tabId, "user_adopted", claim));
  if (earlier) await continueFrom(earlier, tab);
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
async function continueFrom(earlier: ManagedTab, tab: ManagedTab): Promise<void> {
  const help = earlier.help.resumable;
  if (help) tab.help.begin(help);
  for (const entry of earlier.control.activity.peek().activity) tab.control.activity.add(entry);
  await earlier.dispose();
}
