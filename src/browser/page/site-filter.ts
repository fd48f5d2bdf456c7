import { ignore } from "../../primitives/trace.ts";
import type { Sites } from "../../store/sites.ts";
import type { Page } from "./page.ts";

export interface SiteFilter {
  sites(): Sites;
  /** The lists bind the agent; where the person goes is their own affair. */
  isPersons(): boolean;
  onDenied(url: string, frameId: string): void;
}

/** Stops requests for documents, redirects and frames included, that the operator's site lists forbid. */
export function filterSites(page: Page, filter: SiteFilter): Promise<unknown> {
  return page.targets.each((session) => {
    if (session.kind === "worker") return undefined;
    session.on("Fetch.requestPaused", ({ requestId, request: { url }, frameId }) => {
      if (filter.sites().allows(url) || filter.isPersons()) {
        session.send("Fetch.continueRequest", { requestId }).catch(ignore);
        return;
      }
      filter.onDenied(url, frameId);
      // An aborted navigation leaves the page where it is, with no error page in its place.
      session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }).catch(ignore);
    });
    return session.send("Fetch.enable", { patterns: [{ resourceType: "Document" }] });
  });
}
