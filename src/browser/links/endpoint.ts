import { once } from "node:events";
import { unescape as unescapeUrl } from "node:querystring";
import { WebSocket } from "ws";
import { abortable } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { advice, field } from "../../protocol/advice.ts";
import { invalid, messageOf, PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import { DirectLink } from "./direct-link.ts";

export interface Endpoint {
  url: string;
  headers?: Record<string, string> | undefined;
}

/** One browser can have many addresses, and its tab ids are random, so all endpoints share one name. */
export const CDP_LINK_NAME = "cdp";

const LOOPBACK = /^(?:127\.0\.0\.1|\[::1\]):/;

/** Names an endpoint without its path or query, which may hold a key. */
export function endpointName(address: string): string {
  if (!URL.canParse(address) || !/^(?:http|ws)s?:$/.test(new URL(address).protocol)) {
    throw invalid("cdp_url", "cdp_url must be an http or ws address, such as http://127.0.0.1:9222.");
  }
  return new URL(address).host;
}

export function isOnLoopback(address: string): boolean {
  return /^(?:127\.0\.0\.1|\[::1\]|localhost)$/.test(new URL(address).hostname);
}

/** `fetch` refuses an address with `user:password@`, so they travel in a header. */
function withCredentialsInHeader({ url, headers }: Endpoint): Endpoint {
  const address = new URL(url);
  if (!address.username && !address.password) return { url, headers };
  const basic = Buffer.from(`${unescapeUrl(address.username)}:${unescapeUrl(address.password)}`).toString("base64");
  address.username = address.password = "";
  return { url: address.href, headers: { Authorization: `Basic ${basic}`, ...headers } };
}

export async function connectTo(given: Endpoint, signal: AbortSignal): Promise<DirectLink> {
  const endpoint = withCredentialsInHeader(given);
  const name = endpointName(endpoint.url);
  let socket: WebSocket | undefined;
  try {
    const address = endpoint.url.startsWith("ws") ? endpoint.url : await discover(endpoint, signal);
    const opened = new WebSocket(address, {
      headers: endpoint.headers,
      perMessageDeflate: false,
      maxPayload: 512 * 1024 * 1024,
      skipUTF8Validation: true,
    });
    socket = opened.on("error", ignore);
    await once(opened, "open", { signal });
    const link = DirectLink.over(
      {
        send: (message) => opened.send(message),
        listen: (onMessage, onClose) => opened.on("message", (data) => onMessage(String(data))).once("close", onClose),
        close: async () => opened.terminate(),
      },
      "cdp",
      CDP_LINK_NAME,
    );
    const ready = await abortable(link, signal);
    // Hosted browsers close an idle connection, and some do not count a WebSocket's own pings.
    const keepAlive = setInterval(() => ready.browser.send("Browser.getVersion").catch(ignore), DURATIONS.keepAliveMs);
    keepAlive.unref();
    opened.once("close", () => clearInterval(keepAlive));
    return Object.assign(ready, { mayBeLocal: LOOPBACK.test(name) });
  } catch (error) {
    socket?.terminate();
    if (error instanceof PillionError && error.code === "VERSION_MISMATCH") throw error;
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new PillionError("BROWSER_UNAVAILABLE", `No CDP endpoint answers at ${name}: ${messageOf(cause)}`, {
      reason: "cdp_unreachable",
      recovery: advice`Check ${field("cdp_url")}, and that the browser runs with --remote-debugging-port.`,
    });
  }
}

async function discover({ url, headers }: Endpoint, signal: AbortSignal): Promise<string> {
  const address = new URL(url);
  address.pathname = address.pathname.replace(/\/?(?:json\/version\/?)?$/, "/json/version");
  const response = await fetch(address, { headers, signal, redirect: "error" });
  if (!response.ok && response.status !== 404) throw new Error(`HTTP ${response.status}`);
  // The endpoint that a person turns on in chrome://inspect serves nothing but its WebSocket.
  const found: unknown = response.ok
    ? Reflect.get(Object(await response.json()), "webSocketDebuggerUrl")
    : new URL("../devtools/browser", address).href;
  if (typeof found !== "string") throw new Error("it names no WebSocket");
  // Behind a proxy or in a container, a browser reports an address that only it can reach.
  const socket = new URL(new URL(found).pathname + (new URL(found).search || address.search), address);
  socket.protocol = address.protocol === "https:" ? "wss:" : "ws:";
  return socket.href;
}
