import type { WebSocket } from "ws";
import { PendingReplies } from "../../primitives/pending-replies.ts";
import { ignore } from "../../primitives/trace.ts";
import type { ApprovalEvent, ApprovalsState, PersonModes } from "../../protocol/approvals.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { DownloadNotice, DownloadState, ExpectedDownload } from "../../protocol/files.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type {
  AdoptionAnswer,
  AdoptionQuestion,
  Claim,
  LeaseState,
  OneOffRead,
  RelayApi,
  RelayEvent,
  RelayOp,
  RelayReply,
  RelayRequest,
  SessionSummary,
  TabInfo,
} from "../../protocol/relay.ts";
import { RepeatedSource } from "../../protocol/relay-savings.ts";
import type { Identity } from "../../protocol/version.ts";
import { CdpError, Channel } from "../cdp.ts";
import { type AdoptRequest, connectionLost, Link } from "./link.ts";

class RelayChannel extends Channel {
  readonly send: Channel["send"];

  constructor(send: Channel["send"]) {
    super();
    this.send = send;
  }
}

/** The person's own browser, through the extension, which relays CDP to managed tabs alone. */
export class ExtensionLink extends Link {
  readonly mode = "extension";
  readonly name: string;
  readonly identity: Identity;
  readonly headless: boolean;
  connected = true;
  #inFront: string[] = [];
  #unsent: RelayRequest[] = [];
  readonly #socket: WebSocket;
  readonly #replies = new PendingReplies();
  readonly #channels = new Map<string, RelayChannel>();

  constructor(
    socket: WebSocket,
    {
      name,
      identity,
      headless,
      mac,
      modes,
      workerIds,
    }: { name: string; identity: Identity; headless: boolean; mac: boolean; modes: PersonModes; workerIds: string[] },
  ) {
    super();
    this.name = name;
    this.identity = identity;
    this.headless = headless;
    this.onMac = mac;
    this.personModes = modes;
    for (const id of workerIds) this.workerIds.add(id);
    this.#socket = socket;
    socket.on("message", (data) => {
      for (const message of [JSON.parse(String(data))].flat()) this.#receive(message);
    });
    socket.once("close", () => {
      this.connected = false;
      this.#replies.end(connectionLost());
      for (const channel of this.#channels.values()) channel.emit("detached", "disconnected");
      this.emit("closed");
    });
  }

  request<Op extends RelayOp>(
    op: Op,
    args: Parameters<RelayApi[Op]>[0],
    scope?: string,
  ): Promise<ReturnType<RelayApi[Op]>> {
    const reply = this.#replies.expect(scope, (id) => this.#send({ id, op, args }));
    return reply as Promise<ReturnType<RelayApi[Op]>>;
  }

  /** Requests that are made together go as one message, before any event can come in between. */
  #send(request: RelayRequest): void {
    if (this.#unsent.push(request) > 1) return;
    queueMicrotask(() => {
      const requests = this.#unsent;
      this.#unsent = [];
      this.#socket.send(JSON.stringify(requests.length === 1 ? request : requests));
    });
  }

  #receive(message: RelayReply | RelayEvent): void {
    if ("id" in message) {
      const error =
        "error" in message
          ? PillionError.deserialize(message.error)
          : "refused" in message && new CdpError(message.refused);
      this.#replies.settle(message.id, error || { result: "result" in message ? message.result : undefined });
    } else if (message.event === "cdp") {
      this.#channels.get(message.tabId)?.emit("event", message.method, message.params, message.sessionId);
    } else if (message.event === "detached") {
      this.#channels.get(message.tabId)?.emit("detached", message.reason);
      this.#forget(message.tabId);
    } else if (message.event === "refused") this.#onRefused(message.tabId);
    else if (message.event === "fallback") this.#channels.get(message.tabId)?.emit("fallback", message.report);
    else if (message.event === "popup") this.emit("popup", message.openerId, message.tabId);
    else if (message.event === "answer" || message.event === "revoke" || message.event === "modes")
      this.#onApproval(message);
    else if (message.event === "front") this.#onFront(message.tabIds);
    else if (message.event === "lease") this.emit("lease", message.tabId, message.state);
    else if (message.event === "record") this.emit("record", message.tabId, message.name);
    else if (message.event === "person") this.emit("person", message.session, message.tabId, message.request);
  }

  #onFront(tabIds: string[]): void {
    this.#inFront = tabIds;
    this.emit("front");
  }

  #onApproval(event: ApprovalEvent): void {
    if (event.event === "modes") this.personModes = event.modes;
    this.emit("approval", event);
  }

  /** The event can come in the same tick as the answer to `attach`, before anything listens to the channel. */
  #onRefused(tabId: string): void {
    const channel = this.#channels.get(tabId);
    if (channel?.listenerCount("refused")) channel.emit("refused");
    else setImmediate(() => this.#channels.get(tabId)?.emit("refused"));
  }

  #forget(tabId: string): void {
    this.#channels.delete(tabId);
    this.#replies.failScope(tabId, new CdpError("The debugger has left the tab."));
  }

  listTabs(): Promise<TabInfo[]> {
    return this.request("listTabs", undefined);
  }

  openTab(request: Claim & { show: boolean; group: string }): Promise<string> {
    return this.request("openTab", { ...request, leaseMs: DURATIONS.leaseMs });
  }

  identify(tabId: string): Promise<string> {
    return this.request("identify", { tabId });
  }

  override askAdoption(question: AdoptionQuestion): Promise<AdoptionAnswer> {
    return this.request("askAdoption", question);
  }

  adopt(request: AdoptRequest): Promise<void> {
    return this.request("adopt", { ...request, leaseMs: DURATIONS.leaseMs });
  }

  renew(tabId: string, claim: Claim): Promise<LeaseState | null> {
    return this.request("renew", { tabId, ...claim, leaseMs: DURATIONS.leaseMs });
  }

  /** Messages keep their order, so the input that follows need not wait for the answer. */
  permit(tabId: string, ms: number): void {
    this.request("permit", { tabId, ms }).catch(ignore);
  }

  async attach(tabId: string, disposeEventName: string): Promise<Channel> {
    const attachment = await this.request("attach", { tabId, disposeEventName });
    const source = new RepeatedSource();
    const channel = new RelayChannel((method, params, sessionId) =>
      this.request("cdp", { tabId, sessionId, method, params: source.leaveOut(method, params) }, tabId),
    );
    channel.scripts = {
      ...attachment,
      reattach: () => this.request("reattach", { tabId }, tabId),
      detach: () => this.request("detach", { tabId }, tabId),
      connectPorts: (options) => this.request("connectPorts", { tabId, options }, tabId),
      callKernel: (kernelId, call) => this.request("callKernel", { tabId, kernelId, call }, tabId),
      navigate: (url) => this.request("navigate", { tabId, url }, tabId),
    };
    this.#channels.set(tabId, channel);
    return channel;
  }

  async release(tabId: string): Promise<void> {
    await this.request("release", { tabId });
    this.#forget(tabId);
  }

  closeTab(tabId: string): Promise<void> {
    return this.request("closeTab", { tabId });
  }

  override isBehind(tabId: string): boolean {
    return !this.headless && !this.#inFront.includes(tabId);
  }

  showTab(tabId: string): Promise<void> {
    return this.request("showTab", { tabId });
  }

  read(tabId: string, read: OneOffRead): Promise<string> {
    return this.request("read", { tabId, read });
  }

  async expectDownload(tabId: string): Promise<ExpectedDownload> {
    await this.request("expectDownload", { tabId });
    let lastStage: DownloadState["stage"] = "expected";
    return {
      next: async () => {
        const state = await this.request("nextDownloadState", { tabId, lastStage });
        lastStage = state.stage;
        return state;
      },
      stopExpecting: () => this.request("stopExpectingDownload", { tabId }),
      end: (keepsFile) => this.request("endDownload", { tabId, keepsFile }),
    };
  }

  findDownload(tabId: string, notice: DownloadNotice): Promise<DownloadState> {
    return this.request("findDownload", { tabId, notice });
  }

  showSessions(sessions: SessionSummary[]): void {
    this.request("showSessions", { sessions }).catch(ignore);
  }

  override showApprovals(state: ApprovalsState): void {
    this.request("showApprovals", state).catch(ignore);
  }

  override showRecorded(message: string): void {
    this.request("showRecorded", { message }).catch(ignore);
  }

  notify(tabId: string, message: string): Promise<void> {
    return this.request("notify", { tabId, message });
  }

  async close(): Promise<void> {
    if (!this.connected) return;
    // The sessions must have lost this link before one that replaces it is offered to them.
    const closed = new Promise<void>((resolve) => this.once("closed", resolve));
    this.#socket.terminate();
    await closed;
  }
}
