import { ignore } from "../primitives/trace.ts";
import { KERNEL_PORT } from "../protocol/fallback.ts";
import { showTab } from "./agent-tabs.ts";
import { browserName, sendToDaemon } from "./daemon-link.ts";
import { managedTab } from "./managed-tabs.ts";
import type { PopupMessage, PopupState } from "./popup-messages.ts";
import { commandsForShortcut } from "./shortcuts.ts";
import { toolbarFor } from "./toolbar.ts";

/**
 * The worker's side of the popup, the toolbar button and the shortcuts. A part of the popup keeps what it shows in
 * `PopupState`, changes that with `update`, and hears of its buttons through `onPopupMessage`.
 */

const OVER_BADGE_MS = 5_000;

const state: PopupState = {
  link: "searching",
  name: "",
  sessions: [],
  adoptions: [],
  approvals: [],
  grants: [],
  recorded: "",
};
const popups = new Set<chrome.runtime.Port>();
const stateListeners: ((state: PopupState) => void)[] = [];
const messageListeners: ((message: PopupMessage) => void)[] = [];
let shownInToolbar = "";
let uncovering: ReturnType<typeof setTimeout> | undefined;

export function update(changes: Partial<PopupState>): void {
  Object.assign(state, changes);
  for (const popup of popups) popup.postMessage(state);
  showInToolbar();
  for (const listener of stateListeners) listener(state);
}

export function onUpdate(listener: (state: PopupState) => void): void {
  stateListeners.push(listener);
}

export function onPopupMessage(listener: (message: PopupMessage) => void): void {
  messageListeners.push(listener);
}

function showInToolbar(): void {
  const { text, color, title } = toolbarFor(state.sessions, state.adoptions.length + state.approvals.length);
  if (text + title === shownInToolbar) return;
  shownInToolbar = text + title;
  void chrome.action.setBadgeText({ text });
  void chrome.action.setBadgeBackgroundColor({ color });
  void chrome.action.setBadgeTextColor({ color: "#fff" });
  void chrome.action.setTitle({ title });
}

/** A click on it shows the tab that `id` names, or else opens the popup. One that `stays` is there until it is cleared. */
export async function showNotification(id: string, title: string, message: string, stays = false): Promise<void> {
  // It would lie over the popup, which says the same.
  if (popups.size > 0) return;
  uncoverBadgeSoon();
  await chrome.notifications.create(id, {
    type: "basic",
    iconUrl: "icon.png",
    title,
    message,
    requireInteraction: stays,
  });
}

/** On Windows and Linux a notification lies where the badge is, and must not keep the person from its Stop for long. */
function uncoverBadgeSoon(): void {
  clearTimeout(uncovering);
  uncovering = setTimeout(async () => {
    const [inFront] = await chrome.tabs.query({ active: true, lastFocusedWindow: true });
    if (inFront && managedTab(inFront.id ?? -1) && (await chrome.windows.get(inFront.windowId)).focused)
      await clearNotifications();
  }, OVER_BADGE_MS);
}

async function clearNotifications(): Promise<void> {
  for (const id of Object.keys(await chrome.notifications.getAll())) await chrome.notifications.clear(id);
}

export async function showRecorded(message: string): Promise<void> {
  update({ recorded: message });
  await showNotification("recorded", "The recording has ended", message);
}

async function recordTabInFront(name: string): Promise<void> {
  const [tab] = await chrome.tabs.query({ active: true, lastFocusedWindow: true });
  update({ recorded: "" });
  if (tab) sendToDaemon({ event: "record", tabId: String(tab.id), name });
}

function handleMessage(message: PopupMessage): void {
  if (message.type === "record") void recordTabInFront(message.name);
  else if (message.type === "show") showTab(Number(message.tabId)).catch(ignore);
  else if (message.type === "session") sendToDaemon({ ...message, event: "person" });
  for (const listener of messageListeners) listener(message);
}

function onShortcut(shortcut: string, tab: chrome.tabs.Tab | undefined): void {
  if (shortcut !== "toggle_hold" && shortcut !== "toggle_stop") return;
  for (const { session, tabId, command } of commandsForShortcut(shortcut, state.sessions, String(tab?.id)))
    sendToDaemon({ event: "person", session, tabId, request: { type: "command", command } });
}

async function followNotification(id: string): Promise<void> {
  await (/^\d+$/.test(id) ? showTab(Number(id)) : chrome.action.openPopup());
}

export function servePerson(): void {
  void browserName().then((name) => update({ name }));
  chrome.runtime.onConnect.addListener((port) => {
    if (port.name === KERNEL_PORT) return;
    // The same page in a tab is not the popup: an agent or a page could come to control a tab.
    if (port.sender?.url !== chrome.runtime.getURL("popup.html") || port.sender.tab) return port.disconnect();
    popups.add(port);
    clearNotifications().catch(ignore);
    port.onDisconnect.addListener(() => popups.delete(port));
    port.onMessage.addListener(handleMessage);
    port.postMessage(state);
  });
  chrome.tabs.onActivated.addListener(uncoverBadgeSoon);
  chrome.commands.onCommand.addListener(onShortcut);
  chrome.notifications.onClicked.addListener((id) => void followNotification(id).catch(ignore));
}
