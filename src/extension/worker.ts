import { serveAdoptionRequests } from "./adoption-requests.ts";
import { reportFrontTabs, watchTabs } from "./agent-tabs.ts";
import { serveApprovals } from "./approvals.ts";
import { sendToDaemon, stayConnected } from "./daemon-link.ts";
import { detach, listenToDebugger, release } from "./debugging.ts";
import { watchHelpRequests } from "./help-requests.ts";
import { managedLoaded, managedTabs } from "./managed-tabs.ts";
import { watchNavigations } from "./navigations.ts";
import { perform } from "./operations.ts";
import { servePerson, update } from "./person-ui.ts";
import type { LinkState } from "./popup-messages.ts";
import { acceptPorts } from "./ports.ts";
import { watchForUpgrades } from "./upgrading.ts";

/** The extension's service worker: it relays CDP to managed tabs and to no others. */

const LEASE_CHECK_MS = 1_000;

function releaseExpired(): void {
  for (const [id, { expires }] of managedTabs()) {
    if (expires > Date.now()) continue;
    sendToDaemon({ event: "lease", tabId: String(id), state: null });
    sendToDaemon({ event: "detached", tabId: String(id), reason: "detached" });
    void release(id);
  }
}

/** With no daemon to answer it, a page that is paused or waiting for the debugger would stay so. */
async function detachAll(): Promise<void> {
  await Promise.all(managedTabs().map(([id]) => detach(id)));
}

async function onState(link: LinkState): Promise<void> {
  update(link === "connected" ? { link } : { link, sessions: [] });
  if (link === "connected") reportFrontTabs();
  if (link === "searching") await detachAll();
}

async function run(): Promise<void> {
  await managedLoaded;
  await detachAll();
  setInterval(releaseExpired, LEASE_CHECK_MS);
  await stayConnected({ onRequest: (request) => void perform(request).then(sendToDaemon), onState });
}

listenToDebugger();
acceptPorts();
watchNavigations();
watchTabs();
servePerson();
serveAdoptionRequests();
serveApprovals();
watchHelpRequests();
watchForUpgrades();
// These start the worker again should the browser end it.
chrome.runtime.onStartup.addListener(releaseExpired);
chrome.alarms.onAlarm.addListener(releaseExpired);
void chrome.alarms.create("wake", { periodInMinutes: 0.5 });
void run();
