import type { NavigationReport } from "../protocol/fallback.ts";
import { hasSeenAll, isAttached, noteCommit, noteNavigationStart } from "./debugging.ts";
import { noteRequested } from "./downloads.ts";
import { managedTab } from "./managed-tabs.ts";
import { report } from "./ports.ts";

/** Follows the navigations of managed tabs while the debugger is away, and so cannot. */

type Details = { tabId: number; frameId: number };

const BY_BROWSER = /\b(?:typed|auto_bookmark|generated|keyword|reload|from_address_bar|forward_back)\b/;

function isWatched({ tabId, frameId }: Details): boolean {
  return frameId === 0 && managedTab(tabId) !== undefined && !isAttached(tabId);
}

function tell({ tabId }: Details, navigation: NavigationReport): void {
  report(tabId, { type: "navigation", ...navigation });
}

export function watchNavigations(): void {
  const events = chrome.webNavigation;
  events.onBeforeNavigate.addListener((details) => {
    if (!isWatched(details)) return;
    noteNavigationStart(details.tabId);
    tell(details, { stage: "started" });
  });
  events.onCommitted.addListener((details) => {
    const { tabId, url, transitionType, transitionQualifiers } = details;
    if (details.frameId !== 0 && isWatched({ tabId, frameId: 0 })) report(tabId, { type: "frame_loaded" });
    if (!isWatched(details)) return;
    const byBrowser = BY_BROWSER.test([transitionType, ...transitionQualifiers].join());
    const byForm = transitionType === "form_submit" && !transitionQualifiers.includes("server_redirect");
    noteCommit(tabId, url);
    tell(details, { stage: "committed", url, byBrowser, byForm });
  });
  events.onErrorOccurred.addListener((details) => {
    const { tabId, url, error } = details;
    if (!isWatched(details)) return;
    if (error === "net::ERR_ABORTED") {
      // A navigation that becomes a download ends like this.
      noteRequested(tabId, url);
      return tell(details, { stage: "aborted", url });
    }
    noteCommit(tabId, url);
    tell(details, { stage: "committed", url, byBrowser: false, byForm: false, error });
  });
  for (const event of [events.onHistoryStateUpdated, events.onReferenceFragmentUpdated])
    event.addListener((details) => isWatched(details) && tell(details, { stage: "moved", url: details.url }));
  // The debugger may come back while a page loads, and would miss a stage that is reached just then.
  const stages = { domcontentloaded: events.onDOMContentLoaded, load: events.onCompleted };
  for (const stage of ["domcontentloaded", "load"] as const) {
    stages[stage].addListener((details) => {
      if (details.frameId === 0 && managedTab(details.tabId) && !hasSeenAll(details.tabId)) tell(details, { stage });
    });
  }
}
