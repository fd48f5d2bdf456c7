import { connect, type Socket } from "node:net";
import { MessageSplitter } from "../primitives/message-splitter.ts";
import { ignore } from "../primitives/trace.ts";
import type { Envelope } from "../protocol/envelope.ts";
import { hasCode, messageOf, PillionError } from "../protocol/errors.ts";
import { type Identity, PROTOCOL } from "../protocol/version.ts";
import type { ClientMessage, DaemonMessage, Progress } from "../protocol/wire.ts";
import { fullDiskError } from "../store/disk.ts";
import type { Home } from "../store/home.ts";
import { startDaemon } from "./start-daemon.ts";

const START_WITHIN_MS = 15_000;
const RETRY_MS = 5;
const RESPAWN_MS = 300;

export interface RequestOptions {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** The name under which the person sees a session that this call starts. */
  clientName?: string | undefined;
}

type Request = Extract<ClientMessage, { type: "call" | "operate" }>;
type Unnumbered<Message> = Message extends unknown ? Omit<Message, "id"> : never;

/** One connection to the daemon. */
export class DaemonSocket {
  readonly daemon: Identity;
  readonly closed: Promise<void>;
  readonly #socket: Socket;
  readonly #waiting = new Map<number, RequestOptions & { resolve(envelope: Envelope | undefined): void }>();
  #lastId = 0;

  private constructor(socket: Socket, daemon: Identity) {
    this.#socket = socket;
    this.daemon = daemon;
    this.closed = new Promise((resolve) => socket.once("close", () => resolve()));
    socket.once("close", () => {
      for (const { resolve } of this.#waiting.values()) resolve(undefined);
    });
  }

  /** Undefined if no daemon answers. */
  static reach(home: Home, client: string, signal?: AbortSignal): Promise<DaemonSocket | undefined> {
    return new Promise((resolve, reject) => {
      const socket = connect(home.socket).setEncoding("utf8");
      const splitter = new MessageSplitter("\n");
      let reached: DaemonSocket | undefined;
      const hangUp = (): unknown => socket.destroy();
      signal?.addEventListener("abort", hangUp);
      socket.setTimeout(START_WITHIN_MS, hangUp).once("close", () => signal?.removeEventListener("abort", hangUp));
      socket.once("close", () => resolve(undefined));
      socket.on("error", (error) => {
        const refusal = sandboxRefusal(error, home);
        if (refusal) reject(refusal);
        else ignore(error);
      });
      socket.on("data", (chunk: string) => {
        for (const line of splitter.push(chunk)) {
          const message: DaemonMessage = JSON.parse(String(line));
          if (message.type !== "hello") {
            if (reached) reached.#receive(message);
            continue;
          }
          reached = new DaemonSocket(socket.setTimeout(0), message);
          reached.#send({ type: "hello", client, cwd: process.cwd(), protocol: PROTOCOL });
          resolve(reached);
        }
      });
    });
  }

  /** Starts the daemon if need be. Several clients may race to; the daemons settle among themselves which one stays. */
  static async reachOrStart(home: Home, client: string, signal?: AbortSignal): Promise<DaemonSocket> {
    const giveUpAt = Date.now() + START_WITHIN_MS;
    let spawnAt = 0;
    for (;;) {
      signal?.throwIfAborted();
      const reached = await DaemonSocket.reach(home, client, signal);
      if (reached) return reached;
      signal?.throwIfAborted();
      if (Date.now() > giveUpAt || spawnAt < 0) {
        throw (
          fullDiskError(home.root) ??
          new PillionError("BROWSER_UNAVAILABLE", "The daemon did not start, or does not answer.", {
            reason: "daemon_not_started",
            recovery: `Read ${home.path("daemon.log")}, or run \`pillion doctor\`.`,
          })
        );
      }
      if (Date.now() >= spawnAt) {
        spawnAt = Number.POSITIVE_INFINITY;
        // A daemon exits cleanly if it finds another, which may itself be on its way out.
        try {
          startDaemon(home, (code) => (spawnAt = code === 0 || code === null ? Date.now() + RESPAWN_MS : -1));
        } catch (error) {
          throw sandboxRefusal(error, home) ?? error;
        }
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  get open(): boolean {
    return !this.#socket.destroyed;
  }

  /** Undefined if the daemon went away before it answered. */
  request(request: Unnumbered<Request>, options: RequestOptions = {}): Promise<Envelope | undefined> {
    const id = ++this.#lastId;
    const cancel = (): void => this.#send({ type: "cancel", id });
    return new Promise<Envelope | undefined>((resolve) => {
      this.#send({ id, ...request });
      this.#waiting.set(id, { ...options, resolve });
      options.signal?.addEventListener("abort", cancel);
    }).finally(() => {
      this.#waiting.delete(id);
      options.signal?.removeEventListener("abort", cancel);
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #send(message: ClientMessage): void {
    this.#socket.write(`${JSON.stringify(message)}\n`);
  }

  #receive(message: Exclude<DaemonMessage, { type: "hello" }>): void {
    const waiting = this.#waiting.get(message.id);
    if (message.type === "reply") waiting?.resolve(message.envelope);
    else waiting?.onProgress?.(message.progress);
  }
}

/** A client's sandbox, such as Claude Code's or Codex's, refuses Unix sockets and writes outside the project. */
export function sandboxRefusal(error: unknown, home: Home): PillionError | undefined {
  if (!hasCode(error, "EPERM", "EACCES", "EROFS")) return undefined;
  return new PillionError("BROWSER_UNAVAILABLE", `This process may not use ${home.root}: ${messageOf(error)}`, {
    reason: "sandboxed",
    retryable: false,
    recovery:
      "In an agent's sandbox, use Pillion's MCP server, which runs outside it, or ask to run this command outside the sandbox. Elsewhere, check who owns that folder.",
  });
}
