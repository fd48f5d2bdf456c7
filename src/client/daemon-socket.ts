import { spawn } from "node:child_process";
import { closeSync, openSync, statSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { MessageSplitter } from "../primitives/message-splitter.ts";
import { ignore } from "../primitives/trace.ts";
import type { Envelope } from "../protocol/envelope.ts";
import { PillionError } from "../protocol/errors.ts";
import { type Identity, PROTOCOL } from "../protocol/version.ts";
import type { ClientMessage, DaemonMessage, Progress } from "../protocol/wire.ts";
import { fullDiskError } from "../store/disk.ts";
import type { Home } from "../store/home.ts";

const START_WITHIN_MS = 15_000;
const RETRY_MS = 5;
const RESPAWN_MS = 300;
const MAX_LOG_BYTES = 1024 * 1024;

export interface RequestOptions {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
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
    return new Promise((resolve) => {
      const socket = connect(home.socket).setEncoding("utf8");
      const splitter = new MessageSplitter("\n");
      let reached: DaemonSocket | undefined;
      const hangUp = (): unknown => socket.destroy();
      signal?.addEventListener("abort", hangUp);
      socket.setTimeout(START_WITHIN_MS, hangUp).once("close", () => signal?.removeEventListener("abort", hangUp));
      socket.on("error", ignore).once("close", () => resolve(undefined));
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
        startDaemon(home, (code) => (spawnAt = code === 0 || code === null ? Date.now() + RESPAWN_MS : -1));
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

function startDaemon(home: Home, onExit: (code: number | null) => void): void {
  const path = join(home.dir(), "daemon.log");
  const log = openSync(path, (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES ? "w" : "a", 0o600);
  // Left to itself, the young generation of a busy daemon grows by some 40 MB that it never needs.
  spawn(process.execPath, ["--max-semi-space-size=2", join(import.meta.dirname, "daemon.cjs")], {
    cwd: home.root,
    env: { ...process.env, PILLION_HOME: home.root },
    detached: true,
    windowsHide: true,
    stdio: ["ignore", log, log],
  })
    .once("exit", onExit)
    .once("error", () => onExit(1))
    .unref();
  closeSync(log);
}
