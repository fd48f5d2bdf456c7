import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { CdpSession } from "../cdp.ts";
import { browserStream } from "./capture.ts";
import { headerOf } from "./inline-files.ts";

type Paused = Protocol.Fetch.RequestPausedEvent;

export interface FileResponse {
  /** Where the redirects ended. */
  url: string;
  contentType: string;
  disposition: string | undefined;
  /** It throws if the transfer breaks off. */
  body: AsyncIterable<Uint8Array>;
  /** A break in this transfer cannot be told from its end. */
  mayBeCut?: boolean;
}

interface Redirect {
  url: string;
  location: string;
}

export function fetchFailed(message: string, facts: object = {}): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason: "fetch_failed", ...facts });
}

/** The path of the empty page that a request is made from. The server is never asked for it. */
const EMPTY_PATH = "/.pillion-download";
/** The browser's history leaves out a page with this status. */
const EMPTY_PAGE = {
  responseCode: 404,
  responseHeaders: [{ name: "content-type", value: "text/html" }],
  body: btoa('<title>Pillion</title><link rel="icon" href="data:,">'),
};
/** What a visit accepts. Some servers choose the format by it. */
const ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

/** Run on a body's reader, it gives about the next megabyte in base64, and nothing at the end. */
const READ_PIECE = `async function () {
  const parts = [];
  for (let size = 0, read; size < 2 ** 20 && !(read = await this.read()).done; size += read.value.length) parts.push(read.value);
  const encoder = new FileReader();
  await new Promise((onload, onerror) => Object.assign(encoder, { onload, onerror }).readAsDataURL(new Blob(parts)));
  return parts.length > 0 ? encoder.result.slice(encoder.result.indexOf(",") + 1) : "";
}`;

/**
 * A tab that requests addresses, one at a time and without following redirects, and never shows or runs an answer.
 *
 * It asks with a script, from an empty page of the address's own origin, because only a page is told that a transfer
 * has broken off. The debugger's own stream of a body just ends. Where the browser keeps a script's request from going
 * out, the tab navigates to the address instead, and that stream is held to the length that the server has stated.
 */
export class FetchingTab {
  readonly #session: CdpSession;
  readonly #referrer: string | undefined;
  readonly #requireSite: (url: string) => void;
  readonly #deadline: Deadline;
  #onPaused: (paused: Paused) => void = () => undefined;
  #pausedId: string | undefined;
  #failure: Protocol.Network.LoadingFailedEvent | undefined;
  #protocol = "";

  constructor(
    session: CdpSession,
    { referrer, requireSite }: { referrer: string | undefined; requireSite(url: string): void },
    deadline: Deadline,
  ) {
    this.#session = session;
    this.#referrer = referrer;
    this.#requireSite = requireSite;
    this.#deadline = deadline;
  }

  async start(): Promise<void> {
    const session = this.#session;
    session.on("Fetch.requestPaused", (paused) => {
      this.#pausedId = paused.requestId;
      this.#onPaused(paused);
    });
    // A login prompt would open where nobody sees it. Without one, the server's 401 comes through.
    session.on("Fetch.authRequired", ({ requestId }) => {
      session
        .send("Fetch.continueWithAuth", { requestId, authChallengeResponse: { response: "CancelAuth" } })
        .catch(ignore);
    });
    session.on("Network.loadingFailed", (failure) => {
      this.#failure = failure;
    });
    session.on("Network.responseReceived", ({ response }) => {
      this.#protocol = response.protocol ?? "";
    });
    const patterns = (["Request", "Response"] as const).map((requestStage) => ({ requestStage }));
    await this.#deadline.race(
      Promise.all([
        session.send("Network.enable", { maxTotalBufferSize: 1, maxResourceBufferSize: 1 }),
        // A site's service worker would answer a navigation with a page of its own, which would run.
        session.send("Network.setBypassServiceWorker", { bypass: true }),
        session.send("Fetch.enable", { patterns, handleAuthRequests: true }),
      ]),
    );
  }

  async request(url: URL): Promise<FileResponse | Redirect> {
    // A script may not request an address that holds a login.
    const mayUseScript = !url.username && !url.password && (await this.#openEmptyPage(url.origin));
    return (mayUseScript && (await this.#requestByScript(url))) || this.#requestByNavigation(url);
  }

  abortRequest(): Promise<unknown> {
    const requestId = this.#pausedId;
    this.#pausedId = undefined;
    if (requestId === undefined) return Promise.resolve();
    return this.#session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }).catch(ignore);
  }

  /** False if the browser goes elsewhere, as when it tries https in place of http. */
  async #openEmptyPage(origin: string): Promise<boolean> {
    const url = origin + EMPTY_PATH;
    let isOpen = false;
    this.#onPaused = ({ requestId, request }) => {
      isOpen = request.url === url;
      if (isOpen) this.#session.send("Fetch.fulfillRequest", { requestId, ...EMPTY_PAGE }).catch(ignore);
      else void this.abortRequest();
    };
    const { errorText } = await this.#deadline.race(this.#session.send("Page.navigate", { url }));
    return isOpen && !errorText;
  }

  /** Undefined if the browser has not let the request go out. */
  async #requestByScript(url: URL): Promise<FileResponse | Redirect | undefined> {
    const options = { referrerPolicy: "unsafe-url", headers: { accept: ACCEPT } };
    const expression = `fetch(${JSON.stringify(url.href)}, ${JSON.stringify(options)})
      .then(({ body }) => (body ?? new Blob().stream()).getReader())`;
    const answered = this.#nextResponse(url, this.#referrerFor(url));
    this.#failure = undefined;
    const reading = this.#session.send("Runtime.evaluate", { expression, awaitPromise: true });
    const paused = await this.#deadline.race(Promise.race([answered, reading.then(() => undefined)]));
    const head = paused && !paused.responseErrorReason ? await this.#headOf(paused) : undefined;
    if (head && "location" in head) return head;
    // A transfer that breaks off is paused once more, and the page hears of the break only after that.
    this.#onPaused = ({ requestId }) => void this.#session.send("Fetch.continueRequest", { requestId }).catch(ignore);
    if (paused) this.#onPaused(paused);
    const { result, exceptionDetails } = await this.#deadline.race(reading);
    if (head && !exceptionDetails && result.objectId) {
      const isDelimited = ["content-length", "transfer-encoding"].some((name) =>
        headerOf(paused?.responseHeaders, name),
      );
      const endsByClosing = this.#protocol.startsWith("http/1") && !isDelimited && paused?.responseStatusCode !== 204;
      return { ...head, body: this.#readByScript(result.objectId), mayBeCut: endsByClosing };
    }
    if (!head && this.#wasHeldBack()) return undefined;
    throw fetchFailed("The address could not be fetched.", { cause: this.#cause() });
  }

  /** A content blocker may stop a script's request, and the browser stops one over plain http to the local network. */
  #wasHeldBack(): boolean {
    const { errorText, corsErrorStatus } = this.#failure ?? {};
    return (
      errorText === "net::ERR_BLOCKED_BY_CLIENT" || /(?:Local|Private)Network/.test(corsErrorStatus?.corsError ?? "")
    );
  }

  #cause(): string {
    return this.#failure?.errorText ?? "no answer";
  }

  async *#readByScript(objectId: string): AsyncGenerator<Uint8Array> {
    const call = { objectId, functionDeclaration: READ_PIECE, awaitPromise: true, returnByValue: true };
    for (;;) {
      const { result, exceptionDetails } = await this.#deadline.race(
        this.#session.send("Runtime.callFunctionOn", call),
      );
      if (exceptionDetails) throw fetchFailed("The file broke off before its end.", { cause: this.#cause() });
      if (result.value === "") return;
      yield Buffer.from(result.value, "base64");
    }
  }

  async #requestByNavigation(url: URL): Promise<FileResponse | Redirect> {
    const answered = this.#nextResponse(url);
    const visit = { url: url.href, referrer: this.#referrer, referrerPolicy: "strictOriginWhenCrossOrigin" } as const;
    const ended = this.#session.send("Page.navigate", visit).then(({ errorText }) => errorText ?? "no answer");
    const paused = await this.#deadline.race(Promise.race([answered, ended]));
    if (typeof paused === "string" || paused.responseErrorReason) {
      const cause = typeof paused === "string" ? paused : paused.responseErrorReason;
      throw fetchFailed("The address could not be fetched.", { cause });
    }
    const head = await this.#headOf(paused);
    if ("location" in head) return head;
    const { requestId, responseHeaders } = paused;
    const { stream } = await this.#deadline.race(this.#session.send("Fetch.takeResponseBodyAsStream", { requestId }));
    const length = headerOf(responseHeaders, "content-encoding")
      ? undefined
      : headerOf(responseHeaders, "content-length");
    const body = heldToLength(browserStream(this.#session, stream, this.#deadline), Number(length ?? 0));
    return { ...head, body, mayBeCut: length === undefined };
  }

  /** Lets the next request go out if the site lists allow it, and resolves when its answer is paused. */
  #nextResponse({ origin, pathname }: URL, referrer?: string): Promise<Paused> {
    return new Promise((resolve, reject) => {
      this.#onPaused = (paused) => {
        const { requestId, request, responseStatusCode, responseErrorReason, resourceType } = paused;
        // Another extension may request something of its own in the empty page, or take a part out of our query.
        const isOurs = resourceType === "Document" || request.url.split("?")[0] === origin + pathname;
        if (isOurs && (responseStatusCode !== undefined || responseErrorReason)) return resolve(paused);
        const { Referer: _empty, ...rest } = request.headers;
        const headers = Object.entries({ ...rest, ...(referrer && { Referer: referrer }) }).map(([name, value]) => ({
          name,
          value,
        }));
        try {
          if (isOurs || /^https?:/.test(request.url)) this.#requireSite(request.url);
          const changes = isOurs && referrer !== undefined && { headers };
          this.#session.send("Fetch.continueRequest", { requestId, ...changes }).catch(isOurs ? reject : ignore);
        } catch (refusal) {
          reject(refusal);
        }
      };
    });
  }

  /** What the browser's usual policy would tell this address of the agent's page. Empty for nothing. */
  #referrerFor(url: URL): string {
    const page = this.#referrer ? new URL(this.#referrer) : undefined;
    if (!page || (page.protocol === "https:" && url.protocol === "http:")) return "";
    return page.origin === url.origin ? page.origin + page.pathname + page.search : `${page.origin}/`;
  }

  async #headOf(paused: Paused): Promise<Omit<FileResponse, "body"> | Redirect> {
    const { request, responseStatusCode: status = 0, responseHeaders } = paused;
    const location = status >= 300 && status < 400 && headerOf(responseHeaders, "location");
    if (location) {
      await this.#deadline.race(this.abortRequest());
      return { url: request.url, location };
    }
    if (status >= 300) throw fetchFailed(`The server answered with status ${status}.`, { status });
    const [contentType = ""] = (headerOf(responseHeaders, "content-type") ?? "").toLowerCase().split(/\s*;/);
    return { url: request.url, contentType, disposition: headerOf(responseHeaders, "content-disposition") };
  }
}

async function* heldToLength(body: AsyncIterable<Uint8Array>, statedBytes: number): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const piece of body) {
    bytes += piece.length;
    yield piece;
  }
  if (bytes < statedBytes) throw fetchFailed(`The file broke off after ${bytes} of ${statedBytes} bytes.`);
}
