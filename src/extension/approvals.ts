import { ignore } from "../primitives/trace.ts";
import {
  ALL_SITES,
  type ApprovalCard,
  type ApprovalsState,
  type PersonModes,
  SITE_MODES,
} from "../protocol/approvals.ts";
import { sendToDaemon } from "./daemon-link.ts";
import { onPopupMessage, onUpdate, showNotification, update } from "./person-ui.ts";
import type { PopupMessage } from "./popup-messages.ts";
import { readModes, writeModes } from "./site-modes.ts";

/** The worker's part in approvals and site modes. Only a message from the popup answers a card or changes a mode. */

const NOTIFICATION = "approval";

let shownIds: string[] = [];

/** A notification takes no focus, so the person's typing goes on where it was. It has no buttons that decide. */
export function showApprovals({ cards, grants }: ApprovalsState): void {
  const fresh = cards.findLast(({ id }) => !shownIds.includes(id));
  shownIds = cards.map(({ id }) => id);
  update({ approvals: cards, grants });
  if (cards.length === 0) void chrome.notifications.clear(NOTIFICATION);
  else if (fresh) notify(fresh).catch(ignore);
}

async function notify({ agent, site, action, tabId }: ApprovalCard): Promise<void> {
  const popups = await chrome.runtime.getContexts({ contextTypes: ["POPUP"] });
  const { active, windowId } = await chrome.tabs.get(Number(tabId));
  // One that stayed would cover the badge of a tab in front, which says the same.
  const stays = !(active && (await chrome.windows.get(windowId)).focused);
  if (popups.length === 0 && shownIds.length > 0)
    await showNotification(NOTIFICATION, `Approve on ${site}?`, `${action}\n${agent}. Click to answer.`, stays);
}

async function setMode({ site, mode }: Extract<PopupMessage, { type: "mode" }>): Promise<void> {
  if (mode !== undefined && !SITE_MODES.includes(mode)) return;
  // Two changes in quick succession must not overwrite each other.
  await navigator.locks.request("modes", async () => {
    const { [site]: _replaced, ...others } = await readModes();
    const modes: PersonModes = mode || site === ALL_SITES ? { ...others, [site]: mode ?? "open" } : others;
    await writeModes(modes);
    sendToDaemon({ event: "modes", modes });
    update({ modes });
  });
}

export function serveApprovals(): void {
  void readModes().then((modes) => update({ modes }));
  onUpdate(({ link, approvals, grants }) => {
    if (link !== "connected" && approvals.length + grants.length > 0) showApprovals({ cards: [], grants: [] });
  });
  // The notification could lie over the card.
  chrome.runtime.onConnect.addListener(({ name }) => name === "" && void chrome.notifications.clear(NOTIFICATION));
  onPopupMessage((message) => {
    if (message.type === "answer") sendToDaemon({ event: "answer", card: message.id, answer: message.answer });
    else if (message.type === "revoke") sendToDaemon({ event: "revoke", grant: message.id });
    else if (message.type === "mode") void setMode(message);
  });
}
