import type { Protocol } from "devtools-protocol";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { nonce } from "../../protocol/handshake.ts";
import type { Claim } from "../../protocol/relay.ts";
import { CdpSession } from "../cdp.ts";
import type { Link } from "../links/link.ts";
import { browserStream } from "./capture.ts";
import { headerOf } from "./inline-files.ts";

const CLOSE_MS = 2_000;

export interface FileRequest {
  url: string;
  /** The page that the file is fetched from. */
  referrer: string | undefined;
  claim: Claim;
  /** Throws for an address that may not be requested. It is asked before each redirect too. */
  requireSite(url: string): void;
}

export interface FileResponse {
  /** Where the redirects ended. */
  url: string;
  contentType: string;
  disposition: string | undefined;
  body: AsyncIterable<Uint8Array>;
  /** The server has stated no length, so a broken connection cannot be told from the end. */
  mayBeCut?: boolean;
}

export function fetchFailed(message: string, facts: object = {}): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason: "fetch_failed", ...facts });
}

/**
 * Fetches an address as the browser would on a visit, with its cookies, and lets `use` read the answer. That happens in
 * a background tab that shows nothing and is closed again. So the agent's page is neither left nor asked, its content
 * security policy and CORS do not apply, and its debugger is not needed.
 */
export async function withFetchedFile<Result>(
  link: Link,
  request: FileRequest,
  deadline: Deadline,
  use: (response: FileResponse) => Promise<Result>,
): Promise<Result> {
  request.requireSite(request.url);
  const opened = link.openTab({ ...request.claim, show: false, group: "Pillion" });
  let abortRequest: (() => Promise<unknown>) | undefined;
  try {
    const channel = await deadline.race(link.attach(await deadline.race(opened), nonce()));
    const session = new CdpSession("page", (method, params) => channel.send(method, params, undefined));
    channel.on("event", (method, params, sessionId) => sessionId || session.deliver(method, params));
    session.on("Fetch.requestPaused", ({ requestId }) => {
      abortRequest = () => session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }).catch(ignore);
    });
    const { requestId, request: answered, responseHeaders } = await deadline.race(finalResponse(session, request));
    const { stream } = await deadline.race(session.send("Fetch.takeResponseBodyAsStream", { requestId }));
    const [contentType = ""] = (headerOf(responseHeaders, "content-type") ?? "").toLowerCase().split(/\s*;/);
    const disposition = headerOf(responseHeaders, "content-disposition");
    const length = headerOf(responseHeaders, "content-encoding")
      ? undefined
      : headerOf(responseHeaders, "content-length");
    const body = whole(browserStream(session, stream, deadline), Number(length ?? 0));
    return await use({ url: answered.url, contentType, disposition, body, mayBeCut: length === undefined });
  } finally {
    await Deadline.within(CLOSE_MS, async () => {
      // The browser lets a paused request go on when the debugger leaves.
      await abortRequest?.();
      await link.closeTab(await opened);
    }).catch(ignore);
  }
}

/** The browser ends the stream of a broken connection as it does that of a whole file. */
async function* whole(body: AsyncIterable<Uint8Array>, announcedBytes: number): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const piece of body) {
    bytes += piece.length;
    yield piece;
  }
  if (bytes < announcedBytes) throw fetchFailed(`The file broke off after ${bytes} of ${announcedBytes} bytes.`);
}

function finalResponse(
  session: CdpSession,
  { url, referrer, requireSite }: FileRequest,
): Promise<Protocol.Fetch.RequestPausedEvent> {
  return new Promise((resolve, reject) => {
    const failed = (cause: string): void => reject(fetchFailed("The address could not be fetched.", { cause }));
    session.on("Fetch.requestPaused", (paused) => {
      const { requestId, request, responseStatusCode: status, responseErrorReason, responseHeaders } = paused;
      const goesOn = status === undefined || (status >= 300 && status < 400 && headerOf(responseHeaders, "location"));
      try {
        requireSite(request.url);
        if (responseErrorReason) failed(responseErrorReason);
        else if (goesOn) session.send("Fetch.continueRequest", { requestId }).catch(reject);
        else if (status < 300) resolve(paused);
        else reject(fetchFailed(`The server answered with status ${status}.`, { status }));
      } catch (refusal) {
        reject(refusal);
      }
    });
    const patterns = (["Request", "Response"] as const).map((requestStage) => ({ requestStage }));
    session
      .send("Fetch.enable", { patterns })
      .then(() => session.send("Page.navigate", { url, referrer, referrerPolicy: "strictOriginWhenCrossOrigin" }))
      .then(({ errorText }) => failed(errorText ?? "no answer"), reject);
  });
}
