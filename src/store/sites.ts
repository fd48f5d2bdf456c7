import { matches, parseSite, type SiteRule, WEB } from "../primitives/site-rules.ts";
import { PillionError } from "../protocol/errors.ts";

/** No list opens these. The extension's pages answer approvals, and the other would run a script in the page unasked. */
const NEVER = /^(?:chrome-extension|extension|javascript|filesystem):$/;

/** The operator's `allow_sites` and `deny_sites`. A host stands for its subdomains too, and denial wins. */
export class Sites {
  readonly #allowed: SiteRule[] | undefined;
  readonly #denied: SiteRule[];

  constructor(allow: string[] | undefined, deny: string[]) {
    const rules = (entries: string[]): SiteRule[] => entries.flatMap((entry) => parseSite(entry) ?? []);
    this.#allowed = allow && rules(allow);
    this.#denied = rules(deny);
  }

  /** Whether any web site is off limits, so that requests for documents need watching. */
  get restricted(): boolean {
    return this.#allowed !== undefined || this.#denied.length > 0;
  }

  allows(address: string): boolean {
    if (/^about:blank(?:[?#]|$)/.test(address)) return true;
    if (!URL.canParse(address)) return false;
    const url = new URL(address);
    if (url.protocol === "blob:") return this.allows(url.origin);
    if (NEVER.test(url.protocol) || this.#denied.some((rule) => matches(rule, url))) return false;
    return this.#allowed ? this.#allowed.some((rule) => matches(rule, url)) : WEB.test(url.protocol);
  }

  refusal(address: string): PillionError | undefined {
    if (this.allows(address)) return undefined;
    const site = URL.canParse(address) ? new URL(address) : undefined;
    return new PillionError("FORBIDDEN", "The operator's allow_sites and deny_sites keep Pillion off this address.", {
      reason: "site_denied",
      site: site && (WEB.test(site.protocol) ? site.origin : site.protocol),
    });
  }
}
