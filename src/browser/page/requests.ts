import type { Protocol } from "devtools-protocol";
import { EventEmitter } from "eventemitter3";
import type { ChangeNotifier } from "../../primitives/change-notifier.ts";
import type { CdpSession } from "../cdp.ts";
import { Polls, type SentRequest, shapeOf } from "./polls.ts";

export interface TrackedRequest extends SentRequest {
  /** Counts up from 1 in each tab. */
  readonly serial: number;
  readonly type: Protocol.Network.ResourceType;
  readonly method: string;
  readonly frameId: string | undefined;
  url: string;
  endedAt?: number;
  status?: number;
  error?: string;
}

const MAX_IN_FLIGHT = 2_000;

export function isWrite({ method }: { method: string }): boolean {
  return !/^(?:GET|HEAD|OPTIONS)$/.test(method);
}

export function isFromScript({ type }: Pick<TrackedRequest, "type">): boolean {
  return type === "XHR" || type === "Fetch";
}

/** The requests that a tab has in flight. It keeps no headers and no bodies. */
export class Requests extends EventEmitter<{ started: [request: TrackedRequest]; ended: [request: TrackedRequest] }> {
  /** The serial of the latest request. */
  latest = 0;
  /** The main document is the answer to a submitted form. */
  posted = false;
  /** The latest request for a document of each frame. */
  readonly #documentRequests = new Map<string | undefined, { url: string; method: string }>();
  readonly polls = new Polls();
  #postingLoader: string | undefined;
  readonly #inFlight = new Map<string, TrackedRequest & { loaderId: string }>();
  readonly #notifier: ChangeNotifier;

  constructor(notifier: ChangeNotifier) {
    super();
    this.#notifier = notifier;
  }

  get inFlight(): TrackedRequest[] {
    return [...this.#inFlight.values()];
  }

  /** Whether a script's request that began after `serial` is still unanswered. Polls do not count. */
  awaitsData(serial: number): boolean {
    return this.inFlight.some(
      (request) =>
        request.serial > serial && /^(?:XHR|Fetch|Script)$/.test(request.type) && !this.polls.includes(request),
    );
  }

  listen(session: CdpSession): void {
    session.on("Network.requestWillBeSent", (event) => this.#start(event));
    session.on("Network.responseReceived", ({ requestId, response }) => {
      const request = this.#inFlight.get(requestId);
      if (request) request.status = response.status;
      // A stream never ends, and an empty body is reported as finished only if the page asks for it.
      const empty =
        response.status === 204 || (response.headers["content-length"] ?? response.headers["Content-Length"]) === "0";
      if (empty || response.mimeType === "text/event-stream") this.#end(requestId);
      else if (request && isFromScript(request)) this.#notifier.notify();
    });
    session.on("Network.loadingFinished", ({ requestId }) => this.#end(requestId));
    session.on("Network.loadingFailed", ({ requestId, errorText }) => this.#end(requestId, errorText));
    session.on("Page.frameNavigated", ({ frame }) =>
      this.#drop((request) => (!frame.parentId || request.frameId === frame.id) && request.loaderId !== frame.loaderId),
    );
    session.on("Page.frameNavigated", ({ frame }) => {
      if (!frame.parentId) this.posted = frame.loaderId === this.#postingLoader;
    });
    session.on("Page.frameDetached", ({ frameId, reason }) => {
      if (reason === "remove") this.#documentRequests.delete(frameId);
      this.#drop((request) => request.frameId === frameId);
    });
  }

  /** The method by which a frame got its document. Undefined if that request was not seen. */
  methodFor(frameId: string, url: string): string | undefined {
    const request = this.#documentRequests.get(frameId);
    return request && request.url === url.split("#")[0] ? request.method : undefined;
  }

  forgetAll(): void {
    this.#drop(() => true);
  }

  #start({
    requestId,
    request: { url, method, postData },
    hasUserGesture = false,
    type = "Other",
    loaderId,
    frameId,
  }: Protocol.Network.RequestWillBeSentEvent): void {
    if (type === "Document") this.#documentRequests.set(frameId, { url, method });
    if (type === "Document" && (method === "POST" || loaderId === this.#postingLoader))
      this.#postingLoader = method === "POST" ? loaderId : undefined;
    const redirected = this.#inFlight.get(requestId);
    if (redirected) redirected.url = url;
    // A worker's own script is answered in the worker's session, before anything listens there.
    const unanswerable = type === "EventSource" || (type === "Script" && !loaderId) || /^(?:data|blob):/.test(url);
    if (redirected || unanswerable || this.#inFlight.size >= MAX_IN_FLIGHT) return;
    const shape = isFromScript({ type }) ? shapeOf(method, url, postData) : "";
    const request = {
      serial: ++this.latest,
      type,
      method,
      url,
      shape,
      startedAt: performance.now(),
      loaderId,
      frameId,
    };
    if (isFromScript(request)) this.polls.started(request, hasUserGesture, this.inFlight);
    this.#inFlight.set(requestId, request);
    this.emit("started", request);
    this.#notifier.notify();
  }

  #end(requestId: string, error?: string): void {
    const request = this.#inFlight.get(requestId);
    if (!request) return;
    this.#inFlight.delete(requestId);
    if (isFromScript(request)) this.polls.ended(request, performance.now());
    this.emit("ended", Object.assign(request, { endedAt: performance.now(), error }));
    this.#notifier.notify();
  }

  /** A document that goes reports no end for its requests. */
  #drop(abandoned: (request: { loaderId: string; frameId: string | undefined }) => boolean): void {
    for (const [id, request] of this.#inFlight) if (abandoned(request)) this.#end(id, "abandoned");
  }
}
