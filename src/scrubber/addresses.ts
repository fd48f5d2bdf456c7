import { isCredentialName } from "./credential-names.ts";
import { REDACTED } from "./placeholder.ts";
import { looksRandom } from "./value-kinds.ts";

/**
 * Tokens in addresses. A reply loses only those that can be recognised, as an agent needs the ids of documents and
 * commits, which look the same. A stored record loses whatever could be one.
 */

const QUERY_FIELD = /(&amp;|[?&#]|;(?=jsessionid=))([\w.%[\]-]{1,64})=([^&#\s"'<>\]]+)/g;
/** In an address that is itself the value of a field, such as where to go after signing in. */
const NESTED_QUERY_FIELD = /(%(?:3F|26|23))([\w.-]{1,64})%3D((?:(?!%26)[^&#\s"'<>\]])+)/gi;
const URL_PASSWORD = /(:\/\/[^\s/:@"'<>]{0,256}:)[^\s/@"'<>]{1,256}(?=@)/g;
/** A `code` or `key` may be a country or a column, so its value decides. */
const MAY_NAME_GRANT = /^(?:code|key|sig|ticket|nonce|hmac|grant|assertion|samlresponse|invite|invitation|magic)$/i;
const GRANT_WORDS = [
  "reset|recover(?:y)?|forgot|password|passwd|confirm(?:ation)?|verify|verification|activate|activation|unlock",
  "invite|invitations?|magic(?:link)?|login|signin|token|otp|unsubscribe",
].join("|");
/** What follows a part of a path that says that the address grants something, such as `/password-reset/`. */
const AFTER_GRANT_WORD = new RegExp(
  String.raw`(\/(?:[a-z]{1,20}[-_]){0,2}(?:${GRANT_WORDS})(?:[-_.][a-z]{1,20}){0,2})([/?#][^\s"'<>\])]{1,2048})`,
  "gi",
);
/** A segment of a path, or a value in a query or a fragment. The `name=` in front of a value is matched with it. */
const PART = /([/?#&;](?:[\w.%[\]-]{1,64}=(?![=&]|$))?)([^/?#&;]+)/g;
const ONE_TIME_CODE = /^\d{6,8}$/;
const MIN_TOKEN_LENGTH = 10;

function decoded(part: string): string {
  return part.replace(/%(?:25)?[\da-f]{2}/gi, " ");
}

function isToken(value: string): boolean {
  return ONE_TIME_CODE.test(value) || (value.length >= MIN_TOKEN_LENGTH && looksRandom(decoded(value)));
}

export function isCredentialParameter(name: string, value: string): boolean {
  return isCredentialName(name) || (MAY_NAME_GRANT.test(name) && (isToken(value) || /^(?=.*\d).{20}/.test(value)));
}

function hideParts(address: string, isSecret: (value: string, lead: string) => boolean): string {
  return address.replace(PART, (part, lead: string, value: string) => (isSecret(value, lead) ? lead + REDACTED : part));
}

export function hideInAddresses(text: string): string {
  const hideField =
    (sign: string) =>
    (field: string, lead: string, name: string, value: string): string =>
      isCredentialParameter(name, value) ? lead + name + sign + REDACTED : field;
  return text
    .replace(QUERY_FIELD, hideField("="))
    .replace(NESTED_QUERY_FIELD, hideField("%3D"))
    .replace(URL_PASSWORD, `$1${REDACTED}`)
    .replace(AFTER_GRANT_WORD, (_address, start: string, rest: string) => start + hideParts(rest, isToken));
}

/** For stored records: hides each part of an address that could be a token, whatever it is called. */
export function hidePossibleTokens(text: string): string {
  const couldBeToken = (value: string, lead: string): boolean =>
    looksRandom(decoded(value)) || (lead !== "/" && /\d{6}|^(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]{6,}$/.test(value));
  return text.replace(/[^\s"'<>\])]{1,8192}/g, (word) => {
    const start = /^(?:[^/?#]*:\/\/)?[^/?#]*/.exec(word)?.[0] ?? "";
    // The path of a file has a slash too, and must stay whole.
    const isAddress = /(?<!file):\/\/|\w\.[a-z\d]{1,24}(?::\d+)?$/.test(start) || /[?#][\w.%-]+=/.test(word);
    return isAddress ? start + hideParts(word.slice(start.length), couldBeToken) : word;
  });
}
