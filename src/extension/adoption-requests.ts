import type { AdoptionAnswer, AdoptionQuestion } from "../protocol/relay.ts";
import { onPopupMessage, onUpdate, showNotification, update } from "./person-ui.ts";
import type { AdoptionCard, PopupState } from "./popup-messages.ts";

/**
 * Agents' requests for the person's tabs. There is one for each session and document, however often the agent asks. It
 * outlasts the call that made it, and its answer is kept for the next.
 */

const NOTIFICATION = "adoption";

interface Request {
  card: AdoptionCard;
  session: string;
  document: string;
  answer: AdoptionAnswer;
  /** Wakes the calls that wait for the answer. */
  answered: AbortController;
}

let requests: Request[] = [];
let lastId = 0;

function publish(): void {
  const adoptions = requests.filter(({ answer }) => answer === "pending").map(({ card }) => card);
  if (adoptions.length === 0) void chrome.notifications.clear(NOTIFICATION);
  update({ adoptions });
}

function remove(matches: (request: Request) => boolean): void {
  const removed = requests.filter(matches);
  if (removed.length === 0) return;
  requests = requests.filter((each) => !removed.includes(each));
  for (const request of removed) {
    if (request.answer === "pending") request.answer = "withdrawn";
    request.answered.abort();
  }
  publish();
}

/** Resolves to the person's answer, or to `pending` after `waitMs`. */
export async function askAdoption({
  session,
  who,
  tabId,
  document,
  waitMs,
}: AdoptionQuestion): Promise<AdoptionAnswer> {
  const { title = "", url = "", index } = await chrome.tabs.get(Number(tabId));
  let request = requests.find((each) => each.session === session && each.document === document);
  if (!request) {
    const card = { id: ++lastId, who, tabId, position: index + 1, title, url };
    request = { card, session, document, answer: "pending", answered: new AbortController() };
    requests.push(request);
    publish();
    void showNotification(NOTIFICATION, "An agent asks for a tab", `${who}\n${title}`, true);
  }
  const over = AbortSignal.any([request.answered.signal, AbortSignal.timeout(Math.ceil(waitMs))]);
  if (!over.aborted) await new Promise((resolve) => over.addEventListener("abort", resolve));
  // A no is told once. A yes lasts until the tab has been adopted.
  if (request.answer === "denied") remove((each) => each === request);
  return request.answer;
}

/** The tab has been adopted, has closed or shows another document, so no card about it is true any longer. */
export function endAdoptionRequests(tabId: number): void {
  remove(({ card }) => card.tabId === String(tabId));
}

function dropThoseOfEndedSessions({ sessions }: PopupState): void {
  remove(
    (request) => !sessions.some(({ session, status }) => session === request.session && status.state !== "stopped"),
  );
}

export function serveAdoptionRequests(): void {
  onUpdate(dropThoseOfEndedSessions);
  onPopupMessage((message) => {
    if (message.type !== "adoption") return;
    const request = requests.find(({ card }) => card.id === message.id);
    if (request?.answer !== "pending") return;
    request.answer = message.allow ? "allowed" : "denied";
    request.answered.abort();
    publish();
  });
  chrome.tabs.onRemoved.addListener(endAdoptionRequests);
  chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => frameId === 0 && endAdoptionRequests(tabId));
}
