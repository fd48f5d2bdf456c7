import { invalid } from "../../protocol/errors.ts";

/** Takes an address as people type one: a bare host is https, or http on this machine. */
export function addressOf(text: string): string {
  const typed = text.trim();
  const bare =
    !/^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(typed) &&
    /^(?:localhost|[\w-]+(?:\.[\w-]+)+|\[[\da-f:]+\])(?:[:/?#]|$)/i.test(typed);
  const address = bare ? `${/^(?:localhost|127\.|\[::1\])/i.test(typed) ? "http" : "https"}://${typed}` : typed;
  if (!URL.canParse(address)) throw invalid("url", "url must be a full address, such as https://example.com/.");
  return new URL(address).href;
}
