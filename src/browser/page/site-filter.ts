import type { Protocol } from "devtools-protocol";
import { ignore } from "../../primitives/trace.ts";
import type { CdpSession } from "../cdp.ts";
import type { Page } from "./page.ts";

export interface SiteRules {
  allows(url: string): boolean;
  /** The lists bind the agent. The person may go wherever they like. */
  isPersons(): boolean;
  onDenied(url: string, frameId: string): void;
}

/** Stops the requests for documents that the operator's site lists forbid, redirects and frames included. */
export class SiteFilter {
  readonly #page: Page;
  readonly #rules: SiteRules;
  readonly #listening = new WeakSet<CdpSession>();
  readonly #enabled = new WeakMap<CdpSession, Promise<unknown>>();

  constructor(page: Page, rules: SiteRules) {
    this.#page = page;
    this.#rules = rules;
  }

  /** Resolves once the page is filtered. Any frame in which that has failed before is tried again. */
  async enable(): Promise<void> {
    const { targets } = this.#page;
    if (!this.#page.filtersSites) {
      this.#page.filtersSites = true;
      targets.each((session) => this.#enableIn(session)).catch(ignore);
    }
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
    const enabled = session.send("Fetch.enable", { patterns: [{ resourceType: "Document" }] });
    this.#enabled.set(session, enabled);
    enabled.catch(() => this.#enabled.delete(session));
    return enabled;
  }

  #decide(session: CdpSession, paused: Protocol.Fetch.RequestPausedEvent): void {
    const {
      requestId,
      request: { url },
      frameId,
    } = paused;
    // A response is held up for a download, and not for the lists.
    if (paused.responseStatusCode !== undefined || paused.responseErrorReason) return;
    if (this.#rules.allows(url) || this.#rules.isPersons()) {
      session.send("Fetch.continueRequest", { requestId }).catch(ignore);
      return;
    }
    this.#rules.onDenied(url, frameId);
    // An aborted navigation leaves the page where it is, with no error page in its place.
    session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }).catch(ignore);
  }
}
