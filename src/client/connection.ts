import catalog from "built:catalog";
import { randomUUID } from "node:crypto";
import { type Envelope, failure, full, wantsFull } from "../protocol/envelope.ts";
import { PillionError } from "../protocol/errors.ts";
import { PROTOCOL } from "../protocol/version.ts";
import type { Home } from "../store/home.ts";
import { DaemonSocket, type RequestOptions } from "./daemon-socket.ts";

/** Calls tools by name, connecting again whenever the daemon has gone. It never sends a call twice. */
export class Connection {
  readonly #home: Home;
  readonly #client: string;
  #socket: DaemonSocket | undefined;
  #connecting: Promise<DaemonSocket> | undefined;

  /** Calls that leave out `session` mean the one that a client of the same name started. */
  constructor(home: Home, client: string) {
    this.#home = home;
    this.#client = client;
  }

  async ready(): Promise<DaemonSocket> {
    if (this.#socket?.open) return this.#socket;
    this.#connecting ??= DaemonSocket.reachOrStart(this.#home, this.#client).finally(() => {
      this.#connecting = undefined;
    });
    this.#socket = await this.#connecting;
    return this.#socket;
  }

  /** Always resolves to an envelope. */
  async call(tool: string, args: unknown, options: RequestOptions = {}): Promise<Envelope> {
    const began = Date.now();
    try {
      const socket = await this.ready();
      const entry = catalog.find(({ name }) => name === tool);
      const { protocol, version, capabilities } = socket.daemon;
      if (protocol !== PROTOCOL || (entry && !capabilities.includes(tool))) {
        throw new PillionError("VERSION_MISMATCH", `The running daemon (${version}) cannot serve this client.`, {
          reason: "daemon",
          recovery: "Run `pillion daemon stop`; the next call starts a matching daemon, and sessions carry over.",
        });
      }
      if (options.signal?.aborted) throw new PillionError("CANCELLED", "The caller cancelled the call.");
      const envelope = await socket.request({ type: "call", tool, args }, options);
      if (envelope) return envelope;
      throw new PillionError("BROWSER_UNAVAILABLE", "The daemon ended during the call.", {
        reason: "daemon_lost",
        effect_state: entry?.annotations.destructiveHint ? "unknown" : "none",
        recovery: "Call again; a new daemon takes the session up.",
      });
    } catch (thrown) {
      const envelope = failure(PillionError.from(thrown));
      return wantsFull(args)
        ? full(envelope, { tool, request_id: randomUUID(), duration_ms: Date.now() - began })
        : envelope;
    }
  }

  async close(): Promise<void> {
    await this.#connecting?.catch(() => undefined);
    this.#socket?.close();
  }
}
