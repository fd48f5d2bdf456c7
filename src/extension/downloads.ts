import QuickLRU from "quick-lru";
import { ignore } from "../primitives/trace.ts";
import { DOWNLOAD_POLL_MS, type DownloadNotice, type DownloadState, NOTICE_LAG_MS } from "../protocol/files.ts";
import { LIMITS } from "../protocol/limits.ts";

/**
 * Tells a managed tab's download from the person's. The browser does not say what tab a download came from, so it is
 * matched by an address that the tab has announced. The daemon hears of no other, and nothing listens between times.
 */

type Item = chrome.downloads.DownloadItem;
type Suggest = (suggestion?: chrome.downloads.FilenameSuggestion) => void;

interface Expectation {
  since: string;
  open: boolean;
  /** The tab, and those that it has opened since. */
  tabs: Set<number>;
  announced: Set<string>;
  /** Addresses that other tabs have asked for meanwhile. */
  elsewhere: Set<string>;
  undecidable?: true;
  ours?: { id: number; name: string };
  wake?: () => void;
  expiryTimer: ReturnType<typeof setTimeout>;
}

const expectations = new Map<number, Expectation>();
const requested = new QuickLRU<string, true>({ maxSize: 100 });

function open(): Expectation[] {
  return [...expectations.values()].filter((each) => each.open);
}

function note(tabId: number, url: string): void {
  for (const { tabs, announced, elsewhere } of open()) (tabs.has(tabId) ? announced : elsewhere).add(url);
}

function onDebuggerEvent({ tabId = -1 }: chrome.debugger.Debuggee, method: string, params?: object): void {
  if (method === "Page.downloadWillBegin" || method === "Page.windowOpen")
    note(tabId, Reflect.get(params ?? {}, "url"));
}

function onNavigate({ tabId, url }: { tabId: number; url: string }): void {
  note(tabId, url);
}

function onNewTab({ sourceTabId, tabId, url }: { sourceTabId: number; tabId: number; url: string }): void {
  for (const { tabs } of open()) if (tabs.has(sourceTabId)) tabs.add(tabId);
  note(tabId, url);
}

function onChanged({ id }: { id: number }): void {
  for (const { ours, wake } of expectations.values()) if (ours?.id === id) wake?.();
}

function onNaming(item: Item, suggest: Suggest): boolean {
  const expectation = open().find(({ announced }) => announced.has(item.url) || announced.has(item.finalUrl));
  if (!expectation) return false;
  void decide(expectation, item).then(suggest, () => suggest());
  return true;
}

async function decide(expectation: Expectation, item: Item): Promise<chrome.downloads.FilenameSuggestion | undefined> {
  const { id, url, finalUrl, filename: name } = item;
  const sameUrl = await chrome.downloads.search({ finalUrl, startedAfter: expectation.since });
  if (!expectation.open) return undefined;
  const contested = expectation.elsewhere.has(url) || sameUrl.some((other) => other.id !== id);
  Object.assign(expectation, contested ? { undecidable: true } : { ours: { id, name } }, { open: false });
  expectation.wake?.();
  // An extension can save only below the download folder. The ending stays, since the browser judges safety by it.
  return contested ? undefined : { filename: `pillion-${crypto.randomUUID()}${/\.\w+$/.exec(name)?.[0] ?? ""}` };
}

function listen(on: boolean): void {
  const change = on ? "addListener" : "removeListener";
  chrome.debugger.onEvent[change](onDebuggerEvent);
  chrome.webNavigation.onBeforeNavigate[change](onNavigate);
  chrome.webNavigation.onCreatedNavigationTarget[change](onNewTab);
  chrome.downloads.onChanged[change](onChanged);
  chrome.downloads.onDeterminingFilename[change](onNaming);
}

export async function expectDownload(tabId: number): Promise<void> {
  await endDownload(tabId);
  if (expectations.size === 0) listen(true);
  expectations.set(tabId, {
    since: new Date().toISOString(),
    open: true,
    tabs: new Set([tabId]),
    announced: new Set(),
    elsewhere: new Set(),
    // No call lasts this long, so its daemon has gone.
    expiryTimer: setTimeout(() => void endDownload(tabId, true), LIMITS.timeoutMs * 2),
  });
}

async function stateOf(expectation: Expectation | undefined): Promise<DownloadState> {
  if (!expectation || expectation.undecidable) return { stage: "undecidable" };
  if (!expectation.ours) return { stage: "expected" };
  const { id, name } = expectation.ours;
  const [item] = await chrome.downloads.search({ id });
  return stateOfItem(item, name);
}

/** Remembers what a managed tab has asked for, which is all that the daemon may look up among the person's downloads. */
export function noteRequested(tabId: number, url: string): void {
  requested.set(`${tabId} ${url}`, true);
}

export async function findDownload(tabId: number, { url, at }: DownloadNotice): Promise<DownloadState> {
  if (!requested.has(`${tabId} ${url}`)) return { stage: "undecidable" };
  const recent = await chrome.downloads.search({ startedAfter: new Date(at - NOTICE_LAG_MS).toISOString() });
  const distance = ({ startTime }: Item): number => Math.abs(Date.parse(startTime) - at);
  const [item] = recent
    .filter((each) => each.url === url || each.finalUrl === url)
    .sort((one, other) => distance(one) - distance(other));
  return item ? stateOfItem(item, item.filename.split(/[\\/]/).at(-1) ?? "") : { stage: "expected" };
}

function stateOfItem(item: Item | undefined, name: string): DownloadState {
  const facts = { name, url: item?.finalUrl ?? "", received: item?.bytesReceived ?? 0, total: item?.totalBytes ?? 0 };
  if (item?.state === "in_progress") return { ...facts, stage: "running", path: item.filename };
  if (item?.state === "complete") return { ...facts, stage: "complete", path: item.filename };
  return { ...facts, stage: "failed", cause: item?.error ?? "removed" };
}

/** Answers at once if the stage is no longer the one that the daemon knows. Progress comes with no event. */
export async function nextDownloadState(tabId: number, lastStage: DownloadState["stage"]): Promise<DownloadState> {
  const expectation = expectations.get(tabId);
  const changed = new Promise<void>((resolve) => {
    if (expectation) expectation.wake = resolve;
    setTimeout(resolve, DOWNLOAD_POLL_MS);
  });
  const state = await stateOf(expectation);
  return state.stage === lastStage ? changed.then(() => stateOf(expectation)) : state;
}

export function stopExpectingDownload(tabId: number): Promise<DownloadState> {
  const expectation = expectations.get(tabId);
  if (expectation) expectation.open = false;
  return stateOf(expectation);
}

export async function endDownload(tabId: number, keepsFile = false): Promise<void> {
  const expectation = expectations.get(tabId);
  if (!expectation) return;
  expectation.open = false;
  clearTimeout(expectation.expiryTimer);
  expectations.delete(tabId);
  if (expectations.size === 0) listen(false);
  const id = expectation.ours?.id;
  if (id === undefined || keepsFile) return;
  // Each fails where the other has done the work.
  await chrome.downloads.cancel(id).catch(ignore);
  await chrome.downloads.removeFile(id).catch(ignore);
  await chrome.downloads.erase({ id });
}
