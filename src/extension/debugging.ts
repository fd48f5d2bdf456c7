import { answerInTime } from "../primitives/answer-in-time.ts";
import { ignore } from "../primitives/trace.ts";
import { messageOf, PillionError } from "../protocol/errors.ts";
import { debuggerRefused, type MainFrame } from "../protocol/fallback.ts";
import { leaseStateOf, NavigationTracker } from "../protocol/lease.ts";
import type { Attachment, RelayApi } from "../protocol/relay.ts";
import { asksForNetworkDetail, NETWORK_DETAIL, RepeatedSource } from "../protocol/relay-savings.ts";
import { sendToDaemon } from "./daemon-link.ts";
import { noteRequested } from "./downloads.ts";
import { type ManagedTabRecord, managedTab, requireManaged, saveManaged, unmanage } from "./managed-tabs.ts";

/** The debugger on managed tabs: attaching, relaying and detaching. */

/** A page with a dialog open runs no script until it closes. */
const DISPOSE_MS = 500;
/** Frequent events that nothing in the daemon reads. */
const UNUSED_EVENTS =
  /^Network\.(?:dataReceived|policyUpdated|resourceChangedPriority)$|^Page\.screencast|^Target\.targetInfoChanged$/;
const MAY_DOWNLOAD = /^Page\.(?:downloadWillBegin|windowOpen|frameRequestedNavigation)$/;
/** The browser rejects the commands that are under way just before it says why the debugger has left. */
const DETACH_NOTICE_MS = 1_000;
/** The browser's wording is all there is to tell by, as the frame that it objects to is hidden from this extension. */
const FOREIGN_FRAME = /^Cannot access a chrome-extension:/;
const REFUSED_PAGE = /^Cannot (?:access|attach)/;
const NOT_ATTACHED = /^Debugger is not attached/;
const CUT_OFF = /^Detached while/;

interface Following {
  /** `refused` means that the daemon follows the tab without the debugger. */
  state: "attached" | "leaving" | "refused";
  tracker: NavigationTracker;
  source: RepeatedSource;
  hasReturned?: true;
  wantsNetworkDetail?: true;
}

/** The tabs that the daemon is following. */
const followed = new Map<number, Following>();
/** Who waits to hear why the debugger has left a tab. */
const detachWaiters = new Set<{ tabId: number; wake(): void }>();
/** Who waits for a tab to be gone. */
const closing = new Map<number, () => void>();

/** The browser's own answer to a command, as opposed to the extension's refusal. */
export class BrowserRefusal extends Error {}

export function isAttached(tabId: number): boolean {
  return followed.get(tabId)?.state === "attached";
}

/** Whether the debugger has been attached without a gap, and so has missed nothing. */
export function hasSeenAll(tabId: number): boolean {
  return isAttached(tabId) && !followed.get(tabId)?.hasReturned;
}

async function targetIdOf(tabId: number): Promise<string | undefined> {
  return (await chrome.debugger.getTargets()).find((each) => each.tabId === tabId)?.id;
}

export async function attach({ tabId, disposeEventName }: Parameters<RelayApi["attach"]>[0]): Promise<Attachment> {
  const [id, tab] = requireManaged(tabId);
  await detach(id);
  tab.disposeEventName = disposeEventName;
  saveManaged();
  const refusedFrame = await chrome.debugger.attach({ tabId: id }, "1.3").then(
    () => undefined,
    (error: unknown) => frameBehindRefusal(id, messageOf(error)),
  );
  followed.set(id, {
    state: refusedFrame ? "refused" : "attached",
    tracker: new NavigationTracker(),
    source: new RepeatedSource(),
  });
  return { origin: location.origin, worldName: chrome.runtime.getManifest().name, refusedFrame };
}

/** Throws unless it is for what the tab shows just now. A policy that forbids debugging is not worked round. */
async function frameBehindRefusal(tabId: number, refusal: string): Promise<MainFrame> {
  const [id, frame] = await Promise.all([targetIdOf(tabId), chrome.webNavigation.getFrame({ tabId, frameId: 0 })]);
  if (id && frame && (FOREIGN_FRAME.test(refusal) || frame.errorOccurred))
    return { id, url: frame.url, failed: frame.errorOccurred };
  throw new PillionError("TAB_LOST", `The debugger cannot attach: ${refusal}`, {
    reason: "detached",
    recovery: "Use another tab; if a policy of the browser forbids debugging, report that.",
  });
}

export async function reattach(tabId: number): Promise<boolean> {
  const following = followed.get(tabId);
  if (following?.state !== "refused") return false;
  try {
    // On a security warning the browser refuses even to detach, so the old attachment may still be there.
    await chrome.debugger.detach({ tabId }).catch(ignore);
    await chrome.debugger.attach({ tabId }, "1.3");
    // Until this is answered the debugger reports no navigation, so the tab still counts as refused.
    await answerInTime(chrome.debugger.sendCommand({ tabId }, "Page.enable"));
    if (followed.get(tabId) === following) Object.assign(following, { state: "attached", hasReturned: true });
  } catch (error) {
    ignore(error);
  }
  if (!isAttached(tabId)) await chrome.debugger.detach({ tabId }).catch(ignore);
  return isAttached(tabId);
}

/** Goes on without the debugger. The kernels stay in the page. */
export function goOnWithout(tabId: number): void {
  const following = followed.get(tabId);
  if (!following || following.state === "refused") return;
  if (following.state === "attached") chrome.debugger.detach({ tabId }).catch(ignore);
  following.state = "refused";
  sendToDaemon({ event: "refused", tabId: String(tabId) });
  wakeDetachWaiters(tabId);
}

function wakeDetachWaiters(tabId: number): void {
  for (const waiter of detachWaiters) if (waiter.tabId === tabId) waiter.wake();
}

function untilDetachIsExplained(tabId: number): Promise<void> {
  if (!followed.has(tabId) || followed.get(tabId)?.state === "refused") return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      detachWaiters.delete(waiter);
      resolve();
    };
    const waiter = { tabId, wake };
    detachWaiters.add(waiter);
    setTimeout(wake, DETACH_NOTICE_MS);
  });
}

export async function relay({ tabId, sessionId, method, params }: Parameters<RelayApi["cdp"]>[0]): Promise<unknown> {
  const [id] = requireManaged(tabId);
  if (method.startsWith("Target.") && !isOwnAutoAttach(method, params)) {
    throw new PillionError("FORBIDDEN", "The extension relays no command about other targets.", {
      reason: "method_denied",
    });
  }
  const following = followed.get(id);
  const whole = following?.source.putBack(method, params) ?? params;
  if (following && asksForNetworkDetail(method, params)) following.wantsNetworkDetail = true;
  if (following?.state === "refused") throw debuggerRefused();
  return chrome.debugger.sendCommand({ tabId: id, sessionId }, method, { ...whole }).catch(async (error: unknown) => {
    const message = messageOf(error);
    // For some pages the browser refuses every command, but does not detach.
    if (REFUSED_PAGE.test(message)) goOnWithout(id);
    else if (NOT_ATTACHED.test(message) || CUT_OFF.test(message)) await untilDetachIsExplained(id);
    else throw new BrowserRefusal(message);
    throw followed.has(id) ? debuggerRefused(CUT_OFF.test(message)) : new BrowserRefusal(message);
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
  followed.delete(tabId);
  wakeDetachWaiters(tabId);
  await chrome.debugger.detach({ tabId }).catch(ignore);
  await disposeKernels(tabId);
}

async function disposeKernels(tabId: number): Promise<void> {
  const tab = managedTab(tabId);
  if (!tab?.disposeEventName) return;
  const args: [string] = [tab.disposeEventName];
  delete tab.disposeEventName;
  const func = (name: string): boolean => dispatchEvent(new Event(name));
  await briefly(
    chrome.scripting.executeScript({ target: { tabId, allFrames: true }, injectImmediately: true, func, args }),
  );
}

function briefly(script: Promise<unknown>): Promise<unknown> {
  return Promise.race([script.catch(ignore), new Promise((resolve) => setTimeout(resolve, DISPOSE_MS))]);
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
    // If the window closes with the tab, the browser would save the group and leave a chip in the bookmarks bar.
    if (!requireManaged(tabId)[1].adopted) await chrome.tabs.ungroup(id).catch(ignore);
    const gone = new Promise<void>((resolve) => closing.set(id, resolve));
    if (!(await closeByDebugger(id))) {
      // Opening a document anew removes its listeners, and with them its question.
      const func = (): void => void document.open();
      await briefly(chrome.scripting.executeScript({ target: { tabId: id }, injectImmediately: true, func }));
      await chrome.tabs.remove(id);
    }
    if (await exists(id)) await gone;
  } catch (error) {
    if (await exists(id)) throw error;
  } finally {
    closing.delete(id);
  }
}

async function closeByDebugger(tabId: number): Promise<boolean> {
  const targetId = isAttached(tabId) && (await targetIdOf(tabId));
  if (!targetId) return false;
  return chrome.debugger.sendCommand({ tabId }, "Target.closeTarget", { targetId }).then(
    () => true,
    // The answer is lost if the debugger leaves with the page first.
    async (error: unknown) => CUT_OFF.test(messageOf(error)) && !(await exists(tabId)),
  );
}

function reportLease(tabId: number, tab: ManagedTabRecord): void {
  saveManaged();
  sendToDaemon({ event: "lease", tabId: String(tabId), state: leaseStateOf(tab) });
}

export function noteNavigationStart(tabId: number): void {
  followed.get(tabId)?.tracker.start("main");
}

/** Counts a document that came while the debugger was away. If nobody followed the tab, the person may have sent it there. */
export function noteCommit(tabId: number, url: string): void {
  const tab = managedTab(tabId);
  const tracker = followed.get(tabId)?.tracker;
  if (!tab) return;
  if (tracker) tracker.commit(tab, tracker.latestFrameId, url);
  else Object.assign(tab, { generation: tab.generation + 1, outOfBand: true });
  reportLease(tabId, tab);
}

export function listenToDebugger(): void {
  chrome.debugger.onEvent.addListener(({ tabId = -1, sessionId }, method, params) => {
    const tab = managedTab(tabId);
    const following = followed.get(tabId);
    if (!tab || following?.state !== "attached" || UNUSED_EVENTS.test(method)) return;
    if (!following.wantsNetworkDetail && NETWORK_DETAIL.test(method)) return;
    if (!sessionId && following.tracker.observe(tab, method, params)) reportLease(tabId, tab);
    if (MAY_DOWNLOAD.test(method)) noteRequested(tabId, String(Reflect.get(params ?? {}, "url")));
    const forward = (): void => sendToDaemon({ event: "cdp", tabId: String(tabId), sessionId, method, params });
    // A debugger that is put out leaves its frames first, which must not be taken for their end.
    if (method === "Target.detachedFromTarget") void exists(tabId).then(() => isAttached(tabId) && forward());
    else forward();
  });
  chrome.debugger.onDetach.addListener(async ({ tabId = -1 }, reason) => {
    const following = followed.get(tabId);
    const cancelled = reason === "canceled_by_user";
    if (!following || (following.state !== "attached" && !cancelled)) return;
    following.state = "leaving";
    // The browser says `target_closed` also when it refuses the debugger for what a frame is about to load.
    if (!cancelled && !closing.has(tabId) && (await exists(tabId))) return goOnWithout(tabId);
    if (closing.has(tabId) || followed.get(tabId) !== following) return wakeDetachWaiters(tabId);
    sendToDaemon({ event: "detached", tabId: String(tabId), reason: cancelled ? "cancelled" : "closed" });
    await detach(tabId);
  });
  chrome.tabs.onRemoved.addListener((tabId) => {
    if (managedTab(tabId)) sendToDaemon({ event: "detached", tabId: String(tabId), reason: "closed" });
    followed.delete(tabId);
    wakeDetachWaiters(tabId);
    unmanage(tabId);
    closing.get(tabId)?.();
  });
}
