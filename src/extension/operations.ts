import { answerInTime } from "../primitives/answer-in-time.ts";
import { ignore } from "../primitives/trace.ts";
import { messageOf, PillionError } from "../protocol/errors.ts";
import { debuggerRefused } from "../protocol/fallback.ts";
import { documentChanged, leaseStateOf } from "../protocol/lease.ts";
import { DURATIONS } from "../protocol/limits.ts";
import type { OneOffRead, RelayApi, RelayOp, RelayReply, RelayRequest } from "../protocol/relay.ts";
import { askAdoption, endAdoptionRequests } from "./adoption-requests.ts";
import { openTab, showTab } from "./agent-tabs.ts";
import { showApprovals } from "./approvals.ts";
import { attach, BrowserRefusal, closeTab, detach, goOnWithout, reattach, relay, release } from "./debugging.ts";
import { endDownload, expectDownload, findDownload, nextDownloadState, stopExpectingDownload } from "./downloads.ts";
import { notifyOfHelp } from "./help-requests.ts";
import { manage, managedTab, requireManaged, saveManaged } from "./managed-tabs.ts";
import { showRecorded, update } from "./person-ui.ts";
import { callKernel, connectPorts } from "./ports.ts";

/** All that the daemon can ask. An ordinary tab can be listed, identified, read by a fixed script, or adopted. */

type Operations = { [Op in RelayOp]: (args: Parameters<RelayApi[Op]>[0]) => Promise<ReturnType<RelayApi[Op]>> };

function expiry(leaseMs: number): number {
  return Date.now() + Math.min(leaseMs, DURATIONS.leaseMs);
}

async function mainFrame(tabId: string): Promise<{ documentId: string; url: string }> {
  const frame = await chrome.webNavigation.getFrame({ tabId: Number(tabId), frameId: 0 }).catch(ignore);
  if (frame?.documentId) return frame;
  throw new PillionError("NOT_FOUND", "The browser has no such tab, or has discarded its page.", {
    reason: "tab_id",
    recovery: "If the tab is still listed, open its address in a tab of your own.",
  });
}

const operations: Operations = {
  async listTabs() {
    const tabs = await chrome.tabs.query({});
    return tabs.map(({ id = -1, title = "", url, pendingUrl }) => ({
      id: String(id),
      title,
      url: url || pendingUrl || "",
      seen: managedTab(id)?.seen,
    }));
  },
  openTab: (request) => openTab({ ...request, leaseMs: Math.min(request.leaseMs, DURATIONS.leaseMs) }),
  identify: async ({ tabId }) => (await mainFrame(tabId)).documentId,
  askAdoption,
  async adopt({ tabId, document, leaseMs, ...claim }) {
    const id = Number(tabId);
    if (managedTab(id)) await detach(id);
    const frame = await mainFrame(tabId);
    if (frame.documentId !== document) throw documentChanged();
    manage(id, claim, { url: frame.url, adopted: true, seen: true, expires: expiry(leaseMs) });
    endAdoptionRequests(id);
  },
  async renew({ tabId, leaseMs, owner, lease }) {
    const tab = managedTab(Number(tabId));
    if (!tab || tab.expires < Date.now()) return null;
    if (tab.owner === owner && tab.lease === lease) tab.expires = expiry(leaseMs);
    saveManaged();
    return leaseStateOf(tab);
  },
  async permit({ tabId, ms }) {
    requireManaged(tabId)[1].permitUntil = Date.now() + Math.min(ms, DURATIONS.permitMs);
  },
  attach,
  reattach: ({ tabId }) => reattach(requireManaged(tabId)[0]),
  detach: async ({ tabId }) => goOnWithout(requireManaged(tabId)[0]),
  cdp: relay,
  connectPorts,
  callKernel,
  async navigate({ tabId, url }) {
    const [id] = requireManaged(tabId);
    // An extension may send a tab to the browser's own pages, where its debugger could not.
    if (url !== undefined && !/^(?:https?:|about:blank$)/.test(url)) throw debuggerRefused();
    await (url === undefined ? chrome.tabs.reload(id) : chrome.tabs.update(id, { url }));
  },
  release: ({ tabId }) => release(Number(tabId)),
  closeTab: ({ tabId }) => closeTab(tabId),
  showTab: async ({ tabId }) => showTab(requireManaged(tabId)[0]),
  async read({ tabId, read }) {
    const target = { tabId: Number(tabId), documentIds: [(await mainFrame(tabId)).documentId] };
    await answerInTime(chrome.scripting.executeScript({ target, files: ["reader.js"], injectImmediately: true }));
    const func = (request: OneOffRead): Promise<string> => Reflect.get(globalThis, "pillionRead")(request);
    const [answer] = await chrome.scripting.executeScript({ target, func, args: [read], injectImmediately: true });
    if (!answer?.result) throw new Error("The tab gave no answer.");
    return answer.result;
  },
  expectDownload: async ({ tabId }) => expectDownload(requireManaged(tabId)[0]),
  // A download that began in a managed tab is collected even if the tab has closed since.
  nextDownloadState: ({ tabId, lastStage }) => nextDownloadState(Number(tabId), lastStage),
  stopExpectingDownload: ({ tabId }) => stopExpectingDownload(Number(tabId)),
  endDownload: ({ tabId, keepsFile }) => endDownload(Number(tabId), keepsFile),
  findDownload: ({ tabId, notice }) => findDownload(requireManaged(tabId)[0], notice),
  showApprovals: async (state) => showApprovals(state),
  showRecorded: ({ message }) => showRecorded(message),
  showSessions: async ({ sessions }) => update({ sessions }),
  notify: async ({ tabId, message }) => notifyOfHelp(requireManaged(tabId)[0], message),
};

export async function perform({ id, op, args }: RelayRequest): Promise<RelayReply> {
  try {
    if (!Object.hasOwn(operations, op))
      throw new PillionError("VERSION_MISMATCH", "The extension does not know this request.", { reason: "extension" });
    return { id, result: await Reflect.apply(operations[op], undefined, [args]) };
  } catch (error) {
    if (error instanceof BrowserRefusal) return { id, refused: error.message };
    const failure =
      error instanceof PillionError
        ? error
        : new PillionError("BROWSER_UNAVAILABLE", `The browser refused: ${messageOf(error)}`, { reason: op });
    return { id, error: failure.serialize() };
  }
}
