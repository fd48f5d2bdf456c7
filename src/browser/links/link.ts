import { EventEmitter } from "eventemitter3";
import { advice, SYNC } from "../../protocol/advice.ts";
import type { ApprovalEvent, ApprovalsState, PersonModes } from "../../protocol/approvals.ts";
import type { Mode } from "../../protocol/envelope.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { DownloadNotice, DownloadState, ExpectedDownload } from "../../protocol/files.ts";
import type { PersonRequest } from "../../protocol/person.ts";
import type { NewTabModifier } from "../../protocol/pointer.ts";
import type {
  AdoptionAnswer,
  AdoptionQuestion,
  Claim,
  LeaseState,
  OneOffRead,
  SessionSummary,
  TabInfo,
} from "../../protocol/relay.ts";
import type { Channel } from "../cdp.ts";

export interface LinkEvents {
  /** Another tab has come to the front of a window. */
  front: [];
  popup: [openerId: string, tabId: string];
  /** The lease of a managed tab has changed, or is null because it has expired. */
  lease: [tabId: string, ledger: LeaseState | null];
  /** The person used a card in the extension's popup, or a shortcut. */
  person: [session: string, tabId: string | undefined, request: PersonRequest];
  /** The person pressed Record there, for one of their own tabs. */
  record: [tabId: string, name: string];
  /** The person has answered a card there, taken a grant back, or changed the mode of a site. */
  approval: [event: ApprovalEvent];
  /** Some tab has closed, managed or not. */
  tabClosed: [];
  closed: [];
}

export interface AdoptRequest extends Claim {
  tabId: string;
  /** What `identify` returned when the tab was inspected. */
  document: string;
}

export interface DownloadRequest {
  ownsFrame(frameId: string): boolean;
  /** A private folder, for a link that can choose where a download goes. */
  staging: string;
}

/** A connection to one browser. The three kinds differ only in how they list, open and attach tabs. */
export abstract class Link extends EventEmitter<LinkEvents> {
  abstract readonly mode: Mode;
  /** Says whose tab ids these are, and stays the same across reconnections. See `nameOf`. */
  abstract readonly name: string;
  abstract readonly headless: boolean;
  /** Whether the browser runs on macOS, as it may while the daemon does not. */
  onMac = false;
  /** False for an endpoint on another machine. One on loopback may still be a tunnel. */
  mayBeLocal = true;
  abstract readonly connected: boolean;
  /** The site modes that the person has set in this browser. Only the extension keeps any. */
  personModes: PersonModes = {};
  /** Ids that the browser itself gives, by which two links to one browser can be matched whatever their addresses. */
  readonly browserIds = new Set<string>();
  /** The target ids of extensions' workers: its own for the extension link, and all for any other. */
  readonly workerIds = new Set<string>();

  abstract listTabs(): Promise<TabInfo[]>;
  abstract openTab(request: Claim & { show: boolean; group: string }): Promise<string>;
  /** Names the tab's present document, without touching it. */
  abstract identify(tabId: string): Promise<string>;
  /** Asks the person whether a tab may be adopted. Only the extension has anywhere to do so. */
  async askAdoption(_question: AdoptionQuestion): Promise<AdoptionAnswer> {
    const message = "The operator wants each adoption approved in the extension, which this browser lacks.";
    throw new PillionError("FORBIDDEN", message, { reason: "method_denied" });
  }
  abstract adopt(request: AdoptRequest): Promise<void>;
  /** Extends a tab's lease. Null if the tab is no longer managed. */
  abstract renew(tabId: string, claim: Claim): Promise<LeaseState | null>;
  /** Lets the tab's next navigation, if it starts soon, leave the origin. */
  abstract permit(tabId: string, ms: number): void;
  abstract attach(tabId: string, disposeEventName: string): Promise<Channel>;
  /** Detaches, and makes the tab an ordinary one. */
  abstract release(tabId: string): Promise<void>;
  /** Resolves once the tab has gone, as it may have already. The page is not asked. */
  abstract closeTab(tabId: string): Promise<void>;
  /** Whether a tab is known to be behind one of the person's. Only the extension can tell. */
  isBehind(_tabId: string): boolean {
    return false;
  }
  /** For such a tab, the key that keeps what it opens there too. */
  keyToStayBehind(tabId: string): NewTabModifier | undefined {
    if (!this.isBehind(tabId)) return undefined;
    return this.onMac ? "Meta" : "Control";
  }
  abstract showTab(tabId: string): Promise<void>;
  /** Reads a tab that is not managed; the answer is a kernel reply. */
  abstract read(tabId: string, read: OneOffRead): Promise<string>;
  /** Takes the next download that a tab begins for Pillion's, and leaves all others alone. */
  abstract expectDownload(tabId: string, request: DownloadRequest): Promise<ExpectedDownload>;
  /** What has become of a download that the browser keeps in its own folder. */
  abstract findDownload(tabId: string, notice: DownloadNotice): Promise<DownloadState>;
  abstract showSessions(sessions: SessionSummary[]): void;
  /** Only a link that emits `approval` has anywhere to show a card. */
  showApprovals(_state: ApprovalsState): void {}
  /** Only a link that emits `record` has anywhere to say what became of it. */
  showRecorded(_message: string): void {}
  /** Draws the person's attention to a tab. */
  abstract notify(tabId: string, message: string): Promise<void>;
  abstract close(): Promise<void>;
}

export function connectionLost(): PillionError {
  return new PillionError("BROWSER_UNAVAILABLE", "The connection to the browser was lost.", {
    reason: "connection_lost",
    retryable: false,
    recovery: advice`Call ${SYNC}, which connects again if the browser is still there.`,
  });
}

export function noSuchTab(tabId: string): PillionError {
  return new PillionError("NOT_FOUND", "The browser has no such tab.", { reason: "tab_id", tab_id: tabId });
}
