import { isProven, nonce, type Pairing, prove } from "../protocol/handshake.ts";
import {
  EXTENSION_CAPABILITIES,
  type HandshakeMessage,
  type RelayEvent,
  type RelayReply,
  type RelayRequest,
} from "../protocol/relay.ts";
import { type Identity, identity, PROTOCOL } from "../protocol/version.ts";
import { Outbox } from "./outbox.ts";
import { readPairing } from "./pairing.ts";
import type { LinkState } from "./popup-messages.ts";
import { readModes } from "./site-modes.ts";
import { reloadIfOutdated } from "./upgrading.ts";

const PROBE_EVERY_MS = 500;
/** An idle worker is ended after 30 s, and only an application message counts as activity. */
const KEEP_ALIVE_MS = 20_000;
const HANDSHAKE_MS = 5_000;

export interface LinkHandlers {
  onRequest(request: RelayRequest): void;
  onState(state: LinkState): Promise<void>;
}

let permanentName: Promise<string> | undefined;
let outbox: Outbox | undefined;

/** Sends a message, if a daemon has passed the handshake. */
export function sendToDaemon(message: RelayEvent | RelayReply): void {
  outbox?.send(message);
}

/** This profile's permanent name, by which a session chooses among browsers. */
export function browserName(): Promise<string> {
  // Two callers that both found no stored name would each make up their own.
  permanentName ??= readOrMakeName();
  return permanentName;
}

async function readOrMakeName(): Promise<string> {
  const stored = await chrome.storage.local.get<{ name?: string }>("name");
  const name = stored.name ?? `${navigator.userAgent.includes("Edg/") ? "edge" : "chrome"}-${nonce().slice(0, 4)}`;
  if (!stored.name) await chrome.storage.local.set({ name });
  return name;
}

/** Keeps a connection to the daemon for as long as the worker lives. */
export async function stayConnected(handlers: LinkHandlers): Promise<never> {
  for (;;) {
    // Read each time, so that a new port or secret from `pillion setup` is found. It also keeps the worker awake.
    const [pairing, name] = await Promise.all([readPairing(), browserName()]);
    // A new daemon has replaced the files before it listens, so the reload comes before any session could start.
    if (pairing && (await isListening(pairing)) && !(await reloadIfOutdated()))
      await handlers.onState(await serveConnection(pairing, name, handlers));
    await new Promise((resolve) => setTimeout(resolve, PROBE_EVERY_MS));
  }
}

/** The browser delays a WebSocket by seconds once several have failed, so a plain request goes first. */
function isListening({ port }: Pairing): Promise<boolean> {
  const probe = fetch(`http://127.0.0.1:${port}/`, {
    credentials: "omit",
    redirect: "error",
    cache: "no-store",
    signal: AbortSignal.timeout(HANDSHAKE_MS),
  });
  return probe.then(({ status }) => status === 204).catch(() => false);
}

/** The daemon's capabilities are those that it asks of the extension. */
function canServe({ protocol, capabilities }: Identity): boolean {
  const own: readonly string[] = EXTENSION_CAPABILITIES;
  return protocol === PROTOCOL && capabilities.every((capability) => own.includes(capability));
}

/** Resolves when the connection has ended, to the state that follows. */
function serveConnection(pairing: Pairing, name: string, handlers: LinkHandlers): Promise<LinkState> {
  const socket = new WebSocket(`ws://127.0.0.1:${pairing.port}/`);
  const sendStep = (step: HandshakeMessage): void => socket.send(JSON.stringify(step));
  const extensionNonce = nonce();
  let isAuthenticated = false;
  const giveUp = setTimeout(() => socket.close(), HANDSHAKE_MS);
  const keepAlive = setInterval(() => sendToDaemon({ event: "alive" }), KEEP_ALIVE_MS);
  socket.onopen = () => sendStep({ step: "hello", nonce: extensionNonce });
  socket.onmessage = async ({ data }) => {
    // Until the other side has passed the handshake, its further messages are dropped.
    socket.onmessage = null;
    const step: HandshakeMessage = JSON.parse(data);
    const challenge = { extensionNonce, daemonNonce: step.step === "challenge" ? step.nonce : "" };
    if (step.step !== "challenge" || !(await isProven("daemon", pairing, challenge, step.proof))) return socket.close();
    const proof = await prove("extension", pairing, challenge);
    const [modes, targets] = await Promise.all([readModes(), chrome.debugger.getTargets()]);
    clearTimeout(giveUp);
    const matches = canServe(step.identity);
    if (matches) {
      socket.onmessage = (message) => {
        for (const request of [JSON.parse(message.data)].flat()) handlers.onRequest(request);
      };
    }
    sendStep({
      step: "proof",
      proof,
      name,
      headless: navigator.userAgent.includes("Headless"),
      mac: navigator.userAgent.includes("Macintosh"),
      identity: identity(EXTENSION_CAPABILITIES),
      modes,
      workerIds: targets.filter(({ url }) => url === location.href).map(({ id }) => id),
    });
    isAuthenticated = true;
    outbox = new Outbox(socket, step.identity.capabilities.includes("message_lists"));
    void handlers.onState(matches ? "connected" : "mismatched");
  };
  return new Promise((resolve) => {
    socket.onclose = () => {
      clearTimeout(giveUp);
      clearInterval(keepAlive);
      resolve(isAuthenticated ? "searching" : "refused");
      outbox = undefined;
    };
  });
}
