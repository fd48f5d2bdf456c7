import type { ApprovalEvent, ApprovalsState, PersonModes } from "./approvals.ts";
import type { SerializedError } from "./errors.ts";
import type { FallbackReport, KernelCall, MainFrame } from "./fallback.ts";
import type { DownloadNotice, DownloadState } from "./files.ts";
import type { KernelOptions } from "./kernel.ts";
import type { ControlStatus, PersonRequest } from "./person.ts";
import type { ContentRequest, ReadRequest } from "./reading.ts";
import type { RowsRequest } from "./tables.ts";
import type { Identity } from "./version.ts";

/** Messages between the daemon and the extension. After the handshake, either side may send several as one list. */

export const EXTENSION_CAPABILITIES = [
  "managed_tabs",
  "leases",
  "permits",
  "read_unmanaged",
  "adoption_cards",
  "downloads",
  "fallback",
  "approvals",
  "message_lists",
] as const;

export interface TabInfo {
  id: string;
  title: string;
  url: string;
  /** Whether the person has had it in front of them since Pillion took it; undefined where the link cannot tell. */
  seen?: boolean | undefined;
}

/** Who holds a managed tab. The lease is new for each adoption. */
export interface Claim {
  owner: string;
  lease: string;
}

/** What the extension knows about a managed tab. */
export interface LeaseState extends Claim {
  /** How many documents the tab has had since it was claimed. */
  generation: number;
  /** Whether one of them came from another origin without a permit, or came while nothing could tell who caused it. */
  outOfBand: boolean;
}

/** What can be asked of a tab that is only read. */
export type OneOffRead = { view: ReadRequest; nodes?: boolean } | { content: ContentRequest } | { rows: RowsRequest };

/** What the one-off reader returns. `sensitive` are the values of the tab's sensitive fields. */
export interface OneOffReply<Value> {
  url: string;
  sensitive: string[];
  result: Value;
}

/** A card in the popup: a help request, or the rest of a session. */
export interface SessionSummary {
  session: string;
  /** The tab whose title and status the card has, and all those that it stands for. */
  tabId: string | undefined;
  tabIds: string[];
  title: string;
  status: ControlStatus;
  /** The session is held, which the status of a help request does not show. */
  isHeld: boolean;
}

export interface AdoptionQuestion {
  session: string;
  /** The agent and its task. */
  who: string;
  tabId: string;
  document: string;
  waitMs: number;
}

/** A question is withdrawn when its tab closes, navigates or is adopted. */
export type AdoptionAnswer = "allowed" | "denied" | "pending" | "withdrawn";

export interface Attachment {
  /** The origin and the name of the extension's own isolated world. */
  origin: string;
  worldName: string;
  /** Set if the browser refuses the debugger for what the tab shows at present. */
  refusedFrame?: MainFrame | undefined;
}

/** What the daemon can ask of the extension. */
export interface RelayApi {
  listTabs(): TabInfo[];
  openTab(request: Claim & { show: boolean; group: string; leaseMs: number }): string;
  /** Names the tab's present document, to which an adoption is then bound. */
  identify(request: { tabId: string }): string;
  askAdoption(request: AdoptionQuestion): AdoptionAnswer;
  adopt(request: Claim & { tabId: string; document: string; leaseMs: number }): void;
  renew(request: Claim & { tabId: string; leaseMs: number }): LeaseState | null;
  permit(request: { tabId: string; ms: number }): void;
  attach(request: { tabId: string; disposeEventName: string }): Attachment;
  /** After a `refused` event. False while the browser still refuses. */
  reattach(request: { tabId: string }): boolean;
  /** Detaches as if the browser had refused the debugger. */
  detach(request: { tabId: string }): void;
  connectPorts(request: { tabId: string; options: KernelOptions }): boolean;
  callKernel(request: { tabId: string; kernelId: string; call: KernelCall }): string;
  /** Without `url`, reloads. */
  navigate(request: { tabId: string; url?: string | undefined }): void;
  cdp(request: { tabId: string; sessionId?: string | undefined; method: string; params?: object | undefined }): unknown;
  release(request: { tabId: string }): void;
  closeTab(request: { tabId: string }): void;
  showTab(request: { tabId: string }): void;
  read(request: { tabId: string; read: OneOffRead }): string;
  expectDownload(request: { tabId: string }): void;
  nextDownloadState(request: { tabId: string; lastStage: DownloadState["stage"] }): DownloadState;
  stopExpectingDownload(request: { tabId: string }): DownloadState;
  endDownload(request: { tabId: string; keepsFile: boolean }): void;
  findDownload(request: { tabId: string; notice: DownloadNotice }): DownloadState;
  showSessions(request: { sessions: SessionSummary[] }): void;
  showApprovals(state: ApprovalsState): void;
  /** Tells the person what became of a recording that they began in the popup. */
  showRecorded(request: { message: string }): void;
  notify(request: { tabId: string; message: string }): void;
}

export type RelayOp = keyof RelayApi;

export interface RelayRequest {
  id: number;
  op: RelayOp;
  args: unknown;
}

export type DetachReason = "closed" | "detached" | "cancelled";

export type RelayEvent =
  | { event: "cdp"; tabId: string; sessionId?: string | undefined; method: string; params: unknown }
  | { event: "detached"; tabId: string; reason: DetachReason }
  /** The browser has put the debugger out, and the tab is still there. */
  | { event: "refused"; tabId: string }
  | { event: "fallback"; tabId: string; report: FallbackReport }
  | { event: "popup"; tabId: string; openerId: string }
  | { event: "lease"; tabId: string; state: LeaseState | null }
  | { event: "person"; session: string; tabId: string | undefined; request: PersonRequest }
  | { event: "record"; tabId: string; name: string }
  | { event: "front"; tabIds: string[] }
  | ApprovalEvent
  | { event: "alive" };

/** `refused` is the browser's own answer to a CDP command. */
export type RelayReply = { id: number } & ({ result: unknown } | { error: SerializedError } | { refused: string });

export type HandshakeMessage =
  | { step: "hello"; nonce: string }
  | { step: "challenge"; nonce: string; proof: string; identity: Identity }
  | {
      step: "proof";
      proof: string;
      name: string;
      headless: boolean;
      mac: boolean;
      identity: Identity;
      modes: PersonModes;
      /** By these, the daemon knows this browser again when an agent connects to its debugging port. */
      workerIds: string[];
    };
