import { EventEmitter, once } from "node:events";
import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";
import WebSocket from "ws";
import type { Json } from "./json.ts";
import { WAIT_LIMIT_MS } from "./until.ts";

type Commands = ProtocolMapping.Commands;
type Events = ProtocolMapping.Events;

/** One WebSocket, shared by a browser's own session and those of its targets. */
class Connection {
  readonly events = new EventEmitter();
  readonly #pending = new Map<number, { settle: (reply: Json) => void; sessionId?: string }>();
  #lastId = 0;

  constructor(readonly socket: WebSocket) {
    socket.on("message", (data) => {
      const message = JSON.parse(String(data));
      // The browser never answers a command whose target has gone.
      if (message.method === "Target.detachedFromTarget") {
        for (const { settle, sessionId } of this.#pending.values())
          if (sessionId === message.params.sessionId) settle({ error: { message: "the target has gone" } });
      }
      if (message.id) this.#pending.get(message.id)?.settle(message);
      else this.events.emit(`${message.sessionId} ${message.method}`, message.params);
    });
    socket.on("close", () => {
      for (const { settle } of this.#pending.values()) settle({ error: { message: "the browser has gone" } });
    });
  }

  async send(method: string, params: unknown, sessionId?: string): Promise<Json> {
    const id = ++this.#lastId;
    const { result, error } = await new Promise<Json>((settle) => {
      this.#pending.set(id, { settle, sessionId });
      this.socket.send(JSON.stringify({ id, method, params, sessionId }), (error) => error && settle({ error }));
    });
    this.#pending.delete(id);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
}

/** A raw CDP session. It shares no code with Pillion, so that it can check Pillion independently. */
export class Cdp {
  readonly #connection: Connection;
  readonly #sessionId: string | undefined;

  private constructor(connection: Connection, sessionId?: string) {
    this.#connection = connection;
    this.#sessionId = sessionId;
  }

  static async connect(wsUrl: string): Promise<Cdp> {
    const socket = new WebSocket(wsUrl, { perMessageDeflate: false });
    await once(socket, "open");
    return new Cdp(new Connection(socket));
  }

  send<M extends keyof Commands>(
    method: M,
    ...[params]: Commands[M]["paramsType"]
  ): Promise<Commands[M]["returnType"]> {
    return this.#connection.send(method, params, this.#sessionId);
  }

  /** The next event of this name. Call it before whatever causes the event. */
  async next<E extends keyof Events>(event: E): Promise<Events[E][0]> {
    const signal = AbortSignal.timeout(WAIT_LIMIT_MS);
    const [params] = await once(this.#connection.events, `${this.#sessionId} ${event}`, { signal });
    return params;
  }

  /** The result of `work`, unless this event comes first. */
  async unless<T>(event: keyof Events, work: () => Promise<T>): Promise<T> {
    const done = new AbortController();
    const came = once(this.#connection.events, `${this.#sessionId} ${event}`, { signal: done.signal });
    try {
      return await Promise.race([work(), came.then(() => Promise.reject(new Error(`Interrupted by ${event}.`)))]);
    } finally {
      done.abort();
    }
  }

  async attach(targetId: string): Promise<Cdp> {
    const { sessionId } = await this.#connection.send("Target.attachToTarget", { targetId, flatten: true });
    return new Cdp(this.#connection, sessionId);
  }

  /** The value of an expression in the target's main world, awaited. */
  async evaluate(expression: string): Promise<Json> {
    const reply = await this.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    if (reply.exceptionDetails) throw new Error(reply.result.description ?? reply.exceptionDetails.text);
    return reply.result.value;
  }

  /** Detaches from the target; for the browser's own session, hangs up. */
  async close(): Promise<void> {
    if (!this.#sessionId) return this.#connection.socket.terminate();
    // A target that has gone is detached already.
    await this.#connection.send("Target.detachFromTarget", { sessionId: this.#sessionId }).catch(() => {});
  }
}
