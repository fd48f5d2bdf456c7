import { EventEmitter } from "eventemitter3";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Dialog, Page } from "../../browser/page/page.ts";
import type { TrackedRequest } from "../../browser/page/requests.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { KernelSignal } from "../../protocol/kernel.ts";
import { isDeliberate } from "./commits.ts";

interface SessionEvents {
  popup: [tab: ManagedTab];
  document: [tab: ManagedTab, document: PageDocument];
  requested: [tab: ManagedTab, request: TrackedRequest];
  answered: [tab: ManagedTab, request: TrackedRequest];
  signal: [tab: ManagedTab, document: PageDocument, signal: KernelSignal];
  download: [name: string];
  dialog: [tab: ManagedTab, dialog: Dialog, accepted: boolean, answer: string];
  /** The tab is sent to an address from outside the page. The address is the one asked for, before any redirect. */
  navigating: [tab: ManagedTab, url: string, by: "agent" | "person"];
}

const bySession = new WeakMap<Session, EventEmitter<SessionEvents>>();

/** What happens in any tab of a session, across popups and new attachments. */
export function eventsOf(session: Session): EventEmitter<SessionEvents> {
  const known = bySession.get(session);
  if (known) return known;
  const events = new EventEmitter<SessionEvents>();
  bySession.set(session, events);
  session.onEveryTab((tab) => tab.onAttach((page) => follow(events, tab, page)));
  return events;
}

function follow(events: EventEmitter<SessionEvents>, tab: ManagedTab, page: Page): void {
  const { requests, frames, navigation } = page;
  // A popup's first navigation was started by its opener.
  let isAnnounced = tab.person.awaitsFirstDocument;
  const announce = (url: string, initiator: string | undefined): void => {
    if (isAnnounced || (initiator !== "agent" && initiator !== "browser") || url === "about:blank") return;
    isAnnounced = true;
    events.emit("navigating", tab, url, initiator === "agent" ? "agent" : "person");
  };
  if (tab.person.awaitsFirstDocument) events.emit("popup", tab);
  requests.on("started", (request) => {
    if (request.type === "Document") announce(request.url, navigation.initiator);
    if (isDeliberate(tab, request)) events.emit("requested", tab, request);
  });
  requests.on("ended", (request) => isDeliberate(tab, request) && events.emit("answered", tab, request));
  navigation.on("committed", (initiator) => {
    // A page from the back/forward cache comes without a request.
    announce(frames.main.url, initiator);
    isAnnounced = false;
  });
  frames.on("document", (document) => events.emit("document", tab, document));
  frames.on("signal", (document, signal) => events.emit("signal", tab, document, signal));
  // One without a name is only a new window that may turn out to be a download.
  page.on("download", ({ name }) => name !== undefined && events.emit("download", name));
  page.on("dialogClosed", (dialog, accepted, answer) => events.emit("dialog", tab, dialog, accepted, answer));
}
