/** Credentials that are known by the name that they stand under, whatever their value. */

export const REDACTED = "‹hidden›";

const CREDENTIAL_WORDS =
  "pass(?:word|wd|code|phrase)?|pwd|secret|token|otp|totp|mfa|2fa|pin|cvv|cvc|csc|ssn|jwt|auth|authorization|cookie|credentials?|csrf|xsrf|sectok|wpnonce|sid|sessid|phpsessid|jsessionid|session_?id|signature|(?:api|access|private|secret)_?key|(?:card|cc)_?(?:number|num|no)|one_?time_?code|(?:verification|security|recovery|auth)_?code";
/** Words that are run together, as in `newpassword`. */
const RUN_TOGETHER =
  "[a-z]*(?:password|passwd)(?:confirm(?:ation)?)?|(?:access|refresh|auth|api|id|session|csrf|csrfmiddleware|xsrf|client)(?:token|secret)";
const CREDENTIAL_NAME = new RegExp(`(?:^|_)(?:${CREDENTIAL_WORDS}|${RUN_TOGETHER})\\d*(?:_|$)`);
/** A `code` or `key` may be a country or a column, but one this long, with digits, is a grant or an API key. */
const OPAQUE = /^(?=.*\d).{20}/;
const QUERY_FIELD = /(&amp;|[?&#]|;(?=jsessionid=))([\w.%[\]-]{1,64})=([^&#\s"'<>\]]+)/g;
/** In an address that is itself the value of a field, such as where to go after signing in. */
const NESTED_QUERY_FIELD = /(%(?:3F|26|23)([\w.-]{1,64})%3D)(?:(?!%26)[^&#\s"'<>\]])+/gi;
const URL_PASSWORD = /(:\/\/[^\s/:@"'<>]{0,256}:)[^\s/@"'<>]{1,256}(?=@)/g;
const FORM_FIELD = /(^|&)([\w.%[\]-]{1,64})=([^&]+)/g;
/** Bodies are matched, not parsed, so that one that was cut short is scrubbed too. */
const JSON_NAME = /"([^"\\\n]{1,64})"\s*:\s*/g;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]|[^\s,:"[\]{}]+/g;
const MULTIPART_FIELD = /(; name="([^"\r\n]{1,64})"[^\r\n]*(?:\r\n[^\r\n]+){0,4}\r\n\r\n).*?(?=\r\n--|$)/gs;
const XML_FIELD = /(<([\w:.-]{1,64})(?: [^<>]{0,200})?>)[^<]+(?=<\/\2>)/g;
const HTML_FIELD = /<(?:input|meta)\s[^<>]*/gi;

/** Whether a field, header or parameter of this name holds a credential. */
export function isCredentialName(name: string): boolean {
  const words = name
    .replace(/%5[bd]/gi, "_")
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, "_")
    .replace(/[^a-zA-Z\d]+/g, "_");
  return CREDENTIAL_NAME.test(words.toLowerCase());
}

export function hideInAddresses(text: string): string {
  return text
    .replace(QUERY_FIELD, hideField)
    .replace(NESTED_QUERY_FIELD, hideContent)
    .replace(URL_PASSWORD, `$1${REDACTED}`);
}

export function hideInBody(body: string): string {
  const form = /^[\w.%[\]-]{1,64}=\S*$/.test(body) ? body.replace(FORM_FIELD, hideField) : body;
  return hideInJson(form)
    .replace(MULTIPART_FIELD, hideContent)
    .replace(XML_FIELD, hideContent)
    .replace(HTML_FIELD, hideInTag);
}

function hideContent(field: string, lead: string, name: string): string {
  return isCredentialName(name) ? lead + REDACTED : field;
}

function hideField(field: string, lead: string, name: string, value: string): string {
  return isCredentialName(name) || (/^(?:code|key)$/.test(name) && OPAQUE.test(value))
    ? `${lead}${name}=${REDACTED}`
    : field;
}

function hideInTag(tag: string): string {
  const name = /\sname=["']?([^"'\s>]+)/i.exec(tag)?.[1] ?? "";
  if (!isCredentialName(name) && !/\stype=["']?password/i.test(tag)) return tag;
  return tag.replace(/(\s(?:value|content)=)(?:"[^"]*"?|'[^']*'?|\S+)/gi, `$1"${REDACTED}"`);
}

function hideInJson(text: string): string {
  let result = "";
  let copied = 0;
  for (const { 0: lead, 1: name = "", index } of text.matchAll(JSON_NAME)) {
    if (index < copied || !isCredentialName(name)) continue;
    const start = index + lead.length;
    const end = endOfValue(text, start);
    if (/^(?:true|false|null|""|)$/.test(text.slice(start, end))) continue;
    result += `${text.slice(copied, start)}"${REDACTED}"`;
    copied = end;
  }
  return result + text.slice(copied);
}

function endOfValue(text: string, start: number): number {
  let depth = 0;
  JSON_TOKEN.lastIndex = start;
  for (let token = JSON_TOKEN.exec(text); token; token = JSON_TOKEN.exec(text)) {
    if (token[0] === "{" || token[0] === "[") depth++;
    else if (token[0] === "}" || token[0] === "]") depth--;
    if (depth <= 0) return JSON_TOKEN.lastIndex;
  }
  return text.length;
}
