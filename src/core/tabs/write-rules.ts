import type { Frame } from "../../browser/page/frames.ts";
import type { Page } from "../../browser/page/page.ts";
import type { PausedWrite } from "../../browser/page/site-filter.ts";
import { isCredentialName } from "../../scrubber/credential-names.ts";

/** What site modes need to know of addresses, and of requests that may write. */

/** The address of a frame, and then that of each frame around it. */
export function addressesAround({ frames }: Page, frame: Frame): string[] {
  const addresses: string[] = [];
  for (let each: Frame | undefined = frame; each; each = frames.get(each.parentId ?? ""))
    addresses.push(frames.ownerUrl(each));
  return addresses;
}

export function siteOf(address: string): string {
  if (!URL.canParse(address)) return address;
  const { host, protocol, origin } = new URL(address);
  return protocol === "blob:" ? siteOf(origin) : host || protocol;
}

/** Without the list of public suffixes, two sites under `co.uk` pass for one. That only holds back more. */
export function isSameSite(one: string, other: string): boolean {
  const domain = (address: string): string => siteOf(address).replace(/:\d+$/, "").split(".").slice(-2).join(".");
  return domain(one) === domain(other);
}

/** A request to another site can act as the person only if it says who they are. Most statistics do not. */
export function hasCredentials({ headers }: PausedWrite): boolean {
  return Object.keys(headers).some((name) => /^(?:cookie|authorization)$/.test(name) || isCredentialName(name));
}

/** GraphQL reads by POST. A query that is sent by its hash alone cannot be told from a mutation. */
export function isGraphqlQuery({ url, body }: PausedWrite): boolean {
  if (!body || !/graphql|\bgql\b/i.test(url)) return false;
  const onlyReads = (operation: unknown): boolean => {
    const query: unknown = Reflect.get(Object(operation), "query");
    return typeof query === "string" && /^\s*(?:query\b|fragment\b|\{)/.test(query) && !/\bmutation\b/.test(query);
  };
  try {
    return [JSON.parse(body)].flat().every(onlyReads);
  } catch {
    return false;
  }
}
