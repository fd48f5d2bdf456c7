import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import * as z from "zod";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { hasCode, messageOf, PillionError } from "../../protocol/errors.ts";
import { isProven, nonce, prove } from "../../protocol/handshake.ts";
import { EXTENSION_CAPABILITIES, type HandshakeMessage } from "../../protocol/relay.ts";
import { identity, PROTOCOL } from "../../protocol/version.ts";
import { extensionId, type StoredPairing } from "../../store/pairing.ts";
import { ExtensionLink } from "./extension-link.ts";

const HANDSHAKE_MS = 5_000;
/** The extension looks for a daemon twice a second. */
const RECONNECT_MS = 1_500;
const CONNECT_WAIT_MS = 3_000;

const hello = z.object({ step: z.literal("hello"), nonce: z.string().length(32) });
const proof = z.object({
  step: z.literal("proof"),
  proof: z.string(),
  name: z.string().regex(/^[\w-]{1,40}$/),
  headless: z.boolean(),
  identity: z.object({
    protocol: z.number(),
    version: z.string(),
    build: z.string(),
    capabilities: z.array(z.string()),
  }),
});

/** Listens on loopback for the extension, in each browser and profile that has it. */
export class ExtensionHub {
  readonly pairing: StoredPairing;
  /** Why the hub is not listening. */
  problem: string | undefined;
  readonly #links = new Map<string, ExtensionLink>();
  readonly #notifier = new ChangeNotifier();
  readonly #onLink: (link: ExtensionLink) => void;
  readonly #server: Server;
  #listeningSince = 0;
  #binding: Promise<void> | undefined;

  constructor(pairing: StoredPairing, onLink: (link: ExtensionLink) => void) {
    this.pairing = pairing;
    this.#onLink = onLink;
    const sockets = new WebSocketServer({ noServer: true, perMessageDeflate: false, maxPayload: 256 * 1024 * 1024 });
    // The extension probes with a plain request, as the browser slows down repeated failures of a WebSocket.
    this.#server = createServer((request, response) =>
      response.writeHead(this.#isForUs(request) ? 204 : 403, { connection: "close" }).end(),
    );
    this.#server.on("upgrade", (request, socket, head) => {
      socket.on("error", ignore);
      if (this.#isForUs(request) && request.headers.origin === `chrome-extension://${extensionId(pairing)}`) {
        sockets.handleUpgrade(request, socket, head, (accepted) =>
          this.#handshake(accepted).catch((error: unknown) => {
            ignore(error);
            accepted.terminate();
          }),
        );
      } else socket.end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n");
    });
  }

  get links(): ExtensionLink[] {
    return [...this.#links.values()];
  }

  async listen(): Promise<void> {
    if (this.#server.listening) return;
    this.#binding ??= this.#bind().finally(() => (this.#binding = undefined));
    await this.#binding;
  }

  async #bind(): Promise<void> {
    try {
      await once(this.#server.listen(this.pairing.port, "127.0.0.1"), "listening");
      this.#listeningSince = performance.now();
      this.problem = undefined;
    } catch (error) {
      this.problem = hasCode(error, "EADDRINUSE")
        ? `Port ${this.pairing.port} is taken by another program.`
        : messageOf(error);
    }
  }

  #isForUs({ headers }: IncomingMessage): boolean {
    return headers.host === `127.0.0.1:${this.pairing.port}`;
  }

  async #handshake(socket: WebSocket): Promise<void> {
    socket.on("error", ignore);
    const signal = AbortSignal.timeout(HANDSHAKE_MS);
    const next = async (): Promise<unknown> => JSON.parse(String((await once(socket, "message", { signal }))[0]));
    const challenge = { extensionNonce: hello.parse(await next()).nonce, daemonNonce: nonce() };
    const message: HandshakeMessage = {
      step: "challenge",
      nonce: challenge.daemonNonce,
      proof: await prove("daemon", this.pairing, challenge),
      identity: identity(EXTENSION_CAPABILITIES),
    };
    socket.send(JSON.stringify(message));
    const answer = proof.parse(await next());
    if (!(await isProven("extension", this.pairing, challenge, answer.proof))) throw new Error("The proof is wrong.");
    const link = new ExtensionLink(socket, answer);
    await this.#links.get(link.name)?.close();
    this.#links.set(link.name, link);
    link.once("closed", () => this.#links.get(link.name) === link && this.#links.delete(link.name));
    // One that cannot do all the checks is listed, for doctor to name, but no session may take it up.
    if (!mismatchOf(link)) this.#onLink(link);
    this.#notifier.notify();
  }

  /** Waits for the browsers that are about to connect to a daemon that has just started. */
  async waitForBrowsers(expected: string[], deadline: Deadline): Promise<void> {
    const rest = this.#listeningSince + RECONNECT_MS - performance.now();
    if (this.problem || rest <= 0) return;
    await this.#notifier.waitFor(
      () => expected.length > 0 && expected.every((name) => this.#links.has(name)),
      deadline,
      rest,
    );
  }

  /** The browser of this name, or without a name the only one. `pairedNames` are those that have connected before. */
  async choose(name: string | undefined, pairedNames: string[], deadline: Deadline): Promise<ExtensionLink> {
    await this.listen();
    if (this.problem) throw unavailable("port_taken", `The daemon cannot listen for the extension. ${this.problem}`);
    if (!name) await this.waitForBrowsers(pairedNames, deadline);
    await this.#notifier.waitFor(
      () => (name ? this.#links.has(name) : this.#links.size > 0),
      deadline,
      Math.min(CONNECT_WAIT_MS, deadline.remainingMs - 50),
    );
    const browsers = [...this.#links.keys()];
    if (!name && browsers.length > 1) {
      throw new PillionError("INVALID_ARGUMENT", "Several browsers are connected: choose one with `browser`.", {
        reason: "browser",
        browsers,
      });
    }
    const link = this.#links.get(name ?? browsers[0] ?? "");
    const mismatch = link && mismatchOf(link);
    if (mismatch) throw mismatch;
    if (link) return link;
    throw name && browsers.length > 0
      ? unavailable("browser_not_connected", `The browser ${name} is not connected.`).with({ browsers })
      : unavailable(
          "extension_not_connected",
          "The Pillion extension is not connected: the browser is closed, or has not loaded it.",
        );
  }

  async close(): Promise<void> {
    this.#server.close();
    await Promise.all(this.links.map((link) => link.close()));
  }
}

function unavailable(reason: string, message: string): PillionError {
  return new PillionError("BROWSER_UNAVAILABLE", message, { reason });
}

function mismatchOf(link: ExtensionLink): PillionError | undefined {
  const { protocol, capabilities, version } = link.identity;
  const missing = EXTENSION_CAPABILITIES.filter((capability) => !capabilities.includes(capability));
  if (protocol === PROTOCOL && missing.length === 0) return undefined;
  return new PillionError(
    "VERSION_MISMATCH",
    `The extension (${version}, protocol ${protocol}) cannot do all that this daemon asks of it.`,
    {
      reason: "extension",
      missing,
      recovery: "Ask the operator to run `pillion setup` and reload the extension.",
    },
  );
}
