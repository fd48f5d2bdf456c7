import type { RelayEvent, RelayReply } from "../protocol/relay.ts";

type Message = RelayEvent | RelayReply;

/** So that a steady stream of events does not hold messages back. */
const MAX_WAITING = 32;

/**
 * Each WebSocket message costs more than a short one's contents do, so messages wait until the worker has nothing else
 * to handle, and then go as one list. Their order is kept.
 */
export class Outbox {
  readonly #socket: WebSocket;
  readonly #sendsLists: boolean;
  #waiting: Message[] = [];

  constructor(socket: WebSocket, sendsLists: boolean) {
    this.#socket = socket;
    this.#sendsLists = sendsLists;
  }

  send(message: Message): void {
    const count = this.#waiting.push(message);
    if (!this.#sendsLists || count >= MAX_WAITING) this.#flush();
    else if (count === 1) void scheduler.postTask(() => this.#flush(), { priority: "background" });
  }

  #flush(): void {
    const messages = this.#waiting;
    this.#waiting = [];
    if (messages.length > 0) this.#socket.send(JSON.stringify(messages.length === 1 ? messages[0] : messages));
  }
}
