import { ignore } from "../primitives/trace.ts";
import { managedTab } from "./managed-tabs.ts";
import { onUpdate, showNotification } from "./person-ui.ts";
import type { PopupState } from "./popup-messages.ts";

/** Keeps an open help request in the person's sight, by a notification that stays and by its tab's group. */

const GROUPS = {
  working: { prefix: "Pillion", color: "blue" },
  asking: { prefix: "Help needed", color: "orange" },
} as const;

/** For each tab with an open help request, the agent that asks. */
let asking = new Map<string, string>();
/** Changes to groups are made one after another, as each reads the title that the last one wrote. */
let marking: Promise<unknown> = Promise.resolve();

/** A notification would cover the badge of a tab that the person has in front of them already. */
export async function notifyOfHelp(tabId: number, message: string): Promise<void> {
  const { active, windowId } = await chrome.tabs.get(tabId);
  if (active && (await chrome.windows.get(windowId)).focused) return;
  const who = asking.get(String(tabId));
  if (who !== undefined) await showNotification(String(tabId), "An agent needs your help", `${who}\n${message}`, true);
}

/** The tab strip can be seen even if the toolbar button is not pinned. A group that the person has renamed is theirs. */
async function markGroups(): Promise<void> {
  for (const { id, title = "" } of await chrome.tabGroups.query({})) {
    const tabs = (await chrome.tabs.query({ groupId: id })).map((tab) => tab.id ?? -1);
    const own = tabs.filter((tabId) => managedTab(tabId)?.adopted === false);
    const asks = own.some((tabId) => asking.has(String(tabId)));
    const [from, to] = asks ? [GROUPS.working, GROUPS.asking] : [GROUPS.asking, GROUPS.working];
    if (own.length > 0 && title.startsWith(from.prefix))
      await chrome.tabGroups.update(id, { title: title.replace(from.prefix, to.prefix), color: to.color });
  }
}

function follow({ sessions }: PopupState): void {
  const before = asking;
  asking = new Map(
    sessions.flatMap(({ tabId, status }) => (tabId && status.state === "help" ? [[tabId, status.who]] : [])),
  );
  const ended = [...before.keys()].filter((tabId) => !asking.has(tabId));
  for (const tabId of ended) void chrome.notifications.clear(tabId);
  if (ended.length > 0 || asking.size !== before.size) marking = marking.then(markGroups).catch(ignore);
}

function dismissFor(tabId: number | undefined): void {
  if (asking.has(String(tabId))) void chrome.notifications.clear(String(tabId));
}

export function watchHelpRequests(): void {
  onUpdate(follow);
  chrome.tabs.onActivated.addListener(({ tabId }) => dismissFor(tabId));
  chrome.windows.onFocusChanged.addListener(async (windowId) => {
    if (asking.size > 0 && windowId >= 0) dismissFor((await chrome.tabs.query({ active: true, windowId }))[0]?.id);
  });
}
