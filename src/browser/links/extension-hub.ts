import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { type WebSocket, WebSocketServer } from "ws";
import * as z from "zod";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { SITE_MODES } from "../../protocol/approvals.ts";
import { hasCode, messageOf, PillionError } from "../../protocol/errors.ts";
import { isProven, nonce, prove } from "../../protocol/handshake.ts";
import { PAIRING_PATH } from "../../protocol/pairing-code.ts";
import { EXTENSION_CAPABILITIES, type HandshakeMessage } from "../../protocol/relay.ts";
import { identity, PROTOCOL } from "../../protocol/version.ts";
import type { Home } from "../../store/home.ts";
import { extensionId, readPairing, type StoredPairing, writePairing } from "../../store/pairing.ts";
import { ExtensionLink } from "./extension-link.ts";
import { PairingOffer } from "./pairing-offer.ts";

const HANDSHAKE_MS = 5_000;
/** The extension looks for a daemon twice a second. */
const RECONNECT_MS = 1_500;
const CONNECT_WAIT_MS = 3_000;
const MAX_PAIRING_BYTES = 1_024;

const hello = z.object({ step: z.literal("hello"), nonce: z.string().length(32) });
const proof = z.object({
  step: z.literal("proof"),
  proof: z.string(),
  name: z.string().regex(/^[\w-]{1,40}$/),
  headless: z.boolean(),
  mac: z.boolean().default(false),
  modes: z.record(z.string(), z.enum(SITE_MODES)).default({}),
  workerIds: z.array(z.string()).default([]),
  identity: z.object({
    protocol: z.number(),
    version: z.string(),
    build: z.string(),
    capabilities: z.array(z.string()),
  }),
});

/** Listens on loopback for the extension, in each browser and profile that has it. */
export class ExtensionHub {
  pairing: StoredPairing;
  /** Why the hub is not listening. */
  problem: string | undefined;
  readonly #links = new Map<string, ExtensionLink>();
  readonly #notifier = new ChangeNotifier();
  readonly #onLink: (link: ExtensionLink) => void;
  readonly #server: Server;
  readonly #home: Home;
  #offer: PairingOffer | undefined;
  #listeningSince = 0;
  #binding: Promise<void> | undefined;

  constructor(home: Home, pairing: StoredPairing, onLink: (link: ExtensionLink) => void) {
    this.#home = home;
    this.pairing = pairing;
    this.#onLink = onLink;
    const sockets = new WebSocketServer({ noServer: true, perMessageDeflate: false, maxPayload: 256 * 1024 * 1024 });
    this.#server = createServer((request, response) => {
      response.setHeader("connection", "close");
      if (!this.#isForUs(request)) response.writeHead(403).end();
      else if (request.url === PAIRING_PATH) this.#pair(request, response).catch(() => response.destroy());
      // The extension probes with a plain request, as the browser slows down repeated failures of a WebSocket.
      else response.writeHead(204).end();
    });
    this.#server.on("upgrade", (request, socket, head) => {
      socket.on("error", ignore);
      const pairedIds = [extensionId(pairing), ...(this.pairing.store_ids ?? [])];
      if (this.#isForUs(request) && pairedIds.includes(extensionIdOf(request) ?? "")) {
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

  /** Makes a pairing code, in place of any earlier one. */
  offerPairing(): string {
    if (this.problem) throw unavailable("port_taken", `The daemon cannot listen for the extension. ${this.problem}`);
    this.#offer = new PairingOffer(this.pairing.port);
    return this.#offer.code;
  }

  /** A web page has no extension's origin, so it cannot even use up the attempts. */
  async #pair(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const id = extensionIdOf(request);
    const isSmall = Number(request.headers["content-length"]) <= MAX_PAIRING_BYTES;
    const sealed = id && isSmall && (await this.#offer?.redeem(await json(request), this.pairing.secret));
    if (!sealed) return void response.writeHead(403).end();
    await writePairing(this.#home, {
      ...this.pairing,
      store_ids: [...new Set([...(this.pairing.store_ids ?? []), id])],
    });
    this.pairing = readPairing(this.#home) ?? this.pairing;
    response.end(JSON.stringify(sealed));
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

function extensionIdOf({ headers }: IncomingMessage): string | undefined {
  return /^chrome-extension:\/\/([a-p]{32})$/.exec(headers.origin ?? "")?.[1];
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
