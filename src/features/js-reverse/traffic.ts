import type { Protocol } from "devtools-protocol";
import QuickLRU from "quick-lru";
import type { CdpSession } from "../../browser/cdp.ts";
import { ignore } from "../../primitives/trace.ts";
import { REVERSE } from "../../protocol/limits.ts";
import type { Inspector } from "./inspector.ts";
import type { StackFrame } from "./scripts.ts";

type Headers = Record<string, string>;

export interface Body {
  text: string;
  base64: boolean;
}

export interface SocketFrame {
  direction: "sent" | "received";
  /** Seconds since 1970. */
  time: number;
  opcode: number;
  data: string;
  /** The whole length, if `data` is only the start. */
  length?: number;
}

/** One request and its answer. Each hop of a redirect is one. */
export interface Exchange {
  id: string;
  session: CdpSession;
  engineId: string;
  documentUrl: string;
  type: string;
  request: Pick<Protocol.Network.Request, "url" | "method" | "headers" | "hasPostData" | "postData">;
  initiator: { type: string; url?: string | undefined; stack: StackFrame[] };
  /** The headers as they crossed the network, cookies included, for each hop. */
  wire: { sent: Headers[]; received: Headers[] };
  hop: number;
  wallTime: number;
  /** On the browser's steady clock, in seconds. */
  began: number;
  answered?: number;
  ended?: number;
  response?: Pick<Protocol.Network.Response, "status" | "statusText" | "headers" | "mimeType" | "protocol">;
  redirected?: true;
  error?: string;
  body?: Body | undefined;
  frames?: SocketFrame[];
  droppedFrames?: number;
}

/** The latest requests and WebSockets of a tab, unscrubbed and in memory only. */
export class Traffic {
  readonly all: Exchange[] = [];
  dropped = 0;
  readonly #inspector: Inspector;
  readonly #latest = new Map<string, Exchange>();
  /** These can arrive before their request does. */
  readonly #wires = new QuickLRU<string, Exchange["wire"]>({ maxSize: REVERSE.requests });
  #serial = 0;
  #keptChars = 0;

  constructor(inspector: Inspector) {
    this.#inspector = inspector;
  }

  listen(session: CdpSession): void {
    session.on("Network.requestWillBeSent", (event) => this.#begin(session, event));
    session.on("Network.requestWillBeSentExtraInfo", ({ requestId, headers }) =>
      this.#wire(requestId).sent.push(this.#learnHeaders(headers)),
    );
    session.on("Network.responseReceivedExtraInfo", ({ requestId, headers }) =>
      this.#wire(requestId).received.push(this.#learnHeaders(headers)),
    );
    session.on("Network.responseReceived", ({ requestId, response, timestamp }) =>
      this.#update(requestId, { response, answered: timestamp, session }),
    );
    session.on("Network.loadingFailed", ({ requestId, errorText, timestamp }) =>
      this.#update(requestId, { error: errorText, ended: timestamp }),
    );
    session.on("Network.loadingFinished", ({ requestId, timestamp, encodedDataLength }) => {
      const exchange = this.#update(requestId, { ended: timestamp });
      // The browser forgets bodies with their document, and a sign-in's answer is followed by another document.
      if (exchange && /^(?:XHR|Fetch)$/.test(exchange.type) && encodedDataLength <= REVERSE.bodyChars)
        void this.responseBody(exchange);
    });
    this.#listenToSockets(session);
  }

  async responseBody(exchange: Exchange): Promise<Body | undefined> {
    const { session, engineId: requestId, redirected, frames } = exchange;
    if (exchange.body || redirected || frames) return exchange.body;
    const answer = await session.send("Network.getResponseBody", { requestId }).catch(ignore);
    if (!answer) return undefined;
    const body = { text: answer.body, base64: answer.base64Encoded };
    if (body.text.length > REVERSE.bodyChars || exchange.ended === undefined) return body;
    this.#inspector.credentials.learnBody(body.base64 ? Buffer.from(body.text, "base64").toString() : body.text);
    if (!exchange.body && this.all.includes(exchange)) {
      exchange.body = body;
      this.#keep(body.text.length);
    }
    return body;
  }

  async requestBody({ session, engineId: requestId, request }: Exchange): Promise<string | undefined> {
    if (request.postData !== undefined || !request.hasPostData) return request.postData;
    return (await session.send("Network.getRequestPostData", { requestId }).catch(ignore))?.postData;
  }

  #listenToSockets(session: CdpSession): void {
    session.on("Network.webSocketCreated", ({ requestId, url, initiator = { type: "other" as const } }) => {
      const request = { url, method: "GET", headers: {} };
      const stack = this.#inspector.scripts.stackOf(session, initiator.stack);
      const documentUrl = stack[0]?.script?.documentUrl ?? this.#inspector.page.frames.main.url;
      const times = { wallTime: Date.now() / 1_000, began: 0 };
      this.#add(session, requestId, initiator, {
        documentUrl,
        type: "WebSocket",
        request,
        hop: 0,
        frames: [],
        ...times,
      });
    });
    session.on("Network.webSocketWillSendHandshakeRequest", ({ requestId, request, timestamp, wallTime }) =>
      this.#update(requestId, { began: timestamp, wallTime })?.wire.sent.push(this.#learnHeaders(request.headers)),
    );
    session.on("Network.webSocketHandshakeResponseReceived", ({ requestId, response, timestamp }) =>
      this.#update(requestId, { response: { ...response, mimeType: "" }, answered: timestamp }),
    );
    session.on("Network.webSocketFrameError", ({ requestId, errorMessage }) =>
      this.#update(requestId, { error: errorMessage }),
    );
    session.on("Network.webSocketClosed", ({ requestId, timestamp }) => this.#update(requestId, { ended: timestamp }));
    session.on("Network.webSocketFrameSent", (event) => this.#frame("sent", event));
    session.on("Network.webSocketFrameReceived", (event) => this.#frame("received", event));
  }

  #frame(direction: SocketFrame["direction"], event: Protocol.Network.WebSocketFrameSentEvent): void {
    const { opcode, payloadData: whole } = event.response;
    const socket = this.#latest.get(event.requestId);
    if (!socket?.frames || !this.#inspector.mayRecord) return;
    // A slice would keep the whole message alive.
    const data = whole.length > REVERSE.frameChars ? structuredClone(whole.slice(0, REVERSE.frameChars)) : whole;
    this.#inspector.credentials.learnBody(data);
    const time = socket.wallTime + event.timestamp - socket.began;
    socket.frames.push({ direction, time, opcode, data, ...(data !== whole && { length: whole.length }) });
    const dropped = socket.frames.length > REVERSE.frames ? socket.frames.shift() : undefined;
    if (dropped) socket.droppedFrames = (socket.droppedFrames ?? 0) + 1;
    this.#keep(data.length - (dropped?.data.length ?? 0));
  }

  #begin(session: CdpSession, event: Protocol.Network.RequestWillBeSentEvent): void {
    const { requestId, redirectResponse, timestamp: began, wallTime, type = "Other", documentURL: documentUrl } = event;
    const { url, method, headers, hasPostData, postData } = event.request;
    const before =
      redirectResponse && this.#update(requestId, { response: redirectResponse, ended: began, redirected: true });
    if (url.startsWith("data:")) return;
    const request = { url, method, headers: this.#learnHeaders(headers), hasPostData, postData };
    const hop = before ? before.hop + Number(event.redirectHasExtraInfo) : 0;
    this.#inspector.credentials.learnBody(`${url} ${postData}`);
    this.#add(session, requestId, event.initiator, { documentUrl, type, request, hop, wallTime, began });
  }

  #add(
    session: CdpSession,
    engineId: string,
    { type, url, stack }: Protocol.Network.Initiator,
    facts: Omit<Exchange, "id" | "session" | "engineId" | "initiator" | "wire">,
  ): void {
    this.#latest.delete(engineId);
    if (!this.#inspector.mayRecord) return;
    const initiator = { type, url, stack: this.#inspector.scripts.stackOf(session, stack) };
    const exchange = { id: `q${++this.#serial}`, session, engineId, initiator, wire: this.#wire(engineId), ...facts };
    this.all.push(exchange);
    this.#latest.set(engineId, exchange);
    this.#keep(charsOf(exchange));
  }

  /** Counts what has been added, and drops the oldest requests to make room. Open sockets go last. */
  #keep(chars: number): void {
    this.#keptChars += chars;
    while (this.all.length > REVERSE.requests || this.#keptChars > REVERSE.keptBytes) {
      const index = this.all.findIndex(({ frames, ended }) => !frames || ended !== undefined);
      const [oldest] = this.all.splice(Math.max(index, 0), 1);
      if (!oldest) return;
      this.dropped++;
      this.#keptChars -= charsOf(oldest);
      if (this.#latest.get(oldest.engineId) === oldest) this.#latest.delete(oldest.engineId);
    }
  }

  #update(engineId: string, facts: Partial<Exchange>): Exchange | undefined {
    const exchange = this.#latest.get(engineId);
    return exchange && Object.assign(exchange, facts);
  }

  #wire(engineId: string): Exchange["wire"] {
    const wire = this.#wires.get(engineId) ?? { sent: [], received: [] };
    this.#wires.set(engineId, wire);
    return wire;
  }

  #learnHeaders(headers: Headers): Headers {
    for (const [name, value] of Object.entries(headers)) this.#inspector.credentials.learnField(name, value);
    return headers;
  }
}

function charsOf({ request, body, frames = [] }: Exchange): number {
  return frames.reduce(
    (sum, { data }) => sum + data.length,
    request.url.length + (request.postData?.length ?? 0) + (body?.text.length ?? 0),
  );
}
