/** A site as people write one, and the addresses that it covers. */

export interface SiteRule {
  /** Only for a rule that opens a scheme other than http and https. */
  scheme?: string;
  host?: string;
  port?: string;
  pathPrefix?: string;
}

export const WEB = /^https?:$/;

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

export function matches({ scheme, host, port, pathPrefix }: SiteRule, url: URL): boolean {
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
