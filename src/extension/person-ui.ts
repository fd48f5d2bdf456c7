import { ignore } from "../primitives/trace.ts";
import { KERNEL_PORT } from "../protocol/fallback.ts";
import { commandFor } from "../protocol/person.ts";
import { showTab } from "./agent-tabs.ts";
import { browserName, sendToDaemon } from "./daemon-link.ts";
import type { Approval, PopupMessage, PopupState } from "./popup-messages.ts";

/** What the person sees of Pillion outside the page: the popup, the toolbar badge, notifications and shortcuts. */

const APPROVAL_MS = 50_000;

const state: PopupState = { link: "searching", name: "", sessions: [], approvals: [], recorded: "" };
const popups = new Set<chrome.runtime.Port>();
const answers = new Map<number, (allow: boolean) => void>();
/** The tabs for which a notification is up. */
const notified = new Set<string>();
let lastApproval = 0;
let toolbarText: string | undefined;

export function update(changes: Partial<PopupState>): void {
  Object.assign(state, changes);
  for (const popup of popups) popup.postMessage(state);
  const asking = state.sessions.filter(({ status }) => status.state === "help");
  if (asking.length === 0) notified.forEach(dismiss);
  const needed = state.approvals.length > 0 || asking.length > 0;
  const isRecording = state.sessions.some(({ status }) => status.state === "recording");
  const count = state.sessions.length > 0 ? String(state.sessions.length) : "";
  const text = isRecording ? "REC" : needed ? "!" : count;
  if (text === toolbarText) return;
  toolbarText = text;
  void chrome.action.setBadgeText({ text });
  void chrome.action.setBadgeBackgroundColor({ color: isRecording ? "#b91c1c" : needed ? "#b45309" : "#2563eb" });
}

async function showNotification(id: string, title: string, message: string): Promise<void> {
  await chrome.notifications.create(id, { type: "basic", iconUrl: "icon.png", title, message });
}

/** A notification would cover the badge of a tab that the person has in front of them already. */
export async function notify(id: string, title: string, message: string): Promise<void> {
  const tabId = Number(id);
  const { active, windowId } = await chrome.tabs.get(tabId);
  if (active && (await chrome.windows.get(windowId)).focused) return;
  notified.add(id);
  await showNotification(id, title, message);
}

function dismiss(id: string): void {
  notified.delete(id);
  void chrome.notifications.clear(id);
}

/** Resolves to whether the person allowed it in time. */
export function askApproval(request: Omit<Approval, "id">): Promise<boolean> {
  const id = ++lastApproval;
  update({ approvals: [...state.approvals, { ...request, id }] });
  void showNotification("approval", "An agent asks for one of your tabs", "Answer in Pillion's toolbar button.");
  return new Promise((resolve) => {
    const answer = (allow: boolean): void => {
      clearTimeout(timer);
      answers.delete(id);
      void chrome.notifications.clear("approval");
      update({ approvals: state.approvals.filter((each) => each.id !== id) });
      resolve(allow);
    };
    const timer = setTimeout(answer, APPROVAL_MS, false);
    answers.set(id, answer);
  });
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

function onPopupMessage(message: PopupMessage): void {
  if (message.type === "approval") answers.get(message.id)?.(message.allow);
  else if (message.type === "record") void recordTabInFront(message.name);
  else if (message.type === "show") void showTab(Number(message.tabId));
  else sendToDaemon({ event: "command", session: message.session, command: message.command, note: message.note });
}

/** A shortcut is for the session in front of the person, or else for all that are in the state of the first. */
function onShortcut(shortcut: string, tab: chrome.tabs.Tab | undefined): void {
  const inFront = state.sessions.filter(({ tabId }) => tabId === String(tab?.id));
  const sessions = inFront.length > 0 ? inFront : state.sessions;
  if (!sessions[0] || (shortcut !== "toggle_hold" && shortcut !== "toggle_stop")) return;
  const command = commandFor(shortcut, sessions[0].status);
  for (const { session } of sessions) sendToDaemon({ event: "command", session, command, note: "" });
}

/** Before Chrome 127 an extension cannot open its popup, and the notification's words have to do. */
async function followNotification(id: string): Promise<void> {
  await (id === "approval" || id === "recorded" ? chrome.action.openPopup() : showTab(Number(id)));
}

export function servePerson(): void {
  void browserName().then((name) => update({ name }));
  chrome.runtime.onConnect.addListener((port) => {
    if (port.name === KERNEL_PORT) return;
    if (port.sender?.url !== chrome.runtime.getURL("popup.html")) return port.disconnect();
    popups.add(port);
    port.onDisconnect.addListener(() => popups.delete(port));
    port.onMessage.addListener(onPopupMessage);
    port.postMessage(state);
  });
  chrome.commands.onCommand.addListener(onShortcut);
  chrome.tabs.onActivated.addListener(({ tabId }) => dismiss(String(tabId)));
  chrome.notifications.onClicked.addListener((id) => void followNotification(id).catch(ignore));
}
