import { invalid } from "../protocol/errors.ts";

/** Takes an address as people type one: a bare host is https, or http on this machine. */
export function parseUrl(text: string): string {
  const typed = text.trim();
  const bare =
    !/^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(typed) &&
    /^(?:localhost|[\w-]+(?:\.[\w-]+)+|\[[\da-f:]+\])(?:[:/?#]|$)/i.test(typed);
  const address = bare ? `${/^(?:localhost|127\.|\[::1\])/i.test(typed) ? "http" : "https"}://${typed}` : typed;
  if (!URL.canParse(address)) throw invalid("url", "url must be a full address, such as https://example.com/.");
  return new URL(address).href;
}

/** Whether the pattern occurs in the address. A `*` stands for any text, and nothing else is special. */
export function matchesUrl(pattern: string, url: string): boolean {
  let from = 0;
  for (const part of pattern.split("*")) {
    const at = url.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return true;
}
