import type { Stage } from "../../browser/page/navigation.ts";
import type { Page } from "../../browser/page/page.ts";
import { type Action, act } from "../../core/gate/action-context.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { type ActionEffects, ActionWatcher } from "../actions/action-watcher.ts";
import type { Sync } from "../views/sync.ts";

export type Move = { action: "goto"; url: string } | { action: "back" | "forward" | "reload" };

export interface NavigateOptions {
  context_id?: string | undefined;
  wait_until?: Stage | undefined;
  view?: boolean | undefined;
}

export type Navigated = Partial<Sync> & Omit<ActionEffects, "sync" | "changes">;

function failed(message: string, facts: object = {}): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason: "navigation_failed", ...facts });
}

export async function navigate(call: Call, move: Move, options: NavigateOptions): Promise<Navigated> {
  if (move.action === "goto") call.runtime.config.current().sites.require(move.url);
  const tab = await call.task();
  const first = tab.blank && move.action === "goto" && options.context_id === undefined;
  return act(call, options, first ? "nothing" : "context", async (action) => {
    const { page, deadline } = action;
    const send = await commandFor(action, move);
    if (page.navigation.initiator === "browser" && page.navigation.isUnderWay() && !first) {
      throw new PillionError("USER_ACTIVE", "The person is navigating.", { reason: "recent_input" });
    }
    tab.display.doing(move.action === "goto" ? `Opening ${new URL(move.url).host || move.url}` : "Navigating");
    const watcher = new ActionWatcher(action);
    const { moves } = page.navigation;
    action.dispatching();
    const errorText = await page.navigation.own(() => untilAnswered(page, send(), action));
    if (errorText === "net::ERR_ABORTED") page.navigation.abandon();
    const arrived = await watcher.settle(errorText ? "domcontentloaded" : options.wait_until);
    if (!arrived && (page.navigation.isUnderWay() || options.wait_until)) {
      if (page.navigation.isUnderWay()) page.root.send("Page.stopLoading").catch(ignore);
      else action.confirmed();
      throw (
        deadline.signal.reason ??
        new PillionError("TIMEOUT", "The page did not load in time.", { reason: "timeout_ms" })
      );
    }
    if (page.loss) throw page.blocker;
    if (page.navigation.moves > moves || page.dialog) action.confirmed();
    else action.swallowed();
    if (tab.policies.denied && page.navigation.moves === moves)
      call.runtime.config.current().sites.require(tab.policies.denied);
    const { sync, changes: _changes, ...rest } = await watcher.report({ view: options.view, alwaysSync: true });
    if (!arrived) call.warnings.push("The page is still loading.");
    if (!(errorText || page.frames.main.failed) || rest.download || sync?.dialog) return { ...sync, ...rest };
    call.partial = { context_id: sync?.context_id };
    throw failed("The page could not be loaded.", {
      cause: errorText,
      recovery: "Check the address; data.context_id is good for another try.",
    });
  });
}

/** `Page.navigate` is not answered while a `beforeunload` dialog is open, nor before the server has answered. */
async function untilAnswered(
  page: Page,
  sent: Promise<string | undefined>,
  { deadline }: Action,
): Promise<string | undefined> {
  try {
    return await page.notifier.resultUnless(sent, () => page.blocker, deadline);
  } catch (error) {
    if (!deadline.signal.aborted) throw page.blocker ?? error;
    // A navigation left pending would hold up every later call on the tab.
    page.root.send("Page.stopLoading").catch(ignore);
    throw error;
  }
}

async function commandFor({ page, call, deadline }: Action, move: Move): Promise<() => Promise<string | undefined>> {
  const { root } = page;
  if (move.action === "goto")
    return async () => (await root.send("Page.navigate", { url: move.url })).errorText || undefined;
  const { currentIndex, entries } = await deadline.race(root.send("Page.getNavigationHistory"));
  const entry = entries[currentIndex + { back: -1, forward: 1, reload: 0 }[move.action]];
  if (!entry)
    throw failed(`The tab's history has nowhere to go ${move.action} to.`, { recovery: "Use goto with an address." });
  call.runtime.config.current().sites.require(entry.url);
  if (move.action === "reload" && page.requests.posted) {
    throw failed("This page answered a form, and reloading it would send the form again.", {
      recovery: "Use goto with the address that you want.",
    });
  }
  if (move.action === "reload") return () => root.send("Page.reload").then(ignore);
  return () => root.send("Page.navigateToHistoryEntry", { entryId: entry.id }).then(ignore);
}
