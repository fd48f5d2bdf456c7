import { PillionError } from "../protocol/errors.ts";

interface SiteRule {
  /** Only for a rule that opens a scheme other than http and https. */
  scheme?: string;
  host?: string;
  port?: string;
  pathPrefix?: string;
}

const WEB = /^https?:$/;
/** No list opens these. The extension's pages answer approvals, and the other would run a script in the page unasked. */
const NEVER = /^(?:chrome-extension|extension|javascript|filesystem):$/;

/** Reads a site as people write one: a host, `*.host`, `host:port`, a URL, or a scheme such as `file:`. */
export function parseSite(entry: string): SiteRule | undefined {
  const text = entry.trim();
  if (text === "*") return {};
  const scheme = /^([a-z][a-z\d+-]*:)(?:\/\/)?\*?$/i.exec(text)?.[1];
  if (scheme) return { scheme: scheme.toLowerCase() };
  const address = (text.includes("://") ? text : `http://${text}`).replace(/\/\/\*?\./, "//");
  if (!URL.canParse(address)) return undefined;
  const { protocol, hostname, pathname } = new URL(address);
  if (!WEB.test(protocol)) return { scheme: protocol, host: hostname, pathPrefix: pathname };
  if (hostname.includes("*")) return undefined;
  // The URL parser drops a default port, and one that was written is meant.
  const port = /^[^/]*\/\/[^/?#]*:(\d+)(?:[/?#]|$)/.exec(address)?.[1];
  return { host: hostname.replace(/\.$/, ""), ...(port && { port }) };
}

function matches({ scheme, host, port, pathPrefix }: SiteRule, url: URL): boolean {
  if (scheme ? scheme !== url.protocol : !WEB.test(url.protocol)) return false;
  const hostname = url.hostname.replace(/\.$/, "");
  const hostFits = !host || hostname === host || hostname.endsWith(`.${host}`);
  const portFits = !port || port === (url.port || (url.protocol === "https:" ? "443" : "80"));
  const pathFits = !pathPrefix || `${url.pathname}/`.startsWith(pathPrefix.replace(/\/?$/, "/"));
  return hostFits && portFits && pathFits;
}

/** Whether a site, as people write one, covers an address. */
export function coversAddress(site: string, address: string): boolean {
  const rule = parseSite(site);
  if (!rule || !URL.canParse(address)) return false;
  const url = new URL(address);
  return url.protocol === "blob:" ? coversAddress(site, url.origin) : matches(rule, url);
}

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
