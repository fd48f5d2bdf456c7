import { ignore } from "../primitives/trace.ts";
import type { RelayApi } from "../protocol/relay.ts";
import { sendToDaemon } from "./daemon-link.ts";
import { manage, managedLoaded, managedTab, managedTabs, saveManaged } from "./managed-tabs.ts";

/** Opens the agent's tabs, and keeps them and their popups out of the person's way. */

/** For each window, the tab that the person has in front of them. */
const inFront = new Map<number, number>();
/** Tabs that have just been made, and whose coming to the front may not be the person's doing. */
const newTabs = new Map<number, { displaced: number | undefined }>();
const NEW_TAB_MS = 1_000;

export async function openTab({ show, group, leaseMs, ...claim }: Parameters<RelayApi["openTab"]>[0]): Promise<string> {
  const url = "about:blank";
  const window = await chrome.windows.getLastFocused({ windowTypes: ["normal"] }).catch(ignore);
  const tab = window
    ? await chrome.tabs.create({ url, windowId: window.id, active: show })
    : (await chrome.windows.create({ url, focused: show }))?.tabs?.[0];
  if (tab?.id === undefined) throw new Error("The browser opened no tab.");
  manage(tab.id, claim, { url, adopted: false, seen: show, expires: Date.now() + leaseMs });
  await joinGroup(tab.id, tab.windowId, claim.owner, group).catch(ignore);
  if (show) await showTab(tab.id);
  return String(tab.id);
}

async function joinGroup(tabId: number, windowId: number, owner: string, title: string): Promise<void> {
  const own = new Set(managedTabs().flatMap(([id, tab]) => (tab.owner === owner && !tab.adopted ? id : [])));
  const sibling = (await chrome.tabs.query({ windowId })).find(({ id = -1, groupId }) => own.has(id) && groupId >= 0);
  if (sibling) await chrome.tabs.group({ tabIds: tabId, groupId: sibling.groupId });
  else
    await chrome.tabGroups.update(await chrome.tabs.group({ tabIds: tabId, createProperties: { windowId } }), {
      title,
      color: "blue",
    });
}

export async function showTab(tabId: number): Promise<void> {
  const tab = await chrome.tabs.update(tabId, { active: true });
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
}

export function reportFrontTabs(): void {
  sendToDaemon({ event: "front", tabIds: [...inFront.values()].map(String) });
}

async function noteInFront(windowId: number, tabId: number): Promise<void> {
  inFront.set(windowId, tabId);
  reportFrontTabs();
  await managedLoaded;
  const tab = managedTab(tabId);
  if (!tab || tab.seen || newTabs.has(tabId)) return;
  tab.seen = true;
  saveManaged();
}

export function watchTabs(): void {
  void chrome.tabs.query({ active: true }).then((tabs) => {
    for (const { id = -1, windowId } of tabs) void noteInFront(windowId, id);
  });
  chrome.tabs.onCreated.addListener(({ id = -1, windowId }) => {
    newTabs.set(id, { displaced: inFront.get(windowId) });
    setTimeout(() => newTabs.delete(id), NEW_TAB_MS);
  });
  chrome.tabs.onActivated.addListener(({ tabId, windowId }) => void noteInFront(windowId, tabId));
  chrome.windows.onRemoved.addListener((windowId) => inFront.delete(windowId));
  // A tab's `openerTabId` names the tab that was in front; this names the page that really opened it.
  chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId, url }) => {
    const opener = managedTab(sourceTabId);
    if (!opener) return;
    void putPersonsTabBack(sourceTabId, tabId).catch(ignore);
    manage(tabId, opener, { url, adopted: opener.adopted, seen: false, expires: opener.expires });
    sendToDaemon({ event: "popup", tabId: String(tabId), openerId: String(sourceTabId) });
  });
}

async function putPersonsTabBack(openerId: number, popupId: number): Promise<void> {
  const displaced = newTabs.get(popupId)?.displaced;
  if (displaced !== undefined && displaced !== popupId) {
    if (displaced !== openerId) await chrome.tabs.update(displaced, { active: true });
    return;
  }
  const [opener, popup] = await Promise.all([chrome.tabs.get(openerId), chrome.tabs.get(popupId)]);
  if (opener.windowId !== popup.windowId && !opener.active)
    await chrome.windows.update(opener.windowId, { focused: true });
}
