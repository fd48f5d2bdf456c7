import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { type WebSocket, WebSocketServer } from "ws";
import { nonce, type Pairing, prove } from "../../src/protocol/handshake.ts";
import { PROTOCOL } from "../../src/protocol/version.ts";
import type { Json } from "./json.ts";
import { until } from "./until.ts";

export function pairingOf(home: string): Pairing {
  return JSON.parse(readFileSync(join(home, "pairing.json"), "utf8"));
}

/** Takes the daemon's port and talks to the extension, with whatever secret it is given. */
export class FakeDaemon {
  /** All that the extension has sent, over all its connections. */
  readonly received: Json[] = [];
  connections = 0;
  readonly #server = createServer((_request, response) => response.writeHead(204, { connection: "close" }).end());
  #socket: WebSocket | undefined;
  #lastId = 0;

  static async start(pairing: Pairing): Promise<FakeDaemon> {
    const daemon = new FakeDaemon();
    new WebSocketServer({ server: daemon.#server }).on("connection", (socket) => daemon.#serve(socket, pairing));
    await once(daemon.#server.listen(pairing.port, "127.0.0.1"), "listening");
    return daemon;
  }

  #serve(socket: WebSocket, pairing: Pairing): void {
    this.#socket = socket;
    socket.on("close", () => this.connections++);
    socket.on("message", async (data) => {
      const message = JSON.parse(String(data));
      this.received.push(message);
      if (message.step !== "hello") return;
      const challenge = { extensionNonce: message.nonce, daemonNonce: nonce() };
      socket.send(
        JSON.stringify({
          step: "challenge",
          nonce: challenge.daemonNonce,
          proof: await prove("daemon", pairing, challenge),
          identity: { protocol: PROTOCOL, capabilities: [] },
        }),
      );
      socket.send(JSON.stringify({ id: 0, op: "listTabs" }));
    });
  }

  async ask(op: string, args: object = {}): Promise<Json> {
    await until(() => this.received.some(({ step }) => step === "proof"));
    const id = ++this.#lastId;
    this.#socket?.send(JSON.stringify({ id, op, args }));
    return until(() => this.received.find((message) => message.id === id));
  }

  async close(): Promise<void> {
    this.#socket?.terminate();
    await once(this.#server.close(), "close");
  }
}
