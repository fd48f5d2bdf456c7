import { ignore } from "../primitives/trace.ts";
import { advice, field, SYNC } from "../protocol/advice.ts";
import { messageOf, PillionError } from "../protocol/errors.ts";
import { leaseStateOf, NavigationTracker } from "../protocol/lease.ts";
import type { RelayApi } from "../protocol/relay.ts";
import { sendToDaemon } from "./daemon-link.ts";
import { type ManagedTabRecord, managedTab, requireManaged, saveManaged, unmanage } from "./managed-tabs.ts";

/** The debugger on managed tabs: attaching, relaying and detaching. */

/** A page with a dialog open runs no script until it closes. */
const DISPOSE_MS = 500;
/** Frequent events that nothing in the daemon reads. */
const UNUSED_EVENTS = /^Network\.(?:dataReceived|policyUpdated|resourceChangedPriority)$|^Page\.screencast/;

const attached = new Map<number, NavigationTracker>();
/** Who waits for a tab to be gone. */
const closing = new Map<number, () => void>();

/** The browser's own answer to a command, as opposed to the extension's refusal. */
export class BrowserRefusal extends Error {}

export async function attach({ tabId, disposeEventName }: Parameters<RelayApi["attach"]>[0]): Promise<void> {
  const [id, tab] = requireManaged(tabId);
  await detach(id);
  tab.disposeEventName = disposeEventName;
  saveManaged();
  await chrome.debugger.attach({ tabId: id }, "1.3").catch((error: unknown) => {
    throw new PillionError("TAB_LOST", `The debugger cannot attach: ${messageOf(error)}`, {
      reason: "detached",
      ...(isForeignFrame(error)
        ? {
            retryable: true,
            cause: "Another extension, such as a password manager, has a frame in the page.",
            recovery: advice`Leave that frame alone, and call ${SYNC} with this ${field("tab_id")} once it has gone.`,
          }
        : { recovery: "Use another tab; if a policy of the browser forbids debugging, report that." }),
    });
  });
  attached.set(id, new NavigationTracker());
}

/** The browser's wording is all there is to tell by: such a frame is hidden from this extension. */
function isForeignFrame(refusal: unknown): boolean {
  return messageOf(refusal).startsWith("Cannot access a chrome-extension://");
}

export async function relay({ tabId, sessionId, method, params }: Parameters<RelayApi["cdp"]>[0]): Promise<unknown> {
  const [id] = requireManaged(tabId);
  if (method.startsWith("Target.") && !isOwnAutoAttach(method, params)) {
    throw new PillionError("FORBIDDEN", "The extension relays no command about other targets.", {
      reason: "method_denied",
    });
  }
  return chrome.debugger.sendCommand({ tabId: id, sessionId }, method, { ...params }).catch((error: unknown) => {
    // If the frame arrives while the debugger attaches, the browser refuses every command but does not detach.
    if (isForeignFrame(error) && attached.has(id)) {
      sendToDaemon({ event: "detached", tabId, reason: "detached" });
      void detach(id);
    }
    throw new BrowserRefusal(messageOf(error));
  });
}

function isOwnAutoAttach(method: string, params: object | undefined): boolean {
  const filter: unknown = Reflect.get(params ?? {}, "filter");
  return (
    method === "Target.setAutoAttach" &&
    Array.isArray(filter) &&
    filter.every(({ type }) => type === "iframe" || type === "worker")
  );
}

/** Detaching undoes the tab's policies and resumes it; the kernels would stay in the page, so they are removed with a DOM event. */
export async function detach(tabId: number): Promise<void> {
  attached.delete(tabId);
  await chrome.debugger.detach({ tabId }).catch(ignore);
  await disposeKernels(tabId);
}

async function disposeKernels(tabId: number): Promise<void> {
  const tab = managedTab(tabId);
  if (!tab?.disposeEventName) return;
  const args: [string] = [tab.disposeEventName];
  delete tab.disposeEventName;
  const func = (name: string): boolean => dispatchEvent(new Event(name));
  const disposed = chrome.scripting
    .executeScript({ target: { tabId, allFrames: true }, injectImmediately: true, func, args })
    .catch(ignore);
  await Promise.race([disposed, new Promise((resolve) => setTimeout(resolve, DISPOSE_MS))]);
}

export async function release(tabId: number): Promise<void> {
  const tab = managedTab(tabId);
  if (!tab) return;
  // From this moment `requireManaged` refuses the tab.
  tab.expires = 0;
  await detach(tabId);
  if (managedTab(tabId) !== tab) return;
  unmanage(tabId);
  if (!tab.adopted) await chrome.tabs.ungroup(tabId).catch(ignore);
}

function exists(tabId: number): Promise<boolean> {
  return chrome.tabs.get(tabId).then(Boolean, () => false);
}

/** `tabs.remove` would put the page's `beforeunload` dialog in front of the person; the debugger's command does not. */
export async function closeTab(tabId: string): Promise<void> {
  const id = Number(tabId);
  try {
    requireManaged(tabId);
    const target = attached.has(id) && (await chrome.debugger.getTargets()).find((each) => each.tabId === id);
    if (!target) return await chrome.tabs.remove(id);
    const gone = new Promise<void>((resolve) => closing.set(id, resolve));
    await chrome.debugger
      .sendCommand({ tabId: id }, "Target.closeTarget", { targetId: target.id })
      .catch((error: unknown) => {
        // The answer is lost if the debugger leaves with the page first.
        if (attached.has(id)) throw error;
      });
    if (await exists(id)) await gone;
  } catch (error) {
    if (await exists(id)) throw error;
  } finally {
    closing.delete(id);
  }
}

function reportLease(tabId: number, tab: ManagedTabRecord): void {
  saveManaged();
  sendToDaemon({ event: "lease", tabId: String(tabId), state: leaseStateOf(tab) });
}

export function listenToDebugger(): void {
  chrome.debugger.onEvent.addListener(({ tabId = -1, sessionId }, method, params) => {
    const tab = managedTab(tabId);
    const tracker = attached.get(tabId);
    if (!tab || !tracker || UNUSED_EVENTS.test(method)) return;
    if (!sessionId && tracker.observe(tab, method, params)) reportLease(tabId, tab);
    sendToDaemon({ event: "cdp", tabId: String(tabId), sessionId, method, params });
  });
  // While the debugger is away, as it is for a password manager's frame, the person may take the tab anywhere.
  chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
    const tab = managedTab(tabId);
    if (!tab || frameId !== 0 || attached.has(tabId)) return;
    tab.generation++;
    tab.outOfBand = true;
    reportLease(tabId, tab);
  });
  chrome.debugger.onDetach.addListener(async ({ tabId = -1 }, reason) => {
    if (!attached.delete(tabId)) return;
    const cancelled = reason === "canceled_by_user";
    // The browser says `target_closed` for a tab that another extension has put a frame in, too.
    const stays = cancelled || (await exists(tabId));
    sendToDaemon({
      event: "detached",
      tabId: String(tabId),
      reason: cancelled ? "cancelled" : stays ? "detached" : "closed",
    });
    await disposeKernels(tabId);
  });
  chrome.tabs.onRemoved.addListener((tabId) => {
    if (managedTab(tabId)) sendToDaemon({ event: "detached", tabId: String(tabId), reason: "closed" });
    attached.delete(tabId);
    unmanage(tabId);
    closing.get(tabId)?.();
  });
}
