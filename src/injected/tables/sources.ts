/** Where a list's rows came from, so that an export can look at an earlier page again without going back to it. */

const MAX_ADDRESSES = 100;
const MAX_BYTES = 8_000_000;

/** What this document's scripts have asked for, the latest first. */
export function requestedAddresses(): string[] {
  return performance
    .getEntriesByType("resource")
    .filter(
      (each) => each instanceof PerformanceResourceTiming && /^(?:fetch|xmlhttprequest)$/.test(each.initiatorType),
    )
    .slice(-MAX_ADDRESSES)
    .reverse()
    .map(({ name }) => name);
}

/** The text of a page, or the values of JSON, as the server gives them now. Null if it gives none. */
export async function textAt({ url, timeoutMs }: { url: string; timeoutMs: number }): Promise<string | null> {
  try {
    // A redirect could lead to a site that the page has not asked, or may not.
    const response = await fetch(url, { cache: "no-store", redirect: "error", signal: AbortSignal.timeout(timeoutMs) });
    const bytes = await response.arrayBuffer();
    if (!response.ok || bytes.byteLength > MAX_BYTES) return null;
    const isMarkup = /html|xml/.test(response.headers.get("content-type") ?? "");
    const body = new TextDecoder(isMarkup ? document.characterSet : "utf-8").decode(bytes);
    return valuesOfJson(body) ?? textOfMarkup(body);
  } catch {
    return null;
  }
}

function valuesOfJson(body: string): string | undefined {
  const values: unknown[] = [];
  try {
    JSON.parse(body, (_key, value: unknown) => typeof value === "object" || values.push(value));
    return values.join(" ");
  } catch {
    return undefined;
  }
}

/** A parsed document runs no script and loads nothing. The spaces keep the texts of cells apart. */
function textOfMarkup(body: string): string {
  const parsed = new DOMParser().parseFromString(body.replaceAll("<", " <"), "text/html");
  return parsed.documentElement.textContent;
}
