import { PendingReplies } from "../../primitives/pending-replies.ts";
import { CdpError, CdpSession, Channel } from "../cdp.ts";
import { connectionLost } from "./link.ts";

/** Carries CDP messages to and from a whole browser. */
export interface Transport {
  send(message: string): void;
  listen(onMessage: (message: string) => void, onClose: () => void): void;
  close(): Promise<void>;
}

interface Message {
  id?: number;
  result?: unknown;
  error?: { message: string };
  method?: string;
  params?: { sessionId?: string };
  sessionId?: string;
}

class TabChannel extends Channel {
  readonly root: string;
  readonly #connection: Connection;

  constructor(connection: Connection, root: string) {
    super();
    this.#connection = connection;
    this.root = root;
  }

  send(method: string, params: object | undefined, sessionId: string | undefined): Promise<unknown> {
    return this.#connection.send(method, params, sessionId ?? this.root);
  }
}

/** Browser-wide CDP, sorted into a channel for each attached tab. */
export class Connection {
  readonly browser = new CdpSession("browser", (method, params) => this.send(method, params, undefined));
  readonly #transport: Transport;
  readonly #replies = new PendingReplies();
  /** By the session id of the tab, and of each of its frames and workers. */
  readonly #channels = new Map<string, TabChannel>();

  constructor(transport: Transport, onClose: () => void) {
    this.#transport = transport;
    transport.listen(
      (message) => this.#receive(JSON.parse(message)),
      () => {
        this.#replies.end(connectionLost());
        for (const channel of new Set(this.#channels.values())) channel.emit("detached", "disconnected");
        onClose();
      },
    );
  }

  send(method: string, params: object | undefined, sessionId: string | undefined): Promise<unknown> {
    return this.#replies.expect(sessionId, (id) =>
      this.#transport.send(JSON.stringify({ id, method, params, sessionId })),
    );
  }

  async attach(targetId: string): Promise<{ channel: Channel; detach(): Promise<unknown> }> {
    const { sessionId } = await this.browser.send("Target.attachToTarget", { targetId, flatten: true });
    const channel = new TabChannel(this, sessionId);
    this.#channels.set(sessionId, channel);
    return { channel, detach: () => this.browser.send("Target.detachFromTarget", { sessionId }) };
  }

  #receive({ id, result, error, method, params, sessionId }: Message): void {
    if (id !== undefined) this.#replies.settle(id, error ? new CdpError(error.message) : { result });
    if (method === undefined) return;
    const channel = sessionId === undefined ? undefined : this.#channels.get(sessionId);
    const subject = params?.sessionId;
    if (method === "Target.attachedToTarget" && channel && subject) this.#channels.set(subject, channel);
    if (sessionId === undefined) this.browser.deliver(method, params);
    else channel?.emit("event", method, params, sessionId === channel.root ? undefined : sessionId);
    if (method === "Target.detachedFromTarget" && subject) this.#forget(subject);
  }

  #forget(sessionId: string): void {
    const channel = this.#channels.get(sessionId);
    const isTab = channel?.root === sessionId;
    if (isTab) channel.emit("detached", "closed");
    for (const [id, each] of this.#channels) {
      if (id !== sessionId && !(isTab && each === channel)) continue;
      this.#channels.delete(id);
      this.#replies.failScope(id, new CdpError("The target has gone."));
    }
  }
}
