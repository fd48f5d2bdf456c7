import type { Protocol } from "devtools-protocol";
import { ignore } from "../../primitives/trace.ts";
import { looksLikeWrite } from "../../primitives/urls.ts";
import { PDF_TYPE } from "../../protocol/files.ts";
import { appSchemeOf } from "../../protocol/prompts.ts";
import type { CdpSession } from "../cdp.ts";
import { headerOf } from "./inline-files.ts";
import type { Page } from "./page.ts";
import { isWrite } from "./requests.ts";

/** A request that may write, which waits until it is released or refused. */
export interface PausedWrite {
  url: string;
  method: string;
  type: Protocol.Network.ResourceType;
  frameId: string;
  /** With their names in lower case. */
  headers: Record<string, string | undefined>;
  /** Undefined if the browser does not give it, as for a file. */
  body: string | undefined;
  release(): Promise<unknown>;
  refuse(): Promise<unknown>;
}

const DOCUMENTS: Protocol.Fetch.RequestPattern[] = [{ resourceType: "Document" }];
/** Only these kinds of request can have a body. */
const MAY_WRITE = (["Document", "XHR", "Fetch", "Ping", "Other"] as const).map((resourceType) => ({ resourceType }));

export interface SiteRules {
  allows(url: string): boolean;
  /** The lists bind the agent. The person may go wherever they like. */
  isPersons(): boolean;
  onDenied(url: string, frameId: string): void;
  onWrite(write: PausedWrite): void;
  /** While this holds, no document is loaded for which the browser would put the debugger out. */
  needsDebugger(): boolean;
  onKeptOut(isMainFrame: boolean): void;
}

/**
 * Stops the requests for documents that the operator's site lists forbid, redirects and frames included.
 * With site modes, it also passes on each request that may write, for a decision.
 */
export class SiteFilter {
  readonly #page: Page;
  readonly #rules: SiteRules;
  readonly #listening = new WeakSet<CdpSession>();
  readonly #awaitedResponses = new Set<string>();
  #enabled = new WeakMap<CdpSession, Promise<unknown>>();

  constructor(page: Page, rules: SiteRules) {
    this.#page = page;
    this.#rules = rules;
  }

  /** Resolves once the page is filtered. Any frame in which that has failed before is tried again. */
  async enable(withWrites: boolean): Promise<void> {
    const { targets, filteredRequests: before } = this.#page;
    const wanted = withWrites ? MAY_WRITE : DOCUMENTS;
    if (wanted.length > before.length) {
      this.#page.filteredRequests = wanted;
      this.#enabled = new WeakMap();
    }
    if (before.length === 0) targets.each((session) => this.#enableIn(session)).catch(ignore);
    const isLive = (session: CdpSession): boolean => targets.all.includes(session);
    await Promise.all(
      targets.all.map((session) =>
        this.#enableIn(session)?.catch((error: unknown) => (isLive(session) ? Promise.reject(error) : ignore(error))),
      ),
    );
  }

  #enableIn(session: CdpSession): Promise<unknown> | undefined {
    if (session.kind === "worker" || this.#enabled.has(session)) return this.#enabled.get(session);
    if (!this.#listening.has(session)) session.on("Fetch.requestPaused", (event) => this.#decide(session, event));
    this.#listening.add(session);
    const enabled = session.send("Fetch.enable", { patterns: this.#page.filteredRequests });
    this.#enabled.set(session, enabled);
    enabled.catch(() => this.#enabled.delete(session));
    return enabled;
  }

  #decide(session: CdpSession, paused: Protocol.Fetch.RequestPausedEvent): void {
    const { requestId, request, frameId, resourceType: type } = paused;
    const { url, method } = request;
    const release = (): Promise<unknown> => {
      const checksResponse = type === "Document" && this.#rules.needsDebugger();
      if (checksResponse) this.#awaitedResponses.add(requestId);
      return session
        .send("Fetch.continueRequest", { requestId, ...(checksResponse && { interceptResponse: true }) })
        .catch(ignore);
    };
    // An aborted navigation leaves the page where it is, with no error page in its place.
    const errorReason = type === "Document" ? "Aborted" : "AccessDenied";
    const refuse = (): Promise<unknown> => session.send("Fetch.failRequest", { requestId, errorReason }).catch(ignore);
    if (paused.responseStatusCode !== undefined || paused.responseErrorReason) {
      // Any other response is held up for a download, which also passes this one on, and makes a file of a PDF.
      if (!this.#awaitedResponses.delete(requestId)) return;
      const { savesInlineFiles } = this.#page;
      const isMainFrame = frameId === this.#page.frames.main.id;
      if ((isMainFrame && mayShowWarning(paused)) || leadsToApp(paused) || (!savesInlineFiles && opensViewer(paused))) {
        this.#rules.onKeptOut(isMainFrame);
        void refuse();
      } else if (!savesInlineFiles) session.send("Fetch.continueRequest", { requestId }).catch(ignore);
    } else if (type === "Document" && !this.#rules.allows(url) && !this.#rules.isPersons()) {
      this.#rules.onDenied(url, frameId);
      void refuse();
    } else if (!isWrite({ method }) && !(type === "Document" && looksLikeWrite(url))) void release();
    else {
      const headers = Object.fromEntries(
        Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value]),
      );
      const body = request.hasPostData ? request.postData : "";
      this.#rules.onWrite({ url, method, type, frameId, headers, body, release, refuse });
    }
  }
}

/** A certificate error has no reason of its own here. */
function mayShowWarning({ request, responseErrorReason }: Protocol.Fetch.RequestPausedEvent): boolean {
  return responseErrorReason === "Failed" && request.url.startsWith("https:");
}

function leadsToApp({ request, responseHeaders }: Protocol.Fetch.RequestPausedEvent): boolean {
  return appSchemeOf(URL.parse(headerOf(responseHeaders, "location") ?? "", request.url)?.href ?? "") !== undefined;
}

function opensViewer({ responseHeaders }: Protocol.Fetch.RequestPausedEvent): boolean {
  const header = (name: string): string => headerOf(responseHeaders, name)?.toLowerCase() ?? "";
  return header("content-type").startsWith(PDF_TYPE) && !header("content-disposition").startsWith("attachment");
}
