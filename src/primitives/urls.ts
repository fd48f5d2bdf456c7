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

/** A site puts a token against forged requests only into addresses that change something. */
const FORGERY_TOKEN = /nonce|csrf|xsrf|authenticity|sesskey|sectok|form_?key|security_?token/i;
const ACTION_PARAMETER = /^(?:action|act|do|op|cmd|task|_?method)$/i;
/** The words of an address are English on sites of any language. */
const CHANGES =
  /^(?:del|delete|destroy|remove|trash|purge|cancel|approve|reject|revoke|(?:de)?activate|enable|disable|toggle|publish|(?:un)?subscribe|(?:log|sign)_?(?:out|off))(?![a-z])/i;

/** Whether an address shows that merely going there may change something. One that does not show it still may. */
export function looksLikeWrite(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { pathname, searchParams } = new URL(address);
  // The nonce of a sign-in by OpenID Connect is another thing.
  if (searchParams.has("client_id")) return false;
  const parameters = [...searchParams];
  const segments = pathname.split("/").map((segment) => segment.replace(/\.\w+$/, ""));
  // A manual has pages such as /commands/delete, and they name no record.
  const namesRecord =
    parameters.some(([name]) => /id$|^(?:token|key)$/i.test(name)) || segments.some((each) => /^\d+$/.test(each));
  const isVerb = (segment: string): boolean => CHANGES.exec(segment)?.[0] === segment;
  return (
    parameters.some(
      ([name, value]) =>
        FORGERY_TOKEN.test(name) || isVerb(name) || (ACTION_PARAMETER.test(name) && CHANGES.test(value)),
    ) || segments.some((segment) => isVerb(segment) && (namesRecord || /^(?:log|sign)/i.test(segment)))
  );
}
