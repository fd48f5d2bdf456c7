import { EventEmitter, once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { extname, join } from "node:path";
import { text } from "node:stream/consumers";
import type { Json } from "./json.ts";
import { listenOnLoopback } from "./ports.ts";
import { WAIT_LIMIT_MS } from "./until.ts";

export interface Received {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** The JSON or form body, parsed; without a body, the query. */
  data: Json;
}

/** Returns a page's HTML, or nothing if it answers through `response` itself. */
export type Handler = (request: Received, response: ServerResponse) => unknown;

const HITS = "/hit/";

const PAGE_START = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script>
  function hit(name, data = null) {
    const headers = { "content-type": "application/json" };
    return fetch("${HITS}" + name, { method: "POST", headers, body: JSON.stringify(data), keepalive: true });
  }
</script>`;

const MEDIA_TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".svg": "image/svg+xml",
};

function dataOf(url: URL, body: string, type = ""): Json {
  if (type.startsWith("application/json")) return JSON.parse(body);
  if (type.startsWith("application/x-www-form-urlencoded")) return Object.fromEntries(new URLSearchParams(body));
  return body || Object.fromEntries(url.searchParams);
}

/**
 * A loopback web site that remembers what it received. Its pages report to it with `hit(name, data)`, or with a form
 * or link that leads to `/hit/<name>`.
 */
export class Site {
  readonly received: Received[] = [];
  readonly #routes = new Map<string, Handler>();
  readonly #events = new EventEmitter<{ request: [] }>();
  readonly #server = createServer((request, response) => {
    this.#answer(request, response).catch((error) => {
      response.statusCode = 500;
      response.end(String(error));
    });
  });
  #port = 0;
  #pages = 0;

  static async start(): Promise<Site> {
    const site = new Site();
    site.#port = await listenOnLoopback(site.#server);
    site.route(`${HITS}*`, ({ path, headers }, response) =>
      // The browser takes 50 ms to finish a body that the page does not read.
      headers["content-type"] === "application/json"
        ? response.writeHead(204).end()
        : `<title>Received</title><h1>Received ${path.slice(HITS.length)}</h1>`,
    );
    return site;
  }

  get origin(): string {
    return `http://127.0.0.1:${this.#port}`;
  }

  /** The same server under another site name, so that its frames run in another process. */
  get otherOrigin(): string {
    return `http://localhost:${this.#port}`;
  }

  /** Serves `html` at a new address, and returns that. */
  page(html: string): string {
    return this.route(`/page/${++this.#pages}`, () => html);
  }

  crossOriginPage(html: string): string {
    return this.page(html).replace(this.origin, this.otherOrigin);
  }

  /** Handles a path, or with a final `*` all paths that start so, and returns its address. */
  route(path: string, handler: Handler): string {
    this.#routes.set(path, handler);
    return this.origin + path.replace(/\*$/, "");
  }

  /** Serves a folder's files as they are, and returns its address, which ends in a slash. */
  folder(folder: string): string {
    const prefix = `/folder/${++this.#pages}/`;
    return this.route(`${prefix}*`, async ({ path }, response) => {
      const content = await readFile(join(folder, path.slice(prefix.length))).catch(() => undefined);
      const type = MEDIA_TYPES[extname(path)] ?? "application/octet-stream";
      response.writeHead(content ? 200 : 404, { "content-type": type }).end(content);
    });
  }

  /** The data of every hit of this name so far. */
  hits(name: string): Json[] {
    return this.received.filter(({ path }) => path === HITS + name).map(({ data }) => data);
  }

  /** The data of the `nth` hit of this name, whether it has come already or is still to come. */
  async waitFor(name: string, nth = 1): Promise<Json> {
    const signal = AbortSignal.timeout(WAIT_LIMIT_MS);
    while (this.hits(name).length < nth) {
      await once(this.#events, "request", { signal }).catch(() => {
        throw new Error(`The site got ${this.hits(name).length} "${name}" hits, not ${nth}.`);
      });
    }
    return this.hits(name)[nth - 1];
  }

  forget(): void {
    this.received.length = 0;
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), "close");
    this.#server.closeAllConnections();
    await closed;
  }

  #handlerFor(path: string): Handler | undefined {
    const covers = (route: string) => route.endsWith("*") && path.startsWith(route.slice(0, -1));
    return this.#routes.get(path) ?? [...this.#routes].findLast(([route]) => covers(route))?.[1];
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", headers } = request;
    const url = new URL(request.url ?? "/", this.origin);
    const body = await text(request);
    const received = { method, path: url.pathname, headers, body, data: dataOf(url, body, headers["content-type"]) };
    this.received.push(received);
    this.#events.emit("request");

    const handler = this.#handlerFor(url.pathname);
    if (!handler) response.statusCode = 404;
    const html = handler ? await handler(received, response) : "<h1>Not found</h1>";
    if (typeof html === "string") response.setHeader("content-type", "text/html").end(PAGE_START + html);
  }
}
